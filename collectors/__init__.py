"""chrono-collect: training data from Project Chrono. `open_dataset` reads it, and needs no PyChrono."""

import importlib
from typing import TYPE_CHECKING, Any

from collectors.name_clash import make_ours_importable

if TYPE_CHECKING:
    from collectors.api import collect, simulate
    from collectors.read import open_dataset

__all__ = ["collect", "open_dataset", "simulate"]

make_ours_importable()


def __getattr__(name: str) -> Any:
    # On demand, so that commands start without these imports.
    if name in __all__:
        return getattr(importlib.import_module("collectors.read" if name == "open_dataset" else "collectors.api"), name)
    raise AttributeError(f"module 'collectors' has no attribute {name!r}")
