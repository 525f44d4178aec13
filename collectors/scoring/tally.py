"""Sums for each unit that is resampled, and the figures with their intervals that follow from them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from collect_base.types import Floats
from collectors.scoring.figure import Figure, Key, finite

_RESAMPLES = 1000
_FEWEST_UNITS = 5


def ratio(sums: Floats) -> Floats:
    return sums[..., 0] / sums[..., 1]


def resamples(units: int) -> Floats:
    """How often each unit is in each resample. There are none of too few."""
    count = _RESAMPLES if units >= _FEWEST_UNITS else 0
    return np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), count).astype(float)


def interval(resampled: Floats) -> tuple[float, float] | None:
    """95%. None where the figure is undefined in over a tenth of the resamples, or they show no spread to go by."""
    if len(defined := resampled[np.isfinite(resampled)]) < 0.9 * _RESAMPLES:
        return None
    low, high = np.percentile(defined, [2.5, 97.5]).tolist()
    return (low, high) if low < high else None


class Tally:
    def __init__(self, reducers: Mapping[str, Callable[[Floats], Floats]]) -> None:
        self._reducers = reducers
        self._sums: dict[Key, dict[str, dict[tuple[str, Hashable], Any]]] = defaultdict(lambda: defaultdict(dict))

    def add(self, unit: tuple[str, Hashable], key: Key, who: str, sums: Any) -> None:
        """A unit is a family, and what is resampled as one within it."""
        by_unit = self._sums[key][who]
        by_unit[unit] = np.add(by_unit.get(unit, 0.0), sums)

    def figures(self) -> Iterator[Figure]:
        """For all families together, and for each if there are several."""
        order, weights = list(self._reducers), dict[int, Floats]()
        for key in sorted(self._sums, key=lambda key: (order.index(key.measure), key.horizon_s or 0)):
            reduced, units = self._reducers[key.measure], list(self._sums[key]["model"])
            sums = {who: np.array([by_unit[unit] for unit in units]) for who, by_unit in self._sums[key].items()}
            for family, chosen in by_family([family for family, _ in units]).items():
                values = {who: finite(reduced(each[chosen].sum(axis=0))) for who, each in sums.items()}
                if len(chosen) not in weights:
                    weights[len(chosen)] = resamples(len(chosen))
                within = interval(reduced(weights[len(chosen)] @ sums["model"][chosen]))
                yield Figure(*key, family, values.pop("model"), within, values, len(chosen))


def by_family(families: list[str]) -> dict[str | None, list[int]]:
    """The places of all, under None, and of each family's if there are several."""
    places: dict[str | None, list[int]] = {None: list(range(len(families)))}
    for place in sorted(places[None], key=families.__getitem__) if len(set(families)) > 1 else ():
        places.setdefault(families[place], []).append(place)
    return places
