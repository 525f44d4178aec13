"""The columns that all vehicles have. docs/data-format.md says what each means."""

from collections.abc import Mapping
from typing import NamedTuple

from collect_base.records import Row

LABELS = ["episode_id", "scenario_name", "scenario_family", "split"]
COMMANDS = "driver_steering", "driver_throttle", "driver_braking"
REVERSE_COLUMN = "driver_reverse"
# Below this forward speed Chrono reports slips as 0.
STANDSTILL_MPS = 1e-4


class VehicleColumns(NamedTuple):
    """Those that differ between kinds of vehicle."""

    published: tuple[str, ...]
    # What an environment observes unless it is told otherwise
    observed: tuple[str, ...]
    suspension: tuple[str, ...]
    # As in terrain_friction_fl
    wheels: tuple[str, ...]
    # The column of each encoder's wheel speed
    spins: Mapping[str, str]
    contact: tuple[str, ...]


class ChassisRow(Row):
    """In the published order."""

    driver_steering: float
    driver_throttle: float
    driver_braking: float
    pos_x_m: float
    pos_y_m: float
    pos_z_m: float
    quat_e0: float
    quat_e1: float
    quat_e2: float
    quat_e3: float
    roll_rad: float
    pitch_rad: float
    yaw_rad: float
    vel_world_x_mps: float
    vel_world_y_mps: float
    vel_world_z_mps: float
    vel_body_x_mps: float
    vel_body_y_mps: float
    vel_body_z_mps: float
    acc_world_x_mps2: float
    acc_world_y_mps2: float
    acc_world_z_mps2: float
    acc_body_x_mps2: float
    acc_body_y_mps2: float
    acc_body_z_mps2: float
    ang_vel_world_x_radps: float
    ang_vel_world_y_radps: float
    ang_vel_world_z_radps: float
    ang_vel_body_x_radps: float
    ang_vel_body_y_radps: float
    ang_vel_body_z_radps: float
    speed_mps: float
    body_slip_rad: float
    roll_rate_radps: float
    yaw_rate_radps: float


class PowertrainRow(Row):
    gear: float
    engine_speed_radps: float
    engine_torque_nm: float
    driveshaft_torque_nm: float


class ActuatorRow(Row):
    applied_steering: float
    applied_throttle: float
    applied_braking: float


class ControlsRow(PowertrainRow, ActuatorRow):
    driver_reverse: float


class TravelRow(Row):
    travel_m: float
    rate_mps: float


class BodyContactRow(Row):
    class_id: float
    force_world_x_n: float
    force_world_y_n: float
    force_world_z_n: float
    moment_world_x_nm: float
    moment_world_y_nm: float
    moment_world_z_nm: float
