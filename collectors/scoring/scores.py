"""The result of scoring: its figures, as text, JSON and a plot."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from collect_base.text import aligned
from collect_base.types import Json
from collectors.errors import InputError
from collectors.scoring.figure import Figure

# Also printed for each family
_HEADLINES = "path_error", "ssim", "joint_rmse_rad", "force_rmse_n", "onset_f1", "mode_f1", "auc"
_MOST_FAMILIES = 12


@dataclass(frozen=True, repr=False)
class Scores:
    """`diverged` counts the episodes with a prediction that is not finite.

    `stopped` counts for each horizon in seconds the rollouts that stop before it, though their episodes go on.
    """

    episodes: int
    diverged: int
    figures: list[Figure]
    stopped: dict[float, int] = field(default_factory=dict)

    def figure(
        self, measure: str, channel: str | None = None, *, horizon_s: float | None = None, family: str | None = None
    ) -> Figure:
        for each in self.figures:
            if each[:4] == (measure, channel, horizon_s, family):
                return each
        known = ", ".join(dict.fromkeys(_title(each) for each in self.figures if each.measure == measure))
        known = known or ", ".join(dict.fromkeys(each.measure for each in self.figures))
        raise InputError(f"there is no such figure of {measure}; there are {known}")

    def as_json(self) -> Json:
        return {
            "episodes": self.episodes,
            "diverged": self.diverged,
            "stopped": [{"horizon_s": horizon_s, "rollouts": count} for horizon_s, count in self.stopped.items()],
            "figures": [each._asdict() for each in self.figures],
        }

    def plot(self, path: str | os.PathLike[str]) -> None:
        from collectors.scoring.plot import draw

        draw(self.shown(), Path(path))

    def shown(self) -> list[Figure]:
        """Each channel's error over the horizons only where nothing sums them up, and the largest families."""
        is_summed_up = any(each.measure in _HEADLINES for each in self.figures)
        sizes = {each.family: each.units for each in self.figures if each.family is not None}
        largest = sorted(sizes, key=lambda family: -sizes[family])[:_MOST_FAMILIES]
        return [
            each
            for each in self.figures
            if not (each.measure == "rmse" and is_summed_up)
            and (each.family is None or (each.measure in _HEADLINES and each.family in largest))
        ]

    def __repr__(self) -> str:
        rows = [["measure", "model", "95% interval", "baselines"]]
        for each in self.shown():
            name = _title(each) if each.family is None else f"  {each.family}"
            within = " to ".join(_number(each.measure, end) for end in each.interval or ())
            baselines = ", ".join(f"{who} {_number(each.measure, value)}" for who, value in each.baselines.items())
            rows.append([name, _number(each.measure, each.value), within or "-", baselines])
        diverged = f" In {self.diverged:,} the model diverged or left a blank, which leaves figures undefined."
        stopped = [
            f"{count:,} rollouts stop before {horizon_s:g} s, though their episodes go on. Its figures leave them out."
            for horizon_s, count in self.stopped.items()
        ]
        first = f"{self.episodes:,} episodes are scored.{diverged * bool(self.diverged)}"
        return "\n".join([first, *stopped, *aligned(rows)])


def _title(figure: Figure) -> str:
    horizon = "" if figure.horizon_s is None else f"over {figure.horizon_s:g} s"
    return " ".join(filter(None, [figure.measure, figure.channel, horizon]))


def _number(measure: str, value: float | None) -> str:
    return "undefined" if value is None else f"{100 * value:.3g}%" if measure == "path_error" else f"{value:.3g}"
