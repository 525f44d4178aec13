"""Each channel's distribution, row-to-row change and spectrum."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from collect_base.types import Floats, Json
from collectors.comparing.comparison import SMALLEST, Finding, rounded
from collectors.comparing.sample import Sample
from collectors.read.fields import wrapped
from collectors.read.transitions import Singles

_LONGEST_SEGMENT = 256
_SKETCH = (np.arange(100) + 0.5) / 100
_SHARES = np.array([0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99])
_DRAWN_SHARES = np.linspace(0.005, 0.995, 67)
# In a channel's own unit, less than this is rounding.
NOTHING = 1e-6
# A gap between two normal distributions' shares is this many standard deviations between their means.
_DEVIATIONS_PER_SHARE = 2.5


class Summary(NamedTuple):
    """Of one episode, with the channels last. `values` and `changes` are quantiles; `power` is a sum over segments."""

    rows: int
    mean: Floats
    variance: Floats
    values: Singles
    change_squares: Floats
    largest_change: Floats
    changes: Singles
    segments: int
    power: Floats


def segment_rows(lengths: list[list[int]]) -> int:
    """For the spectrum: a power of two that most episodes of both sides have."""
    return 2 ** int(math.log2(np.clip(min(map(np.median, lengths)), 2, _LONGEST_SEGMENT)))


def summarized(rows: Singles, names: list[str], segment: int) -> Summary:
    values = np.ascontiguousarray(rows.T, float)
    changes = np.array([wrapped(name, each) for name, each in zip(names, np.diff(values), strict=True)])
    smooth = np.cumsum(np.pad(changes, ((0, 0), (1, 0))), axis=1)
    segments, power = 0, np.zeros((segment // 2, len(names)))
    if len(rows) >= segment:  # Welch's method
        parts, window = sliding_window_view(smooth, segment, axis=1)[:, :: segment // 2], np.hanning(segment + 1)[:-1]
        spectra = np.fft.rfft((parts - parts.mean(axis=-1, keepdims=True)) * window)[..., 1:]
        segments, power = parts.shape[1], 2 * (np.abs(spectra) ** 2).sum(axis=1).T / (segment * window @ window)
    sizes = np.abs(changes)
    value_sketch, change_sketch = (
        np.sort(each)[:, (_SKETCH * each.shape[1]).astype(int)].T.astype(np.float32) for each in (values, sizes)
    )
    moments = len(rows), values.mean(axis=1), values.var(axis=1)
    return Summary(
        *moments, value_sketch, np.square(sizes).sum(axis=1), sizes.max(axis=1), change_sketch, segments, power
    )


def _quantiles(summaries: list[Summary], field: str, shares: Floats) -> Floats:
    sketches = np.concatenate([getattr(each, field) for each in summaries])
    weights = np.repeat([each.rows for each in summaries], len(_SKETCH))
    return np.quantile(sketches, shares, axis=0, weights=weights, method="inverted_cdf").astype(float)


def _mean(summaries: list[Summary]) -> Floats:
    return np.average([each.mean for each in summaries], axis=0, weights=[each.rows for each in summaries])


def _octaves(bins: int) -> range:
    return range(max(int(math.log2(bins)), 1))


def _sums(each: Summary, centre: Floats, edges: Floats) -> Floats:
    """A row for each of the sums that `_figures` takes."""
    off, ones = each.mean - centre, np.ones(len(centre))
    counts = [each.rows * ones, (each.rows - 1) * ones, ones, each.segments * ones]
    moments = [each.rows * off, each.rows * (each.variance + off**2), each.change_squares]
    shares = each.rows * (each.values[None] <= edges[:, None]).mean(axis=1)
    octaves = np.add.reduceat(each.power, [2**octave - 1 for octave in _octaves(len(each.power))])
    return np.vstack([*counts, *moments, np.log(each.largest_change + NOTHING), shares, octaves])


def _figures(sums: Floats) -> Floats:
    """The mean, the spread, the change, the largest change, the shares, and each octave's amplitude."""
    rows, changes, episodes, segments, total, squares, change_squares, largest, *rest = np.moveaxis(sums, -2, 0)
    mean = total / rows
    spread = np.sqrt(np.maximum(squares / rows - mean**2, 0))
    shares = [each / rows for each in rest[: len(_SHARES)]]
    amplitudes = [np.sqrt(np.maximum(each, 0) / np.maximum(segments, 1)) for each in rest[len(_SHARES) :]]
    change = np.sqrt(np.maximum(change_squares, 0) / changes)
    return np.stack([mean, spread, change, np.exp(largest / episodes) - NOTHING, *shares, *amplitudes], axis=-2)


