"""Collect from Python. Settings are those of the command line: as strings, or for plain keys as keywords."""

import json
import os
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read import open_dataset
from collectors.read.dataset import Dataset
from collectors.run import episode
from collectors.run.collection import Collection
from collectors.run.components import blaming
from collectors.run.config import compose
from collectors.run.resume import resumed
from collectors.run.runner import Runner
from collectors.store.spec import EpisodeSpec, split_of

type Folder = str | os.PathLike[str]


class Simulated(NamedTuple):
    """An episode's rows, and what its sidecar would say of them."""

    table: pa.Table
    metadata: Json


def collect(collector: str, *overrides: str, config_dir: Folder | None = None, **keys: Any) -> Dataset:
    """Run or resume a collection in worker processes, and open it.

    Raises ValueError on bad settings, and RuntimeError if episodes failed; the others are kept.
    """
    collection = resumed(_collection(collector, overrides, config_dir, keys))
    if collection.config.dry_run or collection.config.plan_file:
        raise InputError("dry_run and plan_file are for the command line; leave them out")
    collection.check_runnable()
    summary = Runner(collection).run()
    if summary.failed:
        raise RuntimeError(f"{collection.out}: {summary.lines()[-1]}")
    return open_dataset(collection.out)


def simulate(
    collector: str,
    *overrides: str,
    number: int = 0,
    scenario: Json | None = None,
    config_dir: Folder | None = None,
    **keys: Any,
) -> Simulated:
    """Simulate one episode in this process, and write nothing: the plan's `number`-th, or your own `scenario`."""
    collection = _collection(collector, overrides, config_dir, keys)
    collection.check_installation()
    specs = (spec for shard in collection.shards for spec in collection.specs(shard))
    if number < 0 or (spec := next(islice(specs, number, None), None)) is None:
        raise InputError(f"the plan has no episode number={number}; count from 0, or raise episodes")
    if scenario is not None:
        with blaming("scenario", joiner=": "):
            checked = collection.scene.checked_scenario({"name": "episode"} | scenario)
        name, ratio = checked["name"], collection.config.validation_ratio
        spec = collection.with_draws(EpisodeSpec(name, split_of(name, ratio), 0, checked))
    table, notes, _ = episode.simulate(collection.scene_for(spec), spec, lambda _: None)
    return Simulated(table, notes)


def _collection(collector: str, overrides: tuple[str, ...], config_dir: Folder | None, keys: Json) -> Collection:
    typed = [
        f"{key}={value if isinstance(value, str | os.PathLike) else json.dumps(value, default=float)}"
        for key, value in keys.items()
    ]
    return Collection(compose(collector, [*overrides, *typed], Path(config_dir).expanduser() if config_dir else None))
