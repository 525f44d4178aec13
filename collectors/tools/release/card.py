"""The dataset card, whose header tells Hugging Face `datasets` how to load the release."""

import yaml

from collect_base.types import Json
from collectors.health import health_text
from collectors.store.assets import digests_in
from collectors.store.files import write_file
from collectors.store.release_folder import ReleaseFolder
from collectors.store.spec import SPLITS
from terrain.bumpy import ASSETS, NOT_PUBLISHED, PUBLISHED_SHA256
from terrain.maps.copies import joint_digest

_OWN_TEXT = "<!-- A new export rewrites everything above this line, and keeps what is below it. -->\n"
_SIZES = "1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T"

_BODY = """\
# {title}

Simulated with [Project Chrono](https://projectchrono.org) by chrono-collect, in the layout of the NeDM datasets.
These are not the published NeDM or DreamerBench rows: each episode's metadata names its settings and software.
{maps}
| config | episodes (train / val) | rows (train / val) | columns | row step (s) | collected as |
|---|---|---|---|---|---|
{table}

## Health

An episode that breaks down ends before the first row that its model cannot vouch for, and its `end_reason` says why.

{health}

## Loading

```python
from datasets import load_dataset

rows = load_dataset("{repo}", "{config}", streaming=True)
episodes = load_dataset("{repo}", "{config}_episodes")
```

An episode is one contiguous run of rows in one file of `raw/<config>/<split>/`, and its split follows from its id.
`episodes.parquet` has a row for each episode; its `end_reason` says why the episode stopped. Units are SI, and the
world frame is x forward, y left, z up. `release_manifest.json` has every file's checksum.

"""


def write_card(release: ReleaseFolder) -> None:
    path, configs = release.path / "README.md", release.configs
    earlier = path.read_text(encoding="utf-8") if path.exists() else ""
    # A card from elsewhere has no marker, and all of its text is someone's own.
    own_text = earlier.partition(_OWN_TEXT)[2] if _OWN_TEXT in earlier else earlier.split("\n---\n", 1)[-1]
    default = "hmmwv_flat" if "hmmwv_flat" in configs else min(configs)
    repo = release.manifest["repo_id"]
    header = {
        "license": "bsd-3-clause",
        "pretty_name": f"Project Chrono simulations: {', '.join(sorted(configs))}",
        "tags": ["project-chrono", "simulation", "robotics", "vehicle-dynamics"],
        "task_categories": ["time-series-forecasting", "robotics"],
        "size_categories": [_size_category(sum(listed["rows"] for listed in configs.values()))],
        "configs": [each for name in sorted(configs) for each in _configs(release, name, name == default)],
    }
    table = "\n".join(_table_row(name, configs[name]) for name in sorted(configs))
    health = "\n".join(f"- `{name}`: {_health(configs[name])}." for name in sorted(configs))
    body = _BODY.format(
        title=header["pretty_name"],
        table=table,
        maps=_maps(release),
        health=health,
        repo=repo or "path/to/this/folder",
        config=default,
    )
    write_file(path, f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n{body}{_OWN_TEXT}{own_text}".encode())


def _configs(release: ReleaseFolder, name: str, default: bool) -> list[Json]:
    files = []
    for split in SPLITS:
        # `datasets` fails on files without rows, so where there are any the others are named one by one.
        paths = [f"raw/{name}/{split}/{shard}.parquet" for shard in release.configs[name]["shards"]]
        if filled := [path for path in paths if release.manifest["files"][path]["rows"]]:
            files.append({"split": split, "path": f"raw/{name}/{split}/*.parquet" if filled == paths else filled})
    return [
        {"config_name": name, **({"default": True} if default else {}), "data_files": files},
        {"config_name": f"{name}_episodes", "data_files": f"raw/{name}/episodes.parquet"},
    ]


def _table_row(name: str, listed: Json) -> str:
    counts = (" / ".join(f"{listed['splits'][split][what]:,}" for split in SPLITS) for what in ("episodes", "rows"))
    sources = ", ".join(source["name"] for source in listed.get("sources", []))
    sources += "" if listed.get("complete", True) else " (incomplete)"
    cells = f"`{name}`", *counts, len(listed["columns"]), listed.get("record_step_s", ""), sources
    return f"| {' | '.join(map(str, cells))} |"


def _maps(release: ReleaseFolder) -> str:
    maps = digests_in(ASSETS, {name: listed["sha256"] for name, listed in release.manifest["files"].items()})
    published = joint_digest(maps.items()) == PUBLISHED_SHA256
    return f"\n{f'The maps in {ASSETS} are those that NeDM published.' if published else NOT_PUBLISHED}\n" * bool(maps)


def _health(listed: Json) -> str:
    return health_text(listed["health"]) if "health" in listed else "not recorded; `verify` measures it"


def _size_category(rows: int) -> str:
    step = len(str(rows)) - 4
    return "n<1K" if step < 0 else f"{_SIZES[step]}<n<{_SIZES[step + 1]}"
