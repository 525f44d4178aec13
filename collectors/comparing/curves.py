"""A channel's three plots, as points for the page's own SVG. A hundred channels would take matplotlib half a minute."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats, Json

_WIDTH, _HEIGHT = 300, 90
# A logarithmic axis goes down to this share of its largest value. A power is a square.
_CHANGE_DEPTH, _POWER_DEPTH = 1e-4, 1e-8


class Panel(NamedTuple):
    """`limits` are the lowest and the highest value drawn, and `ends` name the two ends of the other axis."""

    title: str
    lines: list[str]
    limits: tuple[float, float]
    ends: tuple[str, str]


def panels(channel: Json) -> list[Panel]:
    values, changes, power = (
        np.array([channel[side][key] for side in "ab"])
        for key in ("value_quantiles", "change_quantiles", "power_per_hz")
    )
    shares, hz = np.linspace(0, 1, values.shape[1]), channel["a"]["bin_hz"] * np.arange(1, power.shape[1] + 1)
    return [
        _panel("values", shares, values, ("lowest", "highest")),
        _panel("row-to-row changes, log", shares, changes, ("smallest", "largest"), _CHANGE_DEPTH),
        _panel("power per Hz, log", np.log(hz), power, (f"{hz[0]:.2g} Hz", f"{hz[-1]:.3g} Hz"), _POWER_DEPTH),
    ]


def _panel(title: str, across: Floats, values: Floats, ends: tuple[str, str], log_depth: float = 0.0) -> Panel:
    up = values
    if log_depth and values.max() > 0:
        values = np.maximum(values, max(values[values > 0].min(), log_depth * values.max()))
        up = np.log(values)
    x, y = ((each - each.min()) / (np.ptp(each) or 1) for each in (across, up))
    lines = [" ".join(map("{:.0f},{:.1f}".format, _WIDTH * x, _HEIGHT * (1 - each))) for each in y]
    return Panel(title, lines, (values.min(), values.max()), ends)
