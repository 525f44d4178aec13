"""A channel's three plots, as points for the page's own SVG. A hundred channels would take matplotlib half a minute."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats, Json

_WIDTH, _HEIGHT = 300, 90
# A logarithmic axis shows this share of its largest value at least.
_DEPTH = 1e-9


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
        _panel("values", shares, values, ("lowest", "highest"), False),
        _panel("row-to-row changes, log", shares, changes, ("smallest", "largest"), True),
        _panel("power per Hz, log", np.log(hz), power, (f"{hz[0]:.2g} Hz", f"{hz[-1]:.3g} Hz"), True),
    ]


def _panel(title: str, across: Floats, values: Floats, ends: tuple[str, str], is_logarithmic: bool) -> Panel:
    if is_logarithmic and values.max() > 0:
        values = np.maximum(values, max(values[values > 0].min(), _DEPTH * values.max()))
    up = np.log(values) if is_logarithmic and values.max() > 0 else values
    x, y = ((each - each.min()) / (np.ptp(each) or 1) for each in (across, up))
    lines = [" ".join(map("{:.0f},{:.1f}".format, _WIDTH * x, _HEIGHT * (1 - each))) for each in y]
    return Panel(title, lines, (values.min(), values.max()), ends)
