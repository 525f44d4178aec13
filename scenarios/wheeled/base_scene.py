"""What the scenes of wheeled vehicles share, whichever files the vehicle comes from."""

from abc import abstractmethod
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
from scenarios.multibody.backends import ChronoVehicle, Core
from scenarios.scene import Episode, Progress, check_step
from scenarios.vehicles.scene import DrivingScene
from scenarios.wheeled.columns import SPINS, TIRES, WHEELS, PublishedRow, SuspensionRow
from scenarios.wheeled.parts import Build, Parts

if TYPE_CHECKING:  # it loads numba
    from scenarios.vehicles.world import Setup, VehicleWorld

_MODEL_VERSION = 1
_LARGEST_CHRONO_VEHICLE_STEP_S = 0.002


@dataclass(frozen=True, config=CHECKED)
class OnWheels(DrivingScene):
    """Left unset, `exact_joints` holds where it can: Chrono::Vehicle's own models have both joint errors."""

    exact_joints: StrictBool | None = None
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "wheeled"
    tire_stiffness_scale: Annotated[Number, Field(ge=0.4, le=2)] = 1.0
    unrecorded_defaults: ClassVar[tuple[str, ...]] = (*DrivingScene.unrecorded_defaults, "tire_stiffness_scale")
    # The NeDM paper's 15 states, and where the vehicle is
    OBSERVED = (
        *("pos_x_m", "pos_y_m", "yaw_rad", "vel_body_x_mps", "vel_body_y_mps", "roll_rad", "pitch_rad"),
        *("roll_rate_radps", "ang_vel_body_y_radps", "yaw_rate_radps"),
        *(f"{tire}_{name}" for name in ("force_wheel_fz_n", "spindle_omega_radps") for tire in TIRES),
    )
    _PUBLISHED, _SUSPENSION, _WHEELS = tuple(column_names(PublishedRow)), SuspensionRow, WHEELS
    _SPINS = MappingProxyType(dict(zip(WHEELS, SPINS, strict=True)))
    # Springs and shocks are explicit, and the tests show stability up to here.
    _LARGEST_CORE_STEP_S: ClassVar[float]

    def __post_init__(self) -> None:
        super().__post_init__()
        core = isinstance(self.engine, Core)
        check_step(self.simulation.step_size_s, self._LARGEST_CORE_STEP_S if core else _LARGEST_CHRONO_VEHICLE_STEP_S)
        if not core and self.exact_joints:
            raise ValueError(
                "Chrono::Vehicle has no exact_joints; leave that and physics=corrected out, or use engine=core"
            )
        if not core and self.tire_stiffness_scale != 1:
            raise ValueError("tire_stiffness_scale changes our assembly only; leave it out, or use engine=core")
        if not core and not 0.1 <= self.terrain.friction <= 1:
            raise ValueError(
                f"Chrono::Vehicle's tire would silently clamp terrain.friction={self.terrain.friction}; "
                "choose 0.1 to 1, or engine=core"
            )

    @property
    @abstractmethod
    def _vehicle_parts(self) -> Parts:
        """This reads the vehicle's files, which planning should not need."""

    def check_installation(self) -> None:
        self.engine.check_installation()
        self.data_files()

    def data_files(self) -> Iterable[str]:
        return self._vehicle_parts.files.of_chrono

    def pinned(self) -> Json:
        return super().pinned() | {"exact_joints": self._has_exact_joints}

    @property
    def _has_exact_joints(self) -> bool:
        return isinstance(self.engine, Core) if self.exact_joints is None else self.exact_joints

    @property
    def _dropped_z_m(self) -> float:
        """The height in the chassis reference frame that `engine.drop_height_m` is for."""
        return 0.0

    @property
    def _build(self) -> Build:
        return Build(self._has_exact_joints, self._payload, self.tire_stiffness_scale, self._reverses)

    def _commands(self, driving: DrivingScenario, times_s: Floats) -> Floats:
        return driving.commands(times_s, self.simulation.driver_sample_step_s, reverse=self._reverses)

    def _start(self, setup: "Setup", start: Start | None, progress: Progress) -> "VehicleWorld":
        if isinstance(self.engine, ChronoVehicle):
            from scenarios.wheeled.chrono_vehicle_world import start_on_chrono_vehicle

            return start_on_chrono_vehicle(setup, self.engine, self._vehicle_parts, self._dropped_z_m)
        from scenarios.wheeled.world import start_world

        assert isinstance(self.engine, Core)
        return start_world(setup, self.engine.chosen_solver, self._vehicle_parts, self._build, start, progress)

    def _notes(self, scenario: Json, world: "VehicleWorld", episode: Episode) -> Json:
        radii_m = {tire: corner.tire.radius_m for tire, corner in zip(TIRES, self._vehicle_parts.corners, strict=True)}
        return {"driver_entry_count": self._table_entries(scenario), "tire_nominal_radius_m": radii_m}

    def _table_entries(self, scenario: Json) -> int:
        return len(DrivingScenario.model_validate(scenario).table_times_s(self.simulation.driver_sample_step_s))
