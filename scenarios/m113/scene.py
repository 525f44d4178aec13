"""The M113 scene: its settings, and the world that it starts."""

from collections.abc import Iterable
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.records import column_names
from collect_base.types import Floats, Json
from collect_base.versions import only_version
from drivers.scenario import DrivingScenario
from drivers.start import Start
from scenarios.health.audit import Propulsion
from scenarios.health.endings import NON_FINITE, TIME_LIMIT
from scenarios.m113.columns import WHEELS, PublishedRow, SuspensionRow
from scenarios.m113.parameters import BODY, DROP_SETTLING_S, ENGINE_POWER_W, Losses, load_parts
from scenarios.multibody.backends import ChronoVehicle, Core
from scenarios.scene import Episode, Progress, Scene, check_step
from scenarios.vehicles.scene import DrivingScene

if TYPE_CHECKING:  # it loads numba
    from scenarios.vehicles.world import Setup, VehicleWorld

_MODEL_VERSION = 1
_LARGEST_CORE_STEP_S = 0.005
_LARGEST_CHRONO_VEHICLE_STEP_S = 0.0005
# Identified from traces of Chrono's shoe-by-shoe track with benchmarks/identify_tracks.py.
_IDENTIFIED = Losses(coulomb_skid=False, rolling_resistance_nspm=800.0, turning_resistance_nms=27_500.0)
_MASS_KG = 11_395.0


@dataclass(frozen=True, config=CHECKED)
class M113(DrivingScene):
    """The rolling resistance is each track's, for each m/s. The turning resistance is for each rad/s of yaw rate,
    and stands in for the shoes' sideways friction in a turn unless `skid` is `coulomb`.
    """

    skid: Literal["reference", "coulomb"] = "reference"
    rolling_resistance_nspm: Annotated[Number, Field(ge=0, le=1e5)] = _IDENTIFIED.rolling_resistance_nspm
    turning_resistance_nms: Annotated[Number, Field(ge=0, le=1e6)] = _IDENTIFIED.turning_resistance_nms
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "tracked"
    index_keys: ClassVar[tuple[str, ...]] = (*Scene.index_keys, "diverged", "diverge_reason")
    KIND = "m113"
    OBSERVED = (
        *("pos_x_m", "pos_y_m", "yaw_rad", "vel_body_x_mps", "vel_body_y_mps", "roll_rad", "pitch_rad"),
        *("yaw_rate_radps", "left_sprocket_speed_radps", "right_sprocket_speed_radps"),
    )
    _PUBLISHED = tuple(name for name in column_names(PublishedRow) if name != "body_slip_rad")
    _SUSPENSION, _WHEELS = SuspensionRow, WHEELS
    _FASTEST_START_MPS = 9.0
    _SPINS = MappingProxyType({side: f"{side}_sprocket_speed_radps" for side in ("left", "right")})
    _BODY = BODY
    _PROPULSION = Propulsion(ENGINE_POWER_W / _MASS_KG, tuple(_SPINS.values()), 80.0 / _MASS_KG)

    def __post_init__(self) -> None:
        super().__post_init__()
        core = isinstance(self.engine, Core)
        largest_s = _LARGEST_CORE_STEP_S if core else _LARGEST_CHRONO_VEHICLE_STEP_S
        check_step(self.simulation.step_size_s, largest_s)
        if not core and self._losses != _IDENTIFIED:
            raise ValueError("skid and the resistances belong to our band track; leave them out, or use engine=core")

    def check_installation(self) -> None:
        self.engine.check_installation()
        load_parts()

    def data_files(self) -> Iterable[str]:
        return load_parts().files if isinstance(self.engine, Core) else ()

    def published_config(self) -> Json:
        return {"terrain": self.terrain.published_config()}

    @property
    def _losses(self) -> Losses:
        return Losses(self.skid == "coulomb", self.rolling_resistance_nspm, self.turning_resistance_nms)

    def _commands(self, driving: DrivingScenario, times_s: Floats) -> Floats:
        """Unlike the HMMWV's, they are held from one tick to the next."""
        return driving.commands(times_s, self.simulation.driver_sample_step_s, interpolate=False)

    def _start(self, setup: "Setup", start: Start | None, progress: Progress) -> "VehicleWorld":
        if isinstance(self.engine, ChronoVehicle):
            from scenarios.m113.chrono_vehicle_world import ShoeByShoeWorld

            return ShoeByShoeWorld(setup, self.engine, progress)
        from scenarios.m113.world import start_world

        assert isinstance(self.engine, Core)
        return start_world(setup, self.engine.chosen_solver, self._losses, self._payload, start, progress)

    def _notes(self, scenario: Json, world: "VehicleWorld", episode: Episode) -> Json:
        end_reason = episode.end_reason
        return {
            "record_step_s": self.simulation.record_step_s,
            "step_size_s": self.simulation.step_size_s,
            "settle_time_s": 0.0 if isinstance(self.engine, Core) else DROP_SETTLING_S,
            "diverged": end_reason != TIME_LIMIT,
            "diverge_reason": {TIME_LIMIT: None, NON_FINITE: "non_finite_state"}.get(end_reason, end_reason),
        }
