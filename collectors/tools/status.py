"""Count done, failed and missing episodes. It reads listings, indices and the last bytes of each file."""

import json
from argparse import ArgumentParser, Namespace

from collect_base.types import Json
from collectors.store.folder import DatasetFolder
from collectors.store.shard import Shard
from collectors.tools import add_json_option, user_path

_COUNTS = "planned", "done", "failed", "missing"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=user_path)
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    folder = DatasetFolder.open(arguments.dataset)
    shards = [
        {"shard": number, **_count(folder.shard(number), size, folder.is_recorded)}
        for number, size in enumerate(folder.shard_sizes())
    ]
    total = {count: sum(shard[count] for shard in shards) for count in _COUNTS}
    total["complete"] = (folder.is_recorded or bool(folder.planned_sizes())) and all(
        shard["complete"] for shard in shards
    )
    if arguments.json:
        print(json.dumps({"name": folder.manifest["name"], **total, "shards": shards}, indent=2))
        return 0
    print(f"{'shard':>5}", *(f"{count:>9}" for count in _COUNTS))
    for row in [*shards, {"shard": "total", **total}]:
        print(f"{row['shard']:>5}", *(f"{row[count]:>9,}" for count in _COUNTS), " complete" if row["complete"] else "")
    if total["failed"]:
        print(f"Why episodes failed: {folder.path}/shard_*/failures/")
    return 0


def _count(shard: Shard, planned: int, is_recorded: bool) -> Json:
    whole = shard.whole_ids()
    done, failed = len(whole), sorted(shard.failed_ids())
    return {
        "planned": planned,
        "done": done,
        "failed": len(failed),
        "missing": max(planned - done - len(failed), 0),
        "complete": done == planned if is_recorded else shard.is_complete(planned, whole),
        "failed_ids": failed,
    }
