"""The kernel that fills a splat's pixels."""

import math

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import inline, kernel
from collect_base.types import Floats, Integers

# A little more, or a force without a direction would come out as 127 here and 128 there.
_HALF = 0.5 + 1e-9


@kernel
def paint(
    corners_px: Floats, starts: Integers, margins_px: Floats, colours: Floats, weights: Floats, size_px: int
) -> NDArray[np.uint8]:
    """A patch covers the pixels within its margin of its corners' convex hull. Where patches overlap, they blend."""
    sums = np.zeros((size_px, size_px, 4))
    for patch in np.flatnonzero(weights):
        own_px, margin_px = corners_px[starts[patch] : starts[patch + 1]], margins_px[patch]
        hull_px = _hull(own_px[:, 0] + 1j * own_px[:, 1])
        for row in _covered(own_px[:, 1], margin_px, size_px):
            for column in _covered(own_px[:, 0], margin_px, size_px):
                outside = _distance_px(hull_px, complex(column, row)) / margin_px
                if outside <= 1:
                    weight = weights[patch] * math.exp(-4.5 * outside**2)
                    for channel in range(4):
                        sums[row, column, channel] += weight * (colours[patch, channel] if channel < 3 else 1.0)
    picture = np.zeros((size_px, size_px, 3), np.uint8)
    for row, column in np.ndindex(size_px, size_px):
        for channel in range(3 if sums[row, column, 3] else 0):
            picture[row, column, channel] = 255 * sums[row, column, channel] / sums[row, column, 3] + _HALF
    return picture


@kernel
def _covered(places_px: Floats, margin_px: float, size_px: int) -> Integers:
    return np.arange(max(math.ceil(places_px.min() - margin_px), 0), min(int(places_px.max() + margin_px) + 1, size_px))


@kernel
def _hull(points: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Anticlockwise, by Andrew's monotone chain."""
    points = points[np.argsort(points.imag)]
    points, hull, count = points[np.argsort(points.real, kind="mergesort")], np.empty(2 * len(points), np.complex128), 0
    for chain in (points, points[::-1].copy()):
        first = count
        for point in chain:
            while count >= first + 2 and _leftward(hull[count - 2], hull[count - 1], point) <= 0:
                count -= 1
            hull[count], count = point, count + 1
        count -= 1
    return hull[: max(count, 1)]


@inline
def _distance_px(hull: NDArray[np.complex128], pixel: complex) -> float:
    inside, least_px = len(hull) > 2, math.inf
    for corner in range(len(hull)):
        start, end = hull[corner - 1], hull[corner]
        share = min(max(((pixel - start) / (end - start)).real, 0.0), 1.0) if end != start else 0.0
        inside &= _leftward(start, end, pixel) >= 0
        least_px = min(least_px, abs(pixel - start - share * (end - start)))
    return 0.0 if inside else least_px


@inline
def _leftward(start: complex, end: complex, point: complex) -> float:
    return ((end - start).conjugate() * (point - start)).imag
