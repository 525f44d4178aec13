"""A wheeled vehicle's columns. docs/data-format.md says what each means."""

from collect_base.records import Row
from scenarios.vehicles.columns import ActuatorRow, ChassisRow, PowertrainRow, TravelRow

WHEELS = "fl", "fr", "rl", "rr"
TIRES = tuple(f"tire_{wheel}" for wheel in WHEELS)
SPINS = tuple(f"{tire}_spindle_omega_radps" for tire in TIRES)


class TireRow(Row):
    longitudinal_slip: float
    slip_angle_rad: float
    camber_angle_rad: float
    force_world_x_n: float
    force_world_y_n: float
    force_world_z_n: float
    moment_world_x_nm: float
    moment_world_y_nm: float
    moment_world_z_nm: float
    force_wheel_fx_n: float
    force_wheel_fy_n: float
    force_wheel_fz_n: float
    spindle_omega_radps: float
    wheel_vx_mps: float
    slip_ratio: float
    deflection_m: float


class CornerRow(TravelRow):
    steer_rad: float


class PublishedRow(ChassisRow):
    tire_fl: TireRow
    tire_fr: TireRow
    tire_rl: TireRow
    tire_rr: TireRow


class SuspensionRow(Row):
    suspension_fl: CornerRow
    suspension_fr: CornerRow
    suspension_rl: CornerRow
    suspension_rr: CornerRow


class WheeledRow(PublishedRow, PowertrainRow, SuspensionRow, ActuatorRow):
    terrain_friction_fl: float
    terrain_friction_fr: float
    terrain_friction_rl: float
    terrain_friction_rr: float
    driver_reverse: float
