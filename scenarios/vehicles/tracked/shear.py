"""The band's grip, after Wong and Chiang's theory of skid steering.

A pad gathers shear from where it meets the ground until it leaves. With its slip s, the band's speed v and the shear
modulus K, the shear z along the band's path x obeys

    dz/dt + v dz/dx = s - |s| z / K,

and the pad is pushed with -z / K of its full friction. Under a steady slip that is Janosi and Hanamoto's
1 - exp(-j / K) of the distance j that it has slid, and in a tight turn it is Coulomb's law. At rest it is a spring.
"""

from typing import NamedTuple

import numpy as np

from collect_base.elementary import growth
from collect_base.jit import inline
from collect_base.records import Parameters, State
from collect_base.types import Floats
from collect_base.vectors import ZERO, Vector, add, along, cross, dot, planar_norm, scale, vector
from scenarios.multibody.exchange import Exchange, add_load, velocity
from scenarios.vehicles.contact.rubbing import steady_damping_nspm
from scenarios.vehicles.tracked.band_contact import BandTouch, Grip
from scenarios.vehicles.tracked.layout import HULL, PLACES, SIDES
from scenarios.vehicles.tracked.parameters import Build, Parts
from scenarios.vehicles.tracked.running_gear import Pulleys
from scenarios.vehicles.tracked.specification import BAND

# The pads' damping over their stiffness
_LAG_S = 0.02
# From this speed of its faster track on, a vehicle with the reference skid lets go of its shear.
_RUNNING_MPS = 0.2

# Along the band, and across it
type Pair = tuple[float, float]


class Pads(Parameters):
    """`step_m` is from one place to the next. `lags_s` are the reference skid's."""

    friction: float
    modulus_m: float
    step_m: float
    sprocket_radius_m: float
    most_damping_nspm: float
    coulomb_skid: bool
    turning_resistance_nms: float
    lags_s: Floats


class Shear(State):
    shear_m: Floats = np.zeros((SIDES * PLACES, 2))


class _Skidding(NamedTuple):
    """What the reference skid needs of the whole vehicle."""

    yaw_radps: float
    middle_m: float
    spread_nm2: float
    running: float


def new_pads(parts: Parts, build: Build, step_s: float) -> Pads:
    return Pads(
        friction=parts.shoe_friction,
        modulus_m=BAND.shear_modulus_m,
        step_m=parts.spacing_m / 2,
        sprocket_radius_m=parts.sprocket_radius_m,
        most_damping_nspm=steady_damping_nspm(parts.track_inertia_kgm2 / parts.sprocket_radius_m**2 / 5, step_s),
        coulomb_skid=build.variant.skid == "coulomb",
        turning_resistance_nms=build.skid.turning_resistance_nms,
        lags_s=np.array([build.skid.lag_along_s, build.skid.lag_across_s]),
    )


@inline
def shear_bands(
    pads: Pads,
    state: Shear,
    touch: BandTouch,
    pulleys: Pulleys,
    sprockets_radps: Floats,
    exchange: Exchange,
    step_s: float,
) -> None:
    """It adds to each track's thrust. The band hands that to the hull, and not through the freely turning wheels."""
    heading, left = vector(pulleys.forward), vector(pulleys.left)
    middle_m, spread_nm2 = (0.0, 1.0) if pads.coulomb_skid else _spread(touch, heading)
    fastest_mps = max(abs(sprockets_radps[0]), abs(sprockets_radps[1])) * pads.sprocket_radius_m
    yaw_radps = dot(vector(pulleys.hull_radps), cross(heading, left))
    skid, load = _Skidding(yaw_radps, middle_m, spread_nm2, min(fastest_mps / _RUNNING_MPS, 1.0)), (ZERO, ZERO)
    for side in range(SIDES):
        band_mps = sprockets_radps[side] * pads.sprocket_radius_m
        # Two calls, so that all lanes of each go through the places in one order
        if band_mps >= 0.0:
            load = _shear_band(pads, state, touch, pulleys, skid, side, band_mps, False, load, exchange, step_s)
        else:
            load = _shear_band(pads, state, touch, pulleys, skid, side, band_mps, True, load, exchange, step_s)
    add_load(exchange, HULL, *load)


