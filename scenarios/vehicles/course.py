"""What a vehicle's kernel knows of its episode: the ground, and when to take a row."""

import math

import numpy as np

from collect_base.jit import inline, kernel
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import Vector, Z, add, cross, dot, norm, scale, subtract, unit
from scenarios.vehicles.body import Body
from terrain import Ground
from terrain.surface import surface

# Shapes and joints are inspected this often, and at every row.
_INSPECTION_S = 0.01

type Disc = tuple[Vector, Vector, Vector, Vector, float]


class Course(Parameters):
    """The ground's heights and frictions go beside it, so that one compiled kernel serves maps of any size."""

    length_m: float
    width_m: float
    friction_cells_per_m: Floats
    friction_repeats: bool
    limits_m: Floats
    least_upright: float
    outline_m: Floats
    step_s: float
    first_recorded_step: int
    steps_per_row: int
    steps_per_inspection: int


def new_course(ground: Ground, step_s: float, recorded_steps: range, body: Body) -> Course:
    return Course(
        length_m=ground.length_m,
        width_m=ground.width_m,
        friction_cells_per_m=1 / np.array(ground.frictions.cell_m),
        friction_repeats=ground.frictions.repeats,
        limits_m=np.array(ground.limits_m),
        least_upright=math.cos(math.radians(body.rollover_deg)),
        outline_m=body.outline_m,
        step_s=step_s,
        first_recorded_step=recorded_steps.start,
        steps_per_row=recorded_steps.step,
        steps_per_inspection=max(round(_INSPECTION_S / step_s), 1),
    )


def height_at(ground: Ground, x_m: float, y_m: float) -> float:
    return _height_at(*ground.mesh, float(x_m), float(y_m))


@kernel
def _height_at(heights_m: Floats, length_m: float, width_m: float, x_m: float, y_m: float) -> float:
    return surface(heights_m, length_m, width_m, x_m, y_m)[0]


@inline
def disc_contact(course: Course, heights_m: Floats, centre_m: Vector, axis: Vector, radius_m: float) -> Disc:
    """Where a wheel meets the ground, the forward, left and up directions there, and how deep it sinks in.

    As in Chrono, the wheel is a disc, and the ground the plane of the triangle under the disc's lowest point.
    """
    lowest_m = add(centre_m, scale(radius_m, unit(cross(axis, cross(axis, Z)))))
    height_m, normal = surface(heights_m, course.length_m, course.width_m, lowest_m[0], lowest_m[1])
    radial = subtract(normal, scale(dot(normal, axis), axis))
    reach_m, radial = radius_m * norm(radial), unit(radial)
    distance_m = dot(subtract(centre_m, (lowest_m[0], lowest_m[1], height_m)), radial)

    x_m, y_m, _ = subtract(centre_m, scale(distance_m, radial))
    height_m, up = surface(heights_m, course.length_m, course.width_m, x_m, y_m)
    forward = unit(cross(axis, up))
    return (x_m, y_m, height_m), forward, cross(up, forward), up, max(reach_m - distance_m, 0.0)


@inline
def friction_at(course: Course, frictions: Floats, point_m: Vector) -> float:
    """As `FrictionMap.at`."""
    if frictions.size == 1:
        return frictions[0, 0]
    rows, columns = frictions.shape
    return frictions[_friction_cell(course, point_m, 1, rows), _friction_cell(course, point_m, 0, columns)]


@inline
def _friction_cell(course: Course, point_m: Vector, axis: int, cells: int) -> int:
    cell = math.floor(point_m[axis] * course.friction_cells_per_m[axis] + cells / 2)
    return cell % cells if course.friction_repeats else min(max(cell, 0), cells - 1)


@inline
def is_recorded(course: Course, step: int) -> bool:
    return step >= course.first_recorded_step and (step - course.first_recorded_step) % course.steps_per_row == 0


@inline
def is_inspected(course: Course, step: int) -> bool:
    return step % course.steps_per_inspection == 0 or is_recorded(course, step)
