"""The engine, and the brakes that steer."""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, Scratch, State
from collect_base.types import Floats
from collect_base.vectors import Vector
from scenarios.multibody.exchange import Exchange
from scenarios.vehicles.running.brakes import solve_brakes
from scenarios.vehicles.tracked.model import DRIVESHAFT, SIDES, Model
from scenarios.vehicles.tracked.parameters import ENGINE_POWER_W, ENGINE_TORQUE_NM, GEAR_RATIO, Losses


class Drive(Parameters):
    """The driveshaft's speed is `share` times the sum of the sprockets', and each gets that share of its torque."""

    share: float
    inertia_kgm2: Floats
    mobility: Floats
    sprocket_radius_m: float
    rolling_resistance_nspm: float
    brake_capacity_nm: float


class Brakes(State):
    """The next step's first guess."""

    torques_nm: Floats = np.zeros(SIDES)


class DriveWork(Scratch):
    brake_limit_nm: Floats = np.zeros(SIDES)
    gain_radps: Floats = np.zeros(SIDES)


def new_drive(model: Model, losses: Losses, step_s: float) -> Drive:
    parts = model.parts
    share = 1 / (2 * parts.driveline["Conical Gear Ratio"])
    inertia_kgm2 = parts.track_inertia_kgm2 * np.eye(SIDES) + model.driveshaft_inertia_kgm2 * share**2
    return Drive(
        share=share,
        inertia_kgm2=inertia_kgm2,
        mobility=step_s * np.linalg.inv(inertia_kgm2),
        sprocket_radius_m=parts.sprocket_radius_m,
        rolling_resistance_nspm=losses.rolling_resistance_nspm,
        brake_capacity_nm=parts.brake["Maximum Torque"],
    )


@inline
def engine_speed_radps(exchange: Exchange) -> float:
    return abs(exchange.shaft_speeds_radps[DRIVESHAFT]) / GEAR_RATIO


@inline
def apply_drive(
    drive: Drive, brakes: Brakes, work: DriveWork, exchange: Exchange, thrust_n: Floats, command: Vector
) -> None:
    """Steering brakes the inner track. The engine has no idle torque and does not brake."""
    steering, throttle, braking = command
    speeds_radps, torques_nm = exchange.shaft_speeds_radps, exchange.shaft_torques_nm
    engine_nm = throttle * min(ENGINE_TORQUE_NM, ENGINE_POWER_W / engine_speed_radps(exchange))
    torques_nm[DRIVESHAFT] = engine_nm / GEAR_RATIO
    for side in range(SIDES):
        resistance_n = drive.rolling_resistance_nspm * speeds_radps[side] * drive.sprocket_radius_m
        torques_nm[side] = -(thrust_n[side] + resistance_n) * drive.sprocket_radius_m
        work.brake_limit_nm[side] = drive.brake_capacity_nm * (braking + max(-steering if side else steering, 0.0))

    for side in range(SIDES):
        work.gain_radps[side] = 0.0
        for other in range(SIDES):
            torque_nm = torques_nm[other] + drive.share * torques_nm[DRIVESHAFT] + brakes.torques_nm[other]
            work.gain_radps[side] += drive.mobility[side, other] * torque_nm
    solve_brakes(drive.mobility, speeds_radps, work.brake_limit_nm, brakes.torques_nm, work.gain_radps)
    for side in range(SIDES):
        torques_nm[side] += brakes.torques_nm[side]
