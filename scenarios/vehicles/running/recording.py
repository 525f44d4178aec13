"""Kernels that write the columns which all vehicles have."""

import math

from collect_base.jit import inline, kernel
from collect_base.vectors import Quaternion, Vector, Z, conjugate, cross, dot, roll_pitch_yaw_rad, rotate, subtract
from scenarios.multibody.exchange import Exchange, acceleration, angular_velocity, point_state, rotation
from scenarios.vehicles.columns import STANDSTILL_MPS, BodyContactRow, ChassisRow, ControlsRow, TravelRow
from scenarios.vehicles.contact.body import BodyContact
from scenarios.vehicles.powertrain.gearbox import Gears
from scenarios.vehicles.powertrain.gearbox_data import REVERSE
from scenarios.vehicles.powertrain.power import Power
from scenarios.vehicles.running.actuators import Applied, Command

# The reference frame's position, rotation, velocity and angular velocity, and the centre of mass's acceleration
type Chassis = tuple[Vector, Quaternion, Vector, Vector, Vector]


@inline
def chassis_of(exchange: Exchange, body: int, origin_m: Vector) -> Chassis:
    """`origin_m` is the chassis reference frame's origin, seen from the centre of mass."""
    position_m, velocity_mps = point_state(exchange, body, origin_m)
    spin_radps = angular_velocity(exchange, body)
    return position_m, rotation(exchange, body), velocity_mps, spin_radps, acceleration(exchange, body)


@kernel
def record_chassis(row: ChassisRow, command: Vector, chassis: Chassis) -> None:
    position_m, attitude, velocity_mps, spin_radps, acceleration_mps2 = chassis
    to_body = conjugate(attitude)
    row.driver_steering, row.driver_throttle, row.driver_braking = command
    row.pos_x_m, row.pos_y_m, row.pos_z_m = position_m
    row.quat_e0, row.quat_e1, row.quat_e2, row.quat_e3 = attitude
    row.roll_rad, row.pitch_rad, row.yaw_rad = roll_pitch_yaw_rad(attitude)
    row.vel_world_x_mps, row.vel_world_y_mps, row.vel_world_z_mps = velocity_mps
    row.vel_body_x_mps, row.vel_body_y_mps, row.vel_body_z_mps = rotate(to_body, velocity_mps)
    row.acc_world_x_mps2, row.acc_world_y_mps2, row.acc_world_z_mps2 = acceleration_mps2
    row.acc_body_x_mps2, row.acc_body_y_mps2, row.acc_body_z_mps2 = rotate(to_body, acceleration_mps2)
    row.ang_vel_world_x_radps, row.ang_vel_world_y_radps, row.ang_vel_world_z_radps = spin_radps
    row.ang_vel_body_x_radps, row.ang_vel_body_y_radps, row.ang_vel_body_z_radps = rotate(to_body, spin_radps)
    row.speed_mps, forward_mps = row.vel_body_x_mps, abs(row.vel_body_x_mps)
    row.body_slip_rad = math.atan(row.vel_body_y_mps / forward_mps) if forward_mps > STANDSTILL_MPS else 0.0
    row.roll_rate_radps, row.yaw_rate_radps = row.ang_vel_body_x_radps, row.ang_vel_body_z_radps


@kernel
def record_travel(row: TravelRow, chassis: Chassis, centre_m: Vector, centre_mps: Vector, design_z_m: float) -> None:
    """Of a wheel's centre, along the chassis's up."""
    position_m, attitude, velocity_mps, spin_radps, _ = chassis
    arm_m, up = subtract(centre_m, position_m), rotate(attitude, Z)
    row.travel_m = dot(arm_m, up) - design_z_m
    row.rate_mps = dot(subtract(subtract(centre_mps, velocity_mps), cross(spin_radps, arm_m)), up)


@inline
def record_controls(
    row: ControlsRow, command: Command, applied: Applied, gears: Gears, power: Power, driveshaft_nm: float
) -> None:
    row.driver_reverse, row.applied_throttle = command[3] >= 0.5, power.throttle
    row.applied_steering, row.applied_braking = applied.steering, applied.braking
    row.gear = -1 if gears.gear == REVERSE else gears.gear + 1
    row.engine_speed_radps, row.engine_torque_nm = power.engine_radps, power.engine_nm
    row.driveshaft_torque_nm = driveshaft_nm


@inline
def record_body(row: BodyContactRow, body: BodyContact, attitude: Quaternion, origin_m: Vector) -> None:
    """The moment is moved from the centre of mass to the reference point."""
    moment_nm = subtract(body.moment_nm, cross(rotate(attitude, origin_m), body.force_n))
    row.class_id = body.touch_class
    row.force_world_x_n, row.force_world_y_n, row.force_world_z_n = body.force_n
    row.moment_world_x_nm, row.moment_world_y_nm, row.moment_world_z_nm = moment_nm
