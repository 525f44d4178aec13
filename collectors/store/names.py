"""The names in a record become files and cells. It may be a download, so each is checked where the record is read."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from collect_base.types import Json
from collectors.errors import InputError
from collectors.store.spec import SPLITS
from collectors.store.urls import Place

# Its start keeps it from being `..`, a hidden file, or a spreadsheet's formula.
_NAME = re.compile(r"\w[^/\\\x00-\x1f]*")
_PART = re.compile(r"(?!\.\.?$)[^/\\\x00-\x1f]+")


class UnsafeError(InputError):
    """Data that would lead a tool out of its folder."""

    def __init__(self, file: Place, problem: str) -> None:
        super().__init__(file, problem)
        self.file, self.problem = Path(str(file)), problem

    def __str__(self) -> str:
        return f"{self.args[0]} {self.problem}"


def check_names(file: Place, what: str, names: Iterable[object]) -> None:
    for name in names:
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise UnsafeError(file, f"has the {what} {name!r}, which is no plain name; do not trust it")


def check_paths(file: Place, what: str, paths: Iterable[object], *folders: str) -> None:
    """Each must lie in one of the `folders`, if there are any."""
    for path in paths:
        parts = path.split("/") if isinstance(path, str) else [""]
        if not all(map(_PART.fullmatch, parts)) or (folders and not (parts[1:] and parts[0] in folders)):
            raise UnsafeError(file, f"has the {what} {path!r}, which leads out of its place; do not trust it")


def check_episode(file: Place, episode: Json) -> None:
    """A sidecar, an index's entry, or a row of a release's episode table. Each has some of these keys."""
    check_names(file, "episode_id", [episode.get("episode_id")])
    if episode.get("split", SPLITS[0]) not in SPLITS:
        raise UnsafeError(file, f"has the split {episode['split']!r}, which is neither train nor val; do not trust it")
    if isinstance(files := episode.get("files"), dict):
        check_paths(file, "file", (isinstance(each, dict) and each.get("path") for each in files.values()), "files")


def check_notes(file: Place, kind: str | None, sidecar: Json) -> None:
    """Those that tools name files after. Another kind of scene may use these keys as it likes."""
    if kind == "tabletop":
        check_names(file, "scene", [sidecar.get("scene")])
        check_names(file, "camera", sidecar.get("cameras") or ())


def check_links(root: Path, folders: Iterable[str]) -> None:
    """Before anything in these is written, moved or deleted. A link to a file is harmless, and the Hub makes those."""
    waiting = [root / name for name in folders]
    while waiting:
        if (folder := waiting.pop()).is_symlink():
            raise UnsafeError(folder, "is a link to a folder; put the folder itself there, or remove the link")
        is_flat = folder.name == "episodes" and folder.parent.parent == root and folder.parent.name.startswith("shard_")
        if folder.is_dir() and not is_flat:  # that one is long, and nothing is written below its files
            waiting += [Path(each.path) for each in os.scandir(folder) if each.is_dir()]
