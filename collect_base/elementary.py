"""Elementary functions in plain arithmetic, for a step's inner parts. Lanes would call the C library's one by one."""

import math

import numpy as np

from collect_base.jit import inline

_TAN_EIGHTH_TURN = math.sqrt(2) - 1
_FRACTION_DEPTH = 12
_SINE_TERMS = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))
_GROWTH_TERMS = tuple(1 / math.factorial(k + 1) for k in reversed(range(11)))
_HALVINGS, _LARGEST_EXPONENT = 8, 50.0


def _continued_fraction(before: int, first: int) -> tuple[float, ...]:
    """atan(t) / t = 1 / (1 + t^2 / (3 + 4 t^2 / (5 + 9 t^2 / ...))) has this numerator or denominator, in t^2."""
    last, present = np.array([before], object), np.array([first], object)
    for k in range(1, _FRACTION_DEPTH):
        last, present = present, np.polyadd((2 * k + 1) * present, np.append(k * k * last, 0))
    return tuple(map(float, present))


_NUMERATOR, _DENOMINATOR = _continued_fraction(0, 1), _continued_fraction(1, 1)


@inline
def _polynomial(terms: tuple[float, ...], x: float) -> float:
    value = 0.0
    for term in terms:
        value = value * x + term
    return value


@inline
def arctan2(y: float, x: float) -> float:
    small, large = min(abs(y), abs(x)), max(abs(y), abs(x))
    is_wide = small > _TAN_EIGHTH_TURN * large
    tangent = (small - large if is_wide else small) / (small + large if is_wide else max(large, 5e-324))
    square = tangent * tangent
    angle_rad = tangent * _polynomial(_NUMERATOR, square) / _polynomial(_DENOMINATOR, square)
    angle_rad = angle_rad + math.pi / 4 if is_wide else angle_rad
    angle_rad = math.pi / 2 - angle_rad if abs(y) > abs(x) else angle_rad
    return math.copysign(math.pi - angle_rad if x < 0.0 else angle_rad, y)


@inline
def sine_of_turn(share: float) -> float:
    """Of a share of a whole turn, from 0 to 1."""
    folded = 0.5 - share
    angle_rad = math.tau * math.copysign(min(abs(folded), 0.5 - abs(folded)), folded)
    return angle_rad * _polynomial(_SINE_TERMS, angle_rad * angle_rad)


@inline
def growth(exponent: float) -> float:
    """exp(x) - 1 for an x from 0. Past 50 it grows no more."""
    part = min(exponent, _LARGEST_EXPONENT) / 2**_HALVINGS
    grown = part * _polynomial(_GROWTH_TERMS, part)
    for _ in range(_HALVINGS):
        grown *= grown + 2.0
    return grown
