"""Carry out what the bodies did to the soil in one step: compact it, dig it, and heap it up."""

import math
from typing import Any

import numpy as np

from collect_base.jit import inline, kernel, subroutine
from collect_base.vectors import store
from terrain.scm.grid import node_at, reshape
from terrain.scm.law import Bed, is_listed
from terrain.scm.settings import RIGID

# Thrown soil lands when it makes a layer this thick.
_LAYER_M, _MOST_LAYERS = 0.002, 100
# Loose soil rests at this slope, or at its friction angle if that is steeper.
_LEAST_REPOSE = 0.6
_LONGEST_SLIDE_M = 2.0
# The way over which a body brings out 63% of the thrust of a wall ahead of it
_SHOVE_M = 0.02


@subroutine
def begin_soil_step(bed: Bed, step: int) -> None:
    """It may be called again for the same step, which then begins afresh."""
    tally = bed.tally[0]
    if tally.step == step - 1:
        _carry_out(bed)
        tally.pending = 1 - tally.pending
    tally.step, tally.counts[tally.pending] = step, 0
    for spoil in bed.spoils:
        spoil.area_m2 = spoil.load_n = spoil.compacted_m3 = spoil.stored_j = 0.0
        spoil.cutting_m2 = spoil.digging_m = spoil.thrown_m3 = 0.0
        store(spoil.dragged_nm2ps, (0.0, 0.0))
        store(spoil.sliding_m3ps, (0.0, 0.0))


@kernel
def recall_touches(bed: Bed) -> None:
    """After the cache of nodes has been emptied."""
    last = 1 - bed.tally[0].pending
    for number in range(bed.tally[0].counts[last]):
        i, j = _place(bed.touches[last, number])
        node_at(bed.grid, i, j).touch = number


@inline
def _place(touch: Any) -> tuple[Any, Any]:
    """Widened, so that what takes a node's place is compiled for one type."""
    return np.int64(touch.i), np.int64(touch.j)


@inline
def _carry_out(bed: Bed) -> None:
    pending, spacing_m = bed.tally[0].pending, bed.grid.spacing_m
    for number in range(bed.tally[0].counts[pending]):
        touch = bed.touches[pending, number]
        (i, j), spoil = _place(touch), bed.spoils[touch.body]
        dug_m = min(touch.cutting * spoil.digging_m, spoil.deepest_cut_m)
        spoil.thrown_m3 += dug_m * spacing_m**2
        node = node_at(bed.grid, i, j)
        node.touch = number
        if dug_m > 0.0 or touch.pressed_m > node.pressed_m:
            reshape(bed.grid, i, j, node.raised_m - dug_m, max(node.pressed_m, touch.pressed_m))
    for spoil in bed.spoils:
        _shove(spoil, bed.step_s)
        spoil.carried_m3 += spoil.thrown_m3
        if spoil.thrown_m3 > 0.0 and spoil.carried_m3 > _LAYER_M * spacing_m * spoil.line_m:
            parcels, (x, y) = max(round(spoil.line_m / spacing_m), 1), spoil.direction
            height_m = spoil.carried_m3 / parcels / spacing_m**2
            # In layers, or much soil at once would stand as a tower.
            layers = math.ceil(min(2.0 * height_m / spacing_m, _MOST_LAYERS))
            for parcel in range(parcels * layers):
                aside = parcel % parcels - (parcels - 1) / 2
                i = math.floor(spoil.landing_m[0] / spacing_m - aside * y + 0.5)
                j = math.floor(spoil.landing_m[1] / spacing_m + aside * x + 0.5)
                _drop(bed, i, j, (x, y), height_m / layers)
            spoil.carried_m3 = 0.0


@inline
def _shove(spoil: Any, step_s: float) -> None:
    if not spoil.area_m2:
        store(spoil.shoved, (0.0, 0.0))
        return
    x, y = spoil.sliding_m3ps[0], spoil.sliding_m3ps[1]
    per_m3ps = step_s / (spoil.area_m2 * _SHOVE_M)
    kept = 1.0 / (1.0 + per_m3ps * math.hypot(x, y))
    store(spoil.shoved, (kept * (spoil.shoved[0] + per_m3ps * x), kept * (spoil.shoved[1] + per_m3ps * y)))


@subroutine
def _drop(bed: Bed, i: int, j: int, direction: tuple[float, float], height_m: float) -> None:
    """It slides down what is too steep, but not back against the body. Rigid ground keeps none.

    It is pushed out from under a body, which it would otherwise jack up and wedge forward.
    """
    grid, pending = bed.grid, bed.tally[0].pending
    for _ in range(math.ceil(_LONGEST_SLIDE_M / grid.spacing_m)):
        node = node_at(grid, i, j)
        if node.soil == RIGID:
            break
        if is_listed(bed, pending, i, j, node):
            i, j = i + round(direction[0]), j + round(direction[1])
            continue
        steepest, to_i, to_j = max(bed.soils[node.soil].friction, _LEAST_REPOSE), i, j
        for by_i in range(-1, 2):
            for by_j in range(-1, 2):
                if (by_i or by_j) and by_i * direction[0] + by_j * direction[1] > -0.3:
                    beside = node_at(grid, i + by_i, j + by_j)
                    slope = (node.surface_m - beside.surface_m) / (grid.spacing_m * math.hypot(by_i, by_j))
                    is_free = beside.soil != RIGID and not is_listed(bed, pending, i + by_i, j + by_j, beside)
                    if is_free and slope > steepest:
                        steepest, to_i, to_j = slope, i + by_i, j + by_j
        if (to_i, to_j) == (i, j):
            break
        i, j = to_i, to_j
    node = node_at(grid, i, j)
    if node.soil != RIGID:
        refilled_m = min(height_m, node.pressed_m)  # loose soil in a rut is soft again
        reshape(grid, i, j, node.raised_m + height_m - refilled_m, node.pressed_m - refilled_m)
