"""What holds the road wheels: their torsion bars, and the band that the idler's tensioner pulls tight around them."""

import math

import numpy as np

from collect_base.elementary import arctan2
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
    along,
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
    add_load,
    angular_velocity,
    point_state,
    position,
    rotation,
    velocity,
)
from scenarios.vehicles.tracked.layout import FIRST_ARM, HULL, IDLER, PULLEYS, SIDES, SPROCKET, STATIONS
from scenarios.vehicles.tracked.model import Model
from scenarios.vehicles.tracked.parameters import Parts
from scenarios.vehicles.tracked.specification import BAND, Springs, Variant

# By station, as in Chrono
_HAS_SHOCK = True, True, False, False, True


class RunningGear(Parameters):
    """`origin_m` is in the hull, and each wheel's centre in its arm."""

    origin_m: Floats
    wheel_centres_m: Floats
    bar_preload_nm: float
    bar_stiffness_nm: float
    # By station, with its shock absorber
    dampings_nms: Floats
    stops_rad: Floats
    stop_stiffness_nm: float
    half_gauge_m: float
    band_length_m: float
    radii_m: Floats
    idler_design_x_m: float
    tensioner_n: float
    tensioner_stiffness_npm: float
    tensioner_damping_nspm: float


class Band(State):
    """Each side's pulleys as (x, z) in the hull, and whether the idlers' places are from a previous step.

    An idler touches from where it was at the start, since a push on it does not reach its tensioner.
    """

    pulleys_m: Floats
    touching_idlers_x_m: Floats = np.zeros(SIDES)
    started: bool = False


class Pulleys(Scratch):
    """In the world, by side and pulley. `outwards` is the normal of the run behind each."""

    centres_m: Floats = np.zeros((SIDES, PULLEYS, 3))
    centres_mps: Floats = np.zeros((SIDES, PULLEYS, 3))
    outwards: Floats = np.zeros((SIDES, PULLEYS, 3))
    # The hull's axes and its angular velocity
    forward: Floats = np.zeros(3)
    left: Floats = np.zeros(3)
    hull_radps: Floats = np.zeros(3)
    # As (x, z) in the hull: the direction in which one side's band leaves each pulley
    directions: Floats = np.zeros((PULLEYS, 2))


def new_running_gear(model: Model, variant: Variant) -> RunningGear:
    parts = model.parts
    bar, tensioner = parts.suspension["Torsional Spring"], parts.idler["Tensioner"]
    pressed_m = tensioner["Free Length"] - math.dist(tensioner["Location Carrier"], tensioner["Location Chassis"])
    chronos = Springs(
        bar["Spring Constant"], -bar["Preload"], tensioner["Preload"] + tensioner["Spring Coefficient"] * pressed_m
    )
    springs = variant.springs or chronos
    return RunningGear(
        origin_m=model.origin_m,
        wheel_centres_m=np.array(model.local_centres_m),
        bar_preload_nm=springs.bar_preload_nm,
        bar_stiffness_nm=springs.bar_stiffness_nm,
        dampings_nms=bar["Damping Coefficient"] + variant.shock_absorber_nms * np.array(_HAS_SHOCK),
        stops_rad=np.array([BAND.droop_stop_rad, BAND.bump_stop_rad]),
        stop_stiffness_nm=BAND.stop_stiffness_nm,
        half_gauge_m=parts.half_gauge_m,
        band_length_m=parts.shoes * parts.shoe["Pitch"],
        radii_m=parts.band_radii_m,
        idler_design_x_m=parts.idler_m[0],
        tensioner_n=springs.tensioner_n,
        tensioner_stiffness_npm=tensioner["Spring Coefficient"],
        tensioner_damping_nspm=tensioner["Damping Coefficient"],
    )


def new_band(parts: Parts) -> Band:
    return Band(pulleys_m=np.array([[(0.0, 0.0), *parts.stations_m, parts.idler_m]] * SIDES))