def channel_findings(summaries: list[list[Summary]], sample: Sample, names: list[str], step_s: float) -> list[Finding]:
    """Those of the channel that differs most come first."""
    both = [*summaries[0], *summaries[1]]
    centre, edges = _mean(both), _quantiles(both, "values", _SHARES)
    sums = [np.array([_sums(each, centre, edges) for each in own]) for own in summaries]
    pooled = _figures(sums[0].sum(axis=0) + sums[1].sum(axis=0))
    shares, floors = slice(4, 4 + len(_SHARES)), 1e-3 * pooled + NOTHING

    def difference(first: Floats, second: Floats) -> Floats:
        a, b = _figures(first), _figures(second)
        sizes = np.log((b + floors) / (a + floors))
        sizes[:, 0] = (b - a)[:, 0] / (pooled[1] + NOTHING)
        sizes[:, shares] = _DEVIATIONS_PER_SHARE * (b - a)[:, shares] * (pooled[1] > NOTHING)
        return sizes

    sizes, (a, b) = np.abs(sample.beyond_chance(sums, difference)), (_figures(each.sum(axis=0)) for each in sums)
    a[0], b[0] = a[0] + centre, b[0] + centre
    bin_hz = 0.5 / step_s / len(both[0].power)
    aspects = {"mean": [0], "spread": [1], "change": [2], "largest_change": [3]}
    aspects |= {"distribution": list(range(shares.start, shares.stop)), "spectrum": list(range(shares.stop, len(a)))}
    findings = []
    for channel in np.argsort(-sizes[: shares.stop].max(axis=0) - 1e-3 * sizes.max(axis=0), kind="stable"):
        for aspect, rows in aspects.items():
            if sizes[row := rows[sizes[rows, channel].argmax()], channel] >= SMALLEST:
                where = None
                if aspect == "distribution":
                    where = f"up to {rounded(edges[row - shares.start, channel])}"
                elif aspect == "spectrum":
                    where = f"at {(low_hz := bin_hz * 2 ** (row - shares.stop)):.2g} to {2 * low_hz:.2g} Hz"
                values = (float(each[row, channel]) for each in (a, b, sizes))
                findings.append(Finding(names[channel], aspect, where, *values))
    return findings


def described(summaries: list[list[Summary]], names: list[str], step_s: float) -> Json:
    """For each channel and side, its figures and the curves that the page draws."""
    found: Json = {name: {} for name in names}
    for side, own in zip("ab", summaries, strict=True):
        centre, edges = _mean(own), np.zeros((len(_SHARES), len(names)))
        _, spread, change, largest = _figures(np.sum([_sums(each, centre, edges) for each in own], axis=0))[:4]
        power = np.sum([each.power for each in own], axis=0) / max(sum(each.segments for each in own), 1)
        bin_hz = 0.5 / step_s / len(power)
        figures = {"mean": centre, "spread": spread, "change": change, "largest_change": largest}
        figures |= {f"{field[:-1]}_quantiles": _quantiles(own, field, _DRAWN_SHARES) for field in ("values", "changes")}
        for number, name in enumerate(names):
            found[name][side] = {key: values[..., number].tolist() for key, values in figures.items()}
            found[name][side] |= {"power_per_hz": (power[:, number] / bin_hz).tolist(), "bin_hz": bin_hz}
    return found
