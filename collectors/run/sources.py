"""Digests of what decides rows and is not a setting: Chrono's data files, and the code of plugins."""

import json
from importlib import resources

from collect_base.names import is_ours, targets_in
from collect_base.plugins import source_digests
from collect_base.types import Json
from scenarios import Scene
from scenarios.multibody.installation import data_file_digest

type Sources = dict[str, str]


def data_sources(scene: Scene) -> Sources:
    return {f"data/vehicle/{name}": data_file_digest(name) for name in sorted(scene.data_files())}


def plugin_targets(*records: Json) -> frozenset[str]:
    return frozenset(target for record in records for target in targets_in(record) if not is_ours(target))


def plugin_sources(targets: frozenset[str]) -> Sources:
    return dict(sorted(each for target in targets for each in source_digests(target).items()))


def recorded_sources(record: Json) -> Sources:
    """A record without any is taken to have had Chrono 10.0.0's own files. Its plugins are unknown."""
    if record.get("sources") is not None:  # a release's episode table has nulls for absent keys
        return record["sources"]
    return json.loads(resources.files(__package__).joinpath("chrono_10_digests.json").read_bytes())


def changed_sources(then: Sources, now: Sources) -> str:
    """Empty if there are none. A file can only come or go with a change in the one that names it."""
    return ", ".join(name for name in now if then.get(name, now[name]) != now[name])
