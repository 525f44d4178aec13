"""Collect from Python. Settings are those of the command line: as strings, or as keywords."""

import dataclasses
from typing import Any, NamedTuple

import pyarrow as pa

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read import open_dataset
from collectors.read.dataset import Dataset
from collectors.run import episode
from collectors.run.collection import Collection
from collectors.run.keywords import Folder, check_recordable, request_of
from collectors.run.resume import resumed
from collectors.run.runner import Runner
from scenarios.continuations import forget_branch_point


class Simulated(NamedTuple):
    """An episode's rows, and what its sidecar would say of them."""

    table: pa.Table
    metadata: Json


def collect(collector: str, *overrides: str, config_dir: Folder | None = None, **keys: Any) -> Dataset:
    """Run or resume a collection in worker processes, and open it.

    Raises ValueError on bad settings, and RuntimeError if episodes failed; the others are kept.
    """
    request = request_of(collector, overrides, config_dir, keys)
    for group in ("driver", "terrain"):
        check_recordable(request, group, in_workers=True)
    collection = resumed(Collection(dataclasses.replace(request, driver=None)))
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
    collection = Collection(request_of(collector, overrides, config_dir, keys))
    collection.check_installation()
    spec = collection.nth_spec(number)
    if scenario is not None:
        spec = collection.spec_of({"name": "episode"} | scenario)
    forget_branch_point()
    table, notes, _ = episode.simulate(collection.scene_for(spec), spec, lambda _: None)
    return Simulated(table, notes)
