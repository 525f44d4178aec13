"""Patches of other friction, such as ice or mud, on any rigid ground."""

import dataclasses
import hashlib
import math
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Seed
from terrain.base import Friction, FrictionMap, Ground

_CELLS, _CELLS_IN_A_PATCH = 512, 16
_MOST_CELLS = 4096 * 4096


@dataclass(frozen=True, config=CHECKED)
class Patches:
    """They are about `size_m` across, and take `coverage` of the ground. Each episode has a pattern of its own."""

    friction: Friction
    coverage: Annotated[Number, Field(ge=0, le=1)] = 0.25
    size_m: Annotated[Number, Field(ge=1, le=1000)] = 10.0
    seed: Seed = 0

    def laid_on(self, ground: Ground, episode_id: str) -> Ground:
        covered = _pattern(self.seed, episode_id, self.coverage)
        cell_m = self.size_m / _CELLS_IN_A_PATCH
        patches = FrictionMap(np.where(covered, self.friction, np.nan), (cell_m, cell_m), repeats=True)
        if ground.friction_map is None:
            combined = patches._replace(values=np.nan_to_num(patches.values, nan=ground.friction))
        else:
            combined = _overlaid(ground.friction_map, patches)
        return dataclasses.replace(ground, friction_map=combined)


@lru_cache(maxsize=2)
def _pattern(seed: int, episode_id: str, coverage: float) -> NDArray[np.bool_]:
    """Where smooth, periodic noise is lowest."""
    stream = np.random.SeedSequence(seed, spawn_key=hashlib.sha256(episode_id.encode()).digest())
    down, across = np.fft.fftfreq(_CELLS)[:, None], np.fft.rfftfreq(_CELLS)
    # With this spectrum, a straight line takes `size_m` to cross a patch on average, at a coverage of a quarter.
    spectrum = np.exp(-((down**2 + across**2) * (_CELLS_IN_A_PATCH / 0.628) ** 2))
    phases = np.random.RandomState(np.random.PCG64(stream)).random_sample(spectrum.shape)
    noise = np.fft.irfft2(spectrum * np.exp(2j * np.pi * phases))
    return noise <= np.quantile(noise, coverage) if coverage else np.zeros(noise.shape, bool)


def _overlaid(under: FrictionMap, patches: FrictionMap) -> FrictionMap:
    """On cells that divide those underneath, so that their edges stay."""
    finer = math.ceil(max(under.cell_m) / patches.cell_m[0])
    finer = max(min(finer, math.isqrt(_MOST_CELLS // under.values.size)), 1)
    values, cell_m = under.values.repeat(finer, 0).repeat(finer, 1), (under.cell_m[0] / finer, under.cell_m[1] / finer)
    x_m, y_m = ((np.arange(n) + 0.5 - n / 2) * side_m for n, side_m in zip(values.shape[::-1], cell_m, strict=True))
    over = patches.at(*np.meshgrid(x_m, y_m, copy=False))
    return FrictionMap(np.where(np.isnan(over), values, over), cell_m, under.repeats)
