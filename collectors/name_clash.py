"""Our packages have common names, and Python looks in the working folder first."""

import importlib.util
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
PACKAGES = "conf", "drivers", "scenarios", "terrain"


def make_ours_importable() -> None:
    """A command needs nothing of the user's under these names, so it puts ours first. A user's program may."""
    is_command = sys.argv[:1] == ["-m"] and any(
        word.split(".")[0].removeprefix("-m") == "collectors" for word in sys.orig_argv
    )
    if is_command and _clash():
        sys.path.insert(0, str(_ROOT))
    if clash := _clash():
        raise ImportError(
            f"{clash[1]} hides chrono-collect's own package {clash[0]}; rename yours, or start from another folder"
        )


def _clash() -> tuple[str, str] | None:
    for name in PACKAGES:
        spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else importlib.util.find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve() != _ROOT / name / "__init__.py":
            return name, spec.origin
    return None
