"""The HMMWV scene: its settings, and the world that it starts."""

from collections.abc import Iterable
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.records import column_names
from collect_base.types import Floats, Json
from collect_base.versions import only_version
from drivers.scenario import DrivingScenario
from drivers.start import Start
from scenarios.hmmwv.columns import TIRE_RADIUS_M, TIRES, WHEELS, PublishedRow, SuspensionRow
from scenarios.hmmwv.parameters import BODY, Build, load_parts
from scenarios.multibody.backends import ChronoVehicle, Core
from scenarios.scene import Episode, Progress, check_step
from scenarios.vehicles.audit import Propulsion
from scenarios.vehicles.scene import DrivingScene

if TYPE_CHECKING:  # it loads numba
    from scenarios.vehicles.world import Setup, VehicleWorld

_MODEL_VERSION = 1
# Springs and shocks are explicit, and the tests show stability up to here.
_LARGEST_CORE_STEP_S = 0.005
_LARGEST_CHRONO_VEHICLE_STEP_S = 0.002
# Of the empty vehicle, in the chassis reference frame. Planning must do without Chrono's files.
_MASS_KG, _CENTRE_X_M, _HALF_WHEELBASE_M = 2573.1, 0.048, 1.651
# With less, the springs' sag alone tips it over.
_LEAST_AXLE_SHARE = 0.02


@dataclass(frozen=True, config=CHECKED)
class Hmmwv(DrivingScene):
    """Left unset, `exact_joints` holds where it can: Chrono::Vehicle's own model has both joint errors."""

    exact_joints: StrictBool | None = None
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "wheeled"
    tire_stiffness_scale: Annotated[Number, Field(ge=0.4, le=2)] = 1.0
    unrecorded_defaults: ClassVar[tuple[str, ...]] = (*DrivingScene.unrecorded_defaults, "tire_stiffness_scale")
    KIND = "hmmwv"
    # The NeDM paper's 15 states, and where the vehicle is
    OBSERVED = (
        *("pos_x_m", "pos_y_m", "yaw_rad", "vel_body_x_mps", "vel_body_y_mps", "roll_rad", "pitch_rad"),
        *("roll_rate_radps", "ang_vel_body_y_radps", "yaw_rate_radps"),
        *(f"{tire}_{name}" for name in ("force_wheel_fz_n", "spindle_omega_radps") for tire in TIRES),
    )
    _PUBLISHED, _SUSPENSION, _WHEELS = tuple(column_names(PublishedRow)), SuspensionRow, WHEELS
    _FASTEST_START_MPS = 20.0
    _SPINS = MappingProxyType({tire.removeprefix("tire_"): f"{tire}_spindle_omega_radps" for tire in TIRES})
    _BODY = BODY
    _PROPULSION = Propulsion(155_000 / _MASS_KG, list(_SPINS.values()), 65.0 / _MASS_KG)

    def __post_init__(self) -> None:
        super().__post_init__()
        core = isinstance(self.engine, Core)
        largest_s = _LARGEST_CORE_STEP_S if core else _LARGEST_CHRONO_VEHICLE_STEP_S
        check_step(self.simulation.step_size_s, largest_s)
        if not core and self.exact_joints:
            raise ValueError(
                "Chrono::Vehicle has no exact_joints; leave that and physics=corrected out, or use engine=core"
            )
        if not core and self.tire_stiffness_scale != 1:
            raise ValueError("tire_stiffness_scale changes our assembly only; leave it out, or use engine=core")
        centre_x_m = (_MASS_KG * _CENTRE_X_M + self.payload_kg * self.payload_x_m) / (_MASS_KG + self.payload_kg)
        if (1 - abs(centre_x_m) / _HALF_WHEELBASE_M) / 2 < _LEAST_AXLE_SHARE:
            raise ValueError(
                f"payload_kg={self.payload_kg:g} at payload_x_m={self.payload_x_m:g} would tip the vehicle over; "
                "move it towards 0, or lighten it"
            )
        if not core and not 0.1 <= self.terrain.friction <= 1:
            raise ValueError(
                f"Chrono::Vehicle's tire would silently clamp terrain.friction={self.terrain.friction}; "
                "choose 0.1 to 1, or engine=core"
            )

    def check_installation(self) -> None:
        self.engine.check_installation()
        load_parts()

    def data_files(self) -> Iterable[str]:
        return load_parts().files if isinstance(self.engine, Core) else ()

    def pinned(self) -> Json:
        return super().pinned() | {"exact_joints": self._build.exact_joints}

    def published_config(self) -> Json:
        return {
            "vehicle": {
                "model": "HMMWV_Full",
                "contact_method": "SMC",
                "chassis_fixed": False,
                "engine_model": "SHAFTS",
                "transmission_model": "AUTOMATIC_SHAFTS",
                "drive_type": "AWD",
                "steering_type": "PITMAN_ARM",
                "tire_model": "TMEASY",
            },
            "terrain": self.terrain.published_config(),
            "logging": {"include_tire_channels": True},
        }

    @property
    def _build(self) -> Build:
        exact_joints = isinstance(self.engine, Core) if self.exact_joints is None else self.exact_joints
        return Build(exact_joints, self._payload, self.tire_stiffness_scale)

    def _commands(self, driving: DrivingScenario, times_s: Floats) -> Floats:
        return driving.commands(times_s, self.simulation.driver_sample_step_s)

    def _start(self, setup: "Setup", start: Start | None, progress: Progress) -> "VehicleWorld":
        if isinstance(self.engine, ChronoVehicle):
            from scenarios.hmmwv.chrono_vehicle_world import HmmwvFullWorld

            return HmmwvFullWorld(setup, self.engine)
        from scenarios.hmmwv.world import start_world

        assert isinstance(self.engine, Core)
        return start_world(setup, self.engine.chosen_solver, self._build, start, progress)

    def _notes(self, scenario: Json, world: "VehicleWorld", episode: Episode) -> Json:
        return {
            "driver_entry_count": self._table_entries(scenario),
            "tire_nominal_radius_m": dict.fromkeys(TIRES, TIRE_RADIUS_M),
        }

    def _table_entries(self, scenario: Json) -> int:
        return len(DrivingScenario.model_validate(scenario).table_times_s(self.simulation.driver_sample_step_s))
