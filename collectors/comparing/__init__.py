"""Set two datasets side by side, and find what differs by more than sampling error."""

import logging
import os
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from collect_base.types import Json
from collectors.comparing.channels import Summary, channel_findings, described, segment_rows, summarized
from collectors.comparing.comparison import Comparison
from collectors.comparing.ends import end_findings, ends_of
from collectors.comparing.pairs import pair_difference, pairs_summary
from collectors.comparing.reading import Both
from collectors.comparing.sample import Sample, draw, mostly_pair_up
from collectors.errors import InputError
from collectors.read import open_dataset
from collectors.read.dataset import Dataset

# For the ends and the lengths, which need no rows
_MOST_ENDS = 4000
_FEW_EPISODES = 10


def compare(
    a: Dataset | str | os.PathLike[str],
    b: Dataset | str | os.PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    episodes: int = 200,
    shared_rows: bool = False,
    unpaired: bool = False,
) -> Comparison:
    """It reads a sample of so many `episodes` of each. `columns` are by default all numbers that both have.

    Where nearly all of one side's ids are on the other, only those pairs count, unless `unpaired`. With `shared_rows`,
    only pairs count, and only where both have rows.
    """
    first, second = (each if isinstance(each, Dataset) else open_dataset(each) for each in (a, b))
    if episodes < 1:
        raise InputError(f"episodes={episodes} should be 1 or more")
    for empty in (each for each in (first, second) if not each.rows):
        raise InputError(f"{empty.path} has no rows to compare; collect more, or choose another split")
    both = Both(first, second, columns)
    if shared_rows and unpaired:
        raise InputError("shared rows are those of pairs, so they cannot be unpaired; leave one option out")
    paired = shared_rows or (mostly_pair_up(first, second) and not unpaired)
    sample = draw(first, second, episodes, max(both.skips) + 1, paired)
    if shared_rows and not sample.is_paired:
        raise InputError("the two share no id, and so no rows; leave that option out")
    summaries, pairs = _read(both, sample, shared_rows)
    if (fewest := min(len(np.unique(each)) for each in sample.units)) < _FEW_EPISODES:
        message = "a side has only %d independent episodes, so even a large difference may pass for sampling error"
        logging.getLogger(__name__).warning(message, fewest)

    findings = (
        [] if shared_rows else end_findings(draw(first, second, _MOST_ENDS, 0, paired, in_runs=False), both.steps_s)
    )
    findings += channel_findings(summaries, sample, both.names, both.step_s)
    channels, sides = described(summaries, both.names, both.step_s), [_about(both, sample, side) for side in (0, 1)]
    return Comparison(
        findings, sides[0], sides[1], sample.is_paired, channels, pairs_summary(pairs, channels, both.skips)
    )


def _read(both: Both, sample: Sample, shared_rows: bool) -> tuple[list[list[Summary]], list[Json]]:
    lengths = [[each.rows // skip for each in own] for own, skip in zip(sample.sides, both.skips, strict=True)]
    summaries: list[list[Summary]] = [[], []]
    segment, pairs = segment_rows(lengths), []
    for name in tqdm(sample.pairs, "Reading pairs", delay=1, leave=False, disable=None):
        whole, shared = both.pair(name)
        if len(shared[0]) > 1:
            pairs.append(pair_difference(both.datasets[0][name], both.datasets[1][name], shared, both.names))
        elif shared_rows:
            raise InputError(f"the two episodes named {name} have no shared rows; leave that option out")
        for side in (0, 1) if sample.is_paired else ():
            summaries[side].append(summarized((shared if shared_rows else whole)[side], both.names, segment))
    for side in () if sample.is_paired else (0, 1):
        episodes = tqdm(sample.sides[side], "Reading", unit="episode", delay=1, leave=False, disable=None)
        summaries[side] = [summarized(both.rows(side, each.id), both.names, segment) for each in episodes]
    return summaries, pairs


def _about(both: Both, sample: Sample, side: int) -> Json:
    own, other = both.datasets[side], both.datasets[1 - side]
    return {
        "name": str(own.path),
        "config": own.config,
        "episodes": len(own),
        "rows": own.rows,
        "sampled": len(sample.sides[side]),
        "without_partner": sum(each.id not in other for each in own),
        "record_step_s": both.steps_s[side],
        "own_columns": [name for name in own.columns if name not in other.columns],
        "ends": ends_of(own),
    }
