"""What the scenes of wheeled vehicles share, whichever files the vehicle comes from."""

import dataclasses
from abc import abstractmethod
from collections.abc import Iterable
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.records import column_names
from collect_base.types import Floats, Json
from collect_base.versions import only_version
from drivers.scenario import DrivingScenario
from drivers.start import Start
from scenarios.multibody.backends import ChronoVehicle, Core
from scenarios.rollout import Action
from scenarios.scene import Episode, Progress, check_step
from scenarios.vehicles.actuation import MOST_DELAY_STEPS, Actuation
from scenarios.vehicles.scene import REVERSE_COLUMN, DrivingScene
from scenarios.wheeled.columns import SPINS, TIRES, WHEELS, PublishedRow, SuspensionRow
from scenarios.wheeled.parts import Build, Parts

if TYPE_CHECKING:  # it loads numba
    from scenarios.vehicles.world import Setup, VehicleWorld

_MODEL_VERSION = 2
_DEFECTS = {
    1: "version 1 of the wheeled model has untrue tires and powertrains (a coasting vehicle stops and rolls back, "
    "standing tires stay wound up or push along their sliding, and a gear shift is a one-row spike; the Polaris makes "
    "energy, the sedan has no rev limit and is top-heavy, and the Gator pulls to the right on tires that are too small "
    "and grip too well); collect it anew"
}
_LARGEST_CHRONO_VEHICLE_STEP_S = 0.002
_WITH_REVERSE = Action((*DrivingScene.ACTION.columns, REVERSE_COLUMN), np.array([-1.0, 0, 0, 0]), np.ones(4), 1)
_USUAL = Actuation()
_AS_IN_CHRONO: Json = {"exact_joints": False, "drive_reaction": False, "shift_time_s": 0.0, "drag_area_m2": 0.0}
# Chrono's files give no time for a shift. Automatic gearboxes take a few tenths of a second.
_CORRECTED: Json = {"exact_joints": True, "drive_reaction": True, "shift_time_s": 0.3}

Lag = Annotated[Number, Field(ge=0, le=2)]


@dataclass(frozen=True, config=CHECKED)
class OnWheels(DrivingScene):
    """Left unset, `physics` is the best that the engine has, and the other keys that may be None follow it.

    `reverse` adds a fourth command, and its column.
    """

    exact_joints: StrictBool | None = None
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "wheeled"
    tire_stiffness_scale: Annotated[Number, Field(ge=0.4, le=2)] = 1.0
    _: dataclasses.KW_ONLY
    physics: Literal["corrected", "published"] | None = None
    reverse: StrictBool = False
    drive_reaction: StrictBool | None = None
    shift_time_s: Annotated[Number, Field(ge=0, le=2)] | None = None
    drag_area_m2: Annotated[Number, Field(ge=0, le=20)] | None = None
    steering_rate_per_s: Annotated[Number, Field(ge=0.1, le=20)] = _USUAL.steering_rate_per_s
    steering_lag_s: Lag = _USUAL.steering_lag_s
    pedal_lag_s: Lag = _USUAL.pedal_lag_s
    command_delay_s: Annotated[Number, Field(ge=0, le=0.5)] = _USUAL.command_delay_s

    fixed_keys: ClassVar[tuple[str, ...]] = (*DrivingScene.fixed_keys, "physics", "reverse")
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
        for key, chronos in {
            "physics": "published",
            "tire_stiffness_scale": 1,
            **_AS_IN_CHRONO,
            **_USUAL._asdict(),
        }.items():
            if not core and getattr(self, key) not in (chronos, None):
                raise ValueError(f"{key} changes our assembly only; leave it out, or use engine=core")
        if round(self.command_delay_s / self.tick_s) > MOST_DELAY_STEPS:
            raise ValueError(
                f"command_delay_s={self.command_delay_s:g} is over {MOST_DELAY_STEPS} steps; "
                f"use {MOST_DELAY_STEPS * self.tick_s:g} or less, or a longer simulation.step_size_s"
            )
        if not core and not 0.1 <= self.terrain.friction <= 1:
            raise ValueError(
                f"Chrono::Vehicle's tire would silently clamp terrain.friction={self.terrain.friction}; "
                "choose 0.1 to 1, or engine=core"
            )

    @property
    @abstractmethod
    def _vehicle_parts(self) -> Parts:
        """This reads the vehicle's files, which planning should not need."""

    @property
    def ACTION(self) -> Action:  # type: ignore[override]
        return _WITH_REVERSE if self.reverse else DrivingScene.ACTION

    def check_installation(self) -> None:
        self.engine.check_installation()
        self.data_files()

    def data_files(self) -> Iterable[str]:
        return self._vehicle_parts.files.of_chrono

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        return _DEFECTS.get(settings.get("model_version", 1))

    def pinned(self) -> Json:
        physics = "published" if self._is_published else "corrected"
        return super().pinned() | {"physics": physics} | self._following_physics

    @property
    def _is_published(self) -> bool:
        return self.physics == "published" or not isinstance(self.engine, Core)

    @property
    def _following_physics(self) -> Json:
        """The keys whose defaults `physics` chooses."""
        unset = _AS_IN_CHRONO if self._is_published else _CORRECTED | {"drag_area_m2": self._own_drag_area_m2}
        return {key: value if getattr(self, key) is None else getattr(self, key) for key, value in unset.items()}

    @property
    def _own_drag_area_m2(self) -> float:
        return 0.0

    @property
    def _reverses(self) -> bool:
        return self.reverse

    @property
    def _dropped_z_m(self) -> float:
        """The height in the chassis reference frame that `engine.drop_height_m` is for."""
        return 0.0

    @property
    def _build(self) -> Build:
        followed = self._following_physics
        return Build(
            exact_joints=followed["exact_joints"],
            payload=self._payload,
            tire_stiffness_scale=self.tire_stiffness_scale,
            drag_area_m2=followed["drag_area_m2"],
            shift_time_s=followed["shift_time_s"],
            drive_reaction=followed["drive_reaction"],
            actuation=Actuation._make(getattr(self, key) for key in Actuation._fields),
        )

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
