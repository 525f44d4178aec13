"""A map of what the wheels did to the soil's surface."""

import io

import numpy as np

from terrain.crm.settings import Crm
from terrain.crm.tiles import Tiles, settled_column


def rut_map(soil: Crm, tiles: Tiles) -> bytes:
    """A .npz file: `height_change_m[j, i]` is at `x_m[i]`, `y_m[j]`. It is NaN where no soil was created."""
    points_m = np.concatenate([rows[:, :3] for rows in tiles.all_soil()])
    corner_m = np.array([-soil.length_m, -soil.width_m]) / 2
    places = (points_m[:, :2] - corner_m) / soil.spacing_m
    first = np.floor(places.min(axis=0) - 0.25).astype(int)
    columns, rows = np.ceil(places.max(axis=0) + 0.25).astype(int) - first + 1
    tops_m = np.full((rows, columns), np.nan, np.float32)
    # A particle covers a little more than its cell, or displaced ones would leave false holes between them.
    for shift in ((-0.25, -0.25), (-0.25, 0.25), (0.25, -0.25), (0.25, 0.25)):
        i, j = (np.rint(places + shift).astype(int) - first).T
        np.fmax.at(tops_m, (j, i), points_m[:, 2])
    x_m, y_m = (corner_m[k] + soil.spacing_m * (first[k] + np.arange(count)) for k, count in enumerate((columns, rows)))
    change_m = (tops_m - settled_column(soil)[-1, 2]).round(3).astype(np.float16)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, x_m=x_m, y_m=y_m, height_change_m=change_m)
    return buffer.getvalue()
