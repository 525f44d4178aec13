"""The band on the ground: a normal force and a shear force under each road wheel."""

import numpy as np

from drivers.profiles import Floats
from scenarios.course import disc_contact
from scenarios.exchange import add_force_at, angular_velocity, point_state, position, rotation, velocity
from scenarios.jit import Record, inline, record
from scenarios.m113.model import FIRST_ARM, HULL, SIDES, STATIONS, Model
from scenarios.m113.parameters import Losses
from scenarios.vectors import Vector, X, Y, add, cross, dot, planar_norm, rotate, scale, store, subtract, vector

_WHEELS = SIDES * STATIONS
# Penalty values for the rubber pads: stiff beside the torsion bars, and stable at the largest step.
_NORMAL_STIFFNESS_NPM = 2e6
_NORMAL_DAMPING_NSPM = 1.5e4
_SHEAR_STIFFNESS_NPM = 1e6
_SHEAR_DAMPING_NSPM = 2e4


def ground_contact(model: Model, losses: Losses) -> Record:
    return record(
        wheel_centres_m=model.local_centres_m,
        radius_m=model.parts.contact_radius_m,
        sprocket_radius_m=model.parts.sprocket_radius_m,
        shoe_friction=model.parts.shoe_friction,
        coulomb_skid=losses.coulomb_skid,
        turning_resistance_nms=float(losses.turning_resistance_nms),
        # State: how far each pad is sheared, forwards and to the left
        shear_m=np.zeros((_WHEELS, 2)),
        # Out: the ground's forward push on each track
        thrust_n=np.zeros(SIDES),
        # Working memory: each contact's point, and its forward, left and up directions
        frames=np.zeros((_WHEELS, 4, 3)),
        normal_n=np.zeros(_WHEELS),
        ahead_m=np.zeros(_WHEELS),
    )


@inline
def apply_ground_contact(contact: Record, course: Record, heights_m: Floats, exchange: Record) -> None:
    _press(contact, course, heights_m, exchange)
    # The middle of the load along the hull, about which a turn scrubs the shoes sideways.
    load_n = moment_nm = second_moment_nm2 = 0.0
    for wheel in range(_WHEELS):
        load_n += contact.normal_n[wheel]
        moment_nm += contact.normal_n[wheel] * contact.ahead_m[wheel]
        second_moment_nm2 += contact.normal_n[wheel] * contact.ahead_m[wheel] ** 2
    middle_m = moment_nm / max(load_n, 1.0)
    spread_nm2 = max(second_moment_nm2 - moment_nm * middle_m, 0.01 * load_n, 1.0)

    friction = min(course.friction, contact.shoe_friction)
    contact.thrust_n[0] = contact.thrust_n[1] = 0.0
    for wheel in range(_WHEELS):
        frame, side, normal_n = contact.frames[wheel], wheel // STATIONS, contact.normal_n[wheel]
        point_m, forward, left, up = vector(frame[0]), vector(frame[1]), vector(frame[2]), vector(frame[3])
        band_mps = exchange.shaft_speeds_radps[side] * contact.sprocket_radius_m
        # The band passes its thrust to the hull, not through the freely turning wheel.
        forward_mps = dot(_velocity_at(exchange, HULL, point_m), forward) - band_mps
        lateral_mps, scrub_n = dot(_velocity_at(exchange, FIRST_ARM + wheel, point_m), left), 0.0
        if not contact.coulomb_skid:  # friction then resists sliding sideways as a whole, but not turning
            scrub_mps = dot(angular_velocity(exchange, HULL), up) * (contact.ahead_m[wheel] - middle_m)
            lateral_mps -= scrub_mps
            scrub_n = -contact.turning_resistance_nms * normal_n / spread_nm2 * scrub_mps
        sliding_mps = forward_mps, lateral_mps
        x_n, y_n = _shear_force_n(contact.shear_m[wheel], sliding_mps, scrub_n, friction * normal_n, course.step_s)
        contact.thrust_n[side] += x_n
        add_force_at(exchange, HULL, scale(x_n, forward), point_m)
        add_force_at(exchange, FIRST_ARM + wheel, add(scale(y_n, left), scale(normal_n, up)), point_m)


@inline
def _press(contact: Record, course: Record, heights_m: Floats, exchange: Record) -> None:
    heading, axis = rotate(rotation(exchange, HULL), X), rotate(rotation(exchange, HULL), Y)
    for wheel in range(_WHEELS):
        centre_m, centre_mps = point_state(exchange, FIRST_ARM + wheel, vector(contact.wheel_centres_m[wheel]))
        point_m, forward, left, up, depth_m = disc_contact(course, heights_m, centre_m, axis, contact.radius_m)
        for row, values in enumerate((point_m, forward, left, up)):
            store(contact.frames[wheel, row], values)
        normal_n = _NORMAL_STIFFNESS_NPM * depth_m - _NORMAL_DAMPING_NSPM * dot(centre_mps, up)
        contact.normal_n[wheel] = max(normal_n, 0.0) if depth_m > 0.0 else 0.0
        contact.ahead_m[wheel] = dot(subtract(point_m, position(exchange, HULL)), heading)


@inline
def _velocity_at(exchange: Record, body: int, point_m: Vector) -> Vector:
    return add(
        velocity(exchange, body), cross(angular_velocity(exchange, body), subtract(point_m, position(exchange, body)))
    )


@inline
def _shear_force_n(
    shear_m: Floats, sliding_mps: tuple[float, float], scrub_n: float, limit_n: float, step_s: float
) -> tuple[float, float]:
    """Coulomb friction through a damped spring, which holds without creeping and lets go at the limit."""
    x_m, y_m = shear_m[0] + step_s * sliding_mps[0], shear_m[1] + step_s * sliding_mps[1]
    held = _share_within(_SHEAR_STIFFNESS_NPM * planar_norm(x_m, y_m), limit_n)
    shear_m[0], shear_m[1] = held * x_m, held * y_m
    x_n = -_SHEAR_STIFFNESS_NPM * shear_m[0] - _SHEAR_DAMPING_NSPM * sliding_mps[0]
    y_n = -_SHEAR_STIFFNESS_NPM * shear_m[1] - _SHEAR_DAMPING_NSPM * sliding_mps[1] + scrub_n
    held = _share_within(planar_norm(x_n, y_n), limit_n)
    return held * x_n, held * y_n


@inline
def _share_within(force_n: float, limit_n: float) -> float:
    return limit_n / force_n if force_n > limit_n else 1.0
