"""The kernel that drives the HMMWV: it sets the loads and has Chrono integrate them, step after step."""

import math

import numpy as np

from collect_base.jit import Record, inline, kernel, record
from collect_base.types import Floats, Structured
from collect_base.vectors import ZERO, Vector, Y, clamp, dot, rotate, scale, subtract, vector
from scenarios.hmmwv.layout import CHASSIS, CORNERS, DRAG_LINK, SPINDLE, STEERING, TURBINE, UPRIGHT
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.powertrain import apply_powertrain, next_gear, powertrain_parameters
from scenarios.hmmwv.suspension import apply_suspension, suspension_parameters
from scenarios.hmmwv.tire import Contact, find_contact, sample_tire, tire_energy_j, tire_load, tire_parameters
from scenarios.hmmwv.wheel_spin import new_spin, solve_spin, spin_parameters
from scenarios.multibody.assembly import xyz
from scenarios.multibody.exchange import (
    add_load,
    advance,
    angular_velocity,
    clear_loads,
    move_motor,
    point_state,
    position,
    rotation,
)
from scenarios.multibody.watch import energy_is_explained, moving_energy_j, new_watch, turning_energy_j
from scenarios.vehicles.course import (
    GAINED_ENERGY,
    MET_AN_EDGE,
    RUNNING,
    chassis_status,
    is_inspected,
    row_at,
    sample_chassis,
    wheel_fits,
)

# Not an end: the caller must put Chrono's gearbox in `vehicle.gear` and take the step itself.
SHIFTED = -1
# Lock to lock within one entry of the published driver table. Any faster and one step would tear the linkage.
_FASTEST_STEERING_PER_S = 200.0
# Both front wheels about their kingpins, rounded up
_STEERED_INERTIA_KGM2 = 15.0


