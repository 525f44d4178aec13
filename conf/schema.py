"""The types of a collector's keys. The keys inside a group are typed by the dataclass that its `_target_` names."""

from typing import Annotated, Any, Literal

import webencodings
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

type Group = dict[str, Any]

MOST_EPISODES, MOST_SHARDS = 10_000_000, 100_000
# In place of a column's name: the drive has no such channel.
NO_COLUMN = "none"


@dataclass(frozen=True, config=ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
class DriveColumns:
    """A recorded drive's columns by their names, the factors that scale them, and what happens between two rows."""

    time: str | None = None
    steering: str | None = None
    throttle: str | None = None
    braking: str | None = None
    pedal: str | None = None
    reverse: str | None = None
    # Unset, a factor follows from the column's unit.
    time_scale: Annotated[float, Field(gt=0)] | None = None
    steering_scale: float | None = None
    throttle_scale: float | None = None
    braking_scale: float | None = None
    pedal_scale: float | None = None
    reverse_scale: float | None = None
    between: Literal["hold", "linear"] | None = None
    rate_hz: Annotated[float, Field(gt=0)] | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.rate_hz and (self.time or self.time_scale):
            raise ValueError("rate_hz takes the place of a column for time; leave one out")
        if not webencodings.lookup(self.encoding):
            raise ValueError(f"there is no encoding {self.encoding}; give one such as cp1252, shift_jis or utf-16le")


@dataclass(frozen=True, config=ConfigDict(extra="forbid", allow_inf_nan=False))
class CollectorConfig:
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] | None
    out: Annotated[str, Field(min_length=1)] | None
    episodes: Annotated[int, Field(strict=True, ge=1, le=MOST_EPISODES)]
    shards: Annotated[int, Field(strict=True, ge=1, le=MOST_SHARDS)] | None
    shard: Annotated[int, Field(strict=True, ge=0)] | None
    limit: Annotated[int, Field(strict=True, ge=1)] | None
    jobs: Annotated[int, Field(strict=True, ge=1, le=1024)] | None
    scenario_file: Annotated[str, Field(min_length=1)] | None
    dry_run: Annotated[bool, Field(strict=True)]
    plan_file: Annotated[str, Field(min_length=1)] | None
    validation_ratio: Annotated[float, Field(strict=True, ge=0, le=1)]
    stall_timeout_s: Annotated[float, Field(strict=True, gt=0)]
    allow_changed_sources: Annotated[bool, Field(strict=True)]
    threads: Annotated[int, Field(strict=True, ge=1, le=256)]

    scene: Group
    simulation: Group
    driver: Group
    vehicle: Group | None = None
    terrain: Group | None = None
    engine: Group | None = None
    cameras: Group | None = None
    lidar: Group | None = None
    sensors: Group | None = None
    randomize: Group | None = None
    dataset: Group | None = None
    channels: list[str] | str | None = None
    start: Group | None = None
    parts: Annotated[int, Field(strict=True, ge=1, le=MOST_SHARDS)] = 1
    part: Annotated[int, Field(strict=True, ge=0)] | None = None
    branches: Annotated[int, Field(strict=True, ge=0, le=1000)] = 0
    branch_after_s: Annotated[float, Field(strict=True, ge=0, le=3600)] | None = None
    branch_duration_s: Annotated[float, Field(strict=True, gt=0, le=3600)] | None = None
    patches: Group | None = None
    obstacles: Group | None = None
    drive: DriveColumns | None = None
    trust: Annotated[bool, Field(strict=True)] = False
    tag: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$", coerce_numbers_to_str=True)] | None = None
