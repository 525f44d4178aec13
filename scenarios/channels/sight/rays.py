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
    return Rays(lines, np.stack([lines.min(axis=2), lines.max(axis=2)], axis=1), pixels)


def no_hits(count: int) -> Hits:
    return Hits(np.full(count, np.inf), np.zeros(count, np.int16), np.zeros(count, np.float32))


def carried(rays: Rays, matrices: Floats) -> Rays:
    """Into another frame, by one 4 x 4 matrix, or by one for each of the picture's columns."""
    moved = Rays(np.empty_like(rays.lines), np.empty_like(rays.spans), rays.pixels)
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
    for ray in range(PACKET):
        matrix = matrices[rays.pixels[packet, ray] % len(matrices) if len(matrices) > 1 else 0]
        origin, direction = line_of(rays.lines[packet], ray)
        for axis in range(3):
            lines[axis, ray] = dot(vector(matrix[axis]), origin) + matrix[axis, 3]
            lines[3 + axis, ray] = dot(vector(matrix[axis]), direction)
    span[0], span[1] = math.inf, -math.inf
    for ray in range(PACKET):
        for part in range(6):
            span[0, part], span[1, part] = min(span[0, part], lines[part, ray]), max(span[1, part], lines[part, ray])
