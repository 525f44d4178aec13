"""Neighbour lists that stay complete for as long as they are used.

Each particle gets a sphere around where it is heading. Two are listed if any points of their spheres are within the
kernel's support, so the lists hold until a particle leaves its sphere, and that is checked at every step.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import intp, prange

from collect_base.eights import LANES, ROW, Reals, bits, gather, load, read_rows, store
from collect_base.jit import inline, kernel, threaded_kernel
from collect_base.vectors import scale
from terrain.crm.particles import Integers, Particles, Singles

# A resting particle's sphere, in spacings. A larger one would list the lattice's next 24 neighbours too.
_LEAST_SLACK = 0.1
_MOST_SLACK = 2.0
_MOST_CELLS = 1024
# For each outcome of eight comparisons: the lanes that passed, and their number.
_PASSED = np.array([np.resize(np.flatnonzero(byte >> np.arange(LANES) & 1), LANES) for byte in range(256)], np.float32)
_PASSED_COUNT = np.array([byte.bit_count() for byte in range(256)], np.int32)


class Lists(NamedTuple):
    """`numbers[block, k, lane]` is where the row of the k-th neighbour of particle `8 * block + lane` starts, for k
    below `lengths[block]`.

    `spheres` has the rows x, y, z and radius.
    """

    numbers: Integers
    lengths: Integers
    spheres: Singles


class _Grid(NamedTuple):
    """The spheres, sorted into upright columns one spacing wide. `widest` is the largest sphere that reaches each."""

    spheres: Singles
    numbers: Integers
    starts: Integers
    widest: Singles
    left_m: float
    near_m: float
    spacing_m: float
    cells_per_m: float
    lowest_soil_m: float


def find_neighbours(particles: Particles, spacing_m: float, horizon_s: float, numbers: Integers) -> Lists:
    """`horizon_s` is how long they should last. `numbers` is memory to reuse."""
    spheres = _spheres(particles, spacing_m, horizon_s)
    grid, blocks = _sorted(particles, spheres, spacing_m), len(particles.real) // LANES
    lengths, room = np.zeros(blocks, np.int32), numbers.shape[1]
    while True:
        if len(numbers) < blocks or numbers.shape[1] < room:
            numbers = np.empty((blocks + blocks // 8, room, LANES), np.int32)
        lists = Lists(numbers, lengths, spheres)
        _fill(particles, grid, lists)
        if lengths.max() <= room:
            return lists
        room = int(lengths.max()) + LANES


@kernel
def lists_hold(particles: Particles, lists: Lists, step_s: float, leeway_m: float) -> bool:
    """Whether all that moves is in its sphere now, and will be midway through the step."""
    for first in range(0, particles.first_frozen, LANES):
        if _strays(read_rows(particles.states, first), lists.spheres, first, step_s, leeway_m):
            return False
    for first in range(particles.first_wheel, len(particles.real), LANES):
        if _strays(read_rows(particles.motion, first - particles.first_wall), lists.spheres, first, step_s, leeway_m):
            return False
    return True


@inline
def _strays(own: Reals, spheres: Singles, first: int, step_s: float, leeway_m: float) -> int:
    stride = spheres.shape[1]
    x, y = own[0] - load(spheres, first), own[1] - load(spheres, stride + first)
    z, radius_m = own[2] - load(spheres, 2 * stride + first), load(spheres, 3 * stride + first) + leeway_m
    now = bits(radius_m * radius_m < x * x + y * y + z * z)
    x, y, z = x + step_s / 2 * own[3], y + step_s / 2 * own[4], z + step_s / 2 * own[5]
    return now | bits(radius_m * radius_m < x * x + y * y + z * z)


@inline
def neighbours(states: Singles, lists: Lists, block: int, k: int) -> Reals:
    return gather(states, lists.numbers, (block * lists.numbers.shape[1] + k) * LANES)


@kernel
def _spheres(particles: Particles, spacing_m: float, horizon_s: float) -> Singles:
    spheres = np.empty((4, len(particles.real)), np.float32)
    for number in range(len(particles.real)):
        marker = number - particles.first_wall
        row = particles.motion[marker] if marker >= 0 else particles.states[number]
        speed_mps = math.sqrt(row[3] * row[3] + row[4] * row[4] + row[5] * row[5])
        ahead_s = min(horizon_s / 2, _MOST_SLACK * spacing_m / speed_mps)
        for axis in range(3):
            spheres[axis, number] = row[axis] + ahead_s * row[3 + axis]
        slack_m = _LEAST_SLACK * spacing_m
        spheres[3, number] = max(slack_m, slack_m / 2 + ahead_s * speed_mps) if particles.real[number] else np.inf
    return spheres


@inline
def _cell(place: float, cells: int) -> int:
    return int(min(place, cells - 1)) if place > 0 else 0  # NaN too must not index out of bounds


@inline
def _cells(grid: _Grid, x_m: float, y_m: float, reach_m: float) -> tuple[range, int, int]:
    """The rows of cells within reach, and the first and last of their columns."""
    rows, columns = grid.widest.shape
    x, y, reach = scale(grid.cells_per_m, (x_m - grid.left_m, y_m - grid.near_m, reach_m))
    return (
        range(_cell(y - reach, rows), _cell(y + reach, rows) + 1),
        _cell(x - reach, columns),
        _cell(x + reach, columns),
    )


@kernel
def _sorted(particles: Particles, spheres: Singles, spacing_m: float) -> _Grid:
    lowest_m = np.inf
    for number in range(particles.first_wall):
        if particles.real[number]:
            lowest_m = min(lowest_m, spheres[2, number] - spheres[3, number])
    # This leaves out the floor's deeper markers until soil comes near them.
    numbers: Any = np.flatnonzero(particles.real & (spheres[2] + spheres[3] > np.float32(lowest_m - 2 * spacing_m)))
    left_m, right_m, near_m, far_m = np.inf, -np.inf, np.inf, -np.inf
    for number in numbers:
        left_m, right_m = min(left_m, spheres[0, number]), max(right_m, spheres[0, number])
        near_m, far_m = min(near_m, spheres[1, number]), max(far_m, spheres[1, number])
    columns = _cell((right_m - left_m) / spacing_m, _MOST_CELLS) + 2
    rows = _cell((far_m - near_m) / spacing_m, _MOST_CELLS) + 2
    grid = _Grid(
        np.zeros((4, len(numbers) + LANES), np.float32),
        np.empty(len(numbers), np.int32),
        np.zeros(rows * columns + 2, np.int32),
        np.full((rows, columns), 1.01 * _LEAST_SLACK * spacing_m, np.float32),
        left_m - spacing_m / 2,
        near_m - spacing_m / 2,
        spacing_m,
        1 / spacing_m,
        lowest_m,
    )
    homes, usual_m = np.empty(len(numbers), np.int32), grid.widest[0, 0]
    for k, number in enumerate(numbers):
        x_m, y_m, radius_m = spheres[0, number], spheres[1, number], spheres[3, number]
        within, column, _ = _cells(grid, x_m, y_m, 0.0)
        homes[k] = within.start * columns + column
        grid.starts[homes[k] + 2] += 1
        if radius_m > usual_m:
            # Any smaller sphere that it touches has its centre within this reach.
            within, first, last = _cells(grid, x_m, y_m, 2 * (spacing_m + radius_m))
            for row in within:
                for column in range(first, last + 1):
                    grid.widest[row, column] = max(grid.widest[row, column], radius_m)
    for cell in range(2, len(grid.starts)):
        grid.starts[cell] += grid.starts[cell - 1]
    for k, number in enumerate(numbers):
        place = grid.starts[homes[k] + 1]
        grid.starts[homes[k] + 1] += 1
        grid.numbers[place] = number
        for axis in range(4):
            grid.spheres[axis, place] = spheres[axis, number]
    return grid


@threaded_kernel
def _fill(particles: Particles, grid: _Grid, lists: Lists) -> None:
    """A block whose length exceeds the room in `lists.numbers` is left incomplete."""
    for block in prange(len(lists.lengths)):
        if not particles.first_frozen <= intp(block) * LANES < particles.first_wall:
            found, counts = np.empty(lists.numbers.shape[1] + 2 * LANES, np.float32), np.empty(LANES, np.int32)
            _fill_block(particles, grid, lists, intp(block), found, counts)


@inline
def _fill_block(particles: Particles, grid: _Grid, lists: Lists, block: int, found: Singles, counts: Integers) -> None:
    room, nowhere = lists.numbers.shape[1], len(particles.real)
    wanted = particles.first_wall if block * LANES >= particles.first_wall else nowhere  # markers see only soil
    longest = 0
    for lane in range(LANES):
        own, kept = block * LANES + lane, 0
        count = _search(grid, lists.spheres, own, found) if particles.real[own] else 0
        if count > room:
            lists.lengths[block] = count
            return
        for k in range(count):
            other = grid.numbers[np.uint32(found[k])]
            lists.numbers[block, np.uintp(kept), lane] = ROW * other
            kept += (other != own) & (other < wanted)
        counts[lane], longest = kept, max(longest, kept)
    for lane in range(LANES):
        for k in range(counts[lane], longest):
            lists.numbers[block, k, lane] = ROW * nowhere
    lists.lengths[block] = longest


@inline
def _search(grid: _Grid, spheres: Singles, own: int, found: Singles) -> int:
    """Counts the spheres within the support of this one, and lists their places in the grid while there is room."""
    x_m, y_m, z_m = spheres[0, own], spheres[1, own], spheres[2, own]
    reach_m = np.float32(2 * grid.spacing_m) + spheres[3, own]
    if z_m + reach_m < grid.lowest_soil_m:
        return 0
    within, column, _ = _cells(grid, x_m, y_m, 0.0)
    within, first, last = _cells(grid, x_m, y_m, reach_m + max(grid.widest[within.start, column], spheres[3, own]))
    count, stride, columns = 0, grid.spheres.shape[1], grid.widest.shape[1]
    for row in within:
        place, stop = intp(grid.starts[row * columns + first]), grid.starts[row * columns + last + 1]
        while place < stop:
            x, y = load(grid.spheres, place) - x_m, load(grid.spheres, stride + place) - y_m
            z, limit = load(grid.spheres, 2 * stride + place) - z_m, load(grid.spheres, 3 * stride + place) + reach_m
            passed = np.uintp(bits(x * x + y * y + z * z < limit * limit) & (1 << min(stop - place, LANES)) - 1)
            store(found, min(count, len(found) - LANES), load(_PASSED, LANES * passed) + place)
            count, place = count + _PASSED_COUNT[passed], place + LANES
    return count
