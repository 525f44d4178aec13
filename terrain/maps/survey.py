"""What the owner of a height map should see of it before a run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from terrain.base import Ground
from terrain.grids import blocks

_MOST_LINES = 5
_STEEPEST_SLOPE = 1.0
_HIGHEST_M = 12_000.0
_LEAST_COVERED = 0.5
# A level counts as a stair where it is this high, and its ramp this steep.
_STAIR_M, _STAIR_SLOPE = 0.05, 0.02


class Frictions(NamedTuple):
    """`covered` is the share of the map in which the raster has a value."""

    least: float
    most: float
    covered: float

    def __str__(self) -> str:
        return f", friction {self.least:.3g} to {self.most:.3g} from a raster that covers {self.covered:.1%}"


class Survey(NamedTuple):
    name: str
    length_m: float
    width_m: float
    lowest_m: float
    highest_m: float
    steepest: float
    frictions: Frictions | None

    def __str__(self) -> str:
        heights = f"heights {self.lowest_m:.5g} to {self.highest_m:.5g} m"
        shape = f"{self.length_m:.5g} x {self.width_m:.5g} m, {heights}, steepest {self.steepest:,.1%}"
        return f"{self.name}: {shape}{self.frictions or ''}"


def survey_of(name: str, ground: Ground, covered: float | None = None) -> Survey:
    grid, (cell_x_m, cell_y_m), found = ground.heights_m, ground.cell_m, []
    for block in blocks(grid):
        rows_m = grid[max(block.start - 1, 0) : max(block.stop, 2)]
        along_x, along_y = np.diff(rows_m, axis=1) / cell_x_m, np.diff(rows_m, axis=0) / cell_y_m
        triangles = np.hypot(along_x[:-1], along_y[:, 1:]), np.hypot(along_x[1:], along_y[:, :-1])
        found.append((rows_m.min(), rows_m.max(), np.max(triangles)))
    lowest_m, highest_m, steepest = np.array(found).T
    values = ground.frictions.values
    frictions = None if covered is None else Frictions(values.min(), values.max(), covered)
    return Survey(name, ground.length_m, ground.width_m, lowest_m.min(), highest_m.max(), steepest.max(), frictions)


def doubts(survey: Survey, ground: Ground, level_m: float) -> Iterator[str]:
    """`level_m` is the height between two of its levels."""
    if survey.steepest > _STEEPEST_SLOPE:
        yield (
            f"has slopes of {survey.steepest:,.0%}, which no vehicle climbs; if its numbers are not metres, "
            "set terrain.height_scale_m, or check its length and height range"
        )
    if max(-survey.lowest_m, survey.highest_m) > _HIGHEST_M:
        yield f"has heights from {survey.lowest_m:,.0f} to {survey.highest_m:,.0f} m; check terrain.height_scale_m"
    if survey.frictions and survey.frictions.covered < _LEAST_COVERED:
        yield (
            f"has a friction raster that covers {survey.frictions.covered:.1%} of it, and terrain.friction elsewhere; "
            "check that it is of the same place"
        )
    if survey.steepest and level_m >= max(_STAIR_M, _STAIR_SLOPE * min(ground.cell_m)):
        yield (
            f"has stairs, since one level is {100 * level_m:.0f} cm; save it with more bits, "
            f"or add terrain.smoothing_m={2 * max(ground.cell_m):.2g}"
        )


def lines(surveys: Sequence[Survey]) -> list[str]:
    if len(surveys) <= _MOST_LINES:
        return list(map(str, surveys))
    _, lengths_m, widths_m, lowest_m, highest_m, _, frictions = zip(*surveys, strict=True)
    overall: Frictions | str = ""
    if all(frictions):
        least, most, covered = np.array(frictions).T
        overall = Frictions(least.min(), most.max(), covered.mean())
    steepest = max(surveys, key=lambda each: each.steepest)
    sizes = dict.fromkeys(f"{pick(lengths_m):.5g} x {pick(widths_m):.5g}" for pick in (min, max))
    return [
        f"{len(surveys):,} maps: {' to '.join(sizes)} m, heights {min(lowest_m):.5g} to {max(highest_m):.5g} m, "
        f"steepest {steepest.steepest:,.1%} in {steepest.name}{overall}"
    ]
