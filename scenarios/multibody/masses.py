"""Add up rigid parts."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from collect_base.types import Floats


class Payload(NamedTuple):
    mass_kg: float = 0.0
    place_m: tuple[float, float, float] = (0.0, 0.0, 0.0)


NO_PAYLOAD = Payload()


class Masses:
    def __init__(self) -> None:
        self._parts: list[tuple[float, Floats, Floats]] = []

    def add(self, mass_kg: float, centre_m: ArrayLike, inertia_kgm2: ArrayLike = (0, 0, 0)) -> Self:
        """The inertia is about the part's centre: a tensor, or its diagonal."""
        inertia = np.asarray(inertia_kgm2, dtype=float)
        self._parts.append(
            (mass_kg, np.asarray(centre_m, dtype=float), np.diag(inertia) if inertia.ndim == 1 else inertia)
        )
        return self

    def combined(self) -> tuple[float, Floats, Floats]:
        """Mass, centre of mass, and the inertia tensor about it."""
        masses_kg, centres_m, inertias_kgm2 = map(np.array, zip(*self._parts, strict=True))
        centre_m = masses_kg @ centres_m / masses_kg.sum()
        spread_kgm2 = (masses_kg * (centres_m - centre_m).T) @ (centres_m - centre_m)
        return (
            float(masses_kg.sum()),
            centre_m,
            inertias_kgm2.sum(axis=0) + np.trace(spread_kgm2) * np.eye(3) - spread_kgm2,
        )
