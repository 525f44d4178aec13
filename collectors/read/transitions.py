"""States, actions and targets, as a dynamics model takes them. A target is the next state less this one."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collectors.errors import InputError
from collectors.read.episode import StoredEpisode
from collectors.read.fields import ANGLES

_LEAST_STD = 1e-6

type Singles = NDArray[np.float32]


class Transitions(NamedTuple):
    """Each has a row for each transition."""

    states: Singles
    actions: Singles
    targets: Singles

    @classmethod
    def of(cls, rows: NDArray[Any], state: list[str]) -> "Transitions":
        """`rows` has a number for each name in `state`, and then the action."""
        states, actions = np.hsplit(rows.astype(np.float32), [len(state)])
        targets = np.diff(states, axis=0)
        for changes in (targets[:, state.index(name)] for name in ANGLES if name in state):
            changes -= math.tau * np.rint(changes / math.tau)  # the short way round, and else to the bit as it was
        return cls(states[:-1], actions[:-1], targets)


class Normalization(NamedTuple):
    state_mean: Singles
    state_std: Singles
    action_mean: Singles
    action_std: Singles
    target_mean: Singles
    target_std: Singles


def finite_numbers(episode: StoredEpisode, columns: list[str]) -> NDArray[Any]:
    rows = episode.numpy(columns)
    if not np.isfinite(rows).all():
        raise non_finite(episode, next(name for name in columns if not np.isfinite(episode.numpy([name])).all()))
    return rows


def non_finite(episode: StoredEpisode, column: str) -> InputError:
    return InputError(
        f"{episode.id} holds a non-finite value in {column}; leave it out, or check its dataset with verify"
    )


def normalization_of(parts: Iterable[Transitions]) -> Normalization:
    """Of all their transitions, as the published ones are computed. There must be one."""
    count, sums = 0, [np.zeros((2, 1))] * len(Transitions._fields)
    for part in parts:
        count += len(part.states)
        doubles = (each.astype(np.float64) for each in part)
        sums = [so_far + np.stack([each, each**2]).sum(axis=1) for so_far, each in zip(sums, doubles, strict=True)]
    figures = []
    for mean, square in (each / count for each in sums):
        figures += [mean, np.sqrt(np.maximum(square - mean**2, _LEAST_STD**2))]
    return Normalization._make(each.astype(np.float32) for each in figures)
