"""Simulate an episode again from its sidecar alone, and compare the rows."""

import json
import logging
from argparse import ArgumentParser, Namespace

import numpy as np
import pyarrow as pa

from collect_base.names import trust
from collectors.errors import InputError, suggestion
from collectors.read import open_dataset
from collectors.run.components import blaming
from collectors.run.episode import installed_versions, simulate
from collectors.run.records import check_models, rebuild_scene
from collectors.run.sources import (
    changed_sources,
    data_sources,
    file_sources,
    plugin_sources,
    plugin_targets,
    policy_sources,
    recorded_sources,
)
from collectors.store.folder import differences
from collectors.store.spec import EpisodeSpec
from collectors.tools import add_config_option, add_json_option, user_path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=user_path, help="a dataset or a release")
    parser.add_argument("id", help="the episode's id")
    parser.add_argument("--tolerance", type=float, default=0.0, help="the largest difference that passes (default 0)")
    parser.add_argument(
        "--trust", action="store_true", help="import the plugins that the episode names, which runs them"
    )
    add_config_option(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    dataset = open_dataset(arguments.dataset, arguments.config)
    if arguments.id not in dataset:
        hint = suggestion(arguments.id, dataset.ids[:5]) if dataset.ids else "collect it first"
        raise InputError(f"{arguments.dataset} has no finished episode {arguments.id}; {hint}")
    episode = dataset[arguments.id]
    sidecar, stored = episode.metadata, episode.table()
    if not sidecar.get("spec"):
        raise InputError(f"{arguments.id} has no spec in its metadata; only chrono-collect's own episodes replay")
    check_models(sidecar["spec"]["scene"], episode.id, sidecar["versions"])
    plugins = plugin_targets(sidecar["spec"])
    if plugins and not arguments.trust:
        raise InputError(
            f"{episode.id} names the class {min(plugins)}, and importing that runs code; if it is yours, add --trust"
        )
    with blaming(episode.id):
        trust(sorted(plugins))
    scene = rebuild_scene(sidecar["spec"]["scene"], dataset.folder)
    with blaming(""):
        scene.check_installation()
        sources = data_sources(scene) | plugin_sources(plugins) | file_sources(sidecar["spec"])
        sources |= policy_sources([sidecar["spec"]["scenario"]], steady_only=False)
        if changed := changed_sources(recorded_sources(sidecar), sources):
            logging.getLogger(__name__).warning("%s changed since the episode was made", changed)
    spec = EpisodeSpec(episode.id, episode.split, sidecar["shard"], sidecar["spec"]["scenario"])
    with blaming(episode.id):
        replayed, notes, _ = simulate(scene, spec, lambda _: None)

    rows = min(stored.num_rows, replayed.num_rows)
    largest = {name: _difference(stored[name][:rows], replayed[name][:rows]) for name in stored.column_names}
    column = max(largest, key=largest.__getitem__)
    same_end = (stored.num_rows, sidecar["end_reason"]) == (replayed.num_rows, notes["end_reason"])
    passed = same_end and largest[column] <= arguments.tolerance
    if arguments.json:
        result = {"episode_id": episode.id, "ok": passed, "rows": stored.num_rows, "replayed_rows": replayed.num_rows}
        print(
            json.dumps(result | {"largest_difference": largest[column], "column": column if largest[column] else None})
        )
        return int(not passed)
    where = f", in {column}" if largest[column] else ""
    print(f"{episode.id}: the largest difference over {rows:,} rows is {largest[column]:g}{where}")
    if not same_end:
        print(
            f"It ended with {sidecar['end_reason']} after {stored.num_rows:,} rows, and now with "
            f"{notes['end_reason']} after {replayed.num_rows:,}."
        )
    if not passed and (differing := differences(sidecar["versions"], installed_versions())):
        print(f"The software differs: {differing}")
    return int(not passed)


def _difference(stored: pa.ChunkedArray, replayed: pa.ChunkedArray) -> float:
    """For a column that is not a plain number, 1 stands for any difference."""
    if pa.types.is_floating(stored.type) or pa.types.is_integer(stored.type):
        gaps = np.abs(stored.to_numpy().astype(float) - replayed.to_numpy())
        return float(np.nan_to_num(gaps, nan=np.inf).max(initial=0.0))
    if pa.types.is_nested(stored.type):
        return float(not stored.equals(replayed))
    return float(stored.to_pylist() != replayed.to_pylist())
