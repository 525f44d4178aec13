"""Show a plan without running it."""

import dataclasses
import json
from collections import Counter
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.store.files import streamed_file
from collectors.store.spec import SPLITS, split_of

_OVERHEAD_BYTES = 50_000
# Drawing a scenario takes a hundred times as long as finding its split.
_SAMPLE = 10_000


def size_text(size_bytes: float) -> str:
    return tqdm.format_sizeof(size_bytes, "B")


def write_plan(collection: Collection, path: Path) -> None:
    if path.is_dir():
        raise InputError(f"plan_file={path} is a folder; name a file")
    if (
        collection.config.scenario_file
        and path.resolve() == Path(collection.config.scenario_file).expanduser().resolve()
    ):
        raise InputError(f"plan_file={path} would overwrite the scenario_file; name another file")
    with streamed_file(path) as draft, draft.open("w", encoding="utf-8") as file:
        for shard in collection.shards:
            for spec in collection.specs(shard):
                line = {key: value for key, value in dataclasses.asdict(spec).items() if key != "drawn" or value}
                file.write(json.dumps(line) + "\n")


def describe_plan(collection: Collection) -> str:
    plan, covered = collection.plan, collection.covered
    episodes: Counter[str] = Counter()
    rows: Counter[str] = Counter()
    sampled = plan.DRAWS_ALIKE and sum(collection.covered_sizes) > _SAMPLE
    specs = (spec for shard in collection.shards for spec in collection.undrawn_specs(shard))
    for spec in islice(specs, _SAMPLE if sampled else None):
        episodes[spec.split] += 1
        rows[spec.split] += collection.scene.planned_rows(spec.scenario)
    if sampled:
        ids = (name for shard in collection.shards for name in plan.episode_ids(shard)[covered])
        episodes = Counter(split_of(name, plan.validation_ratio) for name in ids)
        rows = Counter(
            {split: int(float(f"{count * rows.total() / _SAMPLE:.3g}")) for split, count in episodes.items()}
        )
    size_bytes = collection.scene.row_bytes() * rows.total() + _OVERHEAD_BYTES * episodes.total()

    def by_split(counts: Counter[str]) -> str:
        return f"{counts.total():,} ({', '.join(f'{counts[split]:,} {split}' for split in SPLITS)})"

    return (
        f"dataset   {collection.plan.name}, in {collection.out}\n"
        f"shards    {len(collection.shards):,}\n"
        f"episodes  {by_split(episodes)}\n"
        f"rows      {'about ' * sampled}{by_split(rows)} if no episode ends early\n"
        f"size      about {size_text(size_bytes)}"
    )
