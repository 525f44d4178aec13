"""From the driveshaft to the two sprockets, whose speeds against the hull are integrated here.

The final drive turns them at a mean speed m. A controlled differential holds half their difference d at a share c of
that, which the steering sets. Its torque does no work while it holds d - c m = 0, so what the inner track takes from
the ground goes to the outer one. Without it the differential is open, and steering brakes the inner track.
"""

import math
from typing import NamedTuple

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, Scratch
from collect_base.types import Floats
from collect_base.vectors import smoothstep
from scenarios.vehicles.powertrain.engine import Powertrain, new_powertrain
from scenarios.vehicles.powertrain.gearbox import Gearbox, new_gearbox
from scenarios.vehicles.powertrain.power import (
    Demand,
    Power,
    PowerState,
    begin_power,
    finish_power,
    geared_kgm2,
    spinning_energy_j,
)
from scenarios.vehicles.running.actuators import Applied
from scenarios.vehicles.running.brakes import solve_brakes
from scenarios.vehicles.tracked.layout import SIDES
from scenarios.vehicles.tracked.parameters import Build, Parts
from scenarios.vehicles.tracked.specification import Differential

# What holds by friction: each track's brake with its rolling resistance, and the differential
_HOLDS = SIDES + 1
_OPEN = Differential(share=0.0, speed_mps=1.0, crawl_mps=1.0, capacity_nm=0.0)


class Drive(Parameters):
    """The inertias are those of m and of d. The resistances are by side, at the sprockets."""

    powertrain: Powertrain
    gearbox: Gearbox
    final_drive: float
    mean_kgm2: float
    difference_kgm2: float
    sprocket_radius_m: float
    rolling_nm: Floats
    rolling_nms: Floats
    rolling_nms2: Floats
    brake_capacity_nm: float
    brake_slip_radps: float
    onset_s: float
    brakes_steer: bool
    largest_share: float
    largest_difference_radps: float
    crawl_radps: float
    differential_capacity_nm: float


class DriveState(PowerState):
    """`holding_nm` is the next step's first guess."""

    sprockets_radps: Floats = np.zeros(SIDES)
    holding_nm: Floats = np.zeros(_HOLDS)


class DriveWork(Scratch):
    """As `solve_brakes` takes them."""

    mobility: Floats = np.zeros((_HOLDS, _HOLDS))
    speeds_radps: Floats = np.zeros(_HOLDS)
    limits_nm: Floats = np.zeros(_HOLDS)
    gains_radps: Floats = np.zeros(_HOLDS)


class Driven(NamedTuple):
    """`sprockets_radps` are for the end of the step."""

    power: Power
    driveshaft_nm: float
    sprockets_radps: tuple[float, float]


def new_drive(parts: Parts, build: Build, weight_n: float) -> Drive:
    variant, (engine, transmission), radius_m = (
        build.variant,
        parts.powertrains[build.published],
        parts.sprocket_radius_m,
    )
    final_drive, differential = variant.final_drive, variant.differential or _OPEN
    own_kgm2 = parts.driveline["Driveshaft Inertia"] * final_drive**2 + parts.driveline["Differential Box Inertia"]
    mean_kgm2, sides = SIDES * parts.track_inertia_kgm2 + own_kgm2, 1 + variant.left_excess * np.array([1, -1])
    return Drive(
        powertrain=new_powertrain(engine, transmission.converter, build.published, mean_kgm2 / final_drive**2),
        gearbox=new_gearbox(
            engine, transmission, build.published, variant.shift_time_s, final_drive / radius_m, weight_n
        ),
        final_drive=final_drive,
        mean_kgm2=mean_kgm2,
        difference_kgm2=SIDES * parts.track_inertia_kgm2,
        sprocket_radius_m=radius_m,
        rolling_nm=sides * variant.rolling_resistance * weight_n / SIDES * radius_m,
        rolling_nms=sides * variant.rolling_resistance_nspm * radius_m**2,
        rolling_nms2=sides * variant.rolling_resistance_ns2pm2 * radius_m**3,
        brake_capacity_nm=parts.brake["Maximum Torque"],
        brake_slip_radps=variant.brake_slip_radps,
        onset_s=variant.onset_s,
        brakes_steer=variant.differential is None,
        largest_share=differential.share,
        largest_difference_radps=differential.speed_mps / radius_m,
        crawl_radps=differential.crawl_mps / radius_m,
        differential_capacity_nm=SIDES * differential.capacity_nm,
    )


