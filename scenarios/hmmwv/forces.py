"""The kernel that drives the HMMWV: it sets the loads and has Chrono integrate them, step after step."""

import math

import numpy as np

from drivers.profiles import Floats
from scenarios.chassis_columns import Samples
from scenarios.course import RUNNING, chassis_status, row_at, sample_chassis
from scenarios.exchange import add_load, advance, angular_velocity, clear_loads, move_motor, point_state, rotation
from scenarios.hmmwv.layout import CHASSIS, CORNERS, DRAG_LINK, SPINDLE, STEERING, TURBINE, UPRIGHT
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.powertrain import apply_powertrain, next_gear, powertrain_parameters
from scenarios.hmmwv.suspension import apply_suspension, suspension_parameters
from scenarios.hmmwv.tire import find_contact, sample_tire, tire_load, tire_parameters
from scenarios.hmmwv.wheel_spin import new_spin, solve_spin, spin_parameters
from scenarios.multibody import xyz
from terrain.jit import Record, inline, kernel, record
from terrain.vectors import ZERO, Vector, clamp, dot, rotate, scale, subtract, vector

# Not an end: the caller must put Chrono's gearbox in `vehicle.gear` and take the step itself.
SHIFTED = -1
# Lock to lock within one entry of the published driver table. Any faster and one step would tear the linkage.
_FASTEST_STEERING_PER_S = 200.0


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
        spin=new_spin(),
        steering=0.0,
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
    samples: Samples,
) -> tuple[int, int]:
    """Returns the first step not taken, and a status of `course` or SHIFTED."""
    for step in range(first, stop):
        status = _apply_forces(step, vehicle, course, exchange, heights_m, commands, samples)
        if status != RUNNING or not advance(exchange):
            return step, status
    return stop, RUNNING


@inline
def _apply_forces(
    step: int, vehicle: Record, course: Record, exchange: Record, heights_m: Floats, commands: Floats, samples: Samples
) -> int:
    """Set all loads for this step, and take its row if it has one."""
    status = chassis_status(course, exchange, CHASSIS, vector(vehicle.origin_m))
    if status != RUNNING:
        return status
    spin, tire, last_gear = vehicle.spin, vehicle.tire, vehicle.gear
    drive_nm = apply_controls(step, vehicle, course, exchange, commands)

    contacts = (
        find_contact(tire, course, heights_m, exchange, SPINDLE),
        find_contact(tire, course, heights_m, exchange, SPINDLE + 1),
        find_contact(tire, course, heights_m, exchange, SPINDLE + 2),
        find_contact(tire, course, heights_m, exchange, SPINDLE + 3),
    )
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
def apply_controls(step: int, vehicle: Record, course: Record, exchange: Record, commands: Floats) -> float:
    """Set all loads but the tires' and the brakes'. Returns the torque that goes into the gearbox."""
    step_s = course.step_s
    steering, throttle, _ = vector(commands[step])
    vehicle.steering += clamp(steering - vehicle.steering, _FASTEST_STEERING_PER_S * step_s)
    move_motor(exchange, STEERING, vehicle.steering * vehicle.steering_lock_rad, step_s)
    clear_loads(exchange)
    apply_suspension(vehicle.suspension, exchange)
    apply_powertrain(vehicle.powertrain, exchange, throttle, step_s)
    return exchange.shaft_torques_nm[TURBINE] + _shift_gear(vehicle, exchange, step * step_s) / step_s


@inline
def load_wheel(exchange: Record, wheel: int, load: tuple[Vector, Vector], brake_nm: Vector) -> None:
    add_load(exchange, SPINDLE + wheel, load[0], load[1])
    add_load(exchange, SPINDLE + wheel, ZERO, brake_nm)
    add_load(exchange, UPRIGHT + wheel, ZERO, scale(-1.0, brake_nm))


@inline
def sample_vehicle(step: int, vehicle: Record, course: Record, exchange: Record, samples: Samples) -> int:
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
