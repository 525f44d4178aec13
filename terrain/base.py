"""What a terrain gives a scene."""

import dataclasses
import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from collect_base.fields import Number

Length = Annotated[Number, Field(ge=1, le=1e6)]
FRICTION_RANGE = 0.01, 2
Friction = Annotated[Number, Field(ge=FRICTION_RANGE[0], le=FRICTION_RANGE[1])]
Roughness = Annotated[Number, Field(ge=0, le=10)]
Fraction = Annotated[Number, Field(gt=0, le=1)]

# Stands for the dataset's folder in a recorded setting, so that a dataset can move.
DATASET_FOLDER = "dataset://"


class FrictionMap(NamedTuple):
    """Cells of even friction, centred on the origin, with `values[j, i]` as for heights.

    Beyond its edge it starts again if it `repeats`, and otherwise its last cells continue. `classes` are the numbers
    of a map that it was made from, and NaN where that has none.
    """

    values: NDArray[np.float64]
    cell_m: tuple[float, float]
    repeats: bool = False
    classes: NDArray[np.float32] | None = None

    def at(self, x_m: NDArray[np.float64], y_m: NDArray[np.float64]) -> NDArray[np.float64]:
        i, j = (
            np.floor(along_m / cell_m + cells / 2).astype(np.intp)
            for along_m, cell_m, cells in zip((x_m, y_m), self.cell_m, self.values.shape[::-1], strict=True)
        )
        return self.values.ravel()[np.ravel_multi_index((j, i), self.values.shape, "wrap" if self.repeats else "clip")]


@dataclasses.dataclass(frozen=True)
class Ground:
    """One episode's untouched surface: a mesh centred on the origin, whose edge heights continue beyond it.

    `heights_m[j, i]` is a vertex, with i along +x and j along +y. An episode ends when the vehicle leaves
    `keep_within_fraction` of the length or width, less `margin_m`, or the largest |x| and |y| of `bounds_m`. `notes`
    go into the episode's sidecar. A `friction_map` takes the place of `friction`. Soil gives way down to a floor
    that is `soil_depth_m` below.
    """

    heights_m: NDArray[np.float64]
    length_m: float
    width_m: float
    friction: float
    keep_within_fraction: float = math.inf
    height_range_m: tuple[float, float] | None = None
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)
    margin_m: float = 0.0
    bounds_m: tuple[float, float] = math.inf, math.inf
    friction_map: FrictionMap | None = None
    soil_depth_m: float = 0.0

    @property
    def cell_m(self) -> tuple[float, float]:
        rows, columns = self.heights_m.shape
        return self.length_m / (columns - 1), self.width_m / (rows - 1)

    @property
    def frictions(self) -> FrictionMap:
        return self.friction_map or FrictionMap(np.full((1, 1), float(self.friction)), (1.0, 1.0))

    @property
    def mesh(self) -> tuple[NDArray[np.float64], float, float]:
        """As `terrain.surface` takes it. An array of another type or order would have the kernels compiled anew."""
        return np.ascontiguousarray(self.heights_m, float), float(self.length_m), float(self.width_m)

    @property
    def bounded(self) -> bool:
        return math.isfinite(min(self.limits_m))

    @property
    def limits_m(self) -> tuple[float, float]:
        """The largest |x| and |y| allowed."""
        x_m, y_m = (self.keep_within_fraction * size_m / 2 - self.margin_m for size_m in (self.length_m, self.width_m))
        return min(x_m, self.bounds_m[0]), min(y_m, self.bounds_m[1])

    def heights_at(self, x_m: NDArray[np.float64], y_m: NDArray[np.float64]) -> NDArray[np.float64]:
        """The heights that kernels get from `terrain.surface`, for many points and without numba."""
        rows, columns = self.heights_m.shape
        (i, u), (j, v) = _cells(x_m / self.length_m, columns - 1), _cells(y_m / self.width_m, rows - 1)
        heights_m, near, below_diagonal = self.heights_m.ravel(), j * columns + i, u >= v
        near_m, far_m = heights_m[near], heights_m[near + columns + 1]
        corner_m = heights_m[near + np.where(below_diagonal, 1, columns)]
        return near_m + np.maximum(u, v) * (corner_m - near_m) + np.minimum(u, v) * (far_m - corner_m)


def _cells(shares: NDArray[np.float64], cells: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The cell at each share of the mesh's size from its middle, and the way across it. NaN lands in the first."""
    places = np.minimum(np.fmax((shares + 0.5) * cells, 0), cells)
    numbers = np.minimum(places.astype(np.intp), cells - 1)
    return numbers, places - numbers


class Terrain(ABC):
    """Subclasses are dataclasses whose fields are the `terrain.*` config keys."""

    friction: float
    # As for a scene: the fields that cannot be randomised
    fixed_keys: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def ground(self, episode_id: str) -> Ground:
        """The episode's surface, which may depend on the id and the settings only."""

    def assets(self) -> dict[str, Callable[[], bytes]]:
        """Files to save with the dataset, by their path in it."""
        return {}

    def pinned(self) -> dict[str, Any]:
        """Settings to record in place of the configured ones, so that the record alone decides the surface.

        Called once before a run, which makes it the place for slow checks of input files.
        """
        return {}

    def maps_label(self) -> str:
        """What tells its maps from others of its kind. Ids and folder names gain it."""
        return ""

    def survey_lines(self) -> list[str]:
        """Lines to show before a run."""
        return []

    def published_config(self) -> dict[str, Any]:
        """The `terrain` section of a resolved config, in the published collector's words."""
        return {"type": type(self).__name__.lower(), "friction": self.friction}


def map_index(episode_id: str, count: int) -> int:
    """The published assignment of episodes to maps."""
    return int(hashlib.md5(f"terrain::{episode_id}".encode(), usedforsecurity=False).hexdigest(), 16) % count


def check_height_range(height_min_m: float, height_max_m: float) -> None:
    if height_min_m > height_max_m:
        raise ValueError(f"height_min_m={height_min_m} should not exceed height_max_m={height_max_m}")
