"""What the vehicle scenes share: a driving scenario on a terrain, run by one of two engines."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import InstanceOf
from pydantic.dataclasses import dataclass

from drivers.base import CHECKED, Json
from drivers.profiles import Floats
from drivers.scenario import DrivingScenario
from scenarios.base import TIME_LIMIT, Episode, Progress, Scene, Simulation
from scenarios.chassis_columns import Columns, Samples
from scenarios.engines import Engine
from terrain import Crm, Ground, Terrain

OUT_OF_BOUNDS = "out_of_bounds"
BOTTOMED_OUT = "bottomed_out"


class Run(NamedTuple):
    """What an engine gets. `commands` has steering, throttle and braking for every step."""

    ground: Ground
    commands: Floats
    step_s: float
    recorded: range
    progress: Progress


class Drive(NamedTuple):
    """What an engine returns. Only the rows recorded before `last_step` count, unless the time ran out there."""

    samples: Samples
    last_step: int
    end_reason: str
    notes: Json
    files: Mapping[str, bytes] = MappingProxyType({})


@dataclass(frozen=True, config=CHECKED)
class DrivingScene(Scene):
    terrain: InstanceOf[Terrain]
    engine: InstanceOf[Engine]
    simulation: Simulation
    on_soil: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if isinstance(self.terrain, Crm) != self.on_soil:
            raise ValueError("soil and the scene for it go together; choose both with +terrain=crm, for the HMMWV only")

    @abstractmethod
    def _commands(self, driving: DrivingScenario, times_s: Floats) -> Floats: ...

    @abstractmethod
    def _drive(self, run: Run) -> Drive: ...

    @abstractmethod
    def _columns(self, commands: Floats, samples: Samples) -> Columns: ...

    @abstractmethod
    def _notes(self, driving: DrivingScenario, end_reason: str) -> Json:
        """The published sidecar's keys that follow `warmup_s`."""

    def checked_scenario(self, scenario: Json) -> Json:
        return DrivingScenario.model_validate(scenario).model_dump(mode="json", exclude_none=True)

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
        commands = self._commands(driving, times_s)
        drive = self._drive(Run(ground, commands, step_s, recorded, progress))

        rows = np.arange(
            recorded.start, recorded.stop if drive.end_reason == TIME_LIMIT else drive.last_step, recorded.step
        )
        with np.errstate(all="ignore"):  # the store cuts the episode at its first non-finite row
            columns = {"time_s": times_s[rows], **self._columns(commands[rows], drive.samples[: len(rows)])}

        end_s = float(times_s[drive.last_step])
        notes: Json = {"duration_s": driving.duration_s, "warmup_s": driving.warmup_s}
        notes |= self._notes(driving, drive.end_reason) | ground.notes
        if ground.bounded:
            notes["terminated_out_of_bounds"] = drive.end_reason == OUT_OF_BOUNDS
        if drive.end_reason != TIME_LIMIT:
            notes["truncated_duration_s"] = end_s
        return Episode(columns, drive.end_reason, end_s, notes | self.engine.notes() | drive.notes, drive.files)
