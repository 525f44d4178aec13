"""The HMMWV scene: its settings, and what it hands to an engine."""

from collections.abc import Iterable
from types import MappingProxyType
from typing import Annotated, ClassVar

from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Columns, Floats, Json, Structured
from collect_base.versions import only_version
from drivers.scenario import DrivingScenario
from scenarios.hmmwv.columns import SAMPLE, TIRE_RADIUS_M, TIRES, hmmwv_columns
from scenarios.hmmwv.parameters import BODY, Build, load_parts
from scenarios.multibody.backends import ChronoVehicle, Core
from scenarios.scene import check_step
from scenarios.vehicles.audit import Powertrain
from scenarios.vehicles.scene import Drive, DrivingScene, Run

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
    _SAMPLE = SAMPLE
    _SPINS = MappingProxyType({tire.removeprefix("tire_"): f"{tire}_spindle_omega_radps" for tire in TIRES})
    _BODY = BODY
    _POWERTRAIN = Powertrain(155_000 / _MASS_KG, list(_SPINS.values()), 65.0 / _MASS_KG)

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
        return {"exact_joints": self._build.exact_joints}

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

    def _drive(self, run: Run) -> Drive:
        if isinstance(self.engine, ChronoVehicle):
            from scenarios.hmmwv import vehicle_engine

            return vehicle_engine.drive(self.engine, run)
        from scenarios.hmmwv import core_engine

        assert isinstance(self.engine, Core)
        return core_engine.drive(self.engine.chosen_solver, self._build, run)

    def _columns(self, commands: Floats, samples: Structured) -> Columns:
        return hmmwv_columns(commands, samples)

    def _notes(self, driving: DrivingScenario, end_reason: str) -> Json:
        return {
            "driver_entry_count": len(driving.table_times_s(self.simulation.driver_sample_step_s)),
            "tire_nominal_radius_m": dict.fromkeys(TIRES, TIRE_RADIUS_M),
        }
