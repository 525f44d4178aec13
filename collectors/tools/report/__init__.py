"""Write one self-contained HTML page about a dataset."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from importlib import resources

import jinja2
import numpy as np
import pyarrow as pa

from collect_base.types import Json
from collectors.errors import InputError
from collectors.health import Health, Inspector
from collectors.read import open_dataset
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.store.files import write_file
from collectors.tools import add_config_option, user_path, with_bar
from collectors.tools.frames import has_pictures, picture_columns
from collectors.tools.report import figures
from collectors.tools.report.sample import choose_plotted, draw_sample
from collectors.tools.report.spikes import FEW_ROWS, Spikes
from scenarios.tabletop.filming.cameras import STREAMS
from terrain.obstacles.field import OBSTACLES
from terrain.soil import RUT_MAP

_MAP_PANELS = 6
_SAMPLE_EPISODES = 4
_ANIMATIONS = 2
_LISTED_GROUPS = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=user_path, help="a dataset or a release")
    parser.add_argument("--out", type=user_path, help="the page to write (default: report.html in the dataset)")
    add_config_option(parser)


def run(arguments: Namespace) -> int:
    dataset = open_dataset(arguments.dataset, arguments.config)
    if not dataset.rows:
        raise InputError(f"{arguments.dataset} has no rows yet; run the collector first")
    out = arguments.out or arguments.dataset / "report.html"
    if out.is_dir():
        out /= "report.html"
    if out.exists() and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} exists and is not an HTML page; name another file")
    template = resources.files(__name__).joinpath("page.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(_content(dataset))
    write_file(out, page.encode(errors="replace"))
    print(f"The report is in {out.resolve()}")
    return 0


def _content(dataset: Dataset) -> Json:
    groups: dict[str, list[str]] = {"Family": [], "Split": [], "End reason": []}
    by_map: dict[str | None, list[StoredEpisode]] = {}
    health, inspector = Health(), Inspector(dataset.folder)
    for episode in with_bar(dataset, "Counting"):
        metadata = episode.metadata
        health.add(metadata.get("end_reason"), episode.rows, metadata.get("standstill_rows"), metadata.get("tallies"))
        values = episode.family, episode.split, metadata.get("end_reason") or "not recorded"
        for names, value in zip(groups.values(), values, strict=True):
            names.append(value)
        if episode.rows:
            by_map.setdefault(metadata.get("height_map"), []).append(episode)

    episodes = [episode for episode in dataset if episode.rows]
    pictures = picture_columns(dataset)
    schema = episodes[0].table([name for name in dataset.columns if name not in pictures]).schema
    plotted, sampled = choose_plotted(dataset.kind, schema), draw_sample(episodes)
    findings = _findings(sampled, schema, inspector)
    health.impossible, health.without_ground = inspector.health.impossible, inspector.health.without_ground
    health.defects = inspector.health.defects
    if health.judged_rows < dataset.rows:  # early sidecars have no count
        health.judged_rows, health.standstill_rows = inspector.health.judged_rows, inspector.health.standstill_rows
    if health.tallies["frames"] < dataset.rows:
        health.tallies = inspector.health.tallies
    coverage = np.concatenate([figures.thinned(each.numpy(plotted.all)) for each in with_bar(sampled, "Sampling")])
    columns = dict(zip(plotted.all, coverage.T, strict=True))
    maps = sorted(by_map.items(), key=lambda item: -len(item[1]))[:_MAP_PANELS] if plotted.path else []
    examples = list({episode.family: episode for episode in reversed(sampled)}.values())
    examples += [episode for episode in sampled if episode not in examples]
    return {
        "dataset": dataset,
        "sampled": len(sampled),
        "health": health,
        **findings,
        "counts": {title: _count(dataset, names) for title, names in groups.items()},
        "paths": [
            (name, len(drawn), figures.paths(drawn, plotted.path, ground))
            for name, on_map in maps
            for drawn, ground in [(draw_sample(on_map), inspector.ground(on_map[0].metadata))]
        ],
        "pictured": STREAMS if has_pictures(dataset) else pictures,
        "animations": [
            (each, figures.animation(each) if has_pictures(dataset) else figures.sights(each, pictures))
            for each in (examples[:_ANIMATIONS] if pictures else ())
        ],
        "ruts": [
            (episode, figures.ruts(episode))
            for episode in examples[:_SAMPLE_EPISODES]
            if RUT_MAP in (episode.metadata.get("files") or {})
        ],
        "obstacles": [
            (episode, figures.obstacles(episode, inspector.ground(episode.metadata)))
            for episode in examples[:_SAMPLE_EPISODES]
            if OBSTACLES in (episode.metadata.get("files") or {})
        ],
        "actions": figures.coverage({name: columns[name] for name in plotted.action}),
        "states": figures.coverage({name: columns[name] for name in plotted.state}),
        "tires": figures.tire_coverage(columns, plotted),
        "examples": [(episode, figures.traces(episode, plotted)) for episode in examples[:_SAMPLE_EPISODES]],
        "settings": json.dumps((episodes[0].metadata.get("spec") or {}).get("scene"), indent=2, ensure_ascii=False),
    }


def _findings(sampled: list[StoredEpisode], schema: pa.Schema, inspector: Inspector) -> Json:
    floats = [field.name for field in schema if pa.types.is_floating(field.type) and field.name != "time_s"]
    rows = sum(episode.rows for episode in sampled)
    values, changes, impossible = Spikes(floats, rows), Spikes(floats, rows), []
    for episode in with_bar(sampled, "Auditing"):
        table = episode.table(schema.names)
        if problem := inspector.inspect(episode.metadata, table):
            impossible.append(f"{episode.id} {problem}")
        numbers = np.array([table[name].to_numpy() for name in floats], float).T
        values.add(numbers)
        changes.add(np.diff(numbers, axis=0))
    spiky = {"The values": list(values.found()), "The row-to-row changes": list(changes.found())}
    return {"impossible": impossible, "few_rows": FEW_ROWS, "spiky": spiky}


def _count(dataset: Dataset, names: list[str]) -> list[tuple[str, int, int]]:
    """Name, episodes and rows of the largest groups, and of all the others together."""
    episodes, rows = Counter(names), Counter[str]()
    for name, episode in zip(names, dataset, strict=True):
        rows[name] += episode.rows
    listed = [(name, count, rows[name]) for name, count in episodes.most_common()]
    if others := listed[_LISTED_GROUPS:]:
        listed[_LISTED_GROUPS:] = [
            (f"{len(others):,} others", sum(each[1] for each in others), sum(each[2] for each in others))
        ]
    return listed
