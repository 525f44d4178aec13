"""The differences between episodes of the same id, at the moments that both have."""

import numpy as np

from collect_base.types import Json
from collectors.comparing.channels import NOTHING
from collectors.comparing.ends import UNKNOWN, end_of
from collectors.read.episode import StoredEpisode
from collectors.read.fields import wrapped
from collectors.read.transitions import Singles


def pair_difference(a: StoredEpisode, b: StoredEpisode, rows: list[Singles], names: list[str]) -> Json:
    gaps = (rows[1].astype(float) - rows[0]).T
    rms = {name: float(np.sqrt(np.mean(wrapped(name, each) ** 2))) for name, each in zip(names, gaps, strict=True)}
    return {"episode_id": a.id, "rows": [a.rows, b.rows], "ends": [end_of(a), end_of(b)], "rms_difference": rms}


def pairs_summary(pairs: list[Json], channels: Json, skips: list[int]) -> Json | None:
    """The pair that differs most comes first. Its `difference` is the mean over the channels, in their spreads."""
    if not pairs:
        return None
    spreads = {name: max(each["spread"] for each in sides.values()) for name, sides in channels.items()}
    for pair in pairs:
        shares = [pair["rms_difference"][name] / spread for name, spread in spreads.items() if spread > NOTHING]
        pair["difference"] = sum(shares) / max(len(shares), 1)
    thinned = np.ceil(np.divide([pair["rows"] for pair in pairs], skips))
    has_ends = all(UNKNOWN not in pair["ends"] for pair in pairs)
    return {
        "same_rows": int((thinned[:, 0] == thinned[:, 1]).sum()),
        "same_end": sum(pair["ends"][0] == pair["ends"][1] for pair in pairs) if has_ends else None,
        "median_rms_difference": {
            name: float(np.median([pair["rms_difference"][name] for pair in pairs])) for name in channels
        },
        "episodes": sorted(pairs, key=lambda pair: -pair["difference"]),
    }
