"""From a map file's pixels to heights."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats
from terrain.grids import blocks
from terrain.maps.files import MapFile, RefusedError, opened
from terrain.maps.geography import Crop, Place, Selection, select

# Chrono's weights. They are exact in binary, so a grey pixel saved as RGB keeps its height.
_LUMA = np.array([77, 150, 29]) / 256
# In shares of white. JPEG's noise is less.
_GREY_TOLERANCE = 0.1
_UNITS_M = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet", "international foot"), 0.3048),
    **dict.fromkeys(("us survey foot", "us survey feet", "ftus", "us-ft", "foot_us"), 1200 / 3937),
    **dict.fromkeys(("dm", "decimetre", "decimeter"), 0.1),
    **dict.fromkeys(("cm", "centimetre", "centimeter"), 0.01),
    **dict.fromkeys(("mm", "millimetre", "millimeter"), 0.001),
    **dict.fromkeys(("km", "kilometre", "kilometer"), 1000.0),
}
# Files often have these for a void, and do not say so.
_VOID_MARKS = -9999, -32767, -32768, -99999, 65535
_LARGEST_NUMBER = 1e9
_FILL_REACH_PIXELS = 100


class Reading(NamedTuple):
    """`as_grey` asks for shares of white where a file can be a picture. `scale_m` is the height of one count."""

    as_grey: bool
    scale_m: float | None = None
    crop: Crop = Crop()
    companions: bool = True


class Raster(NamedTuple):
    """Its bottom row is first. `step` is the difference between two levels of a file of whole numbers, or 0.

    `plain` says that release 202ab71, which knew of no metadata, read the same values.
    """

    values: Floats
    place: Place | None
    step: float
    plain: bool
    warnings: list[str]


def read_raster(path: Path, reading: Reading) -> Raster:
    """Shares of white, or else metres."""
    with opened(path, reading.companions) as file:
        selection, notes = select(file, reading.crop), list[str]()
        white = _white(file) if reading.as_grey else None
        scale, offset = (1.0, 0.0) if reading.as_grey else _scale_and_offset_m(file, reading.scale_m, notes)
        values, voids, colourful = _read(selection, white)
        place = selection.place
    if voids == values.size:
        raise RefusedError(f"{path} has nothing but voids; choose another file or window")
    if voids:
        _fill(values)
        notes.append(f"has {voids:,} void{'s' * (voids > 1)} in {values.size:,} pixels, filled from the heights around")
    for block in blocks(values):
        values[block] = values[block] / white if white else offset + scale * values[block]
    if selection.is_rotated:
        values = selection.turned_north(values)
        notes.append("is rotated, and was resampled with north along +y; corners that it lacks continue its edges")

    mixed = bool(white and file.in_colour)
    if white and colourful:
        notes.append("is not grey, and its brightness is taken for its height; save it without a colour map")
    if file.bands > 1 + (file.dataset is None) and not mixed:
        notes.append(f"has {file.bands} bands, and band 1 is taken for the height")
    if white and file.header.unit:
        notes.append(f"says that it is in {file.header.unit}, and is read as grey levels; is the height range meant?")
    plain = not voids and (scale, offset) == (1, 0) and _was_read_alike(selection, mixed, colourful)
    return Raster(values, place, 1 / white if white else abs(scale) * (file.dtype.kind in "ui"), plain, notes)


def smooth(grid: Floats, sigmas_in_cells: tuple[float, float]) -> None:
    """A Gaussian along x and along y. Beyond an edge the slope goes on, so a plane stays as it is."""
    from scipy.ndimage import gaussian_filter1d

    for lines, sigma in zip((grid, grid.T), sigmas_in_cells, strict=True):
        reach = math.ceil(4 * sigma)
        for block in blocks(lines):
            padded = np.pad(lines[block], ((0, 0), (reach, reach)), "reflect", reflect_type="odd")
            lines[block] = gaussian_filter1d(padded, sigma, radius=reach)[:, reach:-reach]


def _white(file: MapFile) -> int | None:
    """None for a file that cannot be a picture."""
    if file.dtype.kind != "u" or file.dtype.itemsize > 2:
        return None
    return 255 if file.palette is not None and not file.from_white else 2 ** (file.bits or 8 * file.dtype.itemsize) - 1


def _scale_and_offset_m(file: MapFile, typed_m: float | None, notes: list[str]) -> tuple[float, float]:
    header = file.header
    if typed_m:
        return typed_m, header.offset * typed_m / header.scale
    described = header.unit or (header.scale, header.offset) != (1, 0)
    surveyed = header.transform is not None and _white(file) == 65535 and not file.in_colour
    if _white(file) and not (described or surveyed):
        raise RefusedError(
            f"{file.path} holds grey levels; set terrain.height_min_m and terrain.height_max_m, "
            "or terrain.height_scale_m to the height of one level"
        )
    unit_m = 1.0
    if header.unit:
        if header.unit.lower() not in _UNITS_M:
            raise RefusedError(f"{file.path} is in {header.unit!r}; set terrain.height_scale_m to one count in metres")
        unit_m = _UNITS_M[header.unit.lower()]
    elif header.crs is not None and header.crs.is_projected and header.crs.units_factor[1] != 1:
        name, unit_m = header.crs.units_factor
        notes.append(
            f"gives no unit for its heights, so its map's {name} is taken; terrain.height_scale_m sets another"
        )
    return unit_m * header.scale, unit_m * header.offset


def _read(selection: Selection, white: int | None) -> tuple[Floats, int, bool]:
    """The grid with NaN for a void, how many those are, and whether any pixel's bands differ."""
    file, (grid, as_stored) = selection.file, selection.new_grid()
    voids, colourful = 0, False
    for block in blocks(as_stored):
        masked = file.pixels(selection.rows[block], selection.columns)
        pixels: NDArray[Any] = masked.data
        if white and file.from_white:
            pixels = white - pixels
        elif white and file.palette is not None:
            pixels = file.palette[pixels[..., 0]]
        in_colour = pixels.shape[2] >= 3
        colourful |= in_colour and bool(np.ptp(pixels[..., :3], axis=2).max() > _GREY_TOLERANCE * (white or 0))
        values = pixels[..., :3] @ _LUMA if white and in_colour else pixels[..., 0].astype(np.float64)
        # A plain picture's transparency says nothing of its ground.
        void = np.ma.getmaskarray(masked).all(axis=2) & (not white or file.header.transform is not None)
        if not white:
            void |= np.isin(values, _VOID_MARKS) | ~(np.abs(values) < _LARGEST_NUMBER)
        as_stored[block], voids = np.where(void, np.nan, values), voids + int(void.sum())
    return grid, voids, colourful


def _fill(grid: Floats) -> None:
    """By inverse distance. The inside of a very large void, where that is slow, takes the nearest height."""
    from rasterio.fill import fillnodata
    from scipy.ndimage import distance_transform_edt

    void = np.isnan(grid)
    grid[void] = fillnodata(grid.astype(np.float32), ~void, _FILL_REACH_PIXELS)[void]
    if (void := np.isnan(grid)).any():
        rows, columns = distance_transform_edt(void, return_distances=False, return_indices=True)
        grid[void] = grid[rows[void], columns[void]]


def _was_read_alike(selection: Selection, mixed: bool, colourful: bool) -> bool:
    file = selection.file
    if file.bands >= 3 and not mixed and (colourful or not file.in_colour):
        return False
    if file.dataset is None:
        return True
    if file.dtype == np.uint8:
        return file.header.transform is None or selection.is_upright
    return selection.is_upright and file.dtype != np.int8 and not (file.bits and file.dtype.kind == "u")
