"""Which files of a folder are objects, and which are the hulls that those ship."""

import logging
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from terrain.meshes.files import SUFFIXES

MOST_MESHES = 200
_HULL_FOLDERS = "collision", "collisions"
_SURELY_HULLS = re.compile(r"(^|[^a-z])(collisions?|v?hacd|coacd)([^a-z]|$)|_(col|hulls?|convex)_?\d+$", re.IGNORECASE)
# An object may have such a name too, as a boat's hull has.
_MAYBE_HULLS = re.compile(r"(^|[^a-z])(convex|hulls?)([^a-z]|$)|_col$", re.IGNORECASE)
_HULL_WORDS = re.compile(r"((collisions?|convex|v?hacd|coacd|hulls?|mesh|model|part|piece|\d)[\W_]*)+", re.IGNORECASE)
# Endings that name a version of an object, and not the object
_VERSION = re.compile(
    r"((^|[\W_])(models?|mesh(es)?|(non|un)?textured|simple|simplified|reoriented|normalized|vis|visuals?"
    r"|google_\d+k|poisson|tsdf|clouds|merged_cloud))+$",
    re.IGNORECASE,
)
_TEXTURED = ".obj", ".glb", ".gltf"


def hull_files(path: Path) -> list[Path]:
    """Beside it or in a folder `collision`: those that begin with its name.

    The only object there also has those that name no object, and all if its own file does not.
    """
    if _is_hull(path):
        return []
    inner = [each for name in _HULL_FOLDERS for each in _meshes(path.parent / name, "*")]
    beside = _meshes(path.parent, "*")
    others = {each.stem for each in beside if not _is_hull(each) and _unversioned(each.stem) != _unversioned(path.stem)}
    longer = tuple(each for each in others if each.startswith(path.stem))
    hulls = [each for each in (*filter(_is_hull, beside), *inner) if not each.stem.startswith(longer)]
    for stem in filter(None, (path.stem, _unversioned(path.stem))):
        if named := [each for each in hulls if re.match(f"{re.escape(stem)}([^A-Za-z0-9]|$)", each.stem)]:
            return named
    if others:
        return []
    return [each for each in hulls if each in inner or _HULL_WORDS.fullmatch(each.stem) or not _unversioned(path.stem)]


def objects_in(folder: Path) -> dict[Path, str]:
    """With their names. Of an object's versions, one with a texture is taken."""
    files, versions = _meshes(folder := folder.resolve(), "**/*"), defaultdict[Path, list[Path]](list)
    candidates = [each for each in files if not (_SURELY_HULLS.search(each.stem) or each.parent.name in _HULL_FOLDERS)]
    if len({_place_of(each.with_suffix("")) for each in candidates if not _is_hull(each)}) > MOST_MESHES:
        raise ValueError(f"the folder {folder} has over {MOST_MESHES} objects; choose one with fewer")
    hulls = {hull for each in candidates for hull in hull_files(each)}
    for path in (each for each in candidates if each not in hulls):
        versions[_place_of(path.with_suffix(""))].append(path)
    objects_below, found = Counter(each for place in versions for each in place.parents), {}
    for place, paths in versions.items():
        path = min(paths, key=lambda each: (each.suffix.lower() not in _TEXTURED, "ntextured" in each.stem, each))
        above = _place_of(path.parent)
        has_own_folder = folder in above.parents and objects_below[path.parent] == 1
        found[path] = _name((above if has_own_folder else place).name)
    if unused := sorted({*files} - {*found} - hulls):
        _tell_of_unused(folder, len(unused), unused[0].relative_to(folder))
    return dict(sorted(found.items()))


def _place_of(path: Path) -> Path:
    """Itself or the nearest folder above it whose name says which object it is, without the version."""
    for each in (path, *path.parents):
        if name := _unversioned(each.name):
            return each.with_name(name)
    return path


@cache  # settings are built several times in a run
def _tell_of_unused(folder: Path, count: int, first: Path) -> None:
    message = "%s: files that look like other versions or hulls are left out (%d, such as %s)"
    logging.getLogger(__name__).warning(message, folder, count, first)


def _meshes(folder: Path, pattern: str) -> list[Path]:
    shown = (each for each in folder.glob(pattern) if not each.name.startswith("."))
    return sorted(each for each in shown if each.suffix.lower() in SUFFIXES and each.is_file())


def _is_hull(path: Path) -> bool:
    return bool(_SURELY_HULLS.search(path.stem) or _MAYBE_HULLS.search(path.stem))


def _unversioned(name: str) -> str:
    return _VERSION.sub("", name)


def _name(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"^\d+(-[a-z])?_", "", text))).lower()[:60].strip() or "object"
