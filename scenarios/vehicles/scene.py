"""What the vehicle scenes share: a driving scenario on a terrain, run by one of two backends."""

import dataclasses
import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, get_args

import numpy as np
import pyarrow as pa
from pydantic import AfterValidator, Field, InstanceOf, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.records import Row, column_names
from collect_base.types import Columns, Floats, Json
from drivers.doubts import doubts_about
from drivers.policy import Policy
from drivers.scenario import DrivingScenario
from drivers.start import Start
from scenarios.channels.patch import PATCH, Patch
from scenarios.channels.readers import Readers
from scenarios.channels.sensors import VehicleSensors
from scenarios.continuations import split_continuation
from scenarios.health.audit import Impossible, Known, Propulsion, Rows, earliest, flagged, stacked
from scenarios.health.endings import NON_FINITE, OUT_OF_BOUNDS, TIME_LIMIT, check_start
from scenarios.multibody.backends import Backend, Core
from scenarios.multibody.masses import Payload
from scenarios.rollout import Action, Feedback, Pilot, Playback
from scenarios.scene import Episode, Progress, Scene, Simulation, declared_schema
from scenarios.stepped import SteppedScene
from scenarios.vehicles.audit import audit_drive
from scenarios.vehicles.body import Body
from scenarios.vehicles.columns import LABELS, ActuatorRow, PowertrainRow
from scenarios.vehicles.observation import observation_of
from terrain import Crm, Ground, Terrain
from terrain.patches import Patches

if TYPE_CHECKING:  # it loads numba
    from scenarios.vehicles.world import Setup, VehicleWorld

Channel = Literal["powertrain", "suspension", "actuators", "terrain"]

REVERSE_COLUMN = "driver_reverse"

_STILL_MPS = 0.1
# An episode's commands and rows are held in memory.
_MOST_STEPS, _MOST_ROWS, _MOST_PATCH_POINTS = 20_000_000, 1_000_000, 100_000_000


def _in_order(chosen: tuple[Channel, ...]) -> tuple[Channel, ...]:
    return tuple(channel for channel in get_args(Channel) if channel in chosen)


