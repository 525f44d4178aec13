"""Digests of what decides rows and is not a setting: Chrono's data files, and plugins' code, files and arrays."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from importlib import resources

from collect_base.names import is_ours, targets_in
from collect_base.plugins import digest, source_digests
from collect_base.types import Json
from collectors.run.components import build
from collectors.run.held import array_digests, file_digests, steady_array_digests
from scenarios import Scene
from scenarios.multibody.installation import data_file_digest

type Sources = dict[str, str]


def data_sources(scene: Scene) -> Sources:
    return {f"data/vehicle/{name}": data_file_digest(name) for name in sorted(scene.data_files())}


def plugin_targets(*records: Json) -> frozenset[str]:
    return frozenset(target for record in records for target in targets_in(record) if not is_ours(target))


def plugin_sources(targets: frozenset[str]) -> Sources:
    return dict(sorted(each for target in targets for each in source_digests(target).items()))


def file_sources(*records: Json) -> Sources:
    return {f"the file {name}": value for name, value in sorted(file_digests(list(records)).items())}


def array_sources(record: Json, build_it: Callable[[], object]) -> Sources:
    """Of the component that this record describes, if there is a plugin in it."""
    return dict(sorted(steady_array_digests(build_it).items())) if plugin_targets(record) else {}


def policy_sources(scenarios: Iterable[Json], steady_only: bool = True) -> Sources:
    """The arrays of the plugins that drive these scenarios. One class may drive with several settings."""
    drivers = (each.get("driver") for each in scenarios)
    policies = (each["policy"] for each in drivers if isinstance(each, dict) and isinstance(each.get("policy"), dict))
    found: Sources = {}
    for settings, policy in {json.dumps(each, sort_keys=True): each for each in policies}.items():
        if plugin_targets(policy):
            build_it = partial(build, policy, "driver")
            arrays = steady_array_digests(build_it) if steady_only else array_digests(build_it())
            found |= {f"{name} ({digest(settings)[:6]})": value for name, value in sorted(arrays.items())}
    return found


def recorded_sources(record: Json) -> Sources:
    """A record without any is taken to have had Chrono 10.0.0's own files. Its plugins are unknown."""
    if record.get("sources") is not None:  # a release's episode table has nulls for absent keys
        return record["sources"]
    return json.loads(resources.files(__package__).joinpath("chrono_10_digests.json").read_bytes())


def changed_sources(then: Sources, now: Sources) -> str:
    """Empty if there are none. A file can only come or go with a change in the one that names it."""
    return ", ".join(name for name in now if then.get(name, now[name]) != now[name])
