"""A panel for each measure, with the model beside its baselines."""

import io
import math
from pathlib import Path
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib import rc_context

from collectors.errors import InputError
from collectors.scoring.figure import Figure
from collectors.store.files import write_file

SUFFIXES = ".png", ".svg", ".pdf"
_INK, _ACROSS = "#1f5fa8", 3
_BASELINE_STYLES = ("#c2410c", "s"), ("#555555", "^"), ("#1b7837", "D"), ("#7b3294", "v")


@rc_context({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "text.parse_math": False})
def draw(figures: list[Figure], path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} should end in {' or '.join(SUFFIXES)}")
    panels: dict[str, list[tuple[str, Figure]]] = {}
    longest_s = {each.measure: each.horizon_s for each in figures}
    for each in figures:
        title = " ".join(filter(None, [each.measure, each.channel]))
        if each.family is not None and each.horizon_s == longest_s[each.measure]:
            over = "" if each.horizon_s is None else f" over {each.horizon_s:g} s"
            panels.setdefault(f"{title}{over}, by family", []).append((each.family, each))
        elif each.family is None and each.horizon_s is None:
            panels.setdefault(each.measure, []).append((each.channel or "", each))
        elif each.family is None:
            panels.setdefault(title, []).append((f"{each.horizon_s:g} s", each))
    across, down = min(len(panels), _ACROSS), math.ceil(len(panels) / _ACROSS)
    height_in = max(2.4, 1 + 0.17 * max(map(len, panels.values())))
    page = matplotlib.figure.Figure((4.8 * across, height_in * down), layout="constrained")
    for number, (title, rows) in enumerate(panels.items(), 1):
        _panel(page.add_subplot(down, across, number), title, rows)
    page.savefig(content := io.BytesIO(), format=path.suffix.lower()[1:], dpi=100)
    write_file(path, content)


def _panel(axes: Any, title: str, rows: list[tuple[str, Figure]]) -> None:
    """Channels have units of their own, so their one-step errors are shown as shares of a baseline's."""
    places, figures = np.arange(len(rows)), [figure for _, figure in rows]
    is_relative = figures[0].measure == "one_step_rmse"
    units = np.array([each.baselines["unchanged"] or np.nan if is_relative else 1 for each in figures])
    lows, highs = np.array([each.interval or (np.nan, np.nan) for each in figures]).T / units
    axes.hlines(places, lows, highs, color=_INK)
    axes.plot(
        np.array([each.value for each in figures], float) / units, places, "o", color=_INK, label="model", zorder=3
    )
    for who, (colour, marker) in zip(figures[0].baselines, _BASELINE_STYLES, strict=False):
        values = np.array([each.baselines[who] for each in figures], float) / units
        axes.plot(values, places, marker, color=colour, fillstyle="none", label=who)
    axes.set_yticks(places, [label[:40] for label, _ in rows])
    axes.set(title=title + ", as a share of unchanged" * is_relative, ylim=(len(rows) - 0.5, -0.5), xlim=(0, None))
    axes.grid(axis="y", color="#edf0f4")
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=5, frameon=False, columnspacing=0.6, handletextpad=0
    )
