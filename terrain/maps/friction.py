"""A raster of friction coefficients or of classes, laid over a height map."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats
from terrain.base import FRICTION_RANGE
from terrain.maps.files import MapFile, RefusedError, opened
from terrain.maps.geography import Crop, Place, select

_MOST_PIXELS = 4097 * 4097


def read_aligned(path: Path, heights: Path, shape: tuple[int, ...], place: Place | None, crop: Crop) -> Floats:
    """Its numbers over the heights' extent, bottom row first, and NaN where it has none.

    Where both files have coordinates, those decide. Otherwise it is stretched from corner to corner.
    """
    with opened(heights) as whole:
        whole_shape, pixels_crop = whole.shape, select(whole, crop)
    with opened(path) as file:
        if file.in_colour:
            raise RefusedError(f"{path} is in colour; save one band of friction coefficients or of class numbers")
        if place and file.header.transform is not None:
            values = _warped(file, shape, place)
        elif crop != Crop() and (file.shape != whole_shape or not pixels_crop.is_upright):
            raise RefusedError(f"{path} cannot be cropped as {heights} is; give both coordinates, or the same pixels")
        else:
            rows, columns = pixels_crop.rows, pixels_crop.columns
            selection = select(file, crop if crop == Crop() else Crop((columns[0], rows[0], len(columns), len(rows))))
            values, as_stored = selection.new_grid()
            as_stored[:] = np.ma.filled(file.pixels(selection.rows, selection.columns).astype(float), np.nan)[..., 0]
        if np.isnan(values).all():
            raise RefusedError(f"{path} has no value over {heights}; check its coordinates")
        return (file.header.offset + file.header.scale * values).astype(np.float32).astype(float)


def refuse_classes(values: Floats, path: Path) -> None:
    if not ((known := values[~np.isnan(values)]) % 1).any():
        raise ValueError(
            f"{path} holds only whole numbers, from {known.min():g} to {known.max():g}, which look like classes; "
            "give each its friction, as in terrain.friction_classes={1:0.9,2:0.3}"
        )


def coefficients(values: Floats, classes: Mapping[int, float] | None, path: Path) -> NDArray[np.float64]:
    """NaN stays."""
    known = ~np.isnan(values)
    if classes is None:
        lowest, highest = np.nanmin(values), np.nanmax(values)
        if lowest < np.float32(FRICTION_RANGE[0]) or highest > FRICTION_RANGE[1]:
            raise ValueError(
                f"{path} holds numbers from {lowest:g} to {highest:g}, and friction is from {FRICTION_RANGE[0]} to "
                f"{FRICTION_RANGE[1]}; if they are classes, add terrain.friction_classes={{1:0.9,2:0.3}} or the like"
            )
        return values
    numbers, places = np.unique(values[known], return_inverse=True)
    if lacking := [f"{number:g}" for number in numbers if number not in classes]:
        raise ValueError(f"{path} has the classes {', '.join(lacking[:8])}; add them to terrain.friction_classes")
    found = values.copy()
    found[known] = np.array([classes[number] for number in numbers])[places]
    return found


def _warped(file: MapFile, shape: tuple[int, ...], place: Place) -> Floats:
    from rasterio import Affine, band
    from rasterio.warp import calculate_default_transform, reproject

    theirs, ours = file.header.crs or place.crs or "EPSG:3857", place.crs or file.header.crs or "EPSG:3857"
    own_cell = calculate_default_transform(theirs, ours, *file.shape[::-1], *file.dataset.bounds)[0].a
    finer = min(math.ceil(max(place.cell) / own_cell - 0.01), math.isqrt(_MOST_PIXELS // math.prod(shape)))
    finer = max(finer, 1)
    rows, columns = ((size - 1) * finer + 1 for size in shape)
    grid = Affine.translation(*place.middle) * Affine.scale(place.cell[0] / finer, -place.cell[1] / finer)
    values = np.full((rows, columns), np.nan)
    target = {"dst_transform": grid * Affine.translation(-columns / 2, -rows / 2), "dst_crs": ours}
    reproject(band(file.dataset, 1), values, src_crs=theirs, dst_nodata=np.nan, **target)
    return values[::-1]
