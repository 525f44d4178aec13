"""The M113's columns. docs/data-format.md says what each means."""

from collect_base.records import Row, column_names
from scenarios.vehicles.columns import BodyContactRow, ChassisRow, ControlsRow, TravelRow, VehicleColumns

# From front to rear on the left, and then on the right
WHEELS = tuple(f"{side}{station}" for side in "lr" for station in range(1, 6))


class PublishedRow(ChassisRow):
    """The published columns lack `body_slip_rad`."""

    left_sprocket_speed_radps: float
    right_sprocket_speed_radps: float


class SuspensionRow(Row):
    suspension_l1: TravelRow
    suspension_l2: TravelRow
    suspension_l3: TravelRow
    suspension_l4: TravelRow
    suspension_l5: TravelRow
    suspension_r1: TravelRow
    suspension_r2: TravelRow
    suspension_r3: TravelRow
    suspension_r4: TravelRow
    suspension_r5: TravelRow


class TrackContactRow(Row):
    class_id: float
    load_n: float
    thrust_n: float


class ContactRow(Row):
    contact_left: TrackContactRow
    contact_right: TrackContactRow
    contact_body: BodyContactRow


class M113Row(PublishedRow, ControlsRow, SuspensionRow, ContactRow):
    terrain_friction_l1: float
    terrain_friction_l2: float
    terrain_friction_l3: float
    terrain_friction_l4: float
    terrain_friction_l5: float
    terrain_friction_r1: float
    terrain_friction_r2: float
    terrain_friction_r3: float
    terrain_friction_r4: float
    terrain_friction_r5: float
    terrain_sinkage_l1_m: float
    terrain_sinkage_l2_m: float
    terrain_sinkage_l3_m: float
    terrain_sinkage_l4_m: float
    terrain_sinkage_l5_m: float
    terrain_sinkage_r1_m: float
    terrain_sinkage_r2_m: float
    terrain_sinkage_r3_m: float
    terrain_sinkage_r4_m: float
    terrain_sinkage_r5_m: float


COLUMNS = VehicleColumns(
    published=tuple(name for name in column_names(PublishedRow) if name != "body_slip_rad"),
    observed=(
        *("pos_x_m", "pos_y_m", "yaw_rad", "vel_body_x_mps", "vel_body_y_mps", "roll_rad", "pitch_rad"),
        *("yaw_rate_radps", "left_sprocket_speed_radps", "right_sprocket_speed_radps"),
    ),
    suspension=tuple(column_names(SuspensionRow)),
    wheels=WHEELS,
    spins={side: f"{side}_sprocket_speed_radps" for side in ("left", "right")},
    contact=tuple(column_names(ContactRow)),
)
