"""Soil under one running vehicle: a rigid floor with its obstacles, and on that a grid that the kernel presses."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from collect_base.jit import inline
from collect_base.types import Floats, Places
from collect_base.vectors import Vector, across, along, norm
from scenarios.health.statuses import DUG_THROUGH, RUNNING
from scenarios.multibody.exchange import Exchange
from scenarios.vehicles.running.journey import Journey
from scenarios.vehicles.running.site import Site, ground_at
from scenarios.vehicles.running.support import RigidSurfaces, Support
from terrain import Ground, Scm
from terrain.nearest import Mesh
from terrain.obstacles.field import ObstacleField
from terrain.ruts import Ruts
from terrain.scm.field import Field
from terrain.scm.floor import floor_of
from terrain.scm.grid import soil_at
from terrain.scm.law import Bed
from terrain.scm.settings import RIGID
from terrain.soil import RUT_MAP

# In the bed, the body's number follows those of four wheels, or of two tracks.
BODY = 4
# `Field.make_room` holds for so long.
_AT_ONCE_S = 0.2
# A vehicle has bottomed out once a wheel has been so near the floor for so long. The time is the traversal study's.
_ON_THE_FLOOR_M, _BOTTOMED_S = 0.02, 0.25


class Soil(NamedTuple):
    """SPH soil moves outside the kernel, under wheels of `sph_radius_m`. It gives each of them a force, and a moment
    about its centre, for one step. Where that radius is 0, the `bed` bears the wheels too.
    """

    rigid: RigidSurfaces
    floor: Mesh
    bed: Bed
    depth_m: float
    rigid_tires: bool
    sph_loads: Floats
    sph_radius_m: float = 0.0
    bears_body: bool = True


class SoilSupport(Support):
    DEFORMS = True

    def __init__(self, soil: Scm, ground: Ground, step_s: float, obstacles: ObstacleField | None = None) -> None:
        soils = soil.soil_map(ground.frictions)
        floor = floor_of(ground, soils)
        super().__init__(ground, obstacles, floor)
        self.soils = soils.numbers
        self._scm, self._field = soil, Field(soil, soils, ground, BODY + 1, step_s)
        self._soil = Soil(
            self._surfaces, floor.mesh, self._field.bed, ground.soil_depth_m, soil.rigid_tires, np.zeros((BODY, 6))
        )

    @property
    def record(self) -> Soil:
        if self._soil.rigid is not self._surfaces or self._soil.bed is not self._field.bed:
            self._soil = self._soil._replace(rigid=self._surfaces, bed=self._field.bed)
        return self._soil

    def steps_at_once(self, step_s: float) -> int | None:
        return super().steps_at_once(step_s) or math.ceil(_AT_ONCE_S / step_s)

    def prepare_step(self, tick: int, exchange: Exchange) -> int:
        self._field.make_room()
        return super().prepare_step(tick, exchange)

    def ruts(self, place_m: complex, within_m: float) -> Ruts:
        return self._field.ruts(place_m, within_m)

    def snapshot(self) -> object:
        return self._field.snapshot()

    def restore(self, saved: Any) -> None:
        self._field.restore(saved)

    def files(self, path_m: Places) -> Mapping[str, bytes]:
        ruts = {RUT_MAP: self._field.rut_map(self._scm.under is not None)} if self._scm.rut_map else {}
        return {**super().files(path_m), **ruts}

    def _sample_ground(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        super()._sample_ground(corner_m, step_m, grid_m)
        self._field.add_changes(corner_m, step_m, grid_m)


@inline
def sinkage_m(footing: Soil, site: Site, centre_m: Vector, axis: Vector, radius_m: float) -> tuple[float, float]:
    """How far a wheel's lowest point is below the untouched surface of soil: square to that, and upright.

    At an edge, the ground under the hub is no plane that the wheel meets, so each depth is that of a point of its rim.
    """
    normal = ground_at(site, centre_m[0], centre_m[1])[1]
    square_m, upright_m = 0.0, -math.inf
    for up in (normal, (0.0, 0.0, 1.0)):
        spoke = across(up, axis)
        x_m, y_m, z_m = along(centre_m, -radius_m / max(norm(spoke), 1e-9), spoke)
        top_m, its_normal = ground_at(site, x_m, y_m)
        if soil_at(footing.bed.grid, x_m, y_m) != RIGID:
            square_m, upright_m = max(square_m, (top_m - z_m) * its_normal[2]), max(upright_m, top_m - z_m)
    return square_m, upright_m


@inline
def soil_stored_j(footing: Soil) -> float:
    stored_j = 0.0
    for spoil in footing.bed.spoils:
        stored_j += spoil.stored_j
    return stored_j


@inline
def watch_floor(footing: Soil, site: Site, journey: Journey, step: int, deepest_m: float) -> None:
    """`deepest_m` is the largest upright sinkage of any wheel, as if it did not give way."""
    is_on_it = deepest_m > footing.depth_m - _ON_THE_FLOOR_M and step >= site.clock.first_recorded_step
    journey.bottomed_s = journey.bottomed_s + site.clock.step_s if is_on_it else 0.0
    if journey.bottomed_s > _BOTTOMED_S and site.course.rules.ends_when_bottomed and journey.outcome == RUNNING:
        journey.outcome = DUG_THROUGH