@dataclass(frozen=True, config=CHECKED)
class DrivingScene(SteppedScene["VehicleWorld"]):
    """The payload is a point mass. Its place is in the chassis reference frame."""

    terrain: InstanceOf[Terrain]
    engine: InstanceOf[Backend]
    simulation: Simulation
    _: dataclasses.KW_ONLY
    payload_kg: Annotated[Number, Field(ge=0, le=1500)] = 0.0
    payload_x_m: Annotated[Number, Field(ge=-4.5, le=2)] = 0.0
    payload_y_m: Annotated[Number, Field(ge=-1, le=1)] = 0.0
    payload_z_m: Annotated[Number, Field(ge=-0.2, le=1.5)] = 0.0
    sensors: VehicleSensors | None = None
    channels: Annotated[tuple[Channel, ...], AfterValidator(_in_order)] = ()
    patch: Patch | None = None
    round_actions: StrictBool = True
    patches: Patches | None = None

    fixed_keys: ClassVar[tuple[str, ...]] = (*Scene.fixed_keys, "channels", "patch", "round_actions")
    unrecorded_defaults: ClassVar[tuple[str, ...]] = (
        *("payload_kg", "payload_x_m", "payload_y_m", "payload_z_m"),
        *("sensors", "channels", "patch", "round_actions", "patches"),
    )
    ACTION = Action(("driver_steering", "driver_throttle", "driver_braking"), np.array([-1.0, 0, 0]), np.ones(3))
    CLOSING_TICKS = 1
    _ON_SOIL: ClassVar[bool] = False
    _PUBLISHED: ClassVar[tuple[str, ...]]
    _SUSPENSION: ClassVar[type[Row]]
    _WHEELS: ClassVar[tuple[str, ...]]
    _BODY: ClassVar[Body | None]
    _PROPULSION: ClassVar[Propulsion]
    _FASTEST_START_MPS: ClassVar[float]
    # The column of each encoder's wheel speed
    _SPINS: ClassVar[Mapping[str, str]]

    def __post_init__(self) -> None:
        if isinstance(self.terrain, Crm) != self._ON_SOIL:
            raise ValueError(
                "soil and the scene for it go together; choose both with +terrain=crm, for wheeled vehicles only"
            )
        if self.payload_kg and not isinstance(self.engine, Core):
            raise ValueError("payload_kg changes our assembly only; leave it out, or use engine=core")
        if self.patches and self._ON_SOIL:
            raise ValueError("patches lie on rigid ground only; leave them out")
        if (self.patches or getattr(self.terrain, "friction_path", None)) and not isinstance(self.engine, Core):
            raise ValueError(
                "Chrono::Vehicle's terrain has one friction; for patches or a friction map use engine=core"
            )
        if self.sensors and self.sensors.gnss:
            self.sensors.gnss.rows_per_fix(self.simulation.record_step_s)
        if self.patch and "terrain" not in self.channels:
            raise ValueError("patch belongs to the terrain channel; add channels=[terrain]")

    @abstractmethod
    def _commands(self, driving: DrivingScenario, times_s: Floats) -> Floats: ...

    @abstractmethod
    def _start(self, setup: "Setup", start: Start | None, progress: Progress) -> "VehicleWorld": ...

    @abstractmethod
    def _notes(self, scenario: Json, world: "VehicleWorld", episode: Episode) -> Json:
        """The published sidecar's keys that follow `warmup_s`. `episode` has no notes yet."""

    @property
    def tick_s(self) -> float:
        return self.simulation.step_size_s

    @property
    def control_step_s(self) -> float:
        return Policy.control_step_s

    def schema(self) -> pa.Schema:
        names = [*self._PUBLISHED, *[REVERSE_COLUMN] * self._reverses]
        names += self.sensors.names(self._SPINS) if self.sensors else ()
        names += column_names(PowertrainRow) if "powertrain" in self.channels else ()
        names += column_names(self._SUSPENSION) if "suspension" in self.channels else ()
        names += column_names(ActuatorRow) if "actuators" in self.channels else ()
        fields = list(declared_schema(LABELS, names + self._frictions))
        fields = [field.with_type(pa.int32()) if field.name == "gear" else field for field in fields]
        return pa.schema(fields + ([pa.field(PATCH, self._patch.arrow_type, nullable=False)] if self._patch else []))

    def row_bytes(self) -> float:
        return super().row_bytes() + (3 * math.prod(self._patch.shape) if self._patch else 0)

    def pinned(self) -> Json:
        return {"patch": dataclasses.asdict(self._patch)} if self._patch else {}

    def ticks(self, scenario: Json) -> range:
        return self.simulation.recorded_steps(scenario["warmup_s"], scenario["duration_s"])

    def ground(self, episode_id: str) -> Ground:
        ground = self.terrain.ground(episode_id)
        return self.patches.laid_on(ground, episode_id) if self.patches else ground

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return self.terrain.assets()

    def start(self, scenario: Json, progress: Progress) -> "VehicleWorld":
        from scenarios.vehicles.world import Setup

        driving, step_s = DrivingScenario.model_validate(scenario), self.simulation.record_step_s
        self._check_start(driving)
        sensors = self.sensors.readers(driving.name, self._SPINS, step_s) if self.sensors else Readers()
        ground, recorded = self.ground(driving.name), self.ticks(scenario)
        setup = Setup(ground, self.tick_s, recorded, self.round_actions, sensors, self._patch)
        return self._start(setup, driving.start, progress)

    def pilot(self, scenario: Json, world: "VehicleWorld") -> Pilot:
        driving, ticks = DrivingScenario.model_validate(scenario), self.ticks(scenario)
        if (policy := driving.policy()) is None:
            commands = self._commands(driving, (np.arange(ticks.stop, dtype=np.float64) * self.tick_s).round(10))
            if driving.driver.suit_vehicle:
                first = ticks.start if world.tick else 0  # a branch joins its scenario at the first row
                [speed_mps] = world.exact("speed_mps") if world.tick else [(driving.start or Start()).speed_mps]
                commands[first:] = self._suited_commands(commands[first:], abs(speed_mps))
            return Playback(commands)
        policy = self._suited(policy)
        rng, limits_m = np.random.default_rng(driving.driver.seed or 0), world.setup.ground.limits_m
        start = driving.start
        if world.tick:
            x_m, y_m, yaw_rad, speed_mps = world.exact("pos_x_m", "pos_y_m", "yaw_rad", "speed_mps")
            start = Start(x_m=x_m, y_m=y_m, yaw_rad=yaw_rad, speed_mps=max(speed_mps, 0.0))
        controller = policy.controller_from(start, rng, limits_m) if start else policy.controller(rng, limits_m)
        return Feedback(controller, self._observer(policy) or observation_of, self.ACTION, self._asked(policy, ticks))

    def retimed(self, scenario: Json, duration_s: float | None, warm_up: bool) -> Json:
        """Chrono::Vehicle's models are dropped, and need their warm-up to land."""
        warmup_s = scenario["warmup_s"] if warm_up or not isinstance(self.engine, Core) else 0.0
        end_s = round(warmup_s + (duration_s or scenario["duration_s"] - scenario["warmup_s"]), 10)
        profiles = warmup_s and "policy" not in scenario["driver"]  # a policy commands nothing until the warm-up ends
        return scenario | {"warmup_s": warmup_s, "duration_s": end_s} | ({} if profiles else {"driver": {}})

    def scenario_doubts(self, scenario: Json) -> Iterable[str]:
        return doubts_about(DrivingScenario.model_validate(split_continuation(scenario)[0]))

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return int((np.linalg.norm(stacked(table, "vel_world_{}_mps"), axis=1) < _STILL_MPS).sum())

    @classmethod
    def _impossible_rows(cls, rows: Rows, known: Known) -> Iterable[Impossible]:
        return audit_drive(rows, known.ground, cls._BODY, known.propulsion or cls._PROPULSION)

    def _where_to_find(self, name: str) -> str:
        for channel in get_args(Channel):
            if name in dataclasses.replace(self, channels=(*self.channels, channel)).schema().names:
                return f"add {channel} to channels=[...]"
        return super()._where_to_find(name)

    def _checked(self, scenario: Json) -> Json:
        driving = DrivingScenario.model_validate(scenario)
        recorded = self.simulation.recorded_steps(driving.warmup_s, driving.duration_s)
        if recorded.stop > _MOST_STEPS or len(recorded) > _MOST_ROWS:
            raise ValueError(
                f"duration_s={driving.duration_s:g} makes {recorded.stop:,} steps and {len(recorded):,} rows, and "
                f"the limits are {_MOST_STEPS:,} and {_MOST_ROWS:,}; shorten it, or use longer steps"
            )
        if self._patch and len(recorded) * math.prod(self._patch.shape) > _MOST_PATCH_POINTS:
            raise ValueError(
                f"the terrain patches of duration_s={driving.duration_s:g} would have over {_MOST_PATCH_POINTS:,} "
                "points; shorten it, or raise scene.patch.resolution_m"
            )
        if policy := driving.policy():
            self._check_policy(policy)
        if driving.driver.reverse and not self._reverses:
            raise ValueError("driver.reverse needs a reverse gear; add scene.reverse=true, for a wheeled vehicle")
        self._check_start(driving)
        return driving.model_dump(mode="json", exclude_none=True)

    def _check_start(self, driving: DrivingScenario) -> None:
        if (start := driving.start) is None:
            return
        if not isinstance(self.engine, Core):
            raise ValueError("Chrono::Vehicle's models are dropped at the origin; leave start out, or use engine=core")
        if start.speed_mps > self._fastest_start_mps:
            raise ValueError(
                f"start.speed_mps={start.speed_mps:g} is above the top speed; use {self._fastest_start_mps:g} or less"
            )
        for key, limit_m in zip(("x_m", "y_m"), self.terrain.ground(driving.name).limits_m, strict=True):
            if abs(getattr(start, key)) >= limit_m:
                raise ValueError(f"start.{key}={getattr(start, key):g} is off the map; keep it within ±{limit_m:g}")

    def _episode(self, scenario: Json, world: "VehicleWorld", ticks: range, end_reason: str) -> Episode:
        driving, ground = DrivingScenario.model_validate(scenario), world.setup.ground
        found, patches_m = world.columns(ticks.start)
        rows, last_step = len(found["time_s"]), min(world.tick, ticks.stop - 1)
        names = [name for name in self.schema().names if name not in (*LABELS, "sample_index", PATCH)]
        columns: dict[str, Any] = {name: found[name] if rows else np.zeros(0) for name in names}
        if bad := self._first_bad_row(columns, ground):
            rows, last_step, end_reason = bad.row, ticks[bad.row], bad.end_reason
            columns = {name: values[:rows] for name, values in columns.items()}
        check_start(end_reason, rows, "give it even ground at its start, and a central payload")
        if self._patch and patches_m is not None:
            columns[PATCH] = self._patch.column(patches_m[:rows])

        episode = Episode(columns, end_reason, round(last_step * self.tick_s, 10), files=world.files())
        notes: Json = {"duration_s": driving.duration_s, "warmup_s": driving.warmup_s}
        notes |= self._notes(scenario, world, episode) | ground.notes
        if ground.bounded and not self._ON_SOIL:
            notes["terminated_out_of_bounds"] = end_reason == OUT_OF_BOUNDS
        if end_reason != TIME_LIMIT:
            notes["truncated_duration_s"] = episode.simulated_s
        return dataclasses.replace(episode, notes=notes | self.engine.notes() | world.notes())

    def _first_bad_row(self, columns: Columns, ground: Ground) -> Impossible | None:
        """What the world let pass, in the precision that is stored. So `verify` never objects to a new episode."""
        with np.errstate(all="ignore"):
            stored = {
                name: each if name == "time_s" else np.asarray(each, np.float32) for name, each in columns.items()
            }
            if not len(stored["time_s"]):
                return None
            finite = np.isfinite(sum(0 * each for each in stored.values()))
            impossible = self._impossible_rows(stored, Known(ground, self._propulsion))
            return earliest([*flagged(~finite, "a value is not finite", NON_FINITE), *impossible])

    def _suited(self, policy: Policy) -> Policy:
        return policy

    def _suited_commands(self, commands: Floats, speed_mps: float) -> Floats:
        """The open-loop drivers' ranges are this vehicle's own, unless a scene says otherwise."""
        return commands

    @property
    def _propulsion(self) -> Propulsion | None:
        return None

    @property
    def _reverses(self) -> bool:
        return False

    @property
    def _fastest_start_mps(self) -> float:
        return self._FASTEST_START_MPS

    @property
    def _payload(self) -> Payload:
        return Payload(self.payload_kg, (self.payload_x_m, self.payload_y_m, self.payload_z_m))

    @property
    def _patch(self) -> Patch | None:
        return self.patch or Patch() if "terrain" in self.channels else None

    @property
    def _frictions(self) -> list[str]:
        return [f"terrain_friction_{wheel}" for wheel in self._WHEELS if "terrain" in self.channels]
