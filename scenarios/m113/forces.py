"""The kernel that drives the M113: it sets the loads and has Chrono integrate them, step after step."""

import numpy as np

from collect_base.jit import Record, inline, kernel, record
from collect_base.types import Floats, Structured
from collect_base.vectors import store, vector
from scenarios.m113.ground_contact import apply_ground_contact, band_fits, ground_contact, pad_energy_j
from scenarios.m113.model import DRIVESHAFT, HULL, SIDES, Model
from scenarios.m113.parameters import ENGINE_POWER_W, ENGINE_TORQUE_NM, GEAR_RATIO, Losses
from scenarios.m113.running_gear import apply_running_gear, running_gear
from scenarios.multibody.exchange import advance, clear_loads
from scenarios.multibody.watch import energy_is_explained, moving_energy_j, new_watch, turning_energy_j
from scenarios.vehicles.brakes import solve_brakes
from scenarios.vehicles.course import (
    GAINED_ENERGY,
    MET_AN_EDGE,
    RUNNING,
    chassis_status,
    is_inspected,
    row_at,
    sample_chassis,
)


def new_vehicle(model: Model, losses: Losses, step_s: float) -> Record:
    """The kernel's parameters and state."""
    parts = model.parts
    # The driveshaft's speed is this times the sum of the sprockets', and each gets this share of its torque.
    share = 1 / (2 * parts.driveline["Conical Gear Ratio"])
    inertia_kgm2 = parts.track_inertia_kgm2 * np.eye(SIDES) + model.driveshaft_inertia_kgm2 * share**2
    drive = record(
        share=share,
        inertia_kgm2=inertia_kgm2,
        mobility=step_s * np.linalg.inv(inertia_kgm2),
        sprocket_radius_m=parts.sprocket_radius_m,
        rolling_resistance_nspm=float(losses.rolling_resistance_nspm),
        brake_capacity_nm=float(parts.brake["Maximum Torque"]),
        brake_limit_nm=np.zeros(SIDES),
        brake_nm=np.zeros(SIDES),
        gain_radps=np.zeros(SIDES),
    )
    return record(
        origin_m=model.origin_m,
        gear=running_gear(model),
        contact=ground_contact(model, losses),
        drive=drive,
        watch=new_watch(model.bodies, model.ties),
    )


@kernel
def take_steps(
    first: int,
    stop: int,
    vehicle: Record,
    course: Record,
    exchange: Record,
    heights_m: Floats,
    commands: Floats,
    samples: Structured,
) -> tuple[int, int]:
    """Returns the first step not taken, and a status of `course`."""
    origin_m = vector(vehicle.origin_m)
    for step in range(first, stop):
        status = chassis_status(course, heights_m, step, vehicle.watch, exchange, HULL, origin_m)
        if status != RUNNING:
            return step, status
        row = row_at(course, step)
        if row >= 0:
            sample_chassis(samples[row], exchange, HULL, origin_m)
            store(samples[row].sprockets_radps, (exchange.shaft_speeds_radps[0], exchange.shaft_speeds_radps[1]))
        clear_loads(exchange)
        stored_j = apply_running_gear(vehicle.gear, exchange, course.step_s)
        apply_ground_contact(vehicle.contact, course, heights_m, exchange)
        _apply_drive(vehicle.drive, exchange, vehicle.contact.thrust_n, commands[step])
        explained = _accounts_for_energy(vehicle, exchange, stored_j + pad_energy_j(vehicle.contact), course.step_s)
        inspected = not explained or is_inspected(course, step)
        if inspected and not band_fits(vehicle.contact, course, heights_m, exchange):
            return step, MET_AN_EDGE
        if not explained:
            return step, GAINED_ENERGY
        if not advance(exchange):
            return step, RUNNING
    return stop, RUNNING


@inline
def _accounts_for_energy(vehicle: Record, exchange: Record, stored_j: float, step_s: float) -> bool:
    speeds_radps = exchange.shaft_speeds_radps
    energy_j = stored_j + moving_energy_j(vehicle.watch, exchange) + turning_energy_j(vehicle.watch, exchange, HULL)
    for side in range(SIDES):
        for other in range(SIDES):
            energy_j += vehicle.drive.inertia_kgm2[side, other] * speeds_radps[side] * speeds_radps[other] / 2
    supply_w = exchange.shaft_torques_nm[DRIVESHAFT] * speeds_radps[DRIVESHAFT]
    return energy_is_explained(vehicle.watch, energy_j, supply_w * step_s)


@inline
def _apply_drive(drive: Record, exchange: Record, thrust_n: Floats, command: Floats) -> None:
    """Steering brakes the inner track. The engine has no idle torque and does not brake."""
    steering, throttle, braking = vector(command)
    speeds_radps, torques_nm = exchange.shaft_speeds_radps, exchange.shaft_torques_nm
    engine_radps = abs(speeds_radps[DRIVESHAFT]) / GEAR_RATIO
    torques_nm[DRIVESHAFT] = throttle * min(ENGINE_TORQUE_NM, ENGINE_POWER_W / engine_radps) / GEAR_RATIO
    for side in range(SIDES):
        resistance_n = drive.rolling_resistance_nspm * speeds_radps[side] * drive.sprocket_radius_m
        torques_nm[side] = -(thrust_n[side] + resistance_n) * drive.sprocket_radius_m
        drive.brake_limit_nm[side] = drive.brake_capacity_nm * (braking + max(-steering if side else steering, 0.0))

    for side in range(SIDES):
        drive.gain_radps[side] = 0.0
        for other in range(SIDES):
            torque_nm = torques_nm[other] + drive.share * torques_nm[DRIVESHAFT] + drive.brake_nm[other]
            drive.gain_radps[side] += drive.mobility[side, other] * torque_nm
    solve_brakes(drive.mobility, speeds_radps, drive.brake_limit_nm, drive.brake_nm, drive.gain_radps)
    for side in range(SIDES):
        torques_nm[side] += drive.brake_nm[side]
