"""What holds the road wheels: their torsion bars, and the band that the idler's tensioner pulls tight around them."""

import math

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, Scratch, State
from collect_base.types import Floats
from collect_base.vectors import ZERO, X, Y, Z, add, dot, planar_norm, rotate, scale, subtract, vector
from scenarios.multibody.exchange import (
    Exchange,
    add_force_at,
    add_load,
    angular_velocity,
    point_state,
    position,
    rotation,
)
from scenarios.vehicles.tracked.model import FIRST_ARM, HULL, SIDES, STATIONS, Model
from scenarios.vehicles.tracked.parameters import Parts

# The band runs from the sprocket under the road wheels to the idler, and back along the top.
_PULLEYS = STATIONS + 2
_IDLER = _PULLEYS - 1


class RunningGear(Parameters):
    """`origin_m` is in the hull, and each wheel's centre in its arm."""

    origin_m: Floats
    wheel_centres_m: Floats
    bar_preload_nm: float
    bar_stiffness_nm: float
    bar_damping_nms: float
    band_length_m: float
    radii_m: Floats
    idler_design_x_m: float
    tensioner_n: float
    tensioner_stiffness_npm: float
    tensioner_damping_nspm: float


class Band(State):
    """Each side's pulleys as (x, z) in the hull, and whether the idlers' places are from a previous step."""

    pulleys_m: Floats
    started: bool = False


class BandWork(Scratch):
    """The direction in which the band leaves each pulley."""

    directions: Floats = np.zeros((_PULLEYS, 2))


def new_running_gear(model: Model) -> RunningGear:
    parts = model.parts
    bar, tensioner = parts.suspension["Torsional Spring"], parts.idler["Tensioner"]
    design_length_m = math.dist(tensioner["Location Carrier"], tensioner["Location Chassis"])
    wheel_m, idler_m = parts.band_radius_m(parts.road_wheel), parts.band_radius_m(parts.idler_wheel)
    return RunningGear(
        origin_m=model.origin_m,
        wheel_centres_m=np.array(model.local_centres_m),
        bar_preload_nm=-bar["Preload"],
        bar_stiffness_nm=bar["Spring Constant"],
        bar_damping_nms=bar["Damping Coefficient"],
        band_length_m=parts.shoes * parts.shoe["Pitch"],
        radii_m=np.array([parts.sprocket_radius_m, *[wheel_m] * STATIONS, idler_m]),
        idler_design_x_m=parts.idler_m[0],
        tensioner_n=tensioner["Preload"]
        + tensioner["Spring Coefficient"] * (tensioner["Free Length"] - design_length_m),
        tensioner_stiffness_npm=tensioner["Spring Coefficient"],
        tensioner_damping_nspm=tensioner["Damping Coefficient"],
    )


def new_band(parts: Parts) -> Band:
    return Band(pulleys_m=np.array([[(0.0, 0.0), *parts.stations_m, parts.idler_m]] * SIDES))


