"""Cast rays at triangles. A packet goes down a tree of boxes, and in a leaf a ray meets eight triangles at a time."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from collect_base.eights import LANES, bits, load
from collect_base.jit import inline, kernel, with_fixed_types
from collect_base.records import Scratch, with_handles
from collect_base.types import Floats, Integers
from collect_base.vectors import Vector, along, cross, dot, scale, store, subtract, vector
from scenarios.channels.sight.rays import PACKET, Hits, Rays, carry_packet, line_of

# A leaf holds a whole rock or crown.
_LEAF, _DEEPEST = 72, 60
# Of a triangle's sides, so that no ray slips between two
_OVERLAP = 5e-5
_UNMOVED = np.zeros((0, 4, 4))


class Solid(NamedTuple):
    """A node has a box, and a leaf its first triangle and their count. Any other has its first child, 0 and their axis.

    A triangle's `planes` give a point's height above it and its two barycentric coordinates, from the middle of its
    leaf's box. They are in single precision, so a hit is found again from `corners_m` and `normals`.
    """

    boxes_m: Floats
    nodes: Integers
    planes: NDArray[np.float32]
    corners_m: Floats
    normals: Floats
    classes: NDArray[np.int16]


class _Packet(Scratch):
    lines: Floats = np.zeros((6, PACKET))
    span: Floats = np.zeros((2, 6))
    inverses: Floats = np.zeros((3, PACKET))
    distances: Floats = np.zeros(PACKET)
    entries: Floats = np.zeros(PACKET)
    waiting: Integers = np.zeros(_DEEPEST + 2, int)


def solid_of(corners_m: Floats, classes: NDArray[np.int16], owners: Integers) -> Solid:
    """Triangles with the same owner, such as a rock's, stay together in the tree."""
    low_m, high_m, middles_m = corners_m.min(axis=1), corners_m.max(axis=1), corners_m.mean(axis=1)
    owners_m = np.column_stack([np.bincount(owners, each) for each in middles_m.T]) / np.bincount(owners)[:, None]
    order, boxes_m, nodes = _tree(low_m, high_m, 0.999 * owners_m[owners] + 0.001 * middles_m)
    places = int((-(-nodes[:, 1] // LANES)).sum()) * LANES
    planes, (firsts_m, normals) = np.full((places // LANES, 12, LANES), np.nan, np.float32), np.zeros((2, places, 3))
    solid = Solid(boxes_m, nodes, planes, firsts_m, normals, np.zeros(places, np.int16))
    _fill_leaves(corners_m[order], classes[order], solid)
    return solid


def cast_at_solid(solid: Solid, pose: Floats | None, rays: Rays, hits: Hits) -> None:
    """It keeps the nearer hits. `pose` leads from the solid's frame to that of the rays, and may stretch it."""
    if pose is None:
        _cast_fast(solid, solid.boxes_m[0], _UNMOVED, rays, hits, _PACKET)
        return
    middle_m = pose[:3, :3] @ solid.boxes_m[0].mean(axis=0) + pose[:3, 3]
    half_m = np.abs(pose[:3, :3]) @ (solid.boxes_m[0, 1] - solid.boxes_m[0, 0]) / 2
    _cast_fast(solid, np.array([middle_m - half_m, middle_m + half_m]), np.linalg.inv(pose)[None], rays, hits, _PACKET)


@kernel
def _tree(low_m: Floats, high_m: Floats, keys_m: Floats) -> tuple[Integers, Floats, Integers]:
    """Each node is cut in the middle of its triangles' keys, across their longest extent."""
    count = len(low_m)
    order, boxes_m, nodes = np.arange(count), np.empty((2 * count, 2, 3)), np.zeros((2 * count, 3), np.int64)
    depths, nodes[0, 1], node, used = np.zeros(2 * count, np.int64), count, 0, 1
    while node < used:
        first, stop, longest_m, axis, cut_m = nodes[node, 0], nodes[node, 0] + nodes[node, 1], 0.0, 0, 0.0
        for k in range(3):
            least_m, most_m, lowest_m, highest_m = math.inf, -math.inf, math.inf, -math.inf
            for each in order[first:stop]:
                lowest_m, highest_m = min(lowest_m, low_m[each, k]), max(highest_m, high_m[each, k])
                least_m, most_m = min(least_m, keys_m[each, k]), max(most_m, keys_m[each, k])
            boxes_m[node, 0, k], boxes_m[node, 1, k] = lowest_m - 1e-6, highest_m + 1e-6
            if most_m - least_m > longest_m:
                longest_m, axis, cut_m = most_m - least_m, k, (least_m + most_m) / 2
        if stop - first > _LEAF and longest_m > 1e-8 and depths[node] < _DEEPEST:
            middle = first
            for place in range(first, stop):
                if keys_m[order[place], axis] < cut_m:
                    order[middle], order[place], middle = order[place], order[middle], middle + 1
            nodes[used, 0], nodes[used, 1] = first, middle - first
            nodes[used + 1, 0], nodes[used + 1, 1] = middle, stop - middle
            depths[used] = depths[used + 1] = depths[node] + 1
            nodes[node, 0], nodes[node, 1], nodes[node, 2], used = used, 0, axis, used + 2
        node += 1
    return order, boxes_m[:used].copy(), nodes[:used].copy()


@kernel
def _fill_leaves(corners_m: Floats, classes: NDArray[np.int16], solid: Solid) -> None:
    """Each leaf is moved to begin at a whole group of eight."""
    place = 0
    for node in range(len(solid.nodes)):
        first, count = solid.nodes[node, 0], solid.nodes[node, 1]
        if count:
            for k in range(count):
                _fill(solid, place + k, corners_m[first + k], _middle_m(solid.boxes_m[node]))
                solid.classes[place + k] = classes[first + k]
            solid.nodes[node, 0], place = place, place + -(-count // LANES) * LANES


@inline
def _fill(solid: Solid, place: int, corners_m: Floats, middle_m: Vector) -> None:
    """One without an area gets NaN, and is never hit."""
    corner_m = vector(corners_m[0])
    first_m, second_m = subtract(vector(corners_m[1]), corner_m), subtract(vector(corners_m[2]), corner_m)
    normal = cross(first_m, second_m)
    per_m4 = 1.0 / dot(normal, normal)
    axes = (
        scale(math.sqrt(per_m4), normal),
        scale(per_m4, cross(second_m, normal)),
        scale(per_m4, cross(normal, first_m)),
    )
    for k in range(3):
        plane = solid.planes[place // LANES, 4 * k : 4 * k + 4, place % LANES]
        store(plane, axes[k])
        plane[3] = dot(axes[k], subtract(middle_m, corner_m))
    store(solid.corners_m[place], corner_m)
    store(solid.normals[place], axes[0])


@inline
def _middle_m(box_m: Floats) -> Vector:
    return (box_m[0, 0] + box_m[1, 0]) / 2, (box_m[0, 1] + box_m[1, 1]) / 2, (box_m[0, 2] + box_m[1, 2]) / 2


@kernel
def _cast(solid: Solid, box_m: Floats, to_own: Floats, rays: Rays, hits: Hits, packet: _Packet) -> None:
    """`box_m` is about the solid, in the frame of the rays. `to_own` has one matrix, or none."""
    _cast_packets(solid, box_m, to_own, rays, hits, packet)


@inline
def _cast_packets(solid: Solid, box_m: Floats, to_own: Floats, rays: Rays, hits: Hits, packet: _Packet) -> None:
    for number in range(len(rays.lines)):
        if not _may_meet(box_m, rays.spans[number], math.inf):
            continue
        lines, span, pixels = rays.lines[number], rays.spans[number], rays.pixels[number]
        if len(to_own):
            lines, span = packet.lines[:], packet.span[:]
            carry_packet(rays, number, to_own, lines, span)
        for ray in range(PACKET):
            packet.distances[ray] = hits.distances[pixels[ray]]
        packet.waiting[0], count, is_ready, furthest = 0, 1, False, _largest(packet.distances)
        while count:
            node, count = packet.waiting[count - 1], count - 1
            if not _may_meet(solid.boxes_m[node], span, furthest):
                continue
            if not solid.nodes[node, 1]:
                first, is_backwards = solid.nodes[node, 0], span[0, 3 + solid.nodes[node, 2]] < 0.0
                packet.waiting[count], packet.waiting[count + 1] = first + 1 - is_backwards, first + is_backwards
                count += 2
                continue
            for axis in range(0 if is_ready else 3):
                for ray in range(PACKET):
                    packet.inverses[axis, ray] = 1.0 / (lines[3 + axis, ray] + 1e-300)
            is_ready = True
            _find_entries(solid.boxes_m[node], lines, packet)
            for ray in range(PACKET):
                if packet.entries[ray] >= 0.0:
                    _cast_in_leaf(solid, node, lines, ray, packet, hits, pixels[ray])
            furthest = _largest(packet.distances)


@inline
def _largest(distances: Floats) -> float:
    """Positive floats sort as their bits do, and the compiler vectorises a search among integers."""
    as_bits, largest = distances[:].view(np.int64), 0
    for ray in range(PACKET):
        largest = max(largest, as_bits[ray])
    return np.int64(largest).view(np.float64)


@inline
def _may_meet(box_m: Floats, span: Floats, furthest: float) -> bool:
    """Whether any ray of the packet can be in the box."""
    entry = 0.0
    for axis in range(3):
        for room_m, pace in (
            (box_m[1, axis] - span[0, axis], span[0, 3 + axis]),
            (span[1, axis] - box_m[0, axis], -span[1, 3 + axis]),
        ):
            if pace > 0.0:
                furthest = min(furthest, room_m / pace)
            elif room_m < 0.0:
                entry = max(entry, room_m / pace if pace < 0.0 else math.inf)
    return entry <= furthest and entry < math.inf


@inline
def _find_entries(box_m: Floats, lines: Floats, packet: _Packet) -> None:
    """Where each ray enters the box, or -1."""
    low_m, high_m = vector(box_m[0]), vector(box_m[1])
    for ray in range(PACKET):
        span = _within((0.0, packet.distances[ray]), low_m[0], high_m[0], lines[0, ray], packet.inverses[0, ray])
        span = _within(span, low_m[1], high_m[1], lines[1, ray], packet.inverses[1, ray])
        entry, leaving = _within(span, low_m[2], high_m[2], lines[2, ray], packet.inverses[2, ray])
        packet.entries[ray] = entry if entry <= leaving else -1.0


@inline
def _within(
    span: tuple[float, float], low_m: float, high_m: float, from_m: float, inverse: float
) -> tuple[float, float]:
    first, second = (low_m - from_m) * inverse, (high_m - from_m) * inverse
    return max(span[0], min(first, second)), min(span[1], max(first, second))


@inline
def _cast_in_leaf(solid: Solid, node: int, lines: Floats, ray: int, packet: _Packet, hits: Hits, pixel: int) -> None:
    origin_m, direction = line_of(lines, ray)
    from_m = subtract(along(origin_m, packet.entries[ray], direction), _middle_m(solid.boxes_m[node]))
    for first in range(solid.nodes[node, 0], solid.nodes[node, 0] + solid.nodes[node, 1], LANES):
        at = 12 * first
        above_m = _linear(solid.planes, at, from_m) + load(solid.planes, at + 3 * LANES)
        back = above_m / _linear(solid.planes, at, direction)
        point_m = (
            from_m[0] - back * direction[0],
            from_m[1] - back * direction[1],
            from_m[2] - back * direction[2],
        )
        u = _linear(solid.planes, at + 4 * LANES, point_m) + load(solid.planes, at + 7 * LANES)
        v = _linear(solid.planes, at + 8 * LANES, point_m) + load(solid.planes, at + 11 * LANES)
        crossed = bits(u > -_OVERLAP) & bits(v > -_OVERLAP) & bits(u + v < 1 + _OVERLAP)
        while crossed:
            place, crossed = first + trailing_zeros(crossed), crossed & crossed - 1
            normal = vector(solid.normals[place])
            facing = dot(normal, direction)
            distance = dot(normal, subtract(vector(solid.corners_m[place]), origin_m)) / facing
            if 0.0 < distance < packet.distances[ray]:
                hits.distances[pixel] = packet.distances[ray] = distance
                hits.classes[pixel] = solid.classes[place]
                hits.cosines[pixel] = abs(facing) / math.sqrt(dot(direction, direction))


@inline
def _linear(planes: NDArray[np.float32], at: int, point: Vector) -> float:
    return load(planes, at) * point[0] + load(planes, at + LANES) * point[1] + load(planes, at + 2 * LANES) * point[2]


_cast_fast, _PACKET = with_fixed_types(_cast), with_handles(_Packet())
