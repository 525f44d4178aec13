"""A vehicle's pictures, depths, classes and scans, as one picture for people."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from PIL import Image

from scenarios.channels.sight.classes import CLASSES

_HEIGHT_PX, _SCAN_PX = 256, 48
_NEAREST_M, _FURTHEST_M = 1.5, 100.0
_OF_CLASSES = {"sky": (20, 24, 40), "ground": (120, 150, 80), "rock": (235, 235, 235), "log": (230, 130, 40)}
_OF_CLASSES |= {"tree": (150, 80, 40), "box": (220, 60, 160), "cylinder": (160, 80, 220), "mesh": (240, 220, 60)}
_OF_CLASSES |= {"foliage": (20, 100, 50), "vehicle": (220, 40, 40), "ice": (130, 220, 255), "mud": (70, 50, 35)}
_SOILS = [(205, 165 - 45 * each, 100 + 30 * each) for each in range(3)]
_PALETTE = np.array([*map(_OF_CLASSES.get, CLASSES[:-1]), *_SOILS * 34], np.uint8)


def coloured(column: str, values: NDArray[Any]) -> NDArray[np.uint8]:
    """Distances go from red to blue, on a logarithmic scale, and are black where there are none."""
    if values.ndim == 3:
        return values
    if values.dtype.kind == "i":
        return _PALETTE[values]
    if column == "lidar_intensity":
        return colormaps["gray"](np.sqrt(values / 0.6), bytes=True)[..., :3]
    shares = np.log(_FURTHEST_M / values.clip(_NEAREST_M, _FURTHEST_M)) / np.log(_FURTHEST_M / _NEAREST_M)
    return colormaps["turbo"](0.05 + 0.9 * shares, bytes=True)[..., :3] * (values > 0)[..., None]


def montage(columns: Mapping[str, NDArray[Any]]) -> NDArray[np.uint8]:
    """The cameras' side by side, and the lidar's underneath."""
    pictures = {name: Image.fromarray(coloured(name, values)) for name, values in columns.items()}
    scans = [pictures.pop(name) for name in columns if name.startswith("lidar_")]
    views = [each.resize((max(_HEIGHT_PX * each.width // each.height, 1), _HEIGHT_PX)) for each in pictures.values()]
    width_px = sum(each.width for each in views) or scans[0].width
    strips = [np.asarray(each.resize((width_px, _SCAN_PX), Image.Resampling.NEAREST)) for each in scans]
    return np.vstack([*([np.hstack(list(map(np.asarray, views)))] if views else []), *strips])
