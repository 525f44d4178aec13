"""The `terrain` channel: the friction and the sinkage of each wheel, and a patch of heights around the vehicle."""

import cmath
import dataclasses
import math
from typing import Annotated, Protocol, Self

import numpy as np
import pyarrow as pa
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Columns, Floats
from scenarios.channels.channel import Channel, Reader, Rows, field, fields
from scenarios.health.audit import stacked

PATCH = "terrain_patch_m"
_MOST_POINTS, _MOST_IN_AN_EPISODE = 128**2, 100_000_000


class Surface(Protocol):
    def sample_heights(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        """Fill in `grid_m[i, j]` with the height at `corner_m + (i + 1j * j) * step_m`, taken as x + iy."""


@dataclass(frozen=True, config=CHECKED)
class Patch:
    """A level grid that turns with the vehicle's yaw, centred `ahead_m` in front of its reference point."""

    length_m: Positive = 8.0
    width_m: Positive = 8.0
    resolution_m: Annotated[Number, Field(ge=0.01)] = 0.5
    ahead_m: Annotated[Number, Field(ge=-1000, le=1000)] = 0.0

    def __post_init__(self) -> None:
        for key, cells in zip(("length_m", "width_m"), self.shape, strict=True):
            if not math.isclose(cells * self.resolution_m, getattr(self, key), rel_tol=1e-9):
                raise ValueError(f"{key} should be a whole multiple of resolution_m={self.resolution_m:g}")
        if math.prod(self.shape) > _MOST_POINTS:
            raise ValueError(f"it has over {_MOST_POINTS:,} points; raise resolution_m, or make it smaller")

    @property
    def shape(self) -> tuple[int, int]:
        return round(self.length_m / self.resolution_m), round(self.width_m / self.resolution_m)

    def first_point_m(self) -> Floats:
        """Ahead and to the left of the vehicle. The points are the cells' middles, from the rear and from the right."""
        return np.array([self.ahead_m - self.length_m / 2, -self.width_m / 2]) + self.resolution_m / 2


@dataclasses.dataclass(frozen=True)
class TerrainChannel(Channel[Surface], Reader[Surface]):
    patch: Patch
    wheels: tuple[str, ...]
    on_soil: bool = False
    READS_THE_WORLD = True

    def fields(self) -> list[pa.Field]:
        return [*fields(self._of_wheels), field(PATCH, shape=self.patch.shape)]

    def check_rows(self, rows: int) -> None:
        if rows * math.prod(self.patch.shape) > _MOST_IN_AN_EPISODE:
            raise ValueError(
                f"the terrain patches of {rows:,} rows would have over {_MOST_IN_AN_EPISODE:,} points; "
                "shorten duration_s, or raise scene.patch.resolution_m"
            )

    def reader(self, episode_id: str) -> Self:
        return self

    def read(self, rows: Rows, world: Surface) -> Columns:
        poses = stacked(rows, "{}", ("pos_x_m", "pos_y_m", "pos_z_m", "yaw_rad"))
        heights_m, first_m = np.empty((len(poses), *self.patch.shape)), complex(*self.patch.first_point_m())
        for grid_m, (x_m, y_m, z_m, yaw_rad) in zip(heights_m, poses.tolist(), strict=True):
            ahead = cmath.rect(1, yaw_rad)
            world.sample_heights(complex(x_m, y_m) + ahead * first_m, ahead * self.patch.resolution_m, grid_m)
            grid_m -= z_m
        return {name: rows[name] for name in self._of_wheels} | {PATCH: heights_m}

    @property
    def _of_wheels(self) -> list[str]:
        names = "terrain_friction_{}", *["terrain_sinkage_{}_m"] * self.on_soil
        return [name.format(wheel) for name in names for wheel in self.wheels]
