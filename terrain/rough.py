"""Generated ground of a road class of ISO 8608."""

from dataclasses import asdict
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Count, Number, Seed
from collect_base.types import Floats
from terrain.base import Fraction, Friction, Ground, Roughness, Terrain, map_index

_CLASSES = "ABCDEFGH"
# The standard's displacement spectrum for class A at its reference frequency. Each class has four times the last's.
_CLASS_A_M3, _REFERENCE_PER_M = 16e-6, 0.1
_LOWEST_PER_M = 0.011
# A cell is as long as a tire's contact patch, which irons out anything shorter.
_CELL_M, _TILE_CELLS = 0.25, 1024
_Size = Annotated[Number, Field(ge=20, le=1000)]


@dataclass(frozen=True, config=CHECKED)
class Rough(Terrain):
    """An isotropic surface, along any line of which the heights have the class's spectrum. It repeats after 256 m."""

    iso_class: Literal["A", "B", "C", "D", "E", "F", "G", "H"] = "C"
    friction: Friction = 0.9
    length_m: _Size = 500.0
    width_m: _Size = 500.0
    keep_within_fraction: Fraction = 0.9
    map_count: Count = 100
    map_seed: Seed = 0
    roughness: Roughness = 1.0
    fixed_keys = "map_count", "map_seed"

    def ground(self, episode_id: str) -> Ground:
        index = map_index(episode_id, self.map_count)
        tile_m = self.roughness * 2 ** _CLASSES.index(self.iso_class) * _class_a_tile_m(self.map_seed, index)
        columns, rows = (round(size_m / _CELL_M / 2) for size_m in (self.length_m, self.width_m))
        across, down = (np.arange(-half, half + 1) for half in (columns, rows))
        return Ground(
            tile_m.take(across, axis=1, mode="wrap").take(down, axis=0, mode="wrap"),
            2 * columns * _CELL_M,
            2 * rows * _CELL_M,
            self.friction,
            self.keep_within_fraction,
            notes={"height_map_index": index, "height_map": f"class {self.iso_class}, number {index}"},
        )

    def maps_label(self) -> str:
        return self.iso_class.lower() + (f"_maps{self.map_seed}" if self.map_seed else "")

    def published_config(self) -> dict[str, Any]:
        return {"type": "rigid_iso_8608", **asdict(self)}


@lru_cache(maxsize=1)
def _class_a_tile_m(map_seed: int, index: int) -> Floats:
    """Waves of fixed height and random phase."""
    per_m = np.hypot(np.fft.fftfreq(_TILE_CELLS, _CELL_M)[:, None], np.fft.rfftfreq(_TILE_CELLS, _CELL_M))
    # Summed over one direction, this two-sided density gives the standard's one-sided G(n0) (n / n0)^-2.
    density_m4 = _CLASS_A_M3 * _REFERENCE_PER_M**2 / 4 / np.where(per_m < _LOWEST_PER_M, np.inf, per_m) ** 3
    stream = np.random.PCG64(np.random.SeedSequence(map_seed, spawn_key=(index,)))
    noise = np.fft.rfft2(np.random.RandomState(stream).random_sample((_TILE_CELLS, _TILE_CELLS)))
    return np.fft.irfft2(np.sqrt(density_m4) / (_TILE_CELLS * _CELL_M) * noise / np.abs(noise), norm="forward")
