"""Which of a file's pixels are wanted, which way they run, and how large they are on the ground."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from terrain.grids import new_grid
from terrain.maps.files import MapFile, RefusedError

MAX_PIXELS = 8193 * 8193
# For each EXIF orientation: whether the stored rows are the picture's columns, and the ways in which both run
_ORIENTATIONS = {2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1), 5: (True, 1, 1)}
_ORIENTATIONS |= {6: (True, -1, 1), 7: (True, -1, -1), 8: (True, 1, -1)}
# A survey's projection is truer than this, and keeps its round numbers. Web Mercator is not.
_PROJECTION_TOLERANCE = 0.01


class Crop(NamedTuple):
    """`window` is column, row, width and height, from the top left. `bounds` is west, south, east and north."""

    window: tuple[int, int, int, int] | None = None
    bounds: tuple[float, float, float, float] | None = None


class Place(NamedTuple):
    """A north-up grid: the coordinates of its middle, and a cell's sides in the units of `crs`."""

    crs: Any
    middle: tuple[float, float]
    cell: tuple[float, float]

    @property
    def cell_m(self) -> tuple[float, float]:
        """Without a coordinate system, the units are taken for metres."""
        if self.crs is None:
            return self.cell
        if self.crs.is_geographic:
            return self._true_cell_m()
        unit_m = self.crs.units_factor[1]
        nominal_m = unit_m * self.cell[0], unit_m * self.cell[1]
        true_m = self._true_cell_m() if self.crs.is_projected else nominal_m
        return nominal_m if np.allclose(nominal_m, true_m, _PROJECTION_TOLERANCE, 0) else true_m

    def _true_cell_m(self) -> tuple[float, float]:
        """On the system's own ellipsoid, which may be the Moon's."""
        from rasterio.warp import transform

        [ellipsoid, *_] = re.findall(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)', self.crs.to_wkt())
        radius_m, inverse_flattening = map(float, ellipsoid)
        shape = f"+a={radius_m} +b={radius_m * (1 - 1 / (inverse_flattening or math.inf))}"
        x, y = (self.middle + np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]) * self.cell / 2).T
        longitudes, latitudes = transform(self.crs, f"+proj=longlat {shape}", x, y)
        local = f"+proj=aeqd +lon_0={longitudes[0]} +lat_0={latitudes[0]} {shape}"
        points_m = np.array(transform(f"+proj=longlat {shape}", local, longitudes, latitudes)).T
        return math.dist(*points_m[:2]), math.dist(*points_m[2:])


class Selection(NamedTuple):
    """Some rows and columns of a file, as it stores them."""

    file: MapFile
    rows: range
    columns: range

    @property
    def is_rotated(self) -> bool:
        transform = self.file.header.transform
        return transform is not None and bool(transform.b or transform.d)

    @property
    def is_upright(self) -> bool:
        """Whether the stored top row is the northern one, and runs east."""
        return not self.is_rotated and _layout(self.file) == (False, 1, 1)

    @property
    def place(self) -> Place | None:
        if (transform := self.file.header.transform) is None:
            return None
        middle = transform * ((self.columns.start + self.columns.stop) / 2, (self.rows.start + self.rows.stop) / 2)
        sides = math.hypot(transform.a, transform.d), math.hypot(transform.b, transform.e)
        return Place(self.file.header.crs, middle, (min(sides), min(sides)) if self.is_rotated else sides)

    def new_grid(self) -> tuple[Floats, Floats]:
        """A grid whose bottom row is first, and a view of it in the file's order."""
        turned, down, across = _layout(self.file)
        rows, columns = len(self.rows), len(self.columns)
        grid = new_grid(columns, rows) if turned else new_grid(rows, columns)
        return grid, (grid[::-1].T if turned else grid[::-1])[::down, ::across]

    def turned_north(self, grid: Floats) -> Floats:
        """For a rotated file: its grid, resampled. The corners that this adds continue the nearest edge."""
        from scipy.ndimage import affine_transform

        transform, place = self.file.header.transform, self.place
        assert place
        # From a step in the grid's rows and columns to a step north and east, in cells of the result
        steps = np.array([[-transform.e, transform.d], [-transform.b, transform.a]]) / place.cell[0]
        span = np.array(grid.shape) - 1
        new_span = np.round(np.abs(steps) @ span).astype(int)
        _check_size(self.file, *(new_span + 1))
        turned, back = new_grid(*(new_span + 1)), np.linalg.inv(steps)
        affine_transform(grid, back, (span - back @ new_span) / 2, output=turned, order=1, mode="nearest")
        return turned


def select(file: MapFile, crop: Crop) -> Selection:
    rows, columns = map(range, file.shape)
    if crop.window:
        rows, columns = _in_window(file, crop.window)
    elif crop.bounds:
        rows, columns = _in_bounds(file, crop.bounds)
    _check_size(file, len(rows), len(columns))
    return Selection(file, rows, columns)


def _check_size(file: MapFile, rows: int, columns: int) -> None:
    if min(rows, columns) < 2:
        raise RefusedError(f"{file.path} gives {columns} x {rows} pixels; a map needs at least 2 x 2")
    if rows * columns > MAX_PIXELS:
        raise RefusedError(f"{file.path} gives over {MAX_PIXELS:,} pixels; choose fewer with terrain.window")


def _layout(file: MapFile) -> tuple[bool, int, int]:
    transform = file.header.transform
    if transform is None or transform.b or transform.d:
        return _ORIENTATIONS.get(file.orientation, (False, 1, 1))
    return False, 1 if transform.e < 0 else -1, 1 if transform.a > 0 else -1


def _in_window(file: MapFile, window: tuple[int, int, int, int]) -> tuple[range, range]:
    (column, row, width, height), (turned, *ways) = window, _layout(file)
    shown_rows, shown_columns = file.shape[::-1] if turned else file.shape
    if column + width > shown_columns or row + height > shown_rows:
        raise RefusedError(
            f"terrain.window reaches beyond the {shown_columns} x {shown_rows} pixels of {file.path}; "
            "give column, row, width and height"
        )
    spans = [range(row, row + height), range(column, column + width)][:: -1 if turned else 1]
    rows, columns = (
        span if way > 0 else range(size - span.stop, size - span.start)
        for span, way, size in zip(spans, ways, file.shape, strict=True)
    )
    return rows, columns


def _in_bounds(file: MapFile, bounds: tuple[float, float, float, float]) -> tuple[range, range]:
    """The pixels whose middles lie inside."""
    if file.header.transform is None:
        raise RefusedError(f"{file.path} has no coordinates for terrain.bounds; choose pixels with terrain.window")
    corners = np.array([~file.header.transform * (x, y) for x in bounds[::2] for y in bounds[1::2]]).round(6)[:, ::-1]
    if corners.min() < -0.5 or (corners > np.add(file.shape, 0.5)).any():
        own = ",".join(f"{each:.10g}" for each in file.dataset.bounds)
        raise RefusedError(f"terrain.bounds reaches beyond {file.path}; keep it within [{own}]")
    rows, columns = (
        range(max(math.ceil(along.min() - 0.5), 0), min(math.floor(along.max() + 0.5), size))
        for along, size in zip(corners.T, file.shape, strict=True)
    )
    return rows, columns
