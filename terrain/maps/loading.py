"""Find map files, and bring one to its size and height."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from terrain.grids import blocks
from terrain.maps.copies import Version
from terrain.maps.files import COMPANION_SUFFIXES, SUFFIXES
from terrain.maps.heights import Raster, Reading, read_raster, smooth

_SIZES_M = 1.0, 1e6
_MOST_NAMED = 10


class Shaping(NamedTuple):
    """The user's keys. `range_m` has the heights of black and white, and `roughness` is for a map without one."""

    length_m: float | None
    width_m: float | None
    range_m: tuple[float, float] | None
    roughness: float
    smoothing_m: float


class Heights(NamedTuple):
    """The raster's values are in metres. `level_m` is the height of its stairs, and `plain` as for a raster."""

    raster: Raster
    length_m: float
    width_m: float
    level_m: float
    plain: bool


# A large map takes longer to decode than an episode to drive.
_last: dict[object, Heights] = {}


def map_files(path: Path, key: str, names: Collection[str] | None) -> tuple[list[Path], list[str]]:
    """The file, or those in the folder, and a warning of any others there."""
    if not path.exists():
        raise ValueError(f"{path} does not exist; set terrain.{key} to a map or a folder of them")
    visible = sorted(each for each in path.iterdir() if not each.name.startswith(".")) if path.is_dir() else [path]
    chosen = [each for each in visible if names is None or each.name in names]
    files = [each for each in chosen if each.suffix.lower() in SUFFIXES and not each.is_dir()]
    if lacking := set(names or ()) - {each.name for each in files}:
        raise ValueError(f"{path} lacks the map {min(lacking)}; restore it")
    if not files:
        raise ValueError(f"found no map at {path}; set terrain.{key} to {', '.join(SUFFIXES)} files")
    skipped = [each.name for each in chosen if each not in files and each.suffix.lower() not in COMPANION_SUFFIXES]
    named = ", ".join(skipped[:_MOST_NAMED]) + (
        f" and {len(skipped) - _MOST_NAMED} more" * (len(skipped) > _MOST_NAMED)
    )
    return files, [f"skipped in {path}, as no map: {named}"] if skipped else []


def load_heights(file: Path, reading: Reading, shaping: Shaping) -> Heights:
    key = Version.of(file), reading, shaping
    if key not in _last:
        _last.clear()
        _last[key] = _shaped(file, read_raster(file, reading), shaping)
    return _last[key]


def forget_last() -> None:
    _last.clear()


def _shaped(file: Path, raster: Raster, shaping: Shaping) -> Heights:
    values, (rows, columns) = raster.values, raster.values.shape
    least, most = np.array([(values[block].min(), values[block].max()) for block in blocks(values)]).T
    if shaping.range_m and (least.min() < 0 or most.max() > 1):
        raise ValueError(
            f"{file} holds numbers from {least.min():g} to {most.max():g}; if they are metres, leave out "
            "terrain.height_min_m and terrain.height_max_m, and otherwise scale them to run from 0 to 1"
        )
    lowest_m, highest_m = shaping.range_m or (0.0, shaping.roughness)
    for block in blocks(values):
        values[block] = lowest_m + values[block] * (highest_m - lowest_m)

    length_m, width_m = _size_m(file, raster, shaping)
    if shaping.smoothing_m > min(length_m, width_m) / 4:
        raise ValueError(f"terrain.smoothing_m would level all of {file}; use {min(length_m, width_m) / 4:.3g} or less")
    if shaping.smoothing_m:
        smooth(values, (shaping.smoothing_m * (columns - 1) / length_m, shaping.smoothing_m * (rows - 1) / width_m))
    level_m = 0.0 if shaping.smoothing_m else raster.step * (highest_m - lowest_m)
    square = math.isclose(width_m * (columns - 1), length_m * (rows - 1))
    return Heights(raster, length_m, width_m, level_m, raster.plain and (square or shaping.width_m is not None))


def _size_m(file: Path, raster: Raster, shaping: Shaping) -> tuple[float, float]:
    """A side that is not typed keeps the shape of the cells."""
    (rows, columns), (cell_x_m, cell_y_m) = raster.values.shape, raster.place.cell_m if raster.place else (1.0, 1.0)
    aspect = cell_y_m / cell_x_m
    if shaping.length_m:
        return shaping.length_m, shaping.width_m or shaping.length_m * (rows - 1) / (columns - 1) * aspect
    if shaping.width_m:
        return shaping.width_m * (columns - 1) / (rows - 1) / aspect, shaping.width_m
    if raster.place is None:
        raise ValueError(f"{file} does not say how large it is; set terrain.length_m")
    sizes_m = cell_x_m * (columns - 1), cell_y_m * (rows - 1)
    if max(sizes_m) > _SIZES_M[1]:
        raise ValueError(
            f"{file} is {sizes_m[0] / 1000:,.0f} x {sizes_m[1] / 1000:,.0f} km, and the limit is "
            f"{_SIZES_M[1] / 1000:,.0f} km; choose a part with terrain.window or terrain.bounds"
        )
    if min(sizes_m) < _SIZES_M[0]:
        raise ValueError(
            f"{file} would be {sizes_m[0]:.3g} x {sizes_m[1]:.3g} m; if it is in degrees, give it its coordinate "
            "system (a .prj file), or else set terrain.length_m"
        )
    return sizes_m
