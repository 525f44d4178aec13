"""A command that made a folder resumes it, even where a default has changed since."""

import copy
import dataclasses
import logging
from contextlib import suppress

from collect_base.names import is_ours, stable_name
from collectors.errors import InputError
from collectors.run.collection import DEFAULTS_VERSION, Collection
from collectors.run.config import JOINT_KEYS, Request
from collectors.run.randomization import AROUND, ON_SOIL
from collectors.store.folder import MANIFEST, DatasetFolder, differences
from scenarios.multibody.backends import best_for_chrono


def resumed(collection: Collection) -> Collection:
    """The collection itself, or the same command under the defaults that its folder was made with."""
    if not (collection.out / MANIFEST).is_file():
        return _under_its_former_name(collection) or collection
    folder = DatasetFolder.open(collection.out)
    version, differing = folder.manifest.get("defaults_version", 1), collection.differences_from(folder)
    if version >= DEFAULTS_VERSION or not differing:
        return collection
    request = collection.request
    for later in sorted(_UNDO, reverse=True):
        request = _UNDO[later](request) if later > version else request
    with suppress(InputError):
        former = Collection(request)
        former.out = collection.out
        if not former.differences_from(folder):
            logging.getLogger(__name__).warning(
                "%s was made under earlier defaults, and keeps them: %s; a new out= gets today's",
                collection.out,
                differences(former.settings, collection.settings, ("there", "today"), most=20),
            )
        # If it is refused, then for the keys that the user has changed.
        return min(former, collection, key=lambda each: len(each.differences_from(folder)))
    return collection


def _under_its_former_name(collection: Collection) -> Collection | None:
    """Such a name was shared, so the folder may hold other data. Then this collection starts its own."""
    if collection.config.out or not (collection.former_out / MANIFEST).is_file():
        return None
    with suppress(InputError):
        folder, moved = DatasetFolder.open(collection.former_out), copy.copy(collection)
        moved.out = collection.former_out
        if folder.manifest.get("defaults_version", 1) < 5 and not (former := resumed(moved)).differences_from(folder):
            return former
    return None


def _before_version_2(request: Request) -> Request:
    """Plugins got the published joints, actions were not rounded, and a preset's range ignored the chosen value."""
    scene, preset = request.config.scene, request.config.randomize
    if request.collector == "hmmwv" and not request.given & JOINT_KEYS:
        scene = scene | {"exact_joints": False}
    if is_ours(scene.get("_target_")) and "round_actions" not in scene:
        scene = scene | {"round_actions": False}
    preset = preset and {
        key: {name: part for name, part in value.items() if name != AROUND} if isinstance(value, dict) else value
        for key, value in preset.items()
        if key != ON_SOIL
    }
    return dataclasses.replace(request, config=dataclasses.replace(request.config, scene=scene, randomize=preset))


def _before_version_3(request: Request) -> Request:
    """Chrono took the steps."""
    scene, engine = request.config.scene, request.config.scene.get("engine")
    if isinstance(engine, dict) and stable_name(engine.get("_target_")) == "scenarios.Core":
        solver = engine.get("solver", "auto")
        scene = scene | {"engine": engine | {"solver": best_for_chrono() if solver == "auto" else solver}}
    return dataclasses.replace(request, config=dataclasses.replace(request.config, scene=scene))


def _before_version_5(request: Request) -> Request:
    """Other maps, soils and drivers had the same ids."""
    return dataclasses.replace(request, full_names=False)


# Version 4 changed only the soil, whose earlier folders have a vehicle model that is gone.
_UNDO = {2: _before_version_2, 3: _before_version_3, 5: _before_version_5}
