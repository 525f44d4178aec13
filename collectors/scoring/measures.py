"""A forecast's errors. Each measure is a function of sums, so that a bootstrap has only those to add up."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from collect_base.types import Floats, Integers
from collectors.errors import InputError
from collectors.read.fields import PRESETS, wrapped
from collectors.scoring.figure import Key
from collectors.scoring.forecast import Forecast
from collectors.scoring.paths import tracks
from collectors.scoring.pictures import SMALLEST_PIXELS, squared_error, ssim
from collectors.scoring.scores import Scores
from collectors.scoring.tally import Tally, ratio
from scenarios.tabletop.columns import WRENCH

_MODE, _ONSET, _MODES = "contact_mode", "contact_onset", 4
_JOINTS, _FORCE = PRESETS["tabletop"].state[:4], WRENCH[:3]
# A tabletop episode is long, and touches one thing after another. Stretches of so many frames are resampled.
_STRETCH_FRAMES = 250

# A measure, its channel, whose prediction it is of, and the sums
type Term = tuple[str, str | None, str, Any]


def _root_mean(sums: Floats) -> Floats:
    return np.sqrt(ratio(sums))


def _f1(sums: Floats) -> Floats:
    """Each class has its hits and its mistakes. The mean is over those that occur or are predicted."""
    hits, mistakes = np.split(sums, 2, axis=-1)
    occurs = hits + mistakes != 0
    return np.where(occurs, 2 * hits / (2 * hits + mistakes), 0).sum(axis=-1) / occurs.sum(axis=-1)


_REDUCERS: dict[str, Callable[[Floats], Floats]] = {
    "one_step_rmse": _root_mean,
    "path_error": lambda sums: _root_mean(sums) / ratio(sums[..., 2:]),
    **dict.fromkeys(("path_rmse_m", "yaw_rmse_rad", "picture_rmse"), _root_mean),
    "psnr_db": lambda sums: -10 * np.log10(ratio(sums)),
    "ssim": ratio,
    **dict.fromkeys(("joint_rmse_rad", "force_rmse_n"), _root_mean),
    **dict.fromkeys(("onset_f1", "mode_f1"), _f1),
    "rmse": _root_mean,
}


@np.errstate(all="ignore")  # a model may diverge, and its figures then say so
def measured(forecasts: Iterable[Forecast], horizons: list[int], step_s: float, warns: bool) -> Scores:
    """`horizons` are in rows. One that no rollout reaches has no figures, and `warns` asks to be told of it."""
    tally, reached, episodes, diverged = Tally(_REDUCERS), set[int](), set[str](), set[str]()
    stopped = Counter[int]()
    for forecast in forecasts:
        episode = forecast.truth.episode
        episodes.add(episode.id)
        if not all(np.isfinite(each).all() for each in forecast.numbers.values()):
            diverged.add(episode.id)
        group, is_long = episode.group, forecast.truth.kind == "tabletop"
        stretches = forecast.starts // _STRETCH_FRAMES * is_long
        for stretch in np.unique(stretches):
            unit = episode.family, (group, stretch)
            for measure, channel, who, sums in _one_step_terms(
                forecast, (stretches == stretch) & (forecast.steps == 1)
            ):
                tally.add(unit, Key(measure, channel, None), who, sums)
        for entries, counted in _rollouts(forecast, horizons):
            if forecast.steps[entries[-1]] > 1:
                stopped.update(set(horizons) - set(counted))
            if not counted:
                continue
            rollout = _Rollout(forecast, entries[forecast.steps[entries] <= max(counted)], step_s)
            reached.update(horizon for horizon in counted if horizon <= rollout.steps[-1])
            unit = episode.family, (group, stretches[entries[0]])
            for horizon in counted:
                for measure, channel, who, sums in rollout.terms(int((rollout.steps <= horizon).sum())):
                    tally.add(unit, Key(measure, channel, round(horizon * step_s, 9)), who, sums)
    unreached_s = [round(each * step_s, 9) for each in horizons if each not in reached]
    if warns and unreached_s:
        logging.getLogger(__name__).warning("no rollout reaches %s s, so that has no figures", unreached_s[0])
    if not (figures := [each for each in tally.figures() if each.horizon_s not in unreached_s]):
        raise InputError("no prediction lies within its episode and a horizon; start earlier, or shorten the horizons")
    left_out = {round(each * step_s, 9): stopped[each] for each in sorted(reached) if stopped[each]}
    return Scores(len(episodes), len(diverged), figures, left_out)


def _one_step_terms(forecast: Forecast, chosen: Any) -> Iterator[Term]:
    names, starts = [name for name in forecast.numbers if name not in (_MODE, _ONSET)], forecast.starts[chosen]
    for name in names if len(starts) else ():
        true = forecast.truth.numbers([name])[:, 0]
        guesses = {
            "model": forecast.numbers[name][chosen],
            "unchanged": true[starts],
            "extrapolated": 2 * true[starts] - true[np.maximum(starts - 1, 0)],
        }
        for who, guess in guesses.items():
            yield "one_step_rmse", name, who, _squares(wrapped(name, guess - true[starts + 1]))


def _rollouts(forecast: Forecast, horizons: list[int]) -> Iterator[tuple[Integers, list[int]]]:
    """Each one's entries, and the horizons that it counts for.

    As in NeDM, one that its episode's end cuts short counts too. A lone step is no rollout.
    """
    firsts = np.flatnonzero(np.diff(forecast.starts, prepend=-1))
    stops = np.append(firsts, len(forecast.starts))[1:]
    is_long = forecast.steps[stops - 1] >= min(*horizons, 2)
    for first, stop in zip(firsts[is_long], stops[is_long], strict=True):
        steps, left = forecast.steps[first:stop], forecast.truth.episode.rows - 1 - forecast.starts[first]
        if (np.diff(steps) != (skip := steps[0])).any():
            raise InputError(
                f"the rollout of {forecast.truth.episode.id} from row {forecast.starts[first]} leaves out steps; "
                "give every step from 1, or every N-th from N"
            )
        is_cut_short = steps[-1] > max(left - skip, 1)
        yield (
            np.arange(first, stop),
            [each for each in horizons if each % skip == 0 and (each <= steps[-1] or is_cut_short)],
        )


def _squares(errors: Floats) -> tuple[float, int]:
    """A row may be a vector, whose length then counts."""
    return float(np.square(errors).sum()), len(errors)


class _Rollout:
    """The errors at each step are found once, and then summed up to each horizon."""

    def __init__(self, forecast: Forecast, entries: Integers, step_s: float) -> None:
        self.steps, self._truth = forecast.steps[entries], forecast.truth
        self._start, self._rows = int(forecast.starts[entries[0]]), forecast.rows[entries]
        self._numbers = {name: values[entries] for name, values in forecast.numbers.items()}
        self._tracks = tracks(self._truth, self._start, self.steps, self._numbers, step_s)
        self._likeness = {name: self._pictures(name, given, entries) for name, given in forecast.pictures.items()}
        self._errors = {name: self._errors_of(name) for name in self._numbers if name not in (_MODE, _ONSET)}

    def terms(self, count: int) -> Iterator[Term]:
        """Of the first so many steps."""
        yield from self._path_terms(count)
        for name, by_whom in self._likeness.items():
            for who, likeness in by_whom.items():
                squares, similarity = likeness[:count].sum(axis=0)
                yield from ((measure, name, who, (squares, count)) for measure in ("picture_rmse", "psnr_db"))
                yield "ssim", name, who, (similarity, count)
        for name, errors in self._errors.items():
            yield from (("rmse", name, who, _squares(each[:count])) for who, each in errors.items())
        for who in ("model", "unchanged"):
            if self._errors.keys() >= set(_JOINTS):
                yield (
                    "joint_rmse_rad",
                    None,
                    who,
                    _squares(np.ravel([self._errors[each][who][:count] for each in _JOINTS])),
                )
            if self._errors.keys() >= set(_FORCE):
                yield (
                    "force_rmse_n",
                    None,
                    who,
                    _squares(np.transpose([self._errors[each][who][:count] for each in _FORCE])),
                )
        if self._errors.keys() >= set(_FORCE):
            yield "force_rmse_n", None, "no_contact", _squares(self._truth.numbers(_FORCE)[self._rows[:count]])
        yield from self._label_terms(count)

    def _errors_of(self, name: str) -> dict[str, Floats]:
        true = self._truth.numbers([name])[:, 0]
        guesses = {"model": self._numbers[name], "unchanged": true[self._start]}
        return {who: wrapped(name, guess - true[self._rows]) for who, guess in guesses.items()}

    def _path_terms(self, count: int) -> Iterator[Term]:
        steps = self.steps[:count]
        if self._tracks is None or steps[-1] < 2:
            return
        true, guesses = self._tracks
        distance_m = np.linalg.norm(np.diff(true.places_m[: steps[-1]], axis=0), axis=1).sum()
        for who, guess in guesses.items():
            squares = _squares(guess.places_m[:count] - true.places_m[steps - 1])
            yield "path_error", None, who, (*squares, distance_m, 1)
            yield "path_rmse_m", None, who, squares
            if true.yaws_rad is not None and guess.yaws_rad is not None:
                errors_rad = wrapped("yaw_rad", guess.yaws_rad[:count] - true.yaws_rad[steps - 1])
                yield "yaw_rmse_rad", None, who, _squares(errors_rad)

    def _label_terms(self, count: int) -> Iterator[Term]:
        if _ONSET in self._numbers:
            chances = self._numbers[_ONSET][:count]
            if ((chances < 0) | (chances > 1)).any():
                raise InputError(f"a predicted {_ONSET} is beyond 0 to 1; give a probability, not a logit")
            so_far = self._truth.numbers([_ONSET])[:, 0].cumsum()
            began = np.diff(so_far[[self._start, *self._rows[:count]]]) > 0  # since the predicted frame before
            yield "onset_f1", None, "model", _matches(np.floor(chances + 0.5), began, [1])
            yield "onset_f1", None, "always", _matches(np.ones(count), began, [1])
        if _MODE in self._numbers:
            modes, true = self._numbers[_MODE][:count], self._truth.numbers([_MODE])[:, 0]
            if not np.isin(modes[np.isfinite(modes)], range(_MODES)).all():
                raise InputError(f"a predicted {_MODE} should be 0, 1, 2 or 3; give the likeliest one")
            guesses = {"model": modes, "unchanged": np.full(count, true[self._start]), "no_contact": np.zeros(count)}
            for who, guess in guesses.items():
                yield "mode_f1", None, who, _matches(guess, true[self._rows[:count]], range(_MODES))

    def _pictures(self, name: str, given: Any, entries: Integers) -> dict[str, Floats]:
        last = self._truth.picture(name, self._start)
        if last.dtype != np.uint8 or last.shape[2:] != (3,) or min(last.shape[:2]) < SMALLEST_PIXELS:
            raise InputError(f"{name} is no colour picture of {SMALLEST_PIXELS} pixels or more a side; drop it")
        found: dict[str, list[tuple[float, float]]] = {"model": [], "unchanged": []}
        for entry, row in zip(entries, self._rows, strict=True):
            true, guess = self._truth.picture(name, row), given[entry]
            if (guess.shape, guess.dtype) != (true.shape, true.dtype):
                raise InputError(f"a predicted {name} is {guess.dtype} of {guess.shape}; make it uint8 of {true.shape}")
            for who, picture in {"model": guess, "unchanged": last}.items():
                found[who].append((squared_error(picture, true), ssim(picture, true)))
        return {who: np.array(each) for who, each in found.items()}


def _matches(guess: Floats, true: Any, classes: Iterable[int]) -> Floats:
    said, is_so = (np.equal.outer(each, list(classes)) for each in (guess, true))
    counts = np.concatenate([(said & is_so).sum(axis=0), (said ^ is_so).sum(axis=0)])
    return counts * (1.0 if np.isfinite(guess).all() else np.nan)
