"""chrono-collect: training data from Project Chrono. `open_dataset` reads it, and needs no PyChrono."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collectors.read import open_dataset

__all__ = ["open_dataset"]


def __getattr__(name: str) -> Any:
    # On demand, so that commands start without the reader's imports.
    if name == "open_dataset":
        from collectors.read import open_dataset

        return open_dataset
    raise AttributeError(f"module 'collectors' has no attribute {name!r}")
