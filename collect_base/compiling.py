"""What a worker needs to know of the compiler. It does not load numba."""

import time
from collections.abc import Callable

# For this much code in the cache, the compiler has kept about 100 MB, which only the process's end gives back.
_MUCH_BYTES = 2**20
# An episode's first steps call all its large kernels. A short run is over by then, too.
_QUIET_S = 5.0

# Called as the compiler begins each of its passes, so that a minute of them does not look like a hang
listeners: list[Callable[[], None]] = []
_cached_bytes, _last_cached_s = 0, 0.0


def goes_on() -> None:
    for listener in listeners:
        listener()


def note_cached(size_bytes: int) -> None:
    global _cached_bytes, _last_cached_s
    _cached_bytes, _last_cached_s = _cached_bytes + size_bytes, time.monotonic()


def has_filled_cache() -> bool:
    """Whether this process has compiled much, and is done with that. A new one would need far less memory."""
    return _cached_bytes >= _MUCH_BYTES and time.monotonic() - _last_cached_s >= _QUIET_S