@inline
def _shear_band(
    pads: Pads,
    state: Shear,
    touch: BandTouch,
    pulleys: Pulleys,
    skid: _Skidding,
    side: int,
    band_mps: float,
    backwards: bool,
    load: tuple[Vector, Vector],
    exchange: Exchange,
    step_s: float,
) -> tuple[Vector, Vector]:
    """Returns the force and the moment of `load`, with its own added."""
    heading, left, spin_radps = vector(pulleys.forward), vector(pulleys.left), vector(pulleys.hull_radps)
    force_n, moment_nm = load
    # What the pads bring along from the last place that gripped, and how far away that is
    brought_m, since_m = (0.0, 0.0), 0.0
    for number in range(PLACES):
        place = PLACES - 1 - number if backwards else number
        grip, shear_m = touch.grips[side * PLACES + place], state.shear_m[side * PLACES + place]
        if not grip.load_n > 0.0:
            shear_m[0] = shear_m[1] = 0.0
            if place % 2 and since_m:  # a span that lies on the ground behind a loaded wheel
                since_m += pads.step_m
            else:
                brought_m, since_m = (0.0, 0.0), 0.0
            continue
        arm_m, forward, sideways = vector(grip.arm_m), vector(grip.forward), vector(grip.sideways)
        hull_mps = add(velocity(exchange, HULL), cross(spin_radps, arm_m))
        slip_mps = dot(hull_mps, forward) - band_mps, dot(hull_mps, sideways)
        if pads.coulomb_skid:
            renewal_per_s = _renewal_per_s(pads, slip_mps, abs(band_mps) / max(since_m, pads.step_m))
            renewals_per_s, scrub_n = (renewal_per_s, renewal_per_s), 0.0
        else:  # friction then holds the vehicle from sliding sideways, but not from turning
            scrub_mps = skid.yaw_radps * (dot(arm_m, heading) - skid.middle_m) * dot(sideways, left)
            slip_mps, brought_m = (slip_mps[0], slip_mps[1] - scrub_mps), (0.0, 0.0)
            renewals_per_s = skid.running / pads.lags_s[0], skid.running / pads.lags_s[1]
            scrub_n = -pads.turning_resistance_nms * scrub_mps * grip.load_n / skid.spread_nm2
        along_n, across_n = _grip_n(pads, grip, shear_m, slip_mps, brought_m, renewals_per_s, scrub_n, step_s)
        brought_m, since_m = (shear_m[0], shear_m[1]), pads.step_m

        touch.thrust_n[side] += along_n
        shear_n = along(scale(along_n, forward), across_n, sideways)
        force_n, moment_nm = add(force_n, shear_n), add(moment_nm, cross(arm_m, shear_n))
    return force_n, moment_nm


@inline
def _spread(touch: BandTouch, heading: Vector) -> tuple[float, float]:
    """The middle of the loads along the hull, and their second moment about it."""
    load_n, first_nm, second_nm2 = 1e-9, 0.0, 0.0
    for grip in touch.grips:
        if grip.load_n > 0.0:
            ahead_m = dot(vector(grip.arm_m), heading)
            load_n, first_nm = load_n + grip.load_n, first_nm + grip.load_n * ahead_m
            second_nm2 += grip.load_n * ahead_m**2
    return first_nm / load_n, max(second_nm2 - first_nm**2 / load_n, 0.01 * load_n)


@inline
def _renewal_per_s(pads: Pads, slip_mps: Pair, passing_per_s: float) -> float:
    """The rate at which a place takes on the shear of the one before, such that a steady slip is followed exactly."""
    sliding_per_s = planar_norm(*slip_mps) / pads.modulus_m
    if sliding_per_s <= 1e-6 * passing_per_s:
        return passing_per_s
    return sliding_per_s / growth(sliding_per_s / passing_per_s)


@inline
def _grip_n(
    pads: Pads,
    grip: Grip,
    shear_m: Floats,
    slip_mps: Pair,
    brought_m: Pair,
    renewals_per_s: Pair,
    scrub_n: float,
    step_s: float,
) -> Pair:
    """It takes `shear_m` an implicit step on."""
    most_n, sliding_per_s = min(grip.friction, pads.friction) * grip.load_n, planar_norm(*slip_mps) / pads.modulus_m
    stiffness_npm = most_n / pads.modulus_m
    damping_nspm = min(_LAG_S * stiffness_npm, pads.most_damping_nspm)
    last_m = shear_m[0], shear_m[1]
    for k in range(2):
        gained_m = step_s * (slip_mps[k] + renewals_per_s[k] * brought_m[k])
        shear_m[k] = (last_m[k] + gained_m) / (1.0 + step_s * (sliding_per_s + renewals_per_s[k]))
    along_n = -stiffness_npm * shear_m[0] - damping_nspm * (shear_m[0] - last_m[0]) / step_s
    across_n = -stiffness_npm * shear_m[1] - damping_nspm * (shear_m[1] - last_m[1]) / step_s + scrub_n
    held = most_n / max(planar_norm(along_n, across_n), most_n, 1e-300)
    return held * along_n, held * across_n