def new_vehicle(model: Model) -> Record:
    """The kernel's parameters and state. `model` must still be in its design pose."""
    parts = model.parts
    return record(
        origin_m=-np.array(xyz(model.chassis.GetPos())),
        steering_lock_rad=math.radians(parts.steering["Revolute Joint"]["Maximum Angle (deg)"]),
        suspension=suspension_parameters(model),
        powertrain=powertrain_parameters(parts),
        tire=tire_parameters(parts, model.build.tire_stiffness_scale),
        driveline=spin_parameters(parts),
        idler=record(**model.idler._asdict()),
        largest_idler_gap_m=0.0,
        watch=new_watch(model.exchanged_bodies, model.ties),
        spin=new_spin(),
        steering=0.0,
        last_swing_j=0.0,
        gear=0,
        shift_time_s=0.0,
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
    """Returns the first step not taken, and a status of `course` or SHIFTED."""
    for step in range(first, stop):
        status = _apply_forces(step, vehicle, course, exchange, heights_m, commands, samples)
        if status != RUNNING or not advance(exchange):
            return step, status
    return stop, RUNNING


@inline
def _apply_forces(
    step: int,
    vehicle: Record,
    course: Record,
    exchange: Record,
    heights_m: Floats,
    commands: Floats,
    samples: Structured,
) -> int:
    """Set all loads for this step, and take its row if it has one."""
    status = chassis_status(course, heights_m, step, vehicle.watch, exchange, CHASSIS, vector(vehicle.origin_m))
    if status != RUNNING:
        return status
    spin, tire, last_gear = vehicle.spin, vehicle.tire, vehicle.gear
    drive_nm, springs_j = apply_controls(step, vehicle, course, exchange, commands)

    contacts = (
        find_contact(tire, course, heights_m, exchange, SPINDLE),
        find_contact(tire, course, heights_m, exchange, SPINDLE + 1),
        find_contact(tire, course, heights_m, exchange, SPINDLE + 2),
        find_contact(tire, course, heights_m, exchange, SPINDLE + 3),
    )
    status = _tires_status(step, vehicle, course, exchange, heights_m, contacts, last_gear, springs_j)
    if status != RUNNING:
        return status

    for wheel in range(CORNERS):
        contact = contacts[wheel]
        spin.other_nm[wheel] = drive_nm * vehicle.driveline.turbine_weights_by_gear[vehicle.gear, wheel]
        spin.other_nm[wheel] += dot(tire_load(tire, contact, 0.0, spin.shear_n[wheel, 1])[1], contact.axis)
        spin.relative_radps[wheel] = contact.spin_radps - dot(angular_velocity(exchange, UPRIGHT + wheel), contact.axis)
    solve_spin(vehicle.driveline, spin, contacts, vehicle.gear, commands[step, 2], course.step_s)

    row = sample_vehicle(step, vehicle, course, exchange, samples)
    for wheel in range(CORNERS):
        contact = contacts[wheel]
        load = tire_load(tire, contact, spin.shear_n[wheel, 0], spin.shear_n[wheel, 1])
        load_wheel(exchange, wheel, load, scale(spin.brake_nm[wheel], contact.axis))
        if row >= 0:
            sample = samples[row]
            tires = sample.tire_fl, sample.tire_fr, sample.tire_rl, sample.tire_rr
            sample_tire(tires[wheel], exchange, SPINDLE + wheel, contact, load)
    return RUNNING if vehicle.gear == last_gear else SHIFTED


@inline
def _tires_status(
    step: int,
    vehicle: Record,
    course: Record,
    exchange: Record,
    heights_m: Floats,
    contacts: tuple[Contact, ...],
    gear: int,
    stored_j: float,
) -> int:
    for wheel in range(CORNERS):
        stored_j += tire_energy_j(vehicle.tire, contacts[wheel])
    explained = accounts_for_energy(vehicle, exchange, gear, stored_j, course.step_s)
    if not explained or is_inspected(course, step):  # where the ground is the cause, that is the more useful reason
        for wheel in range(CORNERS):
            centre_m = position(exchange, SPINDLE + wheel)
            if not wheel_fits(course, heights_m, centre_m, contacts[wheel].axis, vehicle.tire.radius_m):
                return MET_AN_EDGE
    return RUNNING if explained else GAINED_ENERGY


@inline
def apply_controls(
    step: int, vehicle: Record, course: Record, exchange: Record, commands: Floats
) -> tuple[float, float]:
    """Set all loads but the tires' and the brakes'. Returns the torque into the gearbox, and the springs' energy."""
    step_s = course.step_s
    steering, throttle, _ = vector(commands[step])
    vehicle.steering += clamp(steering - vehicle.steering, _FASTEST_STEERING_PER_S * step_s)
    move_motor(exchange, STEERING, vehicle.steering * vehicle.steering_lock_rad, step_s)
    clear_loads(exchange)
    stored_j = apply_suspension(vehicle.suspension, exchange)
    apply_powertrain(vehicle.powertrain, exchange, throttle, step_s)
    return exchange.shaft_torques_nm[TURBINE] + _shift_gear(vehicle, exchange, step * step_s) / step_s, stored_j


@inline
def accounts_for_energy(vehicle: Record, exchange: Record, gear: int, stored_j: float, step_s: float) -> bool:
    """The ledger covers all from the torque converter's turbine on. `stored_j` is what springs and tires hold."""
    spins_radps = _spin_radps(exchange, 0), _spin_radps(exchange, 1), _spin_radps(exchange, 2), _spin_radps(exchange, 3)
    inertia_kgm2 = vehicle.driveline.inertia_by_gear_kgm2
    energy_j = stored_j + moving_energy_j(vehicle.watch, exchange) + turning_energy_j(vehicle.watch, exchange, CHASSIS)
    for wheel in range(CORNERS):
        for other in range(CORNERS):
            energy_j += inertia_kgm2[gear, wheel, other] * spins_radps[wheel] * spins_radps[other] / 2
    supply_j = step_s * exchange.shaft_torques_nm[TURBINE] * exchange.shaft_speeds_radps[TURBINE]
    # The steering's torque is unknown. In one step it gives no more than the energy of the wheels that it swings.
    swing_j = _STEERED_INERTIA_KGM2 * exchange.motor_targets[STEERING, 1] ** 2 / 2
    supply_j, vehicle.last_swing_j = supply_j + max(swing_j, vehicle.last_swing_j), swing_j
    return energy_is_explained(vehicle.watch, energy_j, supply_j)


@inline
def _spin_radps(exchange: Record, wheel: int) -> float:
    return dot(angular_velocity(exchange, SPINDLE + wheel), rotate(rotation(exchange, SPINDLE + wheel), Y))


@inline
def load_wheel(exchange: Record, wheel: int, load: tuple[Vector, Vector], brake_nm: Vector) -> None:
    add_load(exchange, SPINDLE + wheel, load[0], load[1])
    add_load(exchange, SPINDLE + wheel, ZERO, brake_nm)
    add_load(exchange, UPRIGHT + wheel, ZERO, scale(-1.0, brake_nm))


@inline
def sample_vehicle(step: int, vehicle: Record, course: Record, exchange: Record, samples: Structured) -> int:
    """Fill in all but the tires, if the step has a row. Returns the row, or -1."""
    row = row_at(course, step)
    if row >= 0:
        sample_chassis(samples[row], exchange, CHASSIS, vector(vehicle.origin_m))
        vehicle.largest_idler_gap_m = max(vehicle.largest_idler_gap_m, _idler_gap_m(vehicle.idler, exchange))
    return row


@inline
def _idler_gap_m(idler: Record, exchange: Record) -> float:
    """How far the idler arm's tip is out of its plane."""
    root_m = point_state(exchange, CHASSIS, vector(idler.root_m))[0]
    tip_m = point_state(exchange, DRAG_LINK, vector(idler.tip_m))[0]
    return abs(dot(subtract(tip_m, root_m), rotate(rotation(exchange, CHASSIS), vector(idler.axis))))


@inline
def _shift_gear(vehicle: Record, exchange: Record, time_s: float) -> float:
    """Returns the angular momentum that the turbine gives up as it jumps to the new gear's speed."""
    ratios, last_gear = vehicle.powertrain.gear_ratios, vehicle.gear
    vehicle.gear = next_gear(vehicle.powertrain, exchange, last_gear, time_s - vehicle.shift_time_s)
    if vehicle.gear != last_gear:
        vehicle.shift_time_s = time_s
    momentum_nms = vehicle.driveline.turbine_inertia_kgm2 * exchange.shaft_speeds_radps[TURBINE]
    return momentum_nms * (1.0 - ratios[last_gear] / ratios[vehicle.gear])
