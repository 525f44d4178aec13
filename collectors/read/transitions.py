"""States, actions and targets, as a dynamics model takes them. A target is the next state less this one."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collectors.errors import InputError
from collectors.read.episode import StoredEpisode

_LEAST_STD = 1e-6

type Singles = NDArray[np.float32]


class Transitions(NamedTuple):
    """Each has a row for each transition."""

    states: Singles
    actions: Singles
    targets: Singles

    @classmethod
    def of(cls, rows: NDArray[Any], state_width: int) -> "Transitions":
        """`rows` has the state, and then the action."""
        states, actions = np.hsplit(rows.astype(np.float32), [state_width])
        return cls(states[:-1], actions[:-1], np.diff(states, axis=0))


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
        raise InputError(f"{episode.id} holds a non-finite value; run python -m collectors verify on its data")
    return rows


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
