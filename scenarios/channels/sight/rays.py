"""A picture's rays, in packets of neighbours that are culled together."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import inline, kernel
from collect_base.types import Floats, Integers
from collect_base.vectors import Vector, dot, vector

PACKET = 64


class Rays(NamedTuple):
    """`lines[packet, :, ray]` has the origin and the direction, and `pixels[packet, ray]` the place in the picture.

    `spans` has each packet's least and largest of those six numbers. A distance counts in lengths of the direction.
    """

    lines: Floats
    spans: Floats
    pixels: Integers
    columns: Integers


class Hits(NamedTuple):
    """By pixel. The cosine is that between the ray and the surface's normal."""

    distances: Floats
    classes: NDArray[np.int16]
    cosines: NDArray[np.float32]


def packets_of(directions: Floats, packet_rows: int) -> Rays:
    """From the origin, along a picture of directions. A packet over its edge repeats the last pixels."""
    (rows, columns, _), shape = directions.shape, (packet_rows, PACKET // packet_rows)
    down, across = (
        np.arange(math.ceil(count / side) * side).clip(max=count - 1).reshape(-1, side)
        for count, side in zip((rows, columns), shape, strict=True)
    )
    pixels = (down[:, None, :, None] * columns + across[None, :, None, :]).reshape(-1, PACKET)
    lines = np.zeros((len(pixels), 6, PACKET))
    lines[:, 3:] = directions.reshape(-1, 3)[pixels].swapaxes(1, 2)
    return Rays(lines, np.stack([lines.min(axis=2), lines.max(axis=2)], axis=1), pixels, pixels % columns)


def no_hits(count: int) -> Hits:
    return Hits(np.full(count, np.inf), np.zeros(count, np.int16), np.zeros(count, np.float32))


def carried(rays: Rays, matrices: Floats) -> Rays:
    """Into another frame, by one 4 x 4 matrix, or by one for each of the picture's columns."""
    moved = rays._replace(lines=np.empty_like(rays.lines), spans=np.empty_like(rays.spans))
    _carry(rays, np.ascontiguousarray(matrices.reshape(-1, 4, 4)), moved)
    return moved


@kernel
def _carry(rays: Rays, matrices: Floats, moved: Rays) -> None:
    for packet in range(len(rays.lines)):
        carry_packet(rays, packet, matrices, moved.lines[packet], moved.spans[packet])


@inline
def line_of(lines: Floats, ray: int) -> tuple[Vector, Vector]:
    """Its origin and its direction, from a packet's lines."""
    return (lines[0, ray], lines[1, ray], lines[2, ray]), (lines[3, ray], lines[4, ray], lines[5, ray])


@inline
def carry_packet(rays: Rays, packet: int, matrices: Floats, lines: Floats, span: Floats) -> None:
    own = rays.lines[packet]
    for axis in range(3):
        if len(matrices) == 1:  # a loop of its own, which the compiler can vectorise
            row, shift = vector(matrices[0, axis]), matrices[0, axis, 3]
            for ray in range(PACKET):
                origin, direction = line_of(own, ray)
                lines[axis, ray], lines[3 + axis, ray] = dot(row, origin) + shift, dot(row, direction)
            continue
        for ray in range(PACKET):
            (origin, direction), its_row = line_of(own, ray), matrices[rays.columns[packet, ray], axis]
            lines[axis, ray] = dot(vector(its_row), origin) + its_row[3]
            lines[3 + axis, ray] = dot(vector(its_row), direction)
    for part in range(6):
        low = high = lines[part, 0]
        for ray in range(1, PACKET):
            low, high = min(low, lines[part, ray]), max(high, lines[part, ray])
        span[0, part], span[1, part] = low, high
