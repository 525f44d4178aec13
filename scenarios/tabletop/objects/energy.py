"""The objects' energy of height and motion."""

from typing import NamedTuple, Self

import numpy as np

from collect_base.quaternions import rotated
from collect_base.types import Floats, Json
from collect_base.units import GRAVITY_MPS2


class Inertias(NamedTuple):
    masses_kg: Floats
    moments_kgm2: Floats

    @classmethod
    def of(cls, drawn: list[Json]) -> Self:
        return cls(*(np.array([each[key] for each in drawn]) for key in ("mass_kg", "inertia_kgm2")))

    def energies_j(self, states: Floats) -> Floats:
        """Of rows as in the `objects` column. A beam counts as rigid."""
        moving_jpkg = GRAVITY_MPS2 * states[:, 2] + np.square(states[:, 7:10]).sum(axis=1) / 2
        spins_radps = rotated(states[:, 3:7], states[:, 10:], inverse=True)
        return self.masses_kg * moving_jpkg + (self.moments_kgm2 * spins_radps**2).sum(axis=1) / 2
