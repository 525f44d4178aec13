"""How far the arm is from touching anything. While it is clear, a step needs no contacts."""

import math
from itertools import combinations, product

import numpy as np

from collect_base.jit import inline
from collect_base.vectors import Vector, X, Y, Z, conjugate, dot, norm, rotate, subtract, vector
from drivers.arm_geometry import LINK_BOXES, TRACK_BOXES
from scenarios.arm.parameters import ADJACENT, BASE, LINKS
from scenarios.multibody.exchange import Exchange, angular_velocity, point_state, rotation, velocity

# A row for each link's box, and then for the one around each track
_BOXES = [(1 + row, LINKS[name], LINK_BOXES[name]) for row, name in enumerate(LINKS)]
_BOXES += [(0, BASE, box) for box in TRACK_BOXES]
_BODIES = np.array([body for body, _, _ in _BOXES])
_OFFSETS_M = np.array([np.subtract(box.centre_m, link.centre_m) for _, link, box in _BOXES])
_HALVES_M = np.array([box.size_m for _, _, box in _BOXES]) / 2
_REACHES_M = np.linalg.norm(np.abs(_OFFSETS_M) + _HALVES_M, axis=1)
_LINKS = len(LINKS)
_PAIRS = np.array(
    [[list(LINKS).index(name) for name in pair] for pair in combinations(LINKS, 2) if pair not in ADJACENT]
    + [list(pair) for pair in product(range(_LINKS), range(_LINKS, len(_BOXES)))]
)


@inline
def clearance_m(exchange: Exchange) -> float:
    """A lower bound: for each pair that can collide, the widest gap along a face's normal."""
    least_m = math.inf
    for pair in range(len(_PAIRS)):
        first, second = _PAIRS[pair, 0], _PAIRS[pair, 1]
        apart_m, widest_m = subtract(_centre_m(exchange, first), _centre_m(exchange, second)), -math.inf
        for box in (first, second):
            for edge in (X, Y, Z):
                normal = rotate(rotation(exchange, _BODIES[box]), edge)
                extents_m = _extent_m(exchange, first, normal) + _extent_m(exchange, second, normal)
                widest_m = max(widest_m, abs(dot(apart_m, normal)) - extents_m)
        least_m = min(least_m, widest_m)
    return least_m


@inline
def closing_mps(exchange: Exchange) -> float:
    """No two boxes near each other faster."""
    fastest_mps = 0.0
    for box in range(_LINKS):
        swing_mps = norm(angular_velocity(exchange, _BODIES[box])) * _REACHES_M[box]
        fastest_mps = max(fastest_mps, norm(velocity(exchange, _BODIES[box])) + swing_mps)
    return 2 * fastest_mps


@inline
def lowest_m(exchange: Exchange, box: int) -> float:
    return _centre_m(exchange, box)[2] - _extent_m(exchange, box, Z)


@inline
def _centre_m(exchange: Exchange, box: int) -> Vector:
    return point_state(exchange, _BODIES[box], vector(_OFFSETS_M[box]))[0]


@inline
def _extent_m(exchange: Exchange, box: int, direction: Vector) -> float:
    x, y, z = rotate(conjugate(rotation(exchange, _BODIES[box])), direction)
    return dot(vector(_HALVES_M[box]), (abs(x), abs(y), abs(z)))
