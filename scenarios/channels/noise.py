"""Random numbers that belong to a row, whenever and however often it is read."""

import hashlib
from collections.abc import Sequence

import numpy as np

from collect_base.types import Floats


def stream(seed: int, episode_id: str, sensor: int) -> np.random.SeedSequence:
    """Each sensor has a number, and so noise of its own, whichever others there are."""
    return np.random.SeedSequence(seed, spawn_key=(*hashlib.sha256(episode_id.encode()).digest(), sensor))


class Noise:
    """For each row, three standard normal numbers from each of the first seeds, and one below 1 from each other."""

    def __init__(
        self, normal: Sequence[np.random.SeedSequence], uniform: Sequence[np.random.SeedSequence] = ()
    ) -> None:
        self._normal, self._uniform = (list(map(np.random.default_rng, each)) for each in (normal, uniform))
        self._drawn = self._draw(0)

    def up_to(self, rows: int) -> Floats:
        """At least so many."""
        if (lacking := rows - len(self._drawn)) > 0:
            self._drawn = np.concatenate([self._drawn, self._draw(max(lacking, len(self._drawn)))])
        return self._drawn

    def _draw(self, rows: int) -> Floats:
        normal = (each.standard_normal((rows, 3)) for each in self._normal)
        return np.hstack([*normal, *(each.random((rows, 1)) for each in self._uniform)])
