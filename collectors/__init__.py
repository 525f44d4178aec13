"""chrono-collect: training data from Project Chrono. `open_dataset` reads it, and needs no PyChrono."""

import importlib
from typing import TYPE_CHECKING, Any

from collectors.name_clash import make_ours_importable

if TYPE_CHECKING:
    from collectors.api import collect, simulate
    from collectors.comparing import compare
    from collectors.envs import make_env
    from collectors.read import open_dataset
    from collectors.scoring import score

__all__ = ["collect", "compare", "make_env", "open_dataset", "score", "simulate"]
_HOMES = {"collect": "api", "make_env": "envs", "open_dataset": "read", "simulate": "api"}
_HOMES |= {"compare": "comparing", "score": "scoring"}

make_ours_importable()


def __getattr__(name: str) -> Any:
    # On demand, so that commands start without these imports.
    if name in __all__:
        return getattr(importlib.import_module(f"collectors.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'collectors' has no attribute {name!r}")
