"""What the vehicle scenes share: a driving scenario on a terrain, run by one of two engines."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import Field, InstanceOf
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Columns, Floats, Json, Structured
from drivers.policy import Controller
from drivers.scenario import DrivingScenario
from scenarios.channels.sensors import VehicleSensors
from scenarios.health.audit import Impossible, Rows, earliest, flagged, stacked
from scenarios.health.endings import NON_FINITE, OUT_OF_BOUNDS, TIME_LIMIT, check_start
from scenarios.multibody.backends import Backend, Core
from scenarios.multibody.masses import Payload
from scenarios.scene import Episode, Progress, Scene, Simulation, declared_schema
from scenarios.vehicles.audit import Powertrain, audit_drive
from scenarios.vehicles.body import Body
from scenarios.vehicles.columns import LABELS
from terrain import Crm, Ground, Terrain

_STILL_MPS = 0.1
# An episode's commands and rows are held in memory.
_MOST_STEPS, _MOST_ROWS = 20_000_000, 1_000_000


class Feedback(NamedTuple):
    """At each of `steps`, the controller sets the commands until the next."""

    controller: Controller
    steps: range


class Run(NamedTuple):
    """What an engine gets. `commands` has steering, throttle and braking for every step."""

    ground: Ground
    commands: Floats
    step_s: float
    recorded: range
    progress: Progress
    feedback: Feedback | None = None


class Drive(NamedTuple):
    """What an engine returns. Only the rows recorded before `last_step` count, unless the time ran out there."""

    samples: Structured
    last_step: int
    end_reason: str
    notes: Json
    files: Mapping[str, bytes] = MappingProxyType({})


@dataclass(frozen=True, config=CHECKED)
class DrivingScene(Scene):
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

    unrecorded_defaults: ClassVar[tuple[str, ...]] = (
        "payload_kg",
        "payload_x_m",
        "payload_y_m",
        "payload_z_m",
        "sensors",
    )
    _ON_SOIL: ClassVar[bool] = False
    _SAMPLE: ClassVar[np.dtype[np.void]]
    _BODY: ClassVar[Body]
    _POWERTRAIN: ClassVar[Powertrain]
    # The column of each encoder's wheel speed
    _SPINS: ClassVar[Mapping[str, str]]

    def __post_init__(self) -> None:
        if isinstance(self.terrain, Crm) != self._ON_SOIL:
            raise ValueError("soil and the scene for it go together; choose both with +terrain=crm, for the HMMWV only")
        if self.payload_kg and not isinstance(self.engine, Core):
            raise ValueError("payload_kg changes our assembly only; leave it out, or use engine=core")
        if self.sensors and self.sensors.gnss:
            self.sensors.gnss.rows_per_fix(self.simulation.record_step_s)

    @abstractmethod
    def _commands(self, driving: DrivingScenario, times_s: Floats) -> Floats: ...

    @abstractmethod
    def _drive(self, run: Run) -> Drive: ...

    @abstractmethod
    def _columns(self, commands: Floats, samples: Structured) -> Columns: ...

    @abstractmethod
    def _notes(self, driving: DrivingScenario, end_reason: str) -> Json:
        """The published sidecar's keys that follow `warmup_s`."""

    def schema(self) -> pa.Schema:
        return declared_schema(LABELS, list(self._all_columns("", np.zeros((0, 3)), np.zeros(0, self._SAMPLE))))

    def checked_scenario(self, scenario: Json) -> Json:
        driving = DrivingScenario.model_validate(scenario)
        recorded = self.simulation.recorded_steps(driving.warmup_s, driving.duration_s)
        if recorded.stop > _MOST_STEPS or len(recorded) > _MOST_ROWS:
            raise ValueError(
                f"duration_s={driving.duration_s:g} makes {recorded.stop:,} steps and {len(recorded):,} rows, and "
                f"the limits are {_MOST_STEPS:,} and {_MOST_ROWS:,}; shorten it, or use longer steps"
            )
        if policy := driving.policy():
            self.simulation.steps_in(policy.control_step_s, "control_step_s")
        return driving.model_dump(mode="json", exclude_none=True)

    def planned_rows(self, scenario: Json) -> int:
        return len(self.simulation.recorded_steps(scenario["warmup_s"], scenario["duration_s"]))

    def ground(self, episode_id: str) -> Ground:
        return self.terrain.ground(episode_id)

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return self.terrain.assets()

    def simulate(self, scenario: Json, progress: Progress) -> Episode:
        driving = DrivingScenario.model_validate(scenario)
        ground, step_s = self.ground(driving.name), self.simulation.step_size_s
        recorded = self.simulation.recorded_steps(driving.warmup_s, driving.duration_s)
        times_s = (np.arange(recorded.stop, dtype=np.float64) * step_s).round(10)
        commands, feedback = self._commands(driving, times_s), None
        if policy := driving.policy():
            steps = range(
                recorded.start, recorded.stop, self.simulation.steps_in(policy.control_step_s, "control_step_s")
            )
            feedback = Feedback(
                policy.controller(np.random.default_rng(driving.driver.seed or 0), ground.limits_m), steps
            )
        drive = self._drive(Run(ground, commands, step_s, recorded, progress, feedback))

        rows = np.arange(
            recorded.start, recorded.stop if drive.end_reason == TIME_LIMIT else drive.last_step, recorded.step
        )
        with np.errstate(all="ignore"):
            columns = {
                "time_s": times_s[rows],
                **self._all_columns(driving.name, commands[rows], drive.samples[: len(rows)]),
            }
        if bad := self._first_bad_row(columns, ground):
            columns = {name: values[: bad.row] for name, values in columns.items()}
            drive = drive._replace(last_step=int(rows[bad.row]), end_reason=bad.end_reason)
        check_start(
            drive.end_reason, len(columns["time_s"]), "give it even ground at the origin, and a central payload"
        )

        end_s = float(times_s[drive.last_step])
        notes: Json = {"duration_s": driving.duration_s, "warmup_s": driving.warmup_s}
        notes |= self._notes(driving, drive.end_reason) | ground.notes
        if ground.bounded:
            notes["terminated_out_of_bounds"] = drive.end_reason == OUT_OF_BOUNDS
        if drive.end_reason != TIME_LIMIT:
            notes["truncated_duration_s"] = end_s
        return Episode(columns, drive.end_reason, end_s, notes | self.engine.notes() | drive.notes, drive.files)

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return int((np.linalg.norm(stacked(table, "vel_world_{}_mps"), axis=1) < _STILL_MPS).sum())

    @classmethod
    def _impossible_rows(cls, rows: Rows, ground: Ground | None) -> Iterable[Impossible]:
        return audit_drive(rows, ground, cls._BODY, cls._POWERTRAIN)

    def _first_bad_row(self, columns: Columns, ground: Ground) -> Impossible | None:
        """What the engine let pass, in the precision that is stored. So `verify` never objects to a new episode."""
        with np.errstate(all="ignore"):
            stored = {name: each if name == "time_s" else each.astype(np.float32) for name, each in columns.items()}
            if not len(stored["time_s"]):
                return None
            finite = np.isfinite(sum(0 * each for each in stored.values()))
            return earliest(
                [*flagged(~finite, "a value is not finite", NON_FINITE), *self._impossible_rows(stored, ground)]
            )

    @property
    def _payload(self) -> Payload:
        return Payload(self.payload_kg, (self.payload_x_m, self.payload_y_m, self.payload_z_m))

    def _all_columns(self, episode_id: str, commands: Floats, samples: Structured) -> Columns:
        columns = self._columns(commands, samples)
        if self.sensors:
            spins_radps = {name: columns[column] for name, column in self._SPINS.items()}
            columns |= self.sensors.read(episode_id, samples, spins_radps, self.simulation.record_step_s)
        return columns
