"""The `terrain` channel's patch of heights around a vehicle."""

import math
from typing import Annotated

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Floats

PATCH = "terrain_patch_m"
_MOST_POINTS = 128**2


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

    @property
    def arrow_type(self) -> pa.DataType:
        line = pa.list_(pa.field("element", pa.float32()), self.shape[1])  # the name that Parquet gives it
        return pa.list_(pa.field("element", line), self.shape[0])

    def first_point_m(self) -> Floats:
        """Ahead and to the left of the vehicle. The points are the cells' middles, from the rear and from the right."""
        return np.array([self.ahead_m - self.length_m / 2, -self.width_m / 2]) + self.resolution_m / 2

    def column(self, heights_m: NDArray[np.float32]) -> pa.ChunkedArray:
        values = pa.Array.from_buffers(pa.float32(), heights_m.size, [None, pa.py_buffer(heights_m.reshape(-1))])
        lines = pa.FixedSizeListArray.from_arrays(values, type=self.arrow_type.value_type)
        return pa.chunked_array([pa.FixedSizeListArray.from_arrays(lines, type=self.arrow_type)])
