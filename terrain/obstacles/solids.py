"""Obstacles as closed surfaces of triangles, and the tree of boxes in which kernels find those."""

import functools
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats, Integers, Structured

# What a tire or a body can touch. Columns hold their numbers.
CLASSES = "nothing", "ground", "rock", "log", "tree", "box", "cylinder", "mesh"
NOTHING, GROUND = 0, 1
# `ridges_rad` is how far the surface bends down at each edge, unless the neighbouring facet has that.
# Of the same solid's facets, `before` counts those before this one, and `left` the others.
FACET = np.dtype(
    [
        *(("corners_m", float, (3, 3)), ("normal", float, 3), ("friction", float)),
        *(("ridges_rad", np.float32, 3), ("touch_class", np.int32), ("before", np.int32), ("left", np.int32)),
    ]
)
# A box in its own axes, about its centre
OUTLINE = np.dtype(
    [
        ("class", np.int16),
        *((name, float) for name in ("x_m", "y_m", "z_m", "yaw_rad", "length_m", "width_m", "height_m")),
    ]
)
# Each box of the tree holds 2 ** BRANCHING_BITS of the level below.
BRANCHING_BITS, LEVELS = 3, 8
_FLAT_RAD = 1e-6


class Shape(NamedTuple):
    """`faces` go anticlockwise, seen from outside. `neighbours` has the face across each edge."""

    faces: Integers
    neighbours: Integers


class Solids(NamedTuple):
    facets: Structured
    outlines: Structured


class FacetTree(NamedTuple):
    """`boxes_m` has the least and the largest corner of each facet, then of each 8 of them, and so on."""

    facets: Structured
    boxes_m: Floats
    level_starts: Integers


def shape_of(faces: Integers) -> Shape:
    """An edge without a neighbour, as at a scan's pinhole, gets its own face, and so is no ridge."""
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    edges, reversed_edges = starts * (faces.max() + 1) + ends, ends * (faces.max() + 1) + starts
    order = np.argsort(edges, kind="stable")
    twins = order[np.searchsorted(edges, reversed_edges, sorter=order).clip(max=len(edges) - 1)]
    return Shape(faces, np.where(edges[twins] == reversed_edges, twins, np.arange(len(edges))).reshape(-1, 3) // 3)


@functools.cache
def _lathed_shape(rings: int, sides: int) -> Shape:
    here = np.arange(rings * sides).reshape(rings, sides)
    on, bottom, top = np.roll(here, -1, axis=1), np.full(sides, here.size), np.full(sides, here.size + 1)
    walls = np.stack([here[:-1], on[:-1], on[1:], here[:-1], on[1:], here[1:]], axis=-1).reshape(-1, 3)
    return shape_of(
        np.vstack([np.column_stack([bottom, on[0], here[0]]), walls, np.column_stack([top, here[-1], on[-1]])])
    )


def lathed(rings_m: Floats, poles_m: Floats | None = None) -> tuple[Floats, Shape]:
    """Solids of stacked rings, of shape (solids, rings, sides, 3). Rings go upwards, and their points anticlockwise.

    Without `poles_m`, the ends are flat.
    """
    count, rings, sides, _ = rings_m.shape
    poles_m = rings_m[:, [0, -1]].mean(axis=2) if poles_m is None else poles_m
    return np.concatenate([rings_m.reshape(count, rings * sides, 3), poles_m], axis=1), _lathed_shape(rings, sides)


def unit_cylinder(sides: int) -> Floats:
    """Its two rings, for a diameter of 1 and from 0 to 1 in height."""
    rim = np.exp(2j * np.pi * (np.arange(sides) + 0.5) / sides) / 2
    return np.array([np.column_stack([rim.real, rim.imag, np.full(sides, height)]) for height in (0.0, 1.0)])


def turned(points_m: Floats, angles_rad: Floats, axes: tuple[int, int] = (0, 1)) -> Floats:
    """Each solid's points, by its angle from the first of two axes towards the second."""
    first, second = axes
    plane_m = (points_m[..., first] + 1j * points_m[..., second]) * np.exp(1j * angles_rad)[:, None]
    result_m = points_m.copy()
    result_m[..., first], result_m[..., second] = plane_m.real, plane_m.imag
    return result_m


def solids_of(vertices_m: Floats, shape: Shape, yaws_rad: Floats, name: str, friction: float) -> Solids:
    """Of one shape. `vertices_m` are in the world, with a row for each solid."""
    corners_m = vertices_m[:, shape.faces]
    normals = np.cross(corners_m[:, :, 1] - corners_m[:, :, 0], corners_m[:, :, 2] - corners_m[:, :, 0])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    others, edges_m = normals[:, shape.neighbours], np.roll(corners_m, -1, axis=2) - corners_m
    sines = np.einsum("sfek,sfek->sfe", np.cross(normals[:, :, None], others), edges_m) / np.linalg.norm(
        edges_m, axis=3
    )
    bends_rad = np.arctan2(sines, np.einsum("sfk,sfek->sfe", normals, others))
    facets = np.zeros(normals.shape[:2], FACET)
    facets["corners_m"], facets["normal"], facets["friction"] = corners_m, normals, friction
    facets["ridges_rad"] = bends_rad * ((bends_rad > _FLAT_RAD) & (shape.faces < np.roll(shape.faces, -1, axis=1)))
    facets["touch_class"], facets["left"] = CLASSES.index(name), np.arange(len(shape.faces), 0, -1)
    facets["before"] = np.arange(len(shape.faces))

    own_m, outlines = turned(vertices_m, -yaws_rad), np.zeros(len(vertices_m), OUTLINE)
    low_m, high_m = own_m.min(axis=1), own_m.max(axis=1)
    outlines["class"], outlines["yaw_rad"] = CLASSES.index(name), yaws_rad
    outlines["x_m"], outlines["y_m"], outlines["z_m"] = turned((low_m + high_m)[:, None] / 2, yaws_rad)[:, 0].T
    outlines["length_m"], outlines["width_m"], outlines["height_m"] = (high_m - low_m).T
    return Solids(facets.ravel(), outlines)


def joined(parts: list[Solids]) -> Solids:
    """Facets are copied as bytes, which is many times faster than field by field."""
    return Solids(
        np.concatenate([np.zeros(0, np.uint8), *(each.facets.view(np.uint8) for each in parts)]).view(FACET),
        np.concatenate([np.zeros(0, OUTLINE), *(each.outlines for each in parts)]),
    )


def tree_of(facets: Structured) -> FacetTree:
    """Facets that follow each other should lie near each other."""
    first_m, second_m, third_m = facets["corners_m"].transpose(1, 0, 2)
    levels = [[bound(bound(first_m, second_m), third_m) for bound in (np.minimum, np.maximum)]]
    for _ in range(LEVELS - 1):
        (low_m, high_m), groups = levels[-1], np.arange(0, len(levels[-1][0]), 2**BRANCHING_BITS)
        levels.append([np.minimum.reduceat(low_m, groups), np.maximum.reduceat(high_m, groups)])
    boxes_m = np.concatenate([np.stack(level, axis=1) for level in levels])
    return FacetTree(facets, boxes_m, np.cumsum([0, *(len(low_m) for low_m, _ in levels[:-1])]))


NO_FACETS = tree_of(np.zeros(0, FACET))
