"""Random numbers that belong to a row, whenever and however often it is read."""

import hashlib

import numpy as np

from collect_base.types import Floats


def stream(seed: int, episode_id: str, sensor: int) -> np.random.SeedSequence:
    """Each sensor has a number, and so noise of its own, whichever others there are."""
    return np.random.SeedSequence(seed, spawn_key=(*hashlib.sha256(episode_id.encode()).digest(), sensor))


class Noise:
    """Three standard normal numbers for each row, or one between 0 and 1."""

    def __init__(self, seeds: np.random.SeedSequence, uniform: bool = False) -> None:
        self._rng, self._uniform = np.random.default_rng(seeds), uniform
        self._drawn = self._draw(0)

    def rows(self, first: int, count: int) -> Floats:
        if (lacking := first + count - len(self._drawn)) > 0:
            self._drawn = np.concatenate([self._drawn, self._draw(max(lacking, len(self._drawn)))])
        return self._drawn[first : first + count]

    def _draw(self, count: int) -> Floats:
        return self._rng.random(count) if self._uniform else self._rng.standard_normal((count, 3))
