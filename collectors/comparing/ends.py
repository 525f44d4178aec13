"""How episodes end, and how long they are."""

from collections import Counter

import numpy as np

from collect_base.types import Floats
from collectors.comparing.comparison import SMALLEST, Finding
from collectors.comparing.sample import Sample
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from scenarios.health.endings import TIME_LIMIT

UNKNOWN = "not recorded"


def end_of(episode: StoredEpisode) -> str:
    """The published arm set names only what an episode ran into."""
    if episode.end_reason is None and "collision_kind" in episode.entry:
        return episode.entry["collision_kind"] or TIME_LIMIT
    return episode.end_reason or UNKNOWN


def ends_of(dataset: Dataset) -> dict[str, int]:
    return dict(Counter(map(end_of, dataset)).most_common())


def end_findings(sample: Sample, steps_s: tuple[float, float]) -> list[Finding]:
    ends = [list(map(end_of, own)) for own in sample.sides]
    reasons = [] if UNKNOWN in ends[0] + ends[1] else sorted({*ends[0], *ends[1]})
    sums = [
        np.array(
            [[1, each.rows * step_s, *(end == reason for reason in reasons)] for each, end in zip(*own, strict=True)]
        )
        for *own, step_s in zip(sample.sides, ends, steps_s, strict=True)
    ]

    def difference(first: Floats, second: Floats) -> Floats:
        a, b = (each[:, 1:] / each[:, :1] for each in (first, second))
        return np.column_stack([np.log(b[:, 0] / a[:, 0]), (b - a)[:, 1:]])

    sizes, (a, b) = np.abs(sample.beyond_chance(sums, difference)), (each.mean(axis=0)[1:] for each in sums)
    aspects = [("duration_s", None), *(("end", reason) for reason in reasons)]
    found = zip(aspects, a.tolist(), b.tolist(), sizes.tolist(), strict=True)
    return [Finding(None, *aspect, *values) for aspect, *values in found if values[-1] >= SMALLEST]
