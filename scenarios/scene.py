"""What the runner needs from a scene."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, ClassVar

import pyarrow as pa
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Json
from scenarios.health.audit import Impossible, Known, Rows, earliest, rows_of
from terrain import Ground

Step = Annotated[Number, Field(ge=1e-5, le=10)]
LABEL = pa.dictionary(pa.int32(), pa.string())

type Progress = Callable[[float], None]

# Measured on HMMWV episodes.
_COMPRESSED_SHARE = 0.72


@dataclass(frozen=True, config=CHECKED)
class Simulation:
    """The clock of a scene."""

    step_size_s: Step
    record_step_s: Step
    driver_sample_step_s: Annotated[Step, Field(ge=1e-3)]

    def __post_init__(self) -> None:
        self.steps_in(self.record_step_s, "record_step_s")

    @property
    def steps_per_row(self) -> int:
        return round(self.record_step_s / self.step_size_s)

    def steps_in(self, interval_s: float, key: str) -> int:
        return whole_steps(interval_s, key, self.step_size_s, "step_size_s=")

    def recorded_steps(self, warmup_s: float, duration_s: float) -> range:
        """The steps at whose start a row is taken."""
        first = math.ceil((warmup_s - 1e-9) / self.step_size_s)
        return range(first, math.floor((duration_s + 1e-9) / self.step_size_s) + 1, self.steps_per_row)


@dataclasses.dataclass(frozen=True)
class Episode:
    """A scene's result. The store adds the id, name, family, split and sample index columns.

    `notes` go into the sidecar. `files` are saved beside it, by names such as `rut_map.npz`.
    """

    columns: Mapping[str, Any]
    end_reason: str
    simulated_s: float
    notes: Json = dataclasses.field(default_factory=dict)
    files: Mapping[str, bytes] = dataclasses.field(default_factory=dict)


class SceneSettings(ABC):
    """What `scene._target_` names: a dataclass whose fields are config keys. Its class methods serve stored data."""

    # By which tools know what its columns mean. A scene of the user's own has none.
    KIND: ClassVar[str | None] = None
    # Fields that must be the same in all episodes, and so cannot be randomised.
    fixed_keys: ClassVar[tuple[str, ...]] = "simulation", "engine", "model_version"

    @abstractmethod
    def composed(self) -> "Scene":
        """The scene that these keys describe."""

    def pinned(self) -> Json:
        """Settings to record in place of the configured ones, so that the record alone decides the rows."""
        return {}

    def config_words(self) -> tuple[str, ...]:
        """What the ids gain after the collector's name."""
        return ()

    def folder_words(self) -> tuple[str, ...]:
        """What only the default folder's name gains, so that episodes pair up with those of the plain dataset."""
        return ()

    @classmethod
    def known_defects(cls, settings: Json) -> str | None:
        """What the owner of data with these recorded settings should know to be wrong with it."""
        return None

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int | None:
        """In how many rows nothing moves. None if the scene cannot tell."""
        return None

    @classmethod
    def tallies(cls, table: pa.Table) -> dict[str, int]:
        """Counts that add up over a dataset, for the line about its health."""
        return {}

    @classmethod
    def audit(cls, table: pa.Table, known: Known) -> Impossible | None:
        """The first row that cannot be true. It needs no scene, so that it also serves models that are gone."""
        return earliest(cls._impossible_rows(rows_of(table), known)) if len(table) else None

    @classmethod
    def _impossible_rows(cls, rows: Rows, known: Known) -> Iterable[Impossible]:
        return ()


class Scene(SceneSettings):
    """Turns a scenario into rows. Most scenes are their own settings."""

    simulation: Simulation
    # The sidecar keys that the shard's index repeats.
    index_keys: ClassVar[tuple[str, ...]] = (
        *("episode_id", "scenario_name", "scenario_family", "split", "csv_path", "rows"),
        *("duration_s", "warmup_s"),
    )

    @abstractmethod
    def schema(self) -> pa.Schema:
        """Every column of an episode file, in order."""

    @abstractmethod
    def checked_scenario(self, scenario: Json) -> Json:
        """A user's scenario with its defaults filled in. Raises ValueError if it cannot be simulated."""

    @abstractmethod
    def planned_rows(self, scenario: Json) -> int:
        """The rows of an episode that does not end early."""

    @abstractmethod
    def simulate(self, scenario: Json, progress: Progress) -> Episode:
        """Run one episode, whose values may depend on this scene's fields and the scenario only.

        Call `progress` with the simulated seconds so far every now and then: a silent worker counts as hung.
        """

    def composed(self) -> "Scene":
        return self

    def survey_lines(self, only_planning: bool) -> list[str]:
        """Lines to show before a run."""
        return []

    def scenario_doubts(self, scenario: Json) -> Iterable[str]:
        """What is probably a mistake in a user's scenario, which has been checked. No text should name the scenario."""
        return ()

    def row_bytes(self) -> float:
        """About what a row takes on disk, for a dry run's estimate."""
        return _COMPRESSED_SHARE * sum(
            field.type.byte_width for field in self.schema() if pa.types.is_floating(field.type)
        )

    def check_installation(self) -> None:
        """Called before a run writes anything. Raises ValueError if this machine cannot simulate the scene."""
        return

    def data_files(self) -> Iterable[str]:
        """The files of Chrono's `data/vehicle` that decide its rows."""
        return ()

    def ground(self, episode_id: str) -> Ground | None:
        """What a report draws under the episode's path."""
        return None

    def assets(self) -> dict[str, Callable[[], bytes]]:
        """Files to save with the dataset, by their path in it."""
        return {}

    def index_header(self) -> Json:
        """More keys for the top level of a shard's index."""
        return {}

    def published_config(self) -> Json:
        """Sections that the published collector's resolved config has for this scene."""
        return {}


def whole_steps(interval_s: float, key: str, step_s: float, step_name: str) -> int:
    steps = round(interval_s / step_s)
    if steps < 1 or not math.isclose(steps * step_s, interval_s, rel_tol=1e-9):
        nearest_s = max(steps, 1) * step_s
        raise ValueError(
            f"{key}={interval_s} is no whole multiple of {step_name}{step_s}; change it, such as to {nearest_s:g}"
        )
    return steps


def check_step(step_size_s: float, largest_step_s: float) -> None:
    if step_size_s > largest_step_s:
        raise ValueError(
            f"simulation.step_size_s={step_size_s} is too large to be stable; use {largest_step_s} or less"
        )


def declared_schema(labels: list[str], floats: list[str]) -> pa.Schema:
    """The published types: labels, the row number, a double for time, and single precision for the rest."""
    fields = [(name, LABEL) for name in labels] + [("sample_index", pa.int32()), ("time_s", pa.float64())]
    fields += [(name, pa.float32()) for name in floats]
    return pa.schema([pa.field(name, kind, nullable=False) for name, kind in fields])
