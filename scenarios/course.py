"""What a vehicle's kernel knows of its episode: the ground, when to take a row, and when to stop."""

import math

from drivers.profiles import Floats
from scenarios.base import NON_FINITE, ROLLOVER, TIME_LIMIT
from scenarios.driving import BOTTOMED_OUT, OUT_OF_BOUNDS
from scenarios.exchange import acceleration, angular_velocity, point_state, rotation
from terrain import Ground
from terrain.jit import Record, inline, kernel, record
from terrain.surface import surface
from terrain.vectors import Quaternion, Vector, Z, add, cross, dot, norm, rotate, scale, store, subtract, unit

RUNNING, LEFT_THE_MAP, ROLLED_OVER, BLEW_UP, DUG_THROUGH = range(5)
END_REASONS = {
    RUNNING: TIME_LIMIT,
    LEFT_THE_MAP: OUT_OF_BOUNDS,
    ROLLED_OVER: ROLLOVER,
    BLEW_UP: NON_FINITE,
    DUG_THROUGH: BOTTOMED_OUT,
}

# The reference frame's position, rotation, velocity and angular velocity
type Chassis = tuple[Vector, Quaternion, Vector, Vector]


def new_course(ground: Ground, step_s: float, recorded_steps: range, rollover_deg: float) -> Record:
    """A chassis has no collision shape, so the episode must end before it would swing through the ground."""
    return record(
        length_m=float(ground.length_m),
        width_m=float(ground.width_m),
        friction=float(ground.friction),
        limits_m=ground.limits_m,
        least_upright=math.cos(math.radians(rollover_deg)),
        step_s=step_s,
        first_recorded_step=recorded_steps.start,
        steps_per_row=recorded_steps.step,
    )


def height_at(ground: Ground, x_m: float, y_m: float) -> float:
    return _height_at(ground.heights_m, float(ground.length_m), float(ground.width_m), float(x_m), float(y_m))


@kernel
def _height_at(heights_m: Floats, length_m: float, width_m: float, x_m: float, y_m: float) -> float:
    return surface(heights_m, length_m, width_m, x_m, y_m)[0]


@kernel
def status_at(course: Record, position_m: Vector, attitude: Quaternion) -> int:
    upright = rotate(attitude, Z)[2]
    if not math.isfinite(position_m[0] + position_m[1] + position_m[2] + upright):
        return BLEW_UP
    if abs(position_m[0]) > course.limits_m[0] or abs(position_m[1]) > course.limits_m[1]:
        return LEFT_THE_MAP
    return ROLLED_OVER if upright < course.least_upright else RUNNING


@kernel
def chassis_state(exchange: Record, body: int, origin_m: Vector) -> Chassis:
    """`origin_m` is the chassis reference frame's origin, seen from the centre of mass."""
    position_m, velocity_mps = point_state(exchange, body, origin_m)
    return position_m, rotation(exchange, body), velocity_mps, angular_velocity(exchange, body)


@inline
def chassis_status(course: Record, exchange: Record, body: int, origin_m: Vector) -> int:
    return status_at(course, point_state(exchange, body, origin_m)[0], rotation(exchange, body))


@inline
def disc_contact(
    course: Record, heights_m: Floats, centre_m: Vector, axis: Vector, radius_m: float
) -> tuple[Vector, Vector, Vector, Vector, float]:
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
def row_at(course: Record, step: int) -> int:
    """The row that this step records, or -1."""
    row, remainder = divmod(step - course.first_recorded_step, course.steps_per_row)
    return row if row >= 0 and remainder == 0 else -1


@inline
def sample_chassis(sample: Record, exchange: Record, body: int, origin_m: Vector) -> None:
    position_m, velocity_mps = point_state(exchange, body, origin_m)
    store(sample.position_m, position_m)
    store(sample.rotation, rotation(exchange, body))
    store(sample.velocity_mps, velocity_mps)
    store(sample.angular_velocity_radps, angular_velocity(exchange, body))
    store(sample.acceleration_mps2, acceleration(exchange, body))
