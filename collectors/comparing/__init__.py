"""Set two datasets side by side, and find what differs by more than sampling error."""

import logging
import math
import os
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from collectors.comparing.channels import Summary, channel_findings, described, segment_rows, summarized
from collectors.comparing.comparison import Comparison
from collectors.comparing.ends import end_findings, ends_of
from collectors.comparing.pairs import pair_difference, pairs_summary
from collectors.comparing.sample import Sample, draw
from collectors.errors import InputError
from collectors.read import open_dataset
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode, checked_columns
from collectors.read.sources import record_step_s
from collectors.read.transitions import Singles, finite_numbers

# For the ends and the lengths, which need no rows
_MOST_ENDS = 4000
_CLOCKS = "time_s", "sample_index", "episode_id"


def compare(
    a: Dataset | str | os.PathLike[str],
    b: Dataset | str | os.PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    episodes: int = 200,
) -> Comparison:
    """It reads a sample of so many `episodes` of each. `columns` are by default all numbers that both have."""
    if episodes < 1:
        raise InputError(f"episodes={episodes} should be 1 or more")
    first, second = (each if isinstance(each, Dataset) else open_dataset(each) for each in (a, b))
    steps_s = record_step_s(first), record_step_s(second)
    skips = [round(max(steps_s) / each) for each in steps_s]
    if not math.isclose(skips[0] * steps_s[0], skips[1] * steps_s[1], rel_tol=1e-3):
        raise InputError(f"the rows are {steps_s[0]} and {steps_s[1]} s apart; make one a multiple of the other")
    sample, names, step_s = (
        draw(first, second, episodes, 2 * max(skips)),
        _channels(first, second, columns),
        max(steps_s),
    )

    def rows_of(side: int, episode: StoredEpisode) -> Singles:
        return finite_numbers(episode, names)[:: skips[side]]

    segment = segment_rows([[each.rows // skip for each in own] for own, skip in zip(sample.sides, skips, strict=True)])
    summaries: tuple[list[Summary], list[Summary]] = [], []
    pairs = []
    for side, own in enumerate(sample.sides[: 1 if sample.is_paired else 2]):
        for episode in tqdm(own, "Reading", unit="episode", delay=1, leave=False, disable=None):
            summaries[side].append(summarized(rows := rows_of(side, episode), names, segment))
            if sample.is_paired:
                summaries[1].append(summarized(other := rows_of(1, second[episode.id]), names, segment))
                pairs.append(pair_difference(episode, second[episode.id], rows, other, names))
    for name in () if sample.is_paired else sample.pairs:
        both = first[name], second[name]
        pairs.append(pair_difference(*both, rows_of(0, both[0]), rows_of(1, both[1]), names))

    channels = described(summaries, names, step_s)
    findings = end_findings(draw(first, second, _MOST_ENDS, 0, in_runs=False), steps_s)
    findings += channel_findings(summaries, sample, names, step_s)
    _warn_of_few(sample)
    sides = [
        {
            "name": str(own.path),
            "config": own.config,
            "episodes": len(own),
            "rows": own.rows,
            "sampled": len(sampled),
            "record_step_s": own_step_s,
            "own_columns": [name for name in own.columns if name not in other.columns],
            "ends": ends_of(own),
        }
        for own, other, sampled, own_step_s in zip((first, second), (second, first), sample.sides, steps_s, strict=True)
    ]
    return Comparison(findings, sides[0], sides[1], sample.is_paired, channels, pairs_summary(pairs, channels))


def _channels(first: Dataset, second: Dataset, wanted: Sequence[str] | None) -> list[str]:
    def numbers(dataset: Dataset) -> list[str]:
        return [
            each.name for each in dataset.schema if pa.types.is_floating(each.type) or pa.types.is_integer(each.type)
        ]

    if wanted is not None:
        return list(dict.fromkeys(checked_columns(checked_columns(wanted, numbers(first)), numbers(second))))
    if not (names := [name for name in numbers(first) if name in numbers(second) and name not in _CLOCKS]):
        raise InputError(f"{first.path} and {second.path} share no column of numbers; compare data of one scene")
    return names


def _warn_of_few(sample: Sample) -> None:
    if (fewest := min(len(np.unique(each)) for each in sample.units)) < 10:
        message = "a side has only %d independent episodes, so even a large difference may pass for sampling error"
        logging.getLogger(__name__).warning(message, fewest)
