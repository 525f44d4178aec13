"""What holds for an episode's rows wherever they are stored, and how a failure is reported."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from collect_base.types import Json
from collectors.health import Health
from collectors.read.cameras import period_of
from collectors.store.tables import finite_rows

_LABELS = "episode_id", "scenario_name", "scenario_family", "split"


@dataclass(frozen=True)
class Problem:
    """`set_aside` lists the files whose removal lets a rerun mend it, in a safe order. Empty if none would."""

    file: Path
    message: str
    set_aside: tuple[Path, ...] = ()
    # Whether the message says what to do
    has_remedy: bool = False


@dataclass
class Findings:
    complete: bool = True
    episodes: int = 0
    problems: list[Problem] = field(default_factory=list)
    health: Health = field(default_factory=Health)


def row_problem(table: pa.Table, metadata: Json, record_step_s: float, tolerance_s: float = 1e-6) -> str | None:
    if table.num_rows != metadata["rows"]:
        return f"has {table.num_rows} rows where {metadata['rows']} are recorded"
    if not table.num_rows:
        return None
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and not column.is_valid().to_numpy()[:: period_of(metadata, name)].all():
            return "has missing values"
    if (row := finite_rows(table)) < table.num_rows:
        return f"has a non-finite value in row {row}"
    for label in _LABELS:
        if label in metadata and label in table.column_names and table[label].unique().to_pylist() != [metadata[label]]:
            return f"has rows whose {label} is not {metadata[label]}"
    numbers, times_s = np.arange(table.num_rows), table["time_s"].to_numpy()
    if not np.array_equal(table["sample_index"].to_numpy(), numbers):
        return "has a sample_index that does not count up from 0"
    if np.abs(times_s - times_s[0] - numbers * record_step_s).max() > tolerance_s:
        return f"has a time_s that does not advance by {record_step_s} s a row"
    if "warmup_s" in metadata and not -tolerance_s <= times_s[0] - metadata["warmup_s"] < record_step_s:
        return f"has a time_s that starts at {times_s[0]} s, not at the end of the warm-up"
    if metadata.get("end_reason") == "time_limit" and "duration_s" in metadata:
        left_s = metadata["duration_s"] - times_s[-1]
        if not -tolerance_s <= left_s <= record_step_s + tolerance_s:
            return f"has a time_s that ends at {times_s[-1]} s, not at the episode's duration"
    return None
