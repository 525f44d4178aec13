"""A footing under one running vehicle, and what its kernel gets of it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from collect_base.jit import inline
from collect_base.types import Floats, Json
from collect_base.vectors import Vector
from scenarios.health.statuses import RUNNING
from scenarios.multibody.exchange import Exchange
from terrain import Ground
from terrain.surface import sample_grid


class Frictions(NamedTuple):
    """Of rigid ground, whose loads the kernel finds itself. It is a `FrictionMap`."""

    values: Floats
    cells_per_m: tuple[float, float]
    repeats: bool


class SoilLoads(NamedTuple):
    """Of soil, which moves outside the kernel. Each wheel has a force, and a moment about its centre, for one step."""

    wheel_loads: Floats
    radius_m: float
    # From the untouched surface down to the floor
    depth_m: float
    friction: float


class Support(ABC):
    """The kind of its `record` chooses the kernel's stages of contact."""

    # If so, the kernel takes one step at a time, and channels read each row at once.
    DEFORMS: ClassVar[bool] = False

    def __init__(self, ground: Ground, record: Frictions | SoilLoads) -> None:
        self.ground, self.record = ground, record

    @abstractmethod
    def sample_heights(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        """As a channel's `Surface` does."""

    def prepare_step(self, tick: int, exchange: Exchange) -> int:
        """Bring `record` up to date with the bodies' states. Returns a status. It may be asked twice for a tick."""
        return RUNNING

    def snapshot(self) -> object:
        return None

    def restore(self, saved: Any) -> None:
        return

    def notes(self) -> Json:
        return {}

    def files(self) -> Mapping[str, bytes]:
        return {}


class RigidSupport(Support):
    def __init__(self, ground: Ground) -> None:
        values, (cell_x_m, cell_y_m), repeats = ground.frictions
        super().__init__(ground, Frictions(np.ascontiguousarray(values, float), (1 / cell_x_m, 1 / cell_y_m), repeats))

    def sample_heights(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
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
