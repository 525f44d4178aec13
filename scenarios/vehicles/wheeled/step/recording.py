"""Kernels that write a wheeled vehicle's columns."""

from collect_base.elementary import arctan2
from collect_base.jit import inline, kernel
from collect_base.vectors import Vector, X, Y, dot, planar_norm, rotate, vector
from scenarios.multibody.exchange import (
    position,
    velocity,
)
from scenarios.vehicles.powertrain.power import Power
from scenarios.vehicles.running.actuators import Command
from scenarios.vehicles.running.recording import Chassis, chassis_of, record_chassis, record_controls, record_travel
from scenarios.vehicles.wheeled.columns import CornerRow, TireRow, WheeledRow
from scenarios.vehicles.wheeled.layout import CHASSIS, SPINDLE
from scenarios.vehicles.wheeled.step.checks import idler_gap_m
from scenarios.vehicles.wheeled.step.memory import WheeledMachine
from scenarios.vehicles.wheeled.step.wheels import wheel_load
from scenarios.vehicles.wheeled.tires.contact import (
    wheel_axis,
)


@kernel
def record_wheel(
    row: TireRow,
    axis: Vector,
    centre_mps: Vector,
    spin_radps: float,
    radius_m: float,
    load: tuple[Vector, Vector],
) -> float:
    """All but what depends on the footing: its slips, its camber and its deflection. Returns its lateral speed."""
    force_n, moment_nm = load
    # The wheel's level heading: its axis crossed with the vertical.
    level = planar_norm(axis[0], axis[1])
    heading_x, heading_y = axis[1] / level, -axis[0] / level
    forward_mps = centre_mps[0] * heading_x + centre_mps[1] * heading_y
    rim_mps = spin_radps * radius_m
    row.force_world_x_n, row.force_world_y_n, row.force_world_z_n = force_n
    row.moment_world_x_nm, row.moment_world_y_nm, row.moment_world_z_nm = moment_nm
    row.force_wheel_fx_n = force_n[0] * heading_x + force_n[1] * heading_y
    row.force_wheel_fy_n = force_n[1] * heading_x - force_n[0] * heading_y
    row.force_wheel_fz_n = force_n[2]
    row.spindle_omega_radps, row.wheel_vx_mps = spin_radps, forward_mps
    row.slip_ratio = (rim_mps - forward_mps) / max(abs(forward_mps), 0.1)
    return centre_mps[1] * heading_x - centre_mps[0] * heading_y


@inline
def record_spindle(row: TireRow, machine: WheeledMachine, wheel: int, radius_m: float) -> float:
    """`record_wheel`, for one of our own."""
    _, _, work, exchange, _ = machine
    axis, centre_mps = wheel_axis(exchange, wheel), velocity(exchange, SPINDLE + wheel)
    return record_wheel(row, axis, centre_mps, work.spin.wheels_radps[wheel], radius_m, wheel_load(work, wheel))


@inline
def record_frictions(row: WheeledRow, fl: float, fr: float, rl: float, rr: float) -> None:
    row.terrain_friction_fl, row.terrain_friction_fr, row.terrain_friction_rl, row.terrain_friction_rr = fl, fr, rl, rr


@kernel
def record_corner(
    row: CornerRow, chassis: Chassis, axis: Vector, centre_m: Vector, centre_mps: Vector, design_z_m: float
) -> None:
    record_travel(row, chassis, centre_m, centre_mps, design_z_m)
    attitude = chassis[1]
    row.steer_rad = arctan2(-dot(axis, rotate(attitude, X)), dot(axis, rotate(attitude, Y)))


@inline
def record_vehicle(
    row: WheeledRow, machine: WheeledMachine, command: Command, power: Power, driveshaft_nm: float
) -> None:
    """All but the tires' columns."""
    vehicle, state, _, exchange, _ = machine
    chassis = chassis_of(exchange, CHASSIS, vector(vehicle.origin_m))
    record_chassis(row, command[:3], chassis)
    record_controls(row, command, state.applied, state.gears, power, driveshaft_nm)
    for wheel, corner in enumerate((row.suspension_fl, row.suspension_fr, row.suspension_rl, row.suspension_rr)):
        axis, design_z_m = wheel_axis(exchange, wheel), vehicle.suspension.design_z_m[wheel]
        centre_m, centre_mps = position(exchange, SPINDLE + wheel), velocity(exchange, SPINDLE + wheel)
        record_corner(corner, chassis, axis, centre_m, centre_mps, design_z_m)
    state.largest_idler_gap_m = max(state.largest_idler_gap_m, idler_gap_m(vehicle.steering, exchange))
