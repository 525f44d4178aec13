"""A report's figures, as data URLs. Ids and family names stay out of them, in the page's own text."""

import base64
import csv
import io
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from collect_base.types import Floats
from collectors.read.episode import StoredEpisode
from collectors.read.frames import decoded
from collectors.tools.montage import montage
from collectors.tools.report.sample import Plotted
from drivers.joystick import FRAME_S
from scenarios.health.endings import BOTTOMED_OUT, GOAL, OUT_OF_BOUNDS, OUTCOMES, ROLLOVER, STUCK, TIME_LIMIT
from scenarios.tabletop.filming.cameras import STREAMS
from terrain import Ground
from terrain.obstacles.field import OBSTACLES
from terrain.obstacles.solids import CLASSES, GROUND
from terrain.soil import RUT_MAP

_INK = "#1f5fa8"
_BROKE_DOWN, _OTHER = "broke down", "other"
_END_COLOURS = {
    **{GOAL: "#0072b2", STUCK: "#d55e00", ROLLOVER: "#cc33aa", TIME_LIMIT: "#555555"},
    **{BOTTOMED_OUT: "#8c510a", OUT_OF_BOUNDS: "#009e73", _BROKE_DOWN: "#000000", _OTHER: "#b8a000"},
}
_CLASS_COLOURS = "#555555", "#a0522d", "#1b7837", "#7b3294", "#e08214", "#c51b7d"
_AROUND_A_PATH_M = 10.0
_MOST_POINTS = 1000
_MAP_PIXELS = 300
_PANELS_ACROSS = 4
_SIGHTED_FRAMES, _SHORTEST_FRAME_S = 50, 0.1
_ANIMATED_FRAMES = 150
_styled = rc_context(
    {
        "font.size": 9,
        "axes.formatter.limits": (-3, 5),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "text.parse_math": False,
        "lines.linewidth": 1,
    }
)


def thinned(rows: Floats) -> Floats:
    return rows[:: math.ceil(len(rows) / _MOST_POINTS)]


@_styled
def paths(episodes: list[StoredEpisode], labels: list[str], ground: Ground | None) -> str:
    """Where some have an outcome, they are coloured by how they ended."""
    figure = Figure((5.4, 4.4), layout="constrained")
    axes = figure.subplots()
    _draw_map(figure, axes, ground)
    ends = [_end_label(episode) for episode in episodes]
    alpha, is_coloured = max(0.25, len(episodes) ** -0.3), bool(set(ends) & set(OUTCOMES))
    for episode, end in zip(episodes, ends, strict=True):
        track, colour = episode.numpy(labels), _END_COLOURS[end] if is_coloured else None
        _draw_route(axes, episode, colour, alpha / 2)
        axes.plot(*thinned(track).T, color=colour or "#12304f", alpha=min(2 * alpha, 1) if is_coloured else alpha)
        axes.plot(*track[-1], ".", color=colour or "#c2410c", markersize=5)
    if is_coloured:
        keys = [
            Line2D([], [], color=_END_COLOURS[end], label=f"{end}: {count}")
            for end, count in Counter(ends).most_common()
        ]
        figure.legend(handles=keys, loc="outside upper center", ncols=3, fontsize=8, frameon=False)
    axes.set(xlabel=labels[0], ylabel=labels[1], aspect="equal", adjustable="box" if axes.images else "datalim")
    return _data_url(figure)


@_styled
def obstacles(episode: StoredEpisode, ground: Ground | None) -> str:
    """Its path among the outlines of its obstacles."""
    figure = Figure((5.4, 4.4), layout="constrained")
    axes, track = figure.subplots(), episode.numpy(["pos_x_m", "pos_y_m"])
    _draw_map(figure, axes, ground)
    listed = list(csv.DictReader(io.StringIO(episode.file(OBSTACLES).decode())))
    for name, colour in zip(CLASSES[GROUND + 1 :], _CLASS_COLOURS, strict=True):
        if outlines := [_outline_m(each) for each in listed if each["class"] == name]:
            axes.add_collection(PolyCollection(outlines, color=colour, linewidths=0.8, label=name))
    _draw_route(axes, episode, "0.3", 1.0)
    axes.plot(*thinned(track).T, color=_INK, linewidth=1.5)
    axes.plot(*track[-1], ".", color="#c2410c")
    middle_m, half_m = (track.max(axis=0) + track.min(axis=0)) / 2, np.ptp(track, axis=0).max() / 2 + _AROUND_A_PATH_M
    (left_m, bottom_m), (right_m, top_m) = middle_m - half_m, middle_m + half_m
    axes.set(xlabel="pos_x_m", ylabel="pos_y_m", aspect="equal", xlim=(left_m, right_m), ylim=(bottom_m, top_m))
    if listed:
        figure.legend(loc="outside upper center", ncols=6, fontsize=8, frameon=False)
    return _data_url(figure)