@inline
def apply_running_gear(gear: RunningGear, band: Band, work: BandWork, exchange: Exchange, step_s: float) -> float:
    """Returns the energy in the torsion bars and the tensioners, up to a constant."""
    stored_j = 0.0
    attitude = rotation(exchange, HULL)
    forward, left, up = rotate(attitude, X), rotate(attitude, Y), rotate(attitude, Z)
    origin_m = add(position(exchange, HULL), rotate(attitude, vector(gear.origin_m)))
    for side in range(SIDES):
        pulleys_m = band.pulleys_m[side]
        for station in range(STATIONS):
            wheel = side * STATIONS + station
            centre_m = subtract(
                point_state(exchange, FIRST_ARM + wheel, vector(gear.wheel_centres_m[wheel]))[0], origin_m
            )
            pulleys_m[1 + station, 0], pulleys_m[1 + station, 1] = dot(centre_m, forward), dot(centre_m, up)

        tension_n = _tension_n(gear, band, work, pulleys_m, step_s)
        spring_n = gear.tensioner_n + gear.tensioner_stiffness_npm * (pulleys_m[_IDLER, 0] - gear.idler_design_x_m)
        stored_j += max(spring_n, 0.0) ** 2 / (2 * gear.tensioner_stiffness_npm)
        for station in range(STATIONS):
            wheel, turned = side * STATIONS + station, work.directions
            arm = FIRST_ARM + wheel
            pull_n = scale(tension_n * (turned[1 + station, 0] - turned[station, 0]), forward)
            pull_n = add(pull_n, scale(tension_n * (turned[1 + station, 1] - turned[station, 1]), up))
            centre_m = point_state(exchange, arm, vector(gear.wheel_centres_m[wheel]))[0]
            add_force_at(exchange, arm, pull_n, centre_m)
            add_force_at(exchange, HULL, scale(-1.0, pull_n), centre_m)

            along = rotate(rotation(exchange, arm), X)
            rise_rad = math.atan2(-dot(along, up), dot(along, forward))
            rate_radps = dot(subtract(angular_velocity(exchange, arm), angular_velocity(exchange, HULL)), left)
            bar_nm = gear.bar_preload_nm + gear.bar_stiffness_nm * rise_rad + gear.bar_damping_nms * rate_radps
            add_load(exchange, arm, ZERO, scale(-bar_nm, left))
            add_load(exchange, HULL, ZERO, scale(bar_nm, left))
            stored_j += rise_rad * (gear.bar_preload_nm + gear.bar_stiffness_nm * rise_rad / 2)
    band.started = True
    return stored_j


@inline
def _tension_n(gear: RunningGear, band: Band, work: BandWork, pulleys_m: Floats, step_s: float) -> float:
    """Slide the idler, whose mass is left out, to where the band is taut."""
    previous_x_m, leverage = pulleys_m[_IDLER, 0], 2.0
    for _ in range(1 if band.started else 5):  # Newton's method
        slack_m = gear.band_length_m - _trace_band(pulleys_m, gear.radii_m, work.directions)
        leverage = work.directions[_IDLER, 0] - work.directions[_IDLER - 1, 0]
        pulleys_m[_IDLER, 0] -= slack_m / leverage
    force_n = gear.tensioner_n + gear.tensioner_stiffness_npm * (pulleys_m[_IDLER, 0] - gear.idler_design_x_m)
    if band.started:
        force_n += gear.tensioner_damping_nspm * (pulleys_m[_IDLER, 0] - previous_x_m) / step_s
    return max(force_n, 0.0) / leverage


@inline
def _trace_band(pulleys_m: Floats, radii_m: Floats, directions: Floats) -> float:
    """The length of a band that touches every pulley, and its direction along each straight run."""
    length_m = 0.0
    for pulley in range(_PULLEYS):
        following = (pulley + 1) % _PULLEYS
        x_m, z_m = pulleys_m[following, 0] - pulleys_m[pulley, 0], pulleys_m[following, 1] - pulleys_m[pulley, 1]
        apart_m, growth_m = planar_norm(x_m, z_m), radii_m[following] - radii_m[pulley]
        run_m = math.sqrt(apart_m**2 - growth_m**2)
        directions[pulley, 0] = (run_m * x_m - growth_m * z_m) / apart_m**2
        directions[pulley, 1] = (run_m * z_m + growth_m * x_m) / apart_m**2
        length_m += run_m
    for pulley in range(_PULLEYS):
        before, after = directions[(pulley - 1) % _PULLEYS], directions[pulley]
        wrap_rad = math.atan2(before[1] * after[0] - before[0] * after[1], before[0] * after[0] + before[1] * after[1])
        # Round the sprocket and the idler it may be more than half a turn.
        length_m += radii_m[pulley] * (wrap_rad + 2 * math.pi if wrap_rad < -math.pi / 2 else wrap_rad)
    return length_m
