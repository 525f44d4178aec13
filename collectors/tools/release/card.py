"""The dataset card, whose header tells Hugging Face `datasets` how to load the release."""

import io
import json
import re
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from collect_base.text import check_yaml_events, decoded
from collect_base.types import Json
from collectors.errors import InputError
from collectors.health import health_text
from collectors.store.assets import digests_in
from collectors.store.files import write_file
from collectors.store.release_folder import MOST_ENTRIES, ReleaseFolder, rows_file_names
from collectors.store.spec import SPLITS
from terrain.bumpy import ASSETS, NOT_PUBLISHED, PUBLISHED_SHA256
from terrain.maps.copies import joint_digest

_OWN_TEXT = "<!-- A new export rewrites everything above this line, and keeps what is below it. -->\n"
_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_TITLE = "Project Chrono simulations: "
_MOST_REPEATED_VALUES = 10_000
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

rows = load_dataset({repo}, {config}, streaming=True)
episodes = load_dataset({repo}, {episodes})
```

An episode is one contiguous run of rows in one file of `raw/<config>/<split>/`, and its split follows from its id.
`episodes.parquet` has a row for each episode; its `end_reason` says why the episode stopped. Units are SI, and the
world frame is x forward, y left, z up. `release_manifest.json` has every file's checksum.

"""


class Card(NamedTuple):
    """What is there already: its header with the user's keys and comments, and the user's text."""

    header: Any
    own_text: str


def read_card(release: ReleaseFolder) -> Card:
    path = release.path / "README.md"
    try:
        text = decoded(path.read_bytes()).replace("\r\n", "\n") if path.exists() else ""
        found = _HEADER.match(text)
        check_yaml_events(YAML().parse(found[1] if found else ""), _MOST_REPEATED_VALUES)
        header = found and YAML().load(found[1])
        if header and not (isinstance(header, dict) and isinstance(header.get("configs", []), list)):
            raise ValueError("it should be keys and values, with a list for configs")
    except (ValueError, YAMLError) as error:
        raise InputError(f"cannot read the header of {path} ({' '.join(str(error).split())}); correct it") from None
    # A card from elsewhere has no marker, and all of its text is someone's own.
    own_text = text.partition(_OWN_TEXT)[2] if _OWN_TEXT in text else text.removeprefix(found[0] if found else "")
    return Card(header or {}, own_text)


def write_card(release: ReleaseFolder, earlier: Card) -> None:
    configs, header = release.configs, earlier.header
    default = "hmmwv_flat" if "hmmwv_flat" in configs else min(configs)
    if not header:
        header["license"] = "bsd-3-clause"
        header["tags"] = ["project-chrono", "simulation", "robotics", "vehicle-dynamics"]
        header["task_categories"] = ["time-series-forecasting", "robotics"]
    if str(header.get("pretty_name", _TITLE)).startswith(_TITLE):
        header["pretty_name"] = _TITLE + ", ".join(sorted(configs))
    header["size_categories"] = [_size_category(sum(listed["rows"] for listed in configs.values()))]
    ours = {f"{name}{ending}" for name in configs for ending in ("", "_episodes")}
    listed = [each for each in header.get("configs", []) if isinstance(each, dict)]
    theirs = [each for each in listed if str(each.get("config_name")) not in ours]
    marked = None if any(each.get("default") for each in theirs) else default
    header["configs"] = [each for name in sorted(configs) for each in _configs(release, name, name == marked)] + theirs
    body = _BODY.format(
        title=_plain(header["pretty_name"]),
        table="\n".join(_table_row(name, configs[name]) for name in sorted(configs)),
        maps=_maps(release),
        health="\n".join(f"- {_code(name)}: {_plain(_health(configs[name]))}." for name in sorted(configs)),
        repo=json.dumps(str(release.manifest["repo_id"] or "path/to/this/folder")),
        config=json.dumps(default),
        episodes=json.dumps(f"{default}_episodes"),
    )
    YAML().dump(header, dumped := io.StringIO())
    text = f"---\n{dumped.getvalue()}---\n\n{body}{_OWN_TEXT}{earlier.own_text}"
    write_file(release.path / "README.md", text.encode())


def _plain(text: object) -> str:
    """As Markdown that shows just this."""
    return re.sub(r"[\\`*<>\[\]|&]", r"\\\g<0>", " ".join(str(text).split()))


def _code(name: str) -> str:
    return f"`{name}`" if _plain(name) == name else _plain(name)


def _configs(release: ReleaseFolder, name: str, default: bool) -> list[Json]:
    files = []
    for split in SPLITS:
        # `datasets` fails on files without rows, so where there are any the others are named one by one.
        paths = [f"raw/{name}/{each}" for each in rows_file_names(release.configs[name]["shards"], split).values()]
        pattern = f"raw/{name}/{split}/{'*/' * (len(paths) > MOST_ENTRIES)}*.parquet"
        if filled := [path for path in paths if release.manifest["files"][path]["rows"]]:
            files.append({"split": split, "path": pattern if filled == paths else filled})
    return [
        {"config_name": name, **({"default": True} if default else {}), "data_files": files},
        {"config_name": f"{name}_episodes", "data_files": f"raw/{name}/episodes.parquet"},
    ]


def _table_row(name: str, listed: Json) -> str:
    counts = (" / ".join(f"{listed['splits'][split][what]:,}" for split in SPLITS) for what in ("episodes", "rows"))
    sources = ", ".join(source["name"] for source in listed.get("sources", []))
    sources += "" if listed.get("complete", True) else " (incomplete)"
    cells = *counts, len(listed["columns"]), listed.get("record_step_s", ""), sources
    return f"| {_code(name)} | {' | '.join(map(_plain, cells))} |"


def _maps(release: ReleaseFolder) -> str:
    maps = digests_in(ASSETS, {name: listed["sha256"] for name, listed in release.manifest["files"].items()})
    published = joint_digest(maps.items()) == PUBLISHED_SHA256
    return f"\n{f'The maps in {ASSETS} are those that NeDM published.' if published else NOT_PUBLISHED}\n" * bool(maps)


def _health(listed: Json) -> str:
    return health_text(listed["health"]) if "health" in listed else "not recorded; `verify` measures it"


def _size_category(rows: int) -> str:
    step = len(str(rows)) - 4
    return "n<1K" if step < 0 else f"{_SIZES[step]}<n<{_SIZES[step + 1]}"
