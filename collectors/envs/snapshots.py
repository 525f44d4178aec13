"""An environment's snapshot, and what it takes to restore one into other physics."""

import dataclasses
from typing import Any, NamedTuple

from collect_base.types import Json
from collectors.envs.attempt import Attempt
from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.components import with_values
from collectors.store.folder import flattened
from collectors.store.spec import EpisodeSpec
from scenarios.stepped import SteppedScene

NO_SNAPSHOT = "this is no snapshot of an environment with these settings"


class Settings(NamedTuple):
    """`exact` tells any two environments apart, and so does `nominal`, but for what they draw.

    Of the `scene`'s record some keys may differ, and of the `rest` nothing.
    """

    exact: str
    nominal: str
    scene: Json
    rest: str


class Snapshot(NamedTuple):
    settings: Settings
    attempt: Attempt
    world: object


def adopted_spec(saved: Snapshot, own: Settings, collection: Collection, scene: SteppedScene[Any]) -> EpisodeSpec:
    """The snapshot's episode on the same ground, with the physics that this collection would give it."""
    theirs = saved.attempt.spec
    if saved.settings.rest != own.rest:
        raise InputError(f"{NO_SNAPSHOT}; make both in the same way")
    drawn = {key: value for key, value in theirs.drawn.items() if not scene.may_differ(key)}
    drawn |= {key: value for key, value in collection.with_draws(theirs).drawn.items() if scene.may_differ(key)}
    spec = dataclasses.replace(theirs, drawn=drawn)
    there, here = _physics(saved.settings, theirs), _physics(own, spec)
    for key in there | here:
        if there.get(key) != here.get(key) and not scene.may_differ(key):
            raise InputError(f"{NO_SNAPSHOT}: {key} is {there.get(key)} there and {here.get(key)} here; match them")
    return spec


def _physics(settings: Settings, spec: EpisodeSpec) -> Json:
    return flattened({"scene": with_values(settings.scene, spec.drawn)})
