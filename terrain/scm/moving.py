"""Carry out what the bodies did to the soil in one step: compact it, dig it, and heap it up."""

import math

from collect_base.jit import inline, kernel, subroutine
from collect_base.vectors import store
from terrain.scm.grid import node_at, reshape
from terrain.scm.law import Bed
from terrain.scm.settings import RIGID

# Thrown soil lands when it makes a layer this thick.
_LAYER_M = 0.002
# Loose soil rests at this slope, or at its friction angle if that is steeper.
_LEAST_REPOSE = 0.6
_LONGEST_SLIDE_M = 2.0


@subroutine
def begin_step(bed: Bed, step: int) -> None:
    """It may be called again for the same step, which then begins afresh."""
    tally = bed.tally[0]
    if tally.step == step - 1:
        _carry_out(bed)
        tally.pending = 1 - tally.pending
    tally.step, tally.counts[tally.pending] = step, 0
    for spoil in bed.spoils:
        spoil.area_m2 = spoil.compacted_m3 = spoil.stored_j = spoil.dug_m = spoil.thrown_m3 = 0.0
        store(spoil.dragged_m4ps, (0.0, 0.0))
        store(spoil.sliding_m3ps, (0.0, 0.0))


@kernel
def recall_touches(bed: Bed) -> None:
    """After the cache of nodes has been emptied."""
    last = 1 - bed.tally[0].pending
    for number in range(bed.tally[0].counts[last]):
        node_at(bed.grid, bed.touches[last, number].i + 0, bed.touches[last, number].j + 0).touch = number


@inline
def _carry_out(bed: Bed) -> None:
    pending = bed.tally[0].pending
    for number in range(bed.tally[0].counts[pending]):
        touch = bed.touches[pending, number]
        i, j, dug_m = touch.i + 0, touch.j + 0, touch.covered * bed.spoils[touch.body].dug_m
        node = node_at(bed.grid, i, j)
        node.touch = number
        if dug_m > 0.0 or touch.pressed_m > node.pressed_m:
            reshape(bed.grid, i, j, node.raised_m - dug_m, max(node.pressed_m, touch.pressed_m))
    spacing_m = bed.grid.spacing_m
    for spoil in bed.spoils:
        spoil.carried_m3 += spoil.thrown_m3
        if spoil.thrown_m3 > 0.0 and spoil.carried_m3 > _LAYER_M * spacing_m * spoil.line_m:
            parcels, (x, y) = max(round(spoil.line_m / spacing_m), 1), spoil.direction
            for parcel in range(parcels):
                aside = parcel - (parcels - 1) / 2
                i = math.floor(spoil.landing_m[0] / spacing_m - aside * y + 0.5)
                j = math.floor(spoil.landing_m[1] / spacing_m + aside * x + 0.5)
                _drop(bed, i, j, (x, y), spoil.carried_m3 / parcels / spacing_m**2)
            spoil.carried_m3 = 0.0


@subroutine
def _drop(bed: Bed, i: int, j: int, direction: tuple[float, float], height_m: float) -> None:
    """It slides down what is too steep, but not back against the body. Rigid ground keeps none."""
    grid = bed.grid
    for _ in range(math.ceil(_LONGEST_SLIDE_M / grid.spacing_m)):
        node = node_at(grid, i, j)
        if node.soil == RIGID:
            return
        steepest, to_i, to_j = max(bed.soils[node.soil].friction, _LEAST_REPOSE), i, j
        for by_i in range(-1, 2):
            for by_j in range(-1, 2):
                if (by_i or by_j) and by_i * direction[0] + by_j * direction[1] > -0.3:
                    beside = node_at(grid, i + by_i, j + by_j)
                    slope = (node.surface_m - beside.surface_m) / (grid.spacing_m * math.hypot(by_i, by_j))
                    if beside.soil != RIGID and slope > steepest:
                        steepest, to_i, to_j = slope, i + by_i, j + by_j
        if (to_i, to_j) == (i, j):
            break
        i, j = to_i, to_j
    node = node_at(grid, i, j)
    refilled_m = min(height_m, node.pressed_m)  # loose soil in a rut is soft again
    reshape(grid, i, j, node.raised_m + height_m - refilled_m, node.pressed_m - refilled_m)
