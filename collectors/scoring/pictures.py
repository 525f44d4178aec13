"""How alike two colour pictures are. Their values count from 0 to 1."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from collect_base.types import Floats

# Those of Wang, Bovik, Sheikh and Simoncelli (2004)
_WEIGHTS = np.exp(-0.5 * (np.arange(-5, 6) / 1.5) ** 2)
_WEIGHTS /= _WEIGHTS.sum()
_DARK, _FLAT = 0.01**2, 0.03**2
SMALLEST_PIXELS = len(_WEIGHTS)


def squared_error(first: NDArray[Any], second: NDArray[Any]) -> float:
    return float(np.mean(np.square((first.astype(float) - second) / 255)))


def ssim(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The mean over the colours, and over every Gaussian window that lies within the picture."""
    x, y = first / 255, second / 255
    mean_x, mean_y = _blurred(x), _blurred(y)
    squares, product = mean_x**2 + mean_y**2, mean_x * mean_y
    variances, covariance = _blurred(x * x + y * y) - squares, _blurred(x * y) - product
    return float(np.mean((2 * product + _DARK) * (2 * covariance + _FLAT) / ((squares + _DARK) * (variances + _FLAT))))


def _blurred(values: Floats) -> Floats:
    for axis in (0, 1):
        values = np.einsum("...w,w", sliding_window_view(values, len(_WEIGHTS), axis=axis), _WEIGHTS)
    return values
