"""Collect from Python. Settings are those of the command line: as strings, or as keywords."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read import open_dataset
from collectors.read.dataset import Dataset
from collectors.run import episode
from collectors.run.collection import Collection
from collectors.run.components import blaming
from collectors.run.keywords import Folder, check_recordable, request_of
from collectors.run.resume import resumed
from collectors.run.runner import Runner
from scenarios import Scene
from scenarios.continuations import Takeover, forget_branch_point, split_continuation
from scenarios.stepped import SteppedScene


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
    commands: ArrayLike | None = None,
    control_step_s: float | None = None,
    config_dir: Folder | None = None,
    **keys: Any,
) -> Simulated:
    """Simulate one episode in this process, and write nothing: the plan's `number`-th, or your own `scenario`.

    `commands` take over at its first row. Each holds for `control_step_s`, by default for one row.
    """
    collection = Collection(request_of(collector, overrides, config_dir, keys))
    collection.check_installation()
    spec = collection.nth_spec(number)
    if scenario is not None:
        spec = collection.spec_of({"name": "episode"} | scenario)
    if commands is not None:
        spec = collection.spec_of(_commanded(collection.scene_for(spec), spec.scenario, commands, control_step_s))
    elif control_step_s is not None:
        raise InputError("control_step_s says how long each of the commands holds; give commands, or leave it out")
    forget_branch_point()
    table, notes, _ = episode.simulate(collection.scene_for(spec), spec, lambda _: None)
    return Simulated(table, notes)


def _commanded(scene: Scene, scenario: Json, commands: ArrayLike, control_step_s: float | None) -> Json:
    if not isinstance(scene, SteppedScene) or split_continuation(scenario)[1]:
        raise InputError("commands cannot take over a plugin's scene, a branch or an agent's episode; choose another")
    if np.ndim(commands) != 2 or not np.size(commands):
        raise InputError(f"commands should have a row for each step, of {', '.join(scene.action.columns)}")
    step_s = scene.simulation.record_step_s if control_step_s is None else control_step_s
    with blaming("commands", joiner=": "):
        scene.ticks_in(step_s, "control_step_s")
        actions = [scene.action.clamped(each, "one is").tolist() for each in np.asarray(commands).tolist()]
        duration_s = round(len(actions) * step_s, 10)
        takeover = Takeover(parent=scenario["name"], control_step_s=step_s, duration_s=duration_s, actions=actions)
        return scene.retimed(scenario, duration_s, warm_up=True) | takeover.as_json()
