"""A wheeled vehicle's columns. docs/data-format.md says what each means."""

from collect_base.records import Row, column_names
from scenarios.vehicles.columns import BodyContactRow, ChassisRow, ControlsRow, TravelRow, VehicleColumns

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


class TireContactRow(Row):
    class_id: float
    rim_load_n: float


class ContactRow(Row):
    contact_fl: TireContactRow
    contact_fr: TireContactRow
    contact_rl: TireContactRow
    contact_rr: TireContactRow
    contact_body: BodyContactRow


class WheeledRow(PublishedRow, ControlsRow, SuspensionRow, ContactRow):
    terrain_friction_fl: float
    terrain_friction_fr: float
    terrain_friction_rl: float
    terrain_friction_rr: float
    terrain_sinkage_fl_m: float
    terrain_sinkage_fr_m: float
    terrain_sinkage_rl_m: float
    terrain_sinkage_rr_m: float


COLUMNS = VehicleColumns(
    published=tuple(column_names(PublishedRow)),
    # The NeDM paper's 15 states, and where the vehicle is
    observed=(
        *("pos_x_m", "pos_y_m", "yaw_rad", "vel_body_x_mps", "vel_body_y_mps", "roll_rad", "pitch_rad"),
        *("roll_rate_radps", "ang_vel_body_y_radps", "yaw_rate_radps"),
        *(f"{tire}_{name}" for name in ("force_wheel_fz_n", "spindle_omega_radps") for tire in TIRES),
    ),
    suspension=tuple(column_names(SuspensionRow)),
    wheels=WHEELS,
    spins=dict(zip(WHEELS, SPINS, strict=True)),
    contact=tuple(column_names(ContactRow)),
)