def _outline_m(obstacle: dict[str, str]) -> Floats:
    x_m, y_m, yaw_rad, length_m, width_m = (
        float(obstacle[key]) for key in ("x_m", "y_m", "yaw_rad", "length_m", "width_m")
    )
    is_round = obstacle["class"] in ("rock", "tree") or (obstacle["class"] == "cylinder" and length_m == width_m)
    unit = np.exp(2j * np.pi * np.arange(12) / 12) if is_round else np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    points_m = complex(x_m, y_m) + np.exp(1j * yaw_rad) * (length_m * unit.real + 1j * width_m * unit.imag) / 2
    return np.column_stack([points_m.real, points_m.imag])


def _end_label(episode: StoredEpisode) -> str:
    return (
        _BROKE_DOWN if episode.broke_down else str(episode.end_reason) if episode.end_reason in _END_COLOURS else _OTHER
    )


def _draw_route(axes: Any, episode: StoredEpisode, colour: str | None, alpha: float) -> None:
    if waypoints := episode.metadata.get("route_waypoints"):
        axes.plot(*thinned(np.array(waypoints))[:, :2].T, ":", color=colour or "0.3", alpha=alpha)


def _draw_map(figure: Figure, axes: Any, ground: Ground | None) -> None:
    if ground and ground.bounded and np.ptp(ground.heights_m):
        x_m, y_m = np.minimum(np.divide(ground.limits_m, 0.9), (ground.length_m / 2, ground.width_m / 2))
        shares = (np.arange(_MAP_PIXELS) + 0.5) * 2 / _MAP_PIXELS - 1
        heights_m = ground.heights_at(*np.meshgrid(x_m * shares, y_m * shares))
        image = axes.imshow(heights_m, "BrBG_r", origin="lower", extent=(-x_m, x_m, -y_m, y_m), alpha=0.7)
        figure.colorbar(image, label="height (m)", shrink=0.8)
        x_m, y_m = ground.limits_m
        axes.plot([-x_m, x_m, x_m, -x_m, -x_m], [-y_m, -y_m, y_m, y_m, -y_m], ":", color="0.3")


@_styled
def ruts(episode: StoredEpisode) -> str:
    with np.load(io.BytesIO(episode.file(RUT_MAP))) as saved:
        x_m, y_m, change_cm = saved["x_m"], saved["y_m"], 100 * saved["height_change_m"].astype(np.float32)
        untouched_m = saved.get("untouched_height_m")
    figure = Figure((6.4, 3.5), layout="constrained")
    axes = figure.subplots()
    limit_cm, half_m = max(np.nanpercentile(np.abs(change_cm), 99.5), 1.0), (x_m[1] - x_m[0]) / 2
    extent_m = x_m[0] - half_m, x_m[-1] + half_m, y_m[0] - half_m, y_m[-1] + half_m
    image = axes.imshow(change_cm, "RdBu_r", vmin=-limit_cm, vmax=limit_cm, origin="lower", extent=extent_m)
    figure.colorbar(image, label="height change (cm)", shrink=0.8)
    if untouched_m is not None and np.ptp(untouched_m) > 0.01:
        axes.clabel(axes.contour(x_m, y_m, untouched_m, 6, colors="0.3", linewidths=0.5), fontsize=7, fmt="%g m")
    axes.set(xlabel="pos_x_m", ylabel="pos_y_m", facecolor="0.85")
    return _data_url(figure)


@_styled
def coverage(columns: dict[str, Floats]) -> str | None:
    """A histogram of each column, and one of the first two together."""
    if not columns:
        return None
    figure, panels = _grid(len(columns) + (len(columns) > 1))
    for axes, (name, values) in zip(panels, columns.items(), strict=False):
        axes.hist(values, _bins(values), color=_INK, log=True)
        _label_histogram(axes, name)
    panels[0].set_ylabel("sampled rows")
    if len(columns) > 1:
        (x_name, x), (y_name, y) = list(columns.items())[:2]
        panels[-1].hist2d(x, y, (_bins(x), _bins(y)), norm="log", cmap="viridis")
        panels[-1].set(xlabel=x_name, ylabel=y_name)
    return _data_url(figure)


