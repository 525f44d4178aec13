"""Which files of a folder are objects, and which are the hulls that those ship."""

import re
from collections import defaultdict
from pathlib import Path

from terrain.meshes.files import SUFFIXES

_HULLS = re.compile(r"(^|[^a-z])(collisions?|convex|v?hacd|coacd)([^a-z]|$)|_(col|hulls?)(_?\d+)?$", re.IGNORECASE)
_TEXTURED = ".obj", ".glb", ".gltf"


def hull_files(path: Path) -> list[Path]:
    """Beside it or in a folder `collision`: those that begin with its name, or all if it is the only object there."""
    inner = [each for name in ("collision", "collisions") for each in _meshes(path.parent / name, "*")]
    beside = _meshes(path.parent, "*")
    if _is_hull(path):
        return []
    others = {each.stem for each in beside if not (_is_hull(each) or each.stem.startswith("nontextured"))} - {path.stem}
    longer = tuple(each for each in others if each.startswith(path.stem))
    hulls = [each for each in (*filter(_is_hull, beside), *inner) if not each.stem.startswith(longer)]
    named = [each for each in hulls if re.match(f"{re.escape(path.stem)}([^A-Za-z0-9]|$)", each.stem)]
    return named or ([] if others else hulls)


def objects_in(folder: Path) -> dict[Path, str]:
    """With their names. An object with a folder of its own is named after that."""
    groups: dict[Path, list[Path]] = defaultdict(list)
    for path in _meshes(folder, "**/*"):
        first, *rest = path.relative_to(folder).parts
        if not (_is_hull(path) or path.parent.name in ("collision", "collisions")):
            groups[folder / first if rest else path.with_suffix("")].append(path)
    found: dict[Path, str] = {}
    for place, paths in groups.items():
        paths = [each for each in paths if each.suffix.lower() in _TEXTURED] or paths
        is_one = len({each.stem.partition("textured")[0] for each in paths}) == 1
        found |= {paths[0]: _name(place.name)} if is_one else {each: _name(each.stem) for each in paths}
    return found


def _meshes(folder: Path, pattern: str) -> list[Path]:
    shown = (each for each in folder.glob(pattern) if not each.name.startswith("."))
    return sorted(each for each in shown if each.suffix.lower() in SUFFIXES and each.is_file())


def _is_hull(path: Path) -> bool:
    return bool(_HULLS.search(path.stem))


def _name(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"^\d+(-[a-z])?_", "", text))).lower()[:60].strip() or "object"
