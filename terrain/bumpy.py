"""Generated height maps with the statistics of the published bumpy set, or the user's copy of that set."""

import io
import random
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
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
from terrain.maps.copies import digest_of
from terrain.maps.heights import Reading, read_raster

ASSETS = "assets/bumpy_terrain"
# The joint digest of the 100 maps in NeDM's repository
PUBLISHED_SHA256 = "5d4af4d5e138b5d51b65bd21824bb8ba53adcf7ce780a5b7773d7542b906e3d5"
NOT_PUBLISHED = (
    f"The maps in {ASSETS} are not the published NeDM maps, although they have their names. "
    "A tool that brings its own copy of those drives on other ground."
)
_FILE_NAME = "bumpy_field_%03d.bmp"
# A map is drawn at the published size. Other lengths and height ranges stretch it.
_SIZE_M = 500.0
_AXIS_M = np.linspace(-_SIZE_M / 2, _SIZE_M / 2, 256)
_PEAK_M = 0.6
_HEIGHT_RMS_M = (0.15, 0.18)
_LEVEL_RADIUS_M = 30.0
_BLEND_RADIUS_M = 54.0
_EDGE_FADE_M = 30.0
_BUMP_SPACING_M = 61.0
_BUMP_SIGMA_M = (12.5, 22.0)
_JITTER = 0.42  # of the spacing


@dataclass(frozen=True, config=CHECKED)
class Bumpy(Terrain):
    """A library of maps. It follows `map_seed`, not the run's seed, so that datasets of any seed share it."""

    friction: Friction = 0.9
    length_m: Length = _SIZE_M
    width_m: Length = _SIZE_M
    height_min_m: Number = -_PEAK_M
    height_max_m: Number = _PEAK_M
    keep_within_fraction: Fraction = 0.9
    map_count: Annotated[int, Field(strict=True, ge=1, le=1000)] = 100
    map_seed: Annotated[int, Field(strict=True, ge=0)] = 0
    roughness: Roughness = 1.0
    path: str | None = None
    sha256: str | None = None
    fixed_keys = "map_count", "map_seed", "path", "sha256"

    def __post_init__(self) -> None:
        check_height_range(self.height_min_m, self.height_max_m)
        if self.path and self.map_seed:
            raise ValueError("map_seed is for generated maps; give either that or path")
        if self._files and self.sha256 not in (None, self._digest):
            raise ValueError(f"the maps in {self.path} are not those recorded; restore them")

    def ground(self, episode_id: str) -> Ground:
        index = map_index(episode_id, self.map_count)
        lowest_m, highest_m = height_range_m = self.roughness * self.height_min_m, self.roughness * self.height_max_m
        return Ground(
            lowest_m + self._shares(index) * (highest_m - lowest_m),
            self.length_m,
            self.width_m,
            self.friction,
            self.keep_within_fraction,
            height_range_m,
            notes={"height_map_index": index, "height_map": _FILE_NAME % index},
        )

    def assets(self) -> dict[str, Callable[[], bytes]]:
        if self._files:
            return {f"{ASSETS}/{file.name}": file.read_bytes for file in self._files}
        indices = range(self.map_count)
        return {f"{ASSETS}/{_FILE_NAME % i}": partial(_bitmap, self.map_seed, i) for i in indices}

    def pinned(self) -> dict[str, Any]:
        for index in range(len(self._files)):
            self._shares(index)
        return {"path": DATASET_FOLDER + ASSETS, "sha256": self._digest} if self._files else {}

    def maps_label(self) -> str:
        if self._files:
            return "nedm" if self.is_published else f"maps_{self._digest[:6]}"
        return f"maps{self.map_seed}" if self.map_seed else ""

    @property
    def is_published(self) -> bool:
        return bool(self._files) and self._digest == PUBLISHED_SHA256

    def published_config(self) -> dict[str, Any]:
        files = {"height_map_dir": ASSETS, "height_map_count": self.map_count, "height_map_pattern": _FILE_NAME}
        return {"type": "rigid_heightmap", **files, **asdict(self), "path": self.path and ASSETS}

    @cached_property
    def _files(self) -> list[Path]:
        if not self.path:
            return []
        given = Path(self.path).expanduser()
        folder = given / ASSETS if (given / ASSETS).is_dir() else given
        files = [folder / (_FILE_NAME % index) for index in range(self.map_count)]
        if lacking := [file for file in files if not file.is_file()]:
            raise ValueError(f"{lacking[0]} does not exist; set terrain.path to your copy of NeDM's {ASSETS}")
        return files

    @property
    def _digest(self) -> str:
        return digest_of(self._files)

    def _shares(self, index: int) -> NDArray[np.float64]:
        """Of the height range, with the bottom row first."""
        if self._files:
            return read_raster(self._files[index], Reading(as_grey=True, companions=False)).values
        return grey_levels(self.map_seed, index)[::-1] / 255


@lru_cache(maxsize=100)
def grey_levels(map_seed: int, index: int) -> NDArray[np.uint8]:
    """One map as an image: Gaussian hills and hollows, level around the spawn and at the edges."""
    rng = random.Random(np.random.SeedSequence(map_seed, spawn_key=(index,)).generate_state(4).tobytes())
    # Hills and hollows alternate on a jittered, turned lattice. Independent places would put most of the variance
    # at wavelengths above the published 64 to 125 m.
    turn = np.exp(2j * np.pi * rng.random())
    shift = complex(rng.random(), rng.random())
    reach = round(0.71 * _SIZE_M / _BUMP_SPACING_M)
    centres_m, sigmas_m, peaks = [], [], []
    for row, column in np.ndindex(2 * reach + 1, 2 * reach + 1):
        jitter = complex(rng.uniform(-_JITTER, _JITTER), rng.uniform(-_JITTER, _JITTER))
        centres_m.append(_BUMP_SPACING_M * turn * (complex(row - reach, column - reach) + shift + jitter))
        sigmas_m.append(rng.uniform(*_BUMP_SIGMA_M))
        peaks.append((-1) ** (row + column) * rng.uniform(0.7, 1.0))
    centre_m, sigma_m = np.array(centres_m)[:, None], np.array(sigmas_m)[:, None]
    along_x, along_y = (np.exp(-0.5 * ((_AXIS_M - part) / sigma_m) ** 2) for part in (centre_m.real, centre_m.imag))
    relief = (along_y.T * peaks) @ along_x * _window()
    heights_m = relief * min(rng.uniform(*_HEIGHT_RMS_M) / relief.std(), _PEAK_M / np.abs(relief).max())
    return np.floor(128 + 127.5 * heights_m / _PEAK_M).clip(0, 255).astype(np.uint8)


@cache
def _window() -> NDArray[np.float64]:
    """0 around the spawn and at the edges, 1 elsewhere."""
    edge = _smoothstep((_SIZE_M / 2 - np.abs(_AXIS_M)) / _EDGE_FADE_M)
    radius_m = np.hypot(_AXIS_M, _AXIS_M[:, None])
    return np.outer(edge, edge) * _smoothstep((radius_m - _LEVEL_RADIUS_M) / (_BLEND_RADIUS_M - _LEVEL_RADIUS_M))


def _smoothstep(share: NDArray[np.float64]) -> NDArray[np.float64]:
    share = share.clip(0, 1)
    return share**2 * (3 - 2 * share)


def _bitmap(map_seed: int, index: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(grey_levels(map_seed, index)).save(buffer, "BMP")
    return buffer.getvalue()
