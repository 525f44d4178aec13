"""Kernels that write a wheel's columns."""

import math

from collect_base.jit import kernel
from collect_base.vectors import Vector, X, Y, dot, rotate
from scenarios.vehicles.recording import Chassis, record_travel
from scenarios.wheeled.columns import CornerRow, TireRow


@kernel
def record_wheel(
    row: TireRow,
    axis: Vector,
    centre_mps: Vector,
    spin_radps: float,
    radius_m: float,
    load: tuple[Vector, Vector],
    on_soil: bool,
) -> None:
    """All but what only a tire on rigid ground knows: its slips, its camber and its deflection."""
    force_n, moment_nm = load
    # The wheel's level heading: its axis crossed with the vertical.
    level = math.hypot(axis[0], axis[1])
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
    if on_soil:
        lateral_mps = centre_mps[1] * heading_x - centre_mps[0] * heading_y
        row.longitudinal_slip = row.slip_ratio
        row.slip_angle_rad = math.atan2(lateral_mps, max(abs(forward_mps), 1e-6))
        row.camber_angle_rad = row.deflection_m = 0.0


@kernel
def record_corner(
    row: CornerRow, chassis: Chassis, axis: Vector, centre_m: Vector, centre_mps: Vector, design_z_m: float
) -> None:
    record_travel(row, chassis, centre_m, centre_mps, design_z_m)
    attitude = chassis[1]
    row.steer_rad = math.atan2(-dot(axis, rotate(attitude, X)), dot(axis, rotate(attitude, Y)))
