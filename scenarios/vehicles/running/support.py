"""A footing under one running vehicle, and what its kernel gets of it."""

import cmath
import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import inline
from collect_base.types import Floats, Json, Places, Structured
from collect_base.vectors import Vector
from scenarios.health.statuses import RUNNING
from scenarios.multibody.exchange import Exchange
from terrain import Ground
from terrain.obstacles.field import OBSTACLES, ObstacleField
from terrain.obstacles.search import raise_to_tops
from terrain.obstacles.solids import NO_FACETS, FacetTree
from terrain.ruts import NO_RUTS, Ruts
from terrain.surface import sample_grid

# A piece of a ridge that is near the body, with its gap when it was listed and the plane that last kept it out
_PIECE = np.dtype(
    [
        ("ends_m", float, (2, 3)),
        ("share", float),
        ("gap_m", float),
        ("friction", float),
        ("touch_class", np.int32),
        ("plane", np.int32),
    ]
)
_LEAST_PIECES, _LARGEST_BODY_M = 50_000, 10.0
# The kernel has the obstacles within the first distance of a point, until the vehicle is the second from there.
# That leaves room for the vehicle itself, and for its way in this time.
_NEAR_M, _MOVED_M, _AT_ONCE_S = 19.0, 5.0, 0.05


class Frictions(NamedTuple):
    """A `FrictionMap`."""

    values: Floats
    cells_per_m: tuple[float, float]
    repeats: bool


class RigidSurfaces(NamedTuple):
    """Of rigid ground, whose loads the kernel finds itself. `pieces` is room for the body's search."""

    frictions: Frictions
    obstacles: FacetTree
    pieces: Structured


class Support:
    """Rigid ground. The kind of its `record` chooses the kernel's stages of contact."""

    # If so, channels that look at it read each row at once.
    DEFORMS: ClassVar[bool] = False
    # Whether a vehicle can be tried in several poses at one tick
    CAN_BE_PROBED: ClassVar[bool] = True
    # The numbers of a `SoilMap`
    soils: NDArray[np.int8] | None = None

    def __init__(self, ground: Ground, obstacles: ObstacleField | None = None, floor: Ground | None = None) -> None:
        """With a `floor`, that is what is rigid."""
        (values, (cell_x_m, cell_y_m), repeats, _), rigid = ground.frictions, floor or ground
        frictions = Frictions(np.ascontiguousarray(values, float), (1 / cell_x_m, 1 / cell_y_m), repeats)
        cells = math.prod(
            min(_LARGEST_BODY_M / each, count) for each, count in zip(rigid.cell_m, rigid.heights_m.shape, strict=True)
        )
        pieces = np.empty(
            _LEAST_PIECES + math.ceil(3 * cells) + (2 * len(obstacles.placed.facets) if obstacles else 0), _PIECE
        )
        self.ground, self.obstacles, self._centre_m = ground, obstacles, complex(math.inf)
        self._surfaces = RigidSurfaces(frictions, NO_FACETS, pieces)

    @property
    def record(self) -> Any:
        return self._surfaces

    def steps_at_once(self, step_s: float) -> int | None:
        """The most that `record` holds for, if there is a limit."""
        return math.ceil(_AT_ONCE_S / step_s) if self.obstacles and self.obstacles.obstacles.scatters else None

    def prepare_step(self, tick: int, exchange: Exchange) -> int:
        """Bring `record` up to date with the bodies' states. Returns a status. It may be asked twice for a tick."""
        if self.obstacles:
            place_m = complex(*exchange.body_states[0, :2])
            if abs(place_m - self._centre_m) > _MOVED_M and cmath.isfinite(place_m):
                self._centre_m = place_m
                self._surfaces = self._surfaces._replace(obstacles=self.obstacles.near(place_m, _NEAR_M))
        return RUNNING

    def height_at(self, x_m: float, y_m: float) -> float:
        """Of what a wheel would be set down on."""
        sample_grid(*self.ground.mesh, complex(x_m, y_m), 1 + 0j, grid_m := np.empty((1, 1)))
        return self.obstacles.floor_m(complex(x_m, y_m), grid_m.item()) if self.obstacles else grid_m.item()

    def sample_heights(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        """As a channel's `Surface` does."""
        self._sample_ground(corner_m, step_m, grid_m)
        if self.obstacles:
            half_m = complex(*grid_m.shape) * step_m / 2
            raise_to_tops(self.obstacles.near(corner_m + half_m, abs(half_m)), corner_m, step_m, grid_m)

    def ruts(self, place_m: complex, within_m: float) -> Ruts:
        """At least those within that distance."""
        return NO_RUTS

    def snapshot(self) -> object:
        return None

    def restore(self, saved: Any) -> None:
        return

    def adopt(self, saved: Any) -> None:
        """As `restore`, from a footing of another material."""
        self.restore(saved)

    def notes(self) -> Json:
        return {}

    def files(self, path_m: Places) -> Mapping[str, bytes]:
        """Of an episode along these points x + iy."""
        return {OBSTACLES: self.obstacles.table(path_m)} if self.obstacles else {}

    def _sample_ground(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        sample_grid(*self.ground.mesh, corner_m, step_m, grid_m)


@inline
def friction_at(frictions: Frictions, point_m: Vector) -> float:
    """As `FrictionMap.at`."""
    if frictions.values.size == 1:
        return frictions.values[0, 0]
    rows, columns = frictions.values.shape
    return frictions.values[_cell(frictions, point_m, 1, rows), _cell(frictions, point_m, 0, columns)]


@inline
def _cell(frictions: Frictions, point_m: Vector, axis: int, cells: int) -> int:
    cell = math.floor(point_m[axis] * frictions.cells_per_m[axis] + cells / 2)
    return cell % cells if frictions.repeats else min(max(cell, 0), cells - 1)
