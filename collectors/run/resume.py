"""A command that resumes a folder takes the keys that it leaves unset from the folder's record."""

import dataclasses
import logging
from collections.abc import Iterator

from collect_base.types import Json
from collectors.run.collection import Collection
from collectors.run.config import Request
from collectors.run.config_files import CLASS_GROUPS, groups
from collectors.run.records import as_settings, check_models, completed
from collectors.run.sources import plugin_targets
from collectors.store.folder import MANIFEST, DatasetFolder, differences, flattened
from scenarios.vehicles.wheeled.files.lookup import OF_CHRONO
from terrain.base import DATASET_FOLDER

# These say which collector runs, and on which kind of plan.
_ALWAYS_SET = "_target_", "scenario_file"


def resumed(collection: Collection) -> Collection:
    """The collection itself, or the one that its folder holds. Refuses a folder that differs in a key that is set."""
    folder = DatasetFolder.open(collection.out) if (collection.out / MANIFEST).is_file() else None
    if folder is None or folder.is_recorded:
        return collection
    request, recorded = collection.request, completed(folder.settings) | {"sources": None}
    there = flattened(recorded) | {"episodes": _episodes(folder) or request.config.episodes}
    here = flattened(collection.settings) | {"episodes": request.config.episodes}
    if _is_set("episodes", request):  # raising it extends the folder
        there["episodes"] = here["episodes"]
    if not differences(there, here):
        return collection

    check_models(recorded["scene"], collection.out, folder.versions())
    # A record must not make us import a plugin that the command does not name.
    is_ours_to_run = plugin_targets(recorded) <= plugin_targets(collection.settings) or request.config.trust
    fixed = set(_fixed_keys(request, there, here)) if is_ours_to_run else there.keys() | here.keys()
    if differing := differences(there, there | {key: here.get(key) for key in here | there if key in fixed}):
        collection.refuse(folder, differing)
    kept = Collection(_as_recorded(request, folder, there["episodes"]))
    kept.out = collection.out
    logging.getLogger(__name__).warning(
        "%s keeps its own values of the keys that you left unset: %s; a new out= gets the defaults",
        collection.out,
        differences(there, here, ("there", "by default")),
    )
    return kept


def _episodes(folder: DatasetFolder) -> int:
    """As the key would have it. 0 if the folder's plan does not follow from that key."""
    is_drawn = "driver" in folder.settings
    return sum(folder.planned_sizes()) // (1 + folder.settings.get("branches", 0)) if is_drawn else 0


def _fixed_keys(request: Request, there: Json, here: Json) -> Iterator[str]:
    """Those that the command decides: by typing them, through the content of its files, or by its options."""
    for key in there.keys() | here.keys():
        value = here.get(key)
        names_a_file = isinstance(value, str) and value.startswith((DATASET_FOLDER, OF_CHRONO))
        is_set = _is_set(key, request) and (key != "randomize.seed" or key in here)
        if is_set or names_a_file or (value and key.endswith(("sha256", "reader_version"))):
            yield key
    options = groups(request.collector, request.config_dir)
    words = [request.config.tag, *(option for group in request.given for option in options.get(group, ()))]
    if any((f"_{word}_" in f"_{there['name']}_") != (f"_{word}_" in f"_{here['name']}_") for word in words if word):
        yield "name"


def _is_set(key: str, request: Request) -> bool:
    """Also by a key that holds it or lies within it, and whether it is drawn or not."""
    chosen = [f"{group}._target_".replace("under", "terrain.under") for group in request.given if group in CLASS_GROUPS]
    own = *_ALWAYS_SET, *chosen, *request.given.difference(CLASS_GROUPS), *request.spelled_out
    paths = {f"{each.removeprefix('scene.')}." for each in (key, key.removeprefix("randomize."))}
    return any(
        path.startswith(typed) or typed.startswith(path)
        for typed in (f"{each.removeprefix('scene.')}." for each in own)
        for path in paths
    )


def _as_recorded(request: Request, folder: DatasetFolder, episodes: int) -> Request:
    recorded, config = completed(folder.settings), request.config
    drawn = dict(recorded.get("randomize", {}))
    seed = recorded.get("seed", drawn.pop("seed", config.seed))
    plan = {key: recorded.get(key) for key in ("dataset", "shards", "start", "branch_after_s", "branch_duration_s")}
    config = dataclasses.replace(
        config,
        scene=as_settings(recorded["scene"], folder.path),
        driver=recorded.get("driver") or config.driver,
        randomize=drawn or None,
        seed=seed,
        episodes=episodes,
        branches=recorded.get("branches", 0),
        validation_ratio=recorded["validation_ratio"],
        **plan,
    )
    names = folder.manifest["config_name"], recorded["name"]
    return dataclasses.replace(request, config=config, given=request.given - drawn.keys(), recorded_names=names)
