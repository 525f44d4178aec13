"""The differences between episodes of the same id, row by row from the first."""

import numpy as np

from collect_base.types import Json
from collectors.comparing.ends import end_of
from collectors.read.episode import StoredEpisode
from collectors.read.fields import wrapped
from collectors.read.transitions import Singles


def pair_difference(a: StoredEpisode, b: StoredEpisode, a_rows: Singles, b_rows: Singles, names: list[str]) -> Json:
    gaps = (b_rows[: len(a_rows)].astype(float) - a_rows[: len(b_rows)]).T
    rms = {name: float(np.sqrt(np.mean(wrapped(name, each) ** 2))) for name, each in zip(names, gaps, strict=True)}
    return {"episode_id": a.id, "rows": [a.rows, b.rows], "ends": [end_of(a), end_of(b)], "rms_difference": rms}


def pairs_summary(pairs: list[Json], channels: Json) -> Json | None:
    """The pair that differs most comes first. Its `difference` is the mean over the channels, in their spreads."""
    if not pairs:
        return None
    spreads = {
        name: spread
        for name, sides in channels.items()
        if (spread := max(each["spread"] for each in sides.values())) > 1e-6
    }
    for pair in pairs:
        pair["difference"] = sum(pair["rms_difference"][name] / each for name, each in spreads.items()) / max(
            len(spreads), 1
        )
    return {
        "same_rows": sum(pair["rows"][0] == pair["rows"][1] for pair in pairs),
        "same_end": sum(pair["ends"][0] == pair["ends"][1] for pair in pairs),
        "median_rms_difference": {
            name: float(np.median([pair["rms_difference"][name] for pair in pairs])) for name in channels
        },
        "episodes": sorted(pairs, key=lambda pair: -pair["difference"]),
    }