@_styled
def tire_coverage(columns: dict[str, Floats], plotted: Plotted) -> str | None:
    if not plotted.tires:
        return None
    figure, panels = _grid(len(plotted.tires))
    for axes, (quantity, names) in zip(panels, plotted.tires.items(), strict=True):
        values = [columns[name] for name in names.values()]
        axes.hist(values, _bins(np.concatenate(values)), histtype="step", log=True, label=list(names))
        _label_histogram(axes, quantity)
    panels[0].set_ylabel("sampled rows")
    panels[0].legend(fontsize=7, frameon=False)
    return _data_url(figure)


@_styled
def traces(episode: StoredEpisode, plotted: Plotted) -> str:
    """A panel has a title, and a line for each label's column."""
    groups = {"actions": {name: name for name in plotted.action}} if plotted.action else {}
    groups |= {name: {name: name} for name in plotted.state} | plotted.tires
    rows = dict(zip(["time_s", *plotted.all], episode.numpy(["time_s", *plotted.all]).T, strict=True))
    figure, panels = _grid(max(len(groups), 1))
    for axes, (title, names) in zip(panels, groups.items(), strict=False):
        for label, name in names.items():
            axes.plot(rows["time_s"], rows[name], label=label)
        axes.set(title=title, xlabel="time_s")
        if list(names) != [title]:
            axes.legend(fontsize=7, frameon=False)
    return _data_url(figure)


def animation(episode: StoredEpisode) -> str:
    """The four streams side by side, in real time, over the seconds with the most contact."""
    touching = np.convolve(
        episode.numpy(["contact_mode"])[:, 0] > 0, np.ones(min(_ANIMATED_FRAMES, episode.rows)), "valid"
    )
    table = episode.table(STREAMS).slice(touching.argmax(), _ANIMATED_FRAMES)
    return _animated(
        (np.hstack([decoded(table[name][row]) for name in STREAMS]) for row in range(0, len(table), 2)), 2 * FRAME_S
    )


def sights(episode: StoredEpisode, columns: list[str]) -> str:
    """A vehicle's, in real time, over the seconds in its middle."""
    times_s, table, periods = (
        episode.numpy(["time_s"])[:, 0],
        episode.table(columns),
        list(map(episode.period, columns)),
    )
    step_s = float(times_s[1] - times_s[0]) if episode.rows > 1 else 1.0
    stride = min(periods) * math.ceil(_SHORTEST_FRAME_S / (min(periods) * step_s) - 1e-9)
    rows = range(0, episode.rows, stride)
    first = max((len(rows) - _SIGHTED_FRAMES) // 2, 0)
    frames = (
        montage({name: decoded(table[name][row - row % each]) for name, each in zip(columns, periods, strict=True)})
        for row in rows[first : first + _SIGHTED_FRAMES]
    )
    return _animated(frames, stride * step_s)


def _animated(frames: Iterable[Any], frame_s: float) -> str:
    (first, *others), buffer = map(Image.fromarray, frames), io.BytesIO()
    first.save(
        buffer, "WEBP", save_all=True, append_images=others, duration=round(1000 * frame_s), quality=80, method=2
    )
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def _label_histogram(axes: Any, name: str) -> None:
    axes.set_xlabel(name)
    axes.locator_params("x", nbins=5)
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()


def _bins(values: Floats) -> Floats:
    low, high = float(values.min()), float(values.max())
    margin = max(abs(low), 1.0) * 1e-6  # a constant column still needs a range
    return np.linspace(low - margin, high + margin, 51)


def _grid(count: int) -> tuple[Figure, list[Any]]:
    """The margins are fixed, because fitting them to the labels takes longer than drawing."""
    rows = math.ceil(count / _PANELS_ACROSS)
    figure = Figure((3.2 * _PANELS_ACROSS, 2.3 * rows))
    figure.subplots_adjust(left=0.06, right=0.985, bottom=0.21 / rows, top=1 - 0.13 / rows, wspace=0.3, hspace=0.52)
    return figure, [figure.add_subplot(rows, _PANELS_ACROSS, number + 1) for number in range(count)]


def _data_url(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
