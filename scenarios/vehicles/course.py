"""What a vehicle's kernel knows of its episode: the ground, when to take a row, and when to stop."""

import math

from collect_base.jit import Record, inline, kernel, record
from collect_base.types import Floats, Json
from collect_base.vectors import Quaternion, Vector, Z, add, cross, dot, norm, rotate, scale, store, subtract, unit
from scenarios.health import endings
from scenarios.health.endings import LARGEST_MISFIT_M
from scenarios.multibody.exchange import acceleration, angular_velocity, point_state, rotation
from scenarios.multibody.watch import joints_hold
from scenarios.vehicles.body import Body
from scenarios.vehicles.clearance import body_depth_m, wheel_misfit_m
from terrain import Ground
from terrain.surface import surface

RUNNING, LEFT_THE_MAP, ROLLED_OVER, BLEW_UP, DUG_THROUGH, MET_AN_EDGE, RAN_AGROUND, GAINED_ENERGY, CAME_APART = range(9)
END_REASONS = {
    RUNNING: endings.TIME_LIMIT,
    LEFT_THE_MAP: endings.OUT_OF_BOUNDS,
    ROLLED_OVER: endings.ROLLOVER,
    BLEW_UP: endings.NON_FINITE,
    DUG_THROUGH: endings.BOTTOMED_OUT,
    MET_AN_EDGE: endings.SHARP_GROUND,
    RAN_AGROUND: endings.BODY_IN_GROUND,
    GAINED_ENERGY: endings.ENERGY_GAIN,
    CAME_APART: endings.JOINT_OPENED,
}
# Shapes and joints are inspected this often, and at every row.
_INSPECTION_S = 0.01

# The reference frame's position, rotation, velocity and angular velocity
type Chassis = tuple[Vector, Quaternion, Vector, Vector]


def new_course(ground: Ground, step_s: float, recorded_steps: range, body: Body) -> Record:
    return record(
        length_m=float(ground.length_m),
        width_m=float(ground.width_m),
        friction=float(ground.friction),
        limits_m=ground.limits_m,
        least_upright=math.cos(math.radians(body.rollover_deg)),
        outline_m=body.outline_m,
        step_s=step_s,
        first_recorded_step=recorded_steps.start,
        steps_per_row=recorded_steps.step,
        steps_per_inspection=max(round(_INSPECTION_S / step_s), 1),
        # State: the worst that has passed
        largest_misfit_m=0.0,
        least_clearance_m=math.inf,
    )


def course_notes(course: Record) -> Json:
    clearance_m = float(course.least_clearance_m)
    return {
        "largest_ground_misfit_m": float(course.largest_misfit_m),
        "least_body_clearance_m": clearance_m if math.isfinite(clearance_m) else None,
    }


def height_at(ground: Ground, x_m: float, y_m: float) -> float:
    return _height_at(ground.heights_m, float(ground.length_m), float(ground.width_m), float(x_m), float(y_m))


@kernel
def _height_at(heights_m: Floats, length_m: float, width_m: float, x_m: float, y_m: float) -> float:
    return surface(heights_m, length_m, width_m, x_m, y_m)[0]


@kernel
def status_at(course: Record, heights_m: Floats, step: int, position_m: Vector, attitude: Quaternion) -> int:
    upright = rotate(attitude, Z)[2]
    if not math.isfinite(position_m[0] + position_m[1] + position_m[2] + upright):
        return BLEW_UP
    if abs(position_m[0]) > course.limits_m[0] or abs(position_m[1]) > course.limits_m[1]:
        return LEFT_THE_MAP
    if upright < course.least_upright:
        return ROLLED_OVER
    if is_inspected(course, step):
        clearance_m = -body_depth_m(course, heights_m, position_m, attitude)
        if clearance_m < -LARGEST_MISFIT_M:
            return RAN_AGROUND
        course.least_clearance_m = min(course.least_clearance_m, clearance_m)
    return RUNNING


@kernel
def wheel_fits(course: Record, heights_m: Floats, centre_m: Vector, axis: Vector, radius_m: float) -> bool:
    return fits(course, wheel_misfit_m(course, heights_m, centre_m, axis, radius_m))


@inline
def fits(course: Record, misfit_m: float) -> bool:
    if misfit_m > LARGEST_MISFIT_M:
        return False
    course.largest_misfit_m = max(course.largest_misfit_m, misfit_m)
    return True


@kernel
def chassis_state(exchange: Record, body: int, origin_m: Vector) -> Chassis:
    """`origin_m` is the chassis reference frame's origin, seen from the centre of mass."""
    position_m, velocity_mps = point_state(exchange, body, origin_m)
    return position_m, rotation(exchange, body), velocity_mps, angular_velocity(exchange, body)


@inline
def chassis_status(
    course: Record, heights_m: Floats, step: int, watch: Record, exchange: Record, body: int, origin_m: Vector
) -> int:
    status = status_at(course, heights_m, step, point_state(exchange, body, origin_m)[0], rotation(exchange, body))
    if status == RUNNING and is_inspected(course, step) and not joints_hold(watch, exchange):
        return CAME_APART
    return status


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
def is_inspected(course: Record, step: int) -> bool:
    return step % course.steps_per_inspection == 0 or row_at(course, step) >= 0


@inline
def sample_chassis(sample: Record, exchange: Record, body: int, origin_m: Vector) -> None:
    position_m, velocity_mps = point_state(exchange, body, origin_m)
    store(sample.position_m, position_m)
    store(sample.rotation, rotation(exchange, body))
    store(sample.velocity_mps, velocity_mps)
    store(sample.angular_velocity_radps, angular_velocity(exchange, body))
    store(sample.acceleration_mps2, acceleration(exchange, body))