@inline
def apply_running_gear(gear: RunningGear, band: Band, work: Pulleys, exchange: Exchange, step_s: float) -> float:
    """It fills in `work`, and returns the energy in the torsion bars and the tensioners, up to a constant."""
    attitude, stored_j = rotation(exchange, HULL), 0.0
    forward, left, up = rotate(attitude, X), rotate(attitude, Y), rotate(attitude, Z)
    origin_m = add(position(exchange, HULL), rotate(attitude, vector(gear.origin_m)))
    store(work.forward, forward)
    store(work.left, left)
    store(work.hull_radps, angular_velocity(exchange, HULL))
    for side in range(SIDES):
        pulleys_m, runs = band.pulleys_m[side], work.directions
        for pulley in range(SPROCKET + 1, IDLER):
            wheel = side * STATIONS + pulley - 1
            centre_m, centre_mps = point_state(exchange, FIRST_ARM + wheel, vector(gear.wheel_centres_m[wheel]))
            store(work.centres_m[side, pulley], centre_m)
            store(work.centres_mps[side, pulley], centre_mps)
            store(
                pulleys_m[pulley], (dot(subtract(centre_m, origin_m), forward), dot(subtract(centre_m, origin_m), up))
            )

        tension_n = _tension_n(gear, band, work, pulleys_m, step_s)
        spring_n = gear.tensioner_n + gear.tensioner_stiffness_npm * (pulleys_m[IDLER, 0] - gear.idler_design_x_m)
        stored_j += max(spring_n, 0.0) ** 2 / (2 * gear.tensioner_stiffness_npm)
        for pulley in range(SPROCKET + 1, IDLER):
            pull_n = scale(tension_n * (runs[pulley, 0] - runs[pulley - 1, 0]), forward)
            pull_n = along(pull_n, tension_n * (runs[pulley, 1] - runs[pulley - 1, 1]), up)
            push_pulley(exchange, side, pulley, pull_n, vector(work.centres_m[side, pulley]))
            add_force_at(exchange, HULL, scale(-1.0, pull_n), vector(work.centres_m[side, pulley]))
            stored_j += _apply_bar(gear, exchange, side, pulley - 1, (forward, left, up))

        if not band.started:
            band.touching_idlers_x_m[side] = pulleys_m[IDLER, 0]
        sprocket_m = along(origin_m, (1 - 2 * side) * gear.half_gauge_m, left)
        idler_m = along(along(sprocket_m, band.touching_idlers_x_m[side], forward), pulleys_m[IDLER, 1], up)
        for pulley, centre_m in ((SPROCKET, sprocket_m), (IDLER, idler_m)):
            swing_mps = cross(angular_velocity(exchange, HULL), subtract(centre_m, position(exchange, HULL)))
            store(work.centres_m[side, pulley], centre_m)
            store(work.centres_mps[side, pulley], add(velocity(exchange, HULL), swing_mps))
        for pulley in range(SPROCKET, IDLER):
            store(work.outwards[side, pulley], along(scale(-runs[pulley, 1], forward), runs[pulley, 0], up))
    band.started = True
    return stored_j


@inline
def push_pulley(exchange: Exchange, side: int, pulley: int, force_n: Vector, centre_m: Vector) -> None:
    body = FIRST_ARM + side * STATIONS + pulley - 1 if SPROCKET < pulley < IDLER else HULL
    add_force_at(exchange, body, force_n, centre_m)


@inline
def _apply_bar(
    gear: RunningGear, exchange: Exchange, side: int, station: int, axes: tuple[Vector, Vector, Vector]
) -> float:
    """With its stops. Returns their energy."""
    arm, (forward, left, up) = FIRST_ARM + side * STATIONS + station, axes
    pointing = rotate(rotation(exchange, arm), X)
    rise_rad = arctan2(-dot(pointing, up), dot(pointing, forward))
    rate_radps = dot(subtract(angular_velocity(exchange, arm), angular_velocity(exchange, HULL)), left)
    beyond_rad = rise_rad - min(max(rise_rad, gear.stops_rad[0]), gear.stops_rad[1])
    bar_nm = gear.bar_preload_nm + gear.bar_stiffness_nm * rise_rad + gear.dampings_nms[station] * rate_radps
    bar_nm += gear.stop_stiffness_nm * beyond_rad
    add_load(exchange, arm, ZERO, scale(-bar_nm, left))
    add_load(exchange, HULL, ZERO, scale(bar_nm, left))
    bar_j = rise_rad * (gear.bar_preload_nm + gear.bar_stiffness_nm * rise_rad / 2)
    return bar_j + gear.stop_stiffness_nm * beyond_rad**2 / 2


@inline
def _tension_n(gear: RunningGear, band: Band, work: Pulleys, pulleys_m: Floats, step_s: float) -> float:
    """Slide the idler, whose mass is left out, to where the band is taut."""
    previous_x_m, leverage = pulleys_m[IDLER, 0], 2.0
    for _ in range(1 if band.started else 5):  # Newton's method
        slack_m = gear.band_length_m - _trace_band(pulleys_m, gear.radii_m, work.directions)
        leverage = work.directions[IDLER, 0] - work.directions[IDLER - 1, 0]
        pulleys_m[IDLER, 0] -= slack_m / leverage
    force_n = gear.tensioner_n + gear.tensioner_stiffness_npm * (pulleys_m[IDLER, 0] - gear.idler_design_x_m)
    if band.started:
        force_n += gear.tensioner_damping_nspm * (pulleys_m[IDLER, 0] - previous_x_m) / step_s
    return max(force_n, 0.0) / leverage


@inline
def _trace_band(pulleys_m: Floats, radii_m: Floats, directions: Floats) -> float:
    """The length of a band that touches every pulley, and its direction along each straight run."""
    length_m = 0.0
    for pulley in range(PULLEYS):
        following = (pulley + 1) % PULLEYS
        x_m, z_m = pulleys_m[following, 0] - pulleys_m[pulley, 0], pulleys_m[following, 1] - pulleys_m[pulley, 1]
        apart_m, growth_m = planar_norm(x_m, z_m), radii_m[following] - radii_m[pulley]
        run_m = math.sqrt(apart_m**2 - growth_m**2)
        directions[pulley, 0] = (run_m * x_m - growth_m * z_m) / apart_m**2
        directions[pulley, 1] = (run_m * z_m + growth_m * x_m) / apart_m**2
        length_m += run_m
    for pulley in range(PULLEYS):
        before, after = directions[(pulley - 1) % PULLEYS], directions[pulley]
        wrap_rad = arctan2(before[1] * after[0] - before[0] * after[1], before[0] * after[0] + before[1] * after[1])
        # Round the sprocket and the idler it may be more than half a turn.
        length_m += radii_m[pulley] * (wrap_rad + 2 * math.pi if wrap_rad < -math.pi / 2 else wrap_rad)
    return length_m
