"""The band on the ground: a normal force and a shear force under each road wheel."""

import numpy as np

from collect_base.jit import Record, inline, record
from collect_base.types import Floats
from collect_base.vectors import (
    ZERO,
    Vector,
    X,
    Y,
    Z,
    add,
    cross,
    dot,
    planar_norm,
    rotate,
    scale,
    store,
    subtract,
    vector,
)
from scenarios.m113.model import FIRST_ARM, HULL, SIDES, STATIONS, Model
from scenarios.m113.parameters import Losses
from scenarios.multibody.exchange import add_force_at, angular_velocity, point_state, position, rotation, velocity
from scenarios.vehicles.clearance import depth_m
from scenarios.vehicles.course import disc_contact, fits, wheel_fits

_WHEELS = SIDES * STATIONS
# Penalty values for the rubber pads: stiff beside the torsion bars, and stable at the largest step.
_NORMAL_STIFFNESS_NPM = 2e6
_NORMAL_DAMPING_NSPM = 1.5e4
# The shear at which a pad pushes with a force equal to its load, and its damping as a time constant.
_SHEAR_LENGTH_M = 0.01
_SHEAR_DAMPING_S = 0.02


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
        # Out: the ground's forward push on each track, and how deep each pad is pressed in
        thrust_n=np.zeros(SIDES),
        pressed_m=np.zeros(_WHEELS),
        # Working memory: each contact's point, and its forward, left and up directions
        frames=np.zeros((_WHEELS, 4, 3)),
        normal_n=np.zeros(_WHEELS),
        ahead_m=np.zeros(_WHEELS),
        lateral_mps=np.zeros(_WHEELS),
    )


@inline
def apply_ground_contact(contact: Record, course: Record, heights_m: Floats, exchange: Record) -> None:
    _press(contact, course, heights_m, exchange)
    # Load-weighted: the middle of the contact along the hull, its spread, and how fast it slides sideways.
    load_n, middle_m, mean_square_m2, sideslip_mps = max(contact.normal_n.sum(), 1.0), 0.0, 0.0, 0.0
    for wheel in range(_WHEELS):
        share = contact.normal_n[wheel] / load_n
        middle_m += share * contact.ahead_m[wheel]
        mean_square_m2 += share * contact.ahead_m[wheel] ** 2
        sideslip_mps += share * contact.lateral_mps[wheel]
    spread_nm2 = load_n * max(mean_square_m2 - middle_m**2, 0.01)

    friction = min(course.friction, contact.shoe_friction)
    contact.thrust_n[0] = contact.thrust_n[1] = 0.0
    for wheel in range(_WHEELS):
        frame, side, normal_n = contact.frames[wheel], wheel // STATIONS, contact.normal_n[wheel]
        point_m, forward, left, up = vector(frame[0]), vector(frame[1]), vector(frame[2]), vector(frame[3])
        band_mps = exchange.shaft_speeds_radps[side] * contact.sprocket_radius_m
        forward_mps = dot(_velocity_at(exchange, HULL, point_m), forward) - band_mps
        lateral_mps, scrub = contact.lateral_mps[wheel], 0.0
        if not contact.coulomb_skid:  # friction then holds the vehicle from sliding sideways, but not from turning
            scrub_mps = dot(angular_velocity(exchange, HULL), up) * (contact.ahead_m[wheel] - middle_m)
            lateral_mps, scrub = sideslip_mps, -contact.turning_resistance_nms * scrub_mps / spread_nm2
        along, across = _traction(contact.shear_m[wheel], (forward_mps, lateral_mps), scrub, friction, course.step_s)
        contact.thrust_n[side] += along * normal_n
        # The band passes its thrust to the hull, not through the freely turning wheel.
        add_force_at(exchange, HULL, scale(along * normal_n, forward), point_m)
        add_force_at(exchange, FIRST_ARM + wheel, scale(normal_n, add(scale(across, left), up)), point_m)


@inline
def band_fits(contact: Record, course: Record, heights_m: Floats, exchange: Record) -> bool:
    """Each road wheel feels one plane, and the band between two wheels feels nothing."""
    axis, last_m = rotate(rotation(exchange, HULL), Y), ZERO
    to_band_m = scale(-contact.radius_m, rotate(rotation(exchange, HULL), Z))
    for wheel in range(_WHEELS):
        centre_m = point_state(exchange, FIRST_ARM + wheel, vector(contact.wheel_centres_m[wheel]))[0]
        between_m, last_m = add(scale(0.5, add(centre_m, last_m)), to_band_m), centre_m
        if not wheel_fits(course, heights_m, centre_m, axis, contact.radius_m):
            return False
        if wheel % STATIONS:
            pressed_m = max(contact.pressed_m[wheel], contact.pressed_m[wheel - 1])
            if not fits(course, depth_m(course, heights_m, between_m) - pressed_m):
                return False
    return True


@inline
def pad_energy_j(contact: Record) -> float:
    stored_j = 0.0
    for wheel in range(_WHEELS):
        stored_j += _NORMAL_STIFFNESS_NPM * contact.pressed_m[wheel] ** 2 / 2
    return stored_j


@inline
def _press(contact: Record, course: Record, heights_m: Floats, exchange: Record) -> None:
    heading, axis = rotate(rotation(exchange, HULL), X), rotate(rotation(exchange, HULL), Y)
    for wheel in range(_WHEELS):
        centre_m, centre_mps = point_state(exchange, FIRST_ARM + wheel, vector(contact.wheel_centres_m[wheel]))
        point_m, forward, left, up, pressed_m = disc_contact(course, heights_m, centre_m, axis, contact.radius_m)
        for row, values in enumerate((point_m, forward, left, up)):
            store(contact.frames[wheel, row], values)
        normal_n = _NORMAL_STIFFNESS_NPM * pressed_m - _NORMAL_DAMPING_NSPM * dot(centre_mps, up)
        contact.normal_n[wheel] = max(normal_n, 0.0) if pressed_m > 0.0 else 0.0
        contact.pressed_m[wheel] = pressed_m
        contact.ahead_m[wheel] = dot(subtract(point_m, position(exchange, HULL)), heading)
        contact.lateral_mps[wheel] = dot(_velocity_at(exchange, FIRST_ARM + wheel, point_m), left)


@inline
def _velocity_at(exchange: Record, body: int, point_m: Vector) -> Vector:
    return add(
        velocity(exchange, body), cross(angular_velocity(exchange, body), subtract(point_m, position(exchange, body)))
    )


@inline
def _traction(
    shear_m: Floats, sliding_mps: tuple[float, float], scrub: float, friction: float, step_s: float
) -> tuple[float, float]:
    """Shear force per unit of load: Coulomb friction through a damped spring, which holds without creeping."""
    x_m, y_m = shear_m[0] + step_s * sliding_mps[0], shear_m[1] + step_s * sliding_mps[1]
    held = _share_within(planar_norm(x_m, y_m), friction * _SHEAR_LENGTH_M)
    shear_m[0], shear_m[1] = held * x_m, held * y_m
    along = -(shear_m[0] + _SHEAR_DAMPING_S * sliding_mps[0]) / _SHEAR_LENGTH_M
    across = -(shear_m[1] + _SHEAR_DAMPING_S * sliding_mps[1]) / _SHEAR_LENGTH_M + scrub
    held = _share_within(planar_norm(along, across), friction)
    return held * along, held * across


@inline
def _share_within(size: float, limit: float) -> float:
    return limit / size if size > limit else 1.0