@inline
def drive_energy_j(drive: Drive, state: DriveState) -> float:
    mean_radps, difference_radps = _modes(state.sprockets_radps)
    tracks_j = (drive.mean_kgm2 * mean_radps**2 + drive.difference_kgm2 * difference_radps**2) / 2
    return tracks_j + spinning_energy_j(drive.powertrain, state)


@inline
def turn_sprockets(
    drive: Drive, state: DriveState, work: DriveWork, applied: Applied, thrust_n: Floats, time_s: float, step_s: float
) -> Driven:
    speeds_radps, radius_m = state.sprockets_radps, drive.sprocket_radius_m
    mean_radps, difference_radps = _modes(speeds_radps)
    demand = Demand(applied.throttle, applied.reverse, (mean_radps if applied.reverse else -mean_radps) * radius_m)
    driveshaft_radps = drive.final_drive * mean_radps
    power = begin_power(drive.powertrain, drive.gearbox, state, demand, 0.0, driveshaft_radps, time_s, step_s)
    driving_nm = drive.final_drive * power.torque_reduction * power.input_nm
    left_load_nm = thrust_n[0] * radius_m + _running_nm(drive, speeds_radps, 0)
    right_load_nm = thrust_n[1] * radius_m + _running_nm(drive, speeds_radps, 1)
    mean_per_nm = step_s / (drive.mean_kgm2 + drive.final_drive**2 * geared_kgm2(drive.powertrain, power))
    mean_gain_radps = mean_per_nm * (driving_nm - left_load_nm - right_load_nm)
    difference_per_nm = step_s / drive.difference_kgm2
    difference_gain_radps = difference_per_nm * (left_load_nm - right_load_nm)

    # Each hold's speed, in m and in d
    share = applied.steering * _share_at_full_steering(drive, abs(mean_radps))
    of_mean, of_difference = (1.0, 1.0, -share), (-1.0, 1.0, 1.0)
    for hold in range(_HOLDS):
        work.speeds_radps[hold] = of_mean[hold] * mean_radps + of_difference[hold] * difference_radps
        work.gains_radps[hold] = of_mean[hold] * mean_gain_radps + of_difference[hold] * difference_gain_radps
        for other in range(_HOLDS):
            mobility = of_mean[hold] * of_mean[other] * mean_per_nm
            work.mobility[hold, other] = mobility + of_difference[hold] * of_difference[other] * difference_per_nm
            work.gains_radps[hold] += work.mobility[hold, other] * state.holding_nm[other]
    onset = smoothstep(time_s / drive.onset_s) if drive.onset_s else 1.0
    for side in range(SIDES):
        steering = max(-applied.steering if side else applied.steering, 0.0) if drive.brakes_steer else 0.0
        bite = math.tanh(abs(speeds_radps[side]) / drive.brake_slip_radps) if drive.brake_slip_radps else 1.0
        work.limits_nm[side] = (
            bite * drive.brake_capacity_nm * (applied.braking + steering) + onset * drive.rolling_nm[side]
        )
    work.limits_nm[SIDES] = drive.differential_capacity_nm
    solve_brakes(work.mobility, work.speeds_radps, work.limits_nm, state.holding_nm, work.gains_radps)

    gain_radps = drive.final_drive * (work.gains_radps[0] + work.gains_radps[1]) / 2
    driveshaft_nm = finish_power(drive.powertrain, state, power, gain_radps, step_s)
    return Driven(power, driveshaft_nm, (speeds_radps[0] + work.gains_radps[0], speeds_radps[1] + work.gains_radps[1]))


@inline
def _running_nm(drive: Drive, sprockets_radps: Floats, side: int) -> float:
    """The part of a track's resistance that grows with its speed."""
    return (drive.rolling_nms[side] + drive.rolling_nms2[side] * abs(sprockets_radps[side])) * sprockets_radps[side]


@inline
def _share_at_full_steering(drive: Drive, mean_radps: float) -> float:
    eased = drive.largest_share * min(mean_radps / drive.crawl_radps, 1.0)
    return min(eased, drive.largest_difference_radps / mean_radps)


@inline
def _modes(sprockets_radps: Floats) -> tuple[float, float]:
    return (sprockets_radps[0] + sprockets_radps[1]) / 2, (sprockets_radps[1] - sprockets_radps[0]) / 2
