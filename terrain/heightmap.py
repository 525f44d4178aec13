"""The user's own height maps: one file, or a folder from which each episode takes one."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Floats
from terrain.base import (
    DATASET_FOLDER,
    Fraction,
    Friction,
    Ground,
    Length,
    Roughness,
    Terrain,
    check_height_range,
    map_index,
)
from terrain.grids import blocks
from terrain.images import SUFFIXES, read_raster

_ASSETS = "assets/heightmaps"


@dataclass(frozen=True, config=CHECKED)
class Heightmap(Terrain):
    """Black is `height_min_m` and white `height_max_m`. Without those, a file of plain numbers is in metres."""

    path: str
    length_m: Length
    width_m: Length | None = None
    height_min_m: Number | None = None
    height_max_m: Number | None = None
    friction: Friction = 0.9
    keep_within_fraction: Fraction = 0.9
    sha256: str | None = None
    roughness: Roughness = 1.0
    fixed_keys = "path", "sha256"
    unrecorded_defaults = ("roughness",)

    def __post_init__(self) -> None:
        if (self.height_min_m is None) != (self.height_max_m is None):
            raise ValueError("give both height_min_m and height_max_m")
        if self.height_min_m is not None and self.height_max_m is not None:
            check_height_range(self.height_min_m, self.height_max_m)
        if self._files and self.sha256 is not None and self.sha256 != self._digest:
            raise ValueError(f"the height maps in {self.path} are not those recorded; restore them")

    def ground(self, episode_id: str) -> Ground:
        return self._ground(map_index(episode_id, len(self._files)))

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return {f"{_ASSETS}/{file.name}": file.read_bytes for file in self._files}

    def pinned(self) -> dict[str, Any]:
        for index in range(len(self._files)):
            self._ground(index)
        _last_heights_m.clear()  # this process only plans
        return {"path": DATASET_FOLDER + _ASSETS, "sha256": self._digest}

    def published_config(self) -> dict[str, Any]:
        return {"type": "rigid_heightmap", **asdict(self), "path": _ASSETS}

    @cached_property
    def _files(self) -> list[Path]:
        path = Path(self.path).expanduser()
        if not path.exists():
            raise ValueError(f"{path} does not exist; set terrain.path to a height map or a folder of them")
        candidates = path.iterdir() if path.is_dir() else [path]
        files = [file for file in candidates if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
        if not files:
            raise ValueError(f"found no height map at {path}; set terrain.path to {', '.join(SUFFIXES)} files")
        return sorted(files, key=lambda file: file.name)

    @cached_property
    def _digest(self) -> str:
        return _digest_of(tuple(map(_Version.of, self._files)))

    def _ground(self, index: int) -> Ground:
        file, height_range_m = self._files[index], None
        if self.height_min_m is not None and self.height_max_m is not None:
            height_range_m = self.roughness * self.height_min_m, self.roughness * self.height_max_m
        key = _Version.of(file), height_range_m, self.roughness
        if key not in _last_heights_m:
            _last_heights_m.clear()
            _last_heights_m[key] = _heights_m(file, height_range_m, self.roughness)
        rows, columns = _last_heights_m[key].shape
        return Ground(
            _last_heights_m[key],
            self.length_m,
            self.width_m or self.length_m * (rows - 1) / (columns - 1),
            self.friction,
            self.keep_within_fraction,
            height_range_m,
            notes={"height_map_index": index, "height_map": file.name},
        )


class _Version(NamedTuple):
    """Tells whether a file is still the same. Where keys are randomised, each episode has a terrain of its own."""

    path: Path
    stamp: tuple[int, ...]

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


# A large map takes longer to decode than an episode to drive.
_last_heights_m: dict[object, Floats] = {}


@lru_cache(maxsize=8)
def _digest_of(files: tuple[_Version, ...]) -> str:
    digest = hashlib.sha256()
    for path, _ in files:
        with path.open("rb") as content:
            digest.update(path.name.encode() + hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _heights_m(file: Path, height_range_m: tuple[float, float] | None, roughness: float) -> Floats:
    values, grey_levels = read_raster(file)
    if height_range_m is None and grey_levels:
        raise ValueError(f"{file} holds grey levels; set terrain.height_min_m and terrain.height_max_m")
    least, most = np.array([(values[block].min(), values[block].max()) for block in blocks(values)]).T
    if height_range_m and (least.min() < 0 or most.max() > 1):
        raise ValueError(
            f"{file} holds numbers from {least.min():g} to {most.max():g}; if they are metres, leave out "
            "terrain.height_min_m and terrain.height_max_m, and otherwise scale them to run from 0 to 1"
        )
    lowest_m, highest_m = height_range_m or (0.0, roughness)
    for block in blocks(values):
        values[block] = lowest_m + values[block] * (highest_m - lowest_m)
    return values
