"""Forecasts by a model that is a Python function."""

from collections.abc import Callable, Iterator, Mapping
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from collectors.errors import InputError
from collectors.read.dataset import Dataset
from collectors.read.fields import Fields
from collectors.read.frames import Arrays
from collectors.read.transitions import Singles
from collectors.scoring.forecast import Forecast, Truth
from collectors.store.tables import spread

_EPISODES_AT_ONCE = 64
# Of the contexts in one call of the model
_ROWS_AT_ONCE = 65_536


class Trial(NamedTuple):
    """The model sees `context` rows. Rollouts of `steps` rows start at the row `start`, and every `stride` after."""

    fields: Fields
    context: int
    start: int
    stride: int | None
    steps: int
    frame_skip: int


class _Run(NamedTuple):
    truth: Truth
    states: Singles
    actions: Singles


def state_forecasts(dataset: Dataset, model: Callable[..., Any], trial: Trial) -> Iterator[Forecast]:
    """One step from every row, and rollouts in which the model goes on from its own states."""
    fields, episodes = trial.fields, [each for each in dataset if each.rows > trial.start + 1]
    state, action = (spread(dataset[0].table(each)).column_names for each in (fields.state, fields.action))
    for batch in batched(episodes, _EPISODES_AT_ONCE):
        truths = (Truth(dataset, episode, [*fields.state, *fields.action]) for episode in batch)
        runs = [_Run(each, *(each.numbers(names).astype(np.float32) for names in (state, action))) for each in truths]
        begun = [
            (number, start)
            for number, run in enumerate(runs)
            for start in range(trial.start, len(run.states) - 1, trial.stride or len(run.states))
        ]
        rollouts: list[dict[int, Singles]] = [{} for _ in runs]
        for some in batched(begun, max(_ROWS_AT_ONCE // (trial.context + trial.steps), _EPISODES_AT_ONCE)):
            for (number, start), states in zip(some, _rolled_out(model, runs, some, trial), strict=True):
                rollouts[number][start] = states[: len(runs[number].states) - 1 - start]
        for run, own in zip(runs, rollouts, strict=True):
            parts = dict(enumerate(_one_step(model, run, trial)[:, None], trial.start)) | own
            lengths = np.fromiter(map(len, parts.values()), int)
            starts = np.repeat(list(parts), lengths)
            steps = 1 + np.arange(len(starts)) - np.repeat(lengths.cumsum() - lengths, lengths)
            numbers = dict(zip(state, np.concatenate(list(parts.values())).astype(float).T, strict=True))
            yield Forecast(run.truth, starts, steps, numbers, {})


def _one_step(model: Callable[..., Any], run: _Run, trial: Trial) -> Singles:
    known = slice(trial.start + 1 - trial.context, -1)
    states, actions = (sliding_window_view(each[known], trial.context, axis=0).swapaxes(1, 2) for each in run[1:])
    size = max(_ROWS_AT_ONCE // trial.context, 1)
    batches = (slice(first, first + size) for first in range(0, len(states), size))
    return np.concatenate([_next_states(model, states[each], actions[each]) for each in batches])


def _rolled_out(
    model: Callable[..., Any], runs: list[_Run], begun: tuple[tuple[int, int], ...], trial: Trial
) -> Singles:
    """Past an episode's end, its last action holds."""
    context, steps = (
        trial.context,
        min(trial.steps, max(len(runs[number].states) - 1 - start for number, start in begun)),
    )
    offsets = np.arange(1 - context, steps + 1)
    states = np.stack([runs[number].states.take(start + offsets, axis=0, mode="clip") for number, start in begun])
    actions = np.stack([runs[number].actions.take(start + offsets, axis=0, mode="clip") for number, start in begun])
    for step in range(steps):
        known = slice(step, step + context)
        states[:, step + context] = _next_states(model, states[:, known], actions[:, known])
    return states[:, context:]


def _next_states(model: Callable[..., Any], states: Singles, actions: Singles) -> Singles:
    targets = np.asarray(model(states.copy(), actions.copy()), np.float32)
    if targets.shape != states[:, -1].shape:
        raise InputError(
            f"the model gave the shape {targets.shape} for states of {states.shape}; "
            f"return the change of each last state, of {states[:, -1].shape}"
        )
    with np.errstate(all="ignore"):
        return states[:, -1] + targets


class _Past(Mapping[str, Arrays]):
    """The context's rows of each column. Only what the model asks for is read."""

    def __init__(self, truth: Truth, columns: list[str], rows: range) -> None:
        self._truth, self._columns, self._rows = truth, columns, rows

    def __getitem__(self, name: str) -> Arrays:
        if name not in self._columns:
            raise KeyError(name)
        return self._truth.arrays(name, self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def frame_forecasts(dataset: Dataset, model: Callable[..., Any], trial: Trial) -> Iterator[Forecast]:
    """Whole rollouts, one for each call."""
    skip = trial.frame_skip
    steps = np.arange(skip, trial.steps + 1, skip)
    for episode in dataset:
        truth = Truth(dataset, episode, trial.fields.action)
        actions = truth.numbers(trial.fields.action).astype(np.float32)
        for start in range(trial.start, episode.rows - skip, trial.stride or steps[-1]):
            past = _Past(truth, dataset.columns, range(start - (trial.context - 1) * skip, start + 1, skip))
            given = model(past, actions.take(start + np.arange(steps[-1]), axis=0, mode="clip"))
            if not isinstance(given, Mapping):
                raise InputError(
                    "the model should return a dict of columns; for one that returns a change, add task='dynamics'"
                )
            kept = steps[start + steps < episode.rows]
            numbers, pictures = {}, {}
            for name, values in given.items():
                values, is_picture = np.asarray(values), truth.is_picture(name)
                if values.shape[: 1 if is_picture else None] != steps.shape:
                    raise InputError(f"the model gave {name} the shape {values.shape}; give {len(steps)} frames of it")
                if is_picture:
                    pictures[name] = values
                else:
                    numbers[name] = values[: len(kept)].astype(float)
            yield Forecast(truth, np.full(len(kept), start), kept, numbers, pictures)
