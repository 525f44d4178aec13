"""The types of a collector's keys. The keys inside a group are typed by the dataclass that its `_target_` names."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

type Group = dict[str, Any]

MOST_EPISODES, MOST_SHARDS = 10_000_000, 100_000


@dataclass(frozen=True, config=ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
class DriveColumns:
    """A recorded drive's columns by their names, the factors that scale them, and what happens between two rows."""

    time: str | None = None
    steering: str | None = None
    throttle: str | None = None
    braking: str | None = None
    pedal: str | None = None
    reverse: str | None = None
    time_scale: Annotated[float, Field(gt=0)] = 1.0
    steering_scale: float = 1.0
    throttle_scale: float = 1.0
    braking_scale: float = 1.0
    pedal_scale: float = 1.0
    reverse_scale: float = 1.0
    between: Literal["hold", "linear"] | None = None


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
    drive: DriveColumns | None = None
    trust: Annotated[bool, Field(strict=True)] = False
    tag: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$", coerce_numbers_to_str=True)] | None = None
