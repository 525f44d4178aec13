"""What a vehicle's kernel knows of its episode: the ground, when to take a row, and when to stop."""

import math

from drivers.profiles import Floats
from scenarios.base import NON_FINITE, ROLLOVER
from scenarios.exchange import acceleration, angular_velocity, point_state, rotation
from scenarios.jit import Record, inline, kernel, record
from scenarios.vectors import Quaternion, Vector, Z, rotate, store
from terrain import Ground
from terrain.surface import surface

RUNNING, LEFT_THE_MAP, ROLLED_OVER, BLEW_UP = range(4)
END_REASONS = {RUNNING: "time_limit", LEFT_THE_MAP: "out_of_bounds", ROLLED_OVER: ROLLOVER, BLEW_UP: NON_FINITE}
# The chassis has no collision shape, so beyond this tilt it would swing through the ground.
_LEAST_UPRIGHT = math.cos(math.radians(60))


def new_course(ground: Ground, step_s: float, recorded_steps: range) -> Record:
    return record(
        length_m=float(ground.length_m),
        width_m=float(ground.width_m),
        friction=float(ground.friction),
        limits_m=ground.limits_m,
        step_s=step_s,
        first_recorded_step=recorded_steps.start,
        steps_per_row=recorded_steps.step,
    )


@kernel
def ground_at(course: Record, heights_m: Floats, x_m: float, y_m: float) -> tuple[float, Vector]:
    """Height and normal."""
    return surface(heights_m, course.length_m, course.width_m, x_m, y_m)


@kernel
def status_at(course: Record, position_m: Vector, attitude: Quaternion) -> int:
    upright = rotate(attitude, Z)[2]
    if not math.isfinite(position_m[0] + position_m[1] + position_m[2] + upright):
        return BLEW_UP
    if abs(position_m[0]) > course.limits_m[0] or abs(position_m[1]) > course.limits_m[1]:
        return LEFT_THE_MAP
    return ROLLED_OVER if upright < _LEAST_UPRIGHT else RUNNING


@inline
def row_at(course: Record, step: int) -> int:
    """The row that this step records, or -1."""
    row, remainder = divmod(step - course.first_recorded_step, course.steps_per_row)
    return row if row >= 0 and remainder == 0 else -1


@inline
def sample_chassis(sample: Record, exchange: Record, body: int, origin_m: Vector) -> None:
    """`origin_m` is the chassis reference frame's origin, seen from the centre of mass."""
    position_m, velocity_mps = point_state(exchange, body, origin_m)
    store(sample.position_m, position_m)
    store(sample.rotation, rotation(exchange, body))
    store(sample.velocity_mps, velocity_mps)
    store(sample.angular_velocity_radps, angular_velocity(exchange, body))
    store(sample.acceleration_mps2, acceleration(exchange, body))
