"""The band on the ground: a normal force and a shear force under each road wheel."""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, Scratch, State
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
from scenarios.multibody.exchange import (
    Exchange,
    add_force_at,
    angular_velocity,
    point_state,
    position,
    rotation,
    velocity,
)
from scenarios.vehicles.running.checks import Margins, depth_m, fits, wheel_fits
from scenarios.vehicles.running.site import Site, disc_contact
from scenarios.vehicles.running.support import Frictions, friction_at
from scenarios.vehicles.tracked.model import FIRST_ARM, HULL, SIDES, STATIONS, Model
from scenarios.vehicles.tracked.parameters import Losses

_WHEELS = SIDES * STATIONS
# Penalty values for the rubber pads: stiff beside the torsion bars, and stable at the largest step.
_NORMAL_STIFFNESS_NPM = 2e6
_NORMAL_DAMPING_NSPM = 1.5e4
# The shear at which a pad pushes with a force equal to its load, and its damping as a time constant.
_SHEAR_LENGTH_M = 0.01
_SHEAR_DAMPING_S = 0.02


class Track(Parameters):
    """Each wheel's centre is in its arm."""

    wheel_centres_m: Floats
    radius_m: float
    sprocket_radius_m: float
    shoe_friction: float
    coulomb_skid: bool
    turning_resistance_nms: float


class Pads(State):
    """How far the pad under each wheel is sheared, forwards and to the left."""

    shear_m: Floats = np.zeros((_WHEELS, 2))


class Contacts(Scratch):
    # Results: the ground's forward push on each track, how deep each pad is pressed in, and the friction under it
    thrust_n: Floats = np.zeros(SIDES)
    pressed_m: Floats = np.zeros(_WHEELS)
    frictions: Floats = np.zeros(_WHEELS)

    # Each contact's point, and its forward, left and up directions
    frames: Floats = np.zeros((_WHEELS, 4, 3))
    normal_n: Floats = np.zeros(_WHEELS)
    ahead_m: Floats = np.zeros(_WHEELS)
    lateral_mps: Floats = np.zeros(_WHEELS)


def new_track(model: Model, losses: Losses) -> Track:
    return Track(
        wheel_centres_m=np.array(model.local_centres_m),
        radius_m=model.parts.contact_radius_m,
        sprocket_radius_m=model.parts.sprocket_radius_m,
        shoe_friction=model.parts.shoe_friction,
        coulomb_skid=losses.coulomb_skid,
        turning_resistance_nms=losses.turning_resistance_nms,
    )


@inline
def apply_ground_contact(
    track: Track,
    pads: Pads,
    contacts: Contacts,
    site: Site,
    frictions: Frictions,
    exchange: Exchange,
) -> None:
    _press(track, contacts, site, exchange)
    # Load-weighted: the middle of the contact along the hull, its spread, and how fast it slides sideways.
    load_n, middle_m, mean_square_m2, sideslip_mps = max(contacts.normal_n.sum(), 1.0), 0.0, 0.0, 0.0
    for wheel in range(_WHEELS):
        share = contacts.normal_n[wheel] / load_n
        middle_m += share * contacts.ahead_m[wheel]
        mean_square_m2 += share * contacts.ahead_m[wheel] ** 2
        sideslip_mps += share * contacts.lateral_mps[wheel]
    spread_nm2 = load_n * max(mean_square_m2 - middle_m**2, 0.01)

    contacts.thrust_n[0] = contacts.thrust_n[1] = 0.0
    for wheel in range(_WHEELS):
        frame, side, normal_n = contacts.frames[wheel], wheel // STATIONS, contacts.normal_n[wheel]
        point_m, forward, left, up = vector(frame[0]), vector(frame[1]), vector(frame[2]), vector(frame[3])
        contacts.frictions[wheel] = friction_at(frictions, point_m)
        friction = min(contacts.frictions[wheel], track.shoe_friction)
        band_mps = exchange.shaft_speeds_radps[side] * track.sprocket_radius_m
        forward_mps = dot(_velocity_at(exchange, HULL, point_m), forward) - band_mps
        lateral_mps, scrub = contacts.lateral_mps[wheel], 0.0
        if not track.coulomb_skid:  # friction then holds the vehicle from sliding sideways, but not from turning
            scrub_mps = dot(angular_velocity(exchange, HULL), up) * (contacts.ahead_m[wheel] - middle_m)
            lateral_mps, scrub = sideslip_mps, -track.turning_resistance_nms * scrub_mps / spread_nm2
        along, across = _traction(pads.shear_m[wheel], (forward_mps, lateral_mps), scrub, friction, site.clock.step_s)
        contacts.thrust_n[side] += along * normal_n
        # The band passes its thrust to the hull, not through the freely turning wheel.
        add_force_at(exchange, HULL, scale(along * normal_n, forward), point_m)
        add_force_at(exchange, FIRST_ARM + wheel, scale(normal_n, add(scale(across, left), up)), point_m)


@inline
def band_fits(track: Track, margins: Margins, contacts: Contacts, site: Site, exchange: Exchange) -> bool:
    """Each road wheel feels one plane, and the band between two wheels feels nothing."""
    axis, last_m = rotate(rotation(exchange, HULL), Y), ZERO
    to_band_m = scale(-track.radius_m, rotate(rotation(exchange, HULL), Z))
    for wheel in range(_WHEELS):
        centre_m = point_state(exchange, FIRST_ARM + wheel, vector(track.wheel_centres_m[wheel]))[0]
        between_m, last_m = add(scale(0.5, add(centre_m, last_m)), to_band_m), centre_m
        if not wheel_fits(site, margins, centre_m, axis, track.radius_m):
            return False
        if wheel % STATIONS:
            pressed_m = max(contacts.pressed_m[wheel], contacts.pressed_m[wheel - 1])
            if not fits(margins, depth_m(site, between_m) - pressed_m):
                return False
    return True


@inline
def pad_energy_j(contacts: Contacts) -> float:
    stored_j = 0.0
    for wheel in range(_WHEELS):
        stored_j += _NORMAL_STIFFNESS_NPM * contacts.pressed_m[wheel] ** 2 / 2
    return stored_j


@inline
def _press(track: Track, contacts: Contacts, site: Site, exchange: Exchange) -> None:
    heading, axis = rotate(rotation(exchange, HULL), X), rotate(rotation(exchange, HULL), Y)
    for wheel in range(_WHEELS):
        centre_m, centre_mps = point_state(exchange, FIRST_ARM + wheel, vector(track.wheel_centres_m[wheel]))
        point_m, forward, left, up, pressed_m = disc_contact(site, centre_m, axis, track.radius_m)
        for row, values in enumerate((point_m, forward, left, up)):
            store(contacts.frames[wheel, row], values)
        normal_n = _NORMAL_STIFFNESS_NPM * pressed_m - _NORMAL_DAMPING_NSPM * dot(centre_mps, up)
        contacts.normal_n[wheel] = max(normal_n, 0.0) if pressed_m > 0.0 else 0.0
        contacts.pressed_m[wheel] = pressed_m
        contacts.ahead_m[wheel] = dot(subtract(point_m, position(exchange, HULL)), heading)
        contacts.lateral_mps[wheel] = dot(_velocity_at(exchange, FIRST_ARM + wheel, point_m), left)


@inline
def _velocity_at(exchange: Exchange, body: int, point_m: Vector) -> Vector:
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
