"""What a vehicle's kernel knows of its episode: the clock, the bounds, the course, and the ground's shape."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from collect_base.jit import inline, kernel
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import Vector
from scenarios.health.endings import ROLLOVER
from scenarios.vehicles.body import Body
from scenarios.vehicles.running.course import Course, new_course
from terrain import Ground
from terrain.nearest import Mesh
from terrain.surface import surface

# Shapes and joints are inspected this often, and at every row.
_INSPECTION_S = 0.01


class Clock(Parameters):
    step_s: float
    first_recorded_step: int
    steps_per_row: int
    steps_per_inspection: int


class Bounds(Parameters):
    """The largest |x| and |y|, the cosine of the largest tilt, and the body's outline.

    That must stay above ground unless the body `feels` it.
    """

    limits_m: Floats
    least_upright: float
    outline_m: Floats
    feels: bool


class Site(NamedTuple):
    """The heights are no part of a record, so that one compiled kernel serves maps of any size."""

    clock: Clock
    bounds: Bounds
    course: Course
    heights_m: Floats
    length_m: float
    width_m: float


def new_site(ground: Ground, step_s: float, recorded_steps: range, body: Body, end_at: Collection[str]) -> Site:
    clock = Clock(
        step_s=step_s,
        first_recorded_step=recorded_steps.start,
        steps_per_row=recorded_steps.step,
        steps_per_inspection=max(round(_INSPECTION_S / step_s), 1),
    )
    return Site(clock, new_bounds(ground, body, end_at), new_course(None, end_at, ground, step_s), *ground.mesh)


def new_bounds(ground: Ground, body: Body, end_at: Collection[str]) -> Bounds:
    least_upright = math.cos(math.radians(body.rollover_deg)) if ROLLOVER in end_at else -math.inf
    return Bounds(
        limits_m=np.array(ground.limits_m), least_upright=least_upright, outline_m=body.outline_m, feels=body.feels
    )


def height_at(ground: Ground, x_m: float, y_m: float) -> float:
    return _height_at(*ground.mesh, float(x_m), float(y_m))


@kernel
def _height_at(heights_m: Floats, length_m: float, width_m: float, x_m: float, y_m: float) -> float:
    return surface(heights_m, length_m, width_m, x_m, y_m)[0]


@inline
def mesh_of(site: Site) -> Mesh:
    return site.heights_m, site.length_m, site.width_m


@inline
def ground_at(site: Site, x_m: float, y_m: float) -> tuple[float, Vector]:
    """Its height and its normal."""
    return surface(site.heights_m, site.length_m, site.width_m, x_m, y_m)


@inline
def is_recorded(clock: Clock, step: int) -> bool:
    return step >= clock.first_recorded_step and (step - clock.first_recorded_step) % clock.steps_per_row == 0


@inline
def is_inspected(clock: Clock, step: int) -> bool:
    return step % clock.steps_per_inspection == 0 or is_recorded(clock, step)
