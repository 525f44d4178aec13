"""Compiling a kernel takes a minute, which must not look like a hang. It does not load numba."""

from collections.abc import Callable

# Called as the compiler begins each of its passes
listeners: list[Callable[[], None]] = []


def goes_on() -> None:
    for listener in listeners:
        listener()
