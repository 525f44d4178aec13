"""The objects' energy of height and motion."""

from typing import NamedTuple, Self

import numpy as np

from collect_base.quaternions import rotated
from collect_base.types import Floats, Json
from collect_base.units import GRAVITY_MPS2
from scenarios.tabletop.objects.layout import shape_of
from scenarios.tabletop.objects.shapes import BEAM_SIZE_M

_BEAM_GYRATION_M2 = (np.square(BEAM_SIZE_M).sum() - np.square(BEAM_SIZE_M)) / 12


class Inertias(NamedTuple):
    masses_kg: Floats
    moments_kgm2: Floats

    @classmethod
    def of(cls, drawn: list[Json]) -> Self:
        masses_kg = np.array([each["mass_kg"] for each in drawn])
        gyrations_m2 = [
            _BEAM_GYRATION_M2 if each["kind"] == "beam" else shape_of(each).inertia_kgm2(1) for each in drawn
        ]
        return cls(masses_kg, masses_kg[:, None] * gyrations_m2)

    def energies_j(self, states: Floats) -> Floats:
        """Of rows as in the `objects` column. A beam counts as rigid."""
        moving_jpkg = GRAVITY_MPS2 * states[:, 2] + np.square(states[:, 7:10]).sum(axis=1) / 2
        spins_radps = rotated(states[:, 3:7], states[:, 10:], inverse=True)
        return self.masses_kg * moving_jpkg + (self.moments_kgm2 * spins_radps**2).sum(axis=1) / 2
