"""What both kinds of soil have."""

import io
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from collect_base.fields import Number
from collect_base.types import Floats
from terrain.base import Ground, Terrain

RUT_MAP = "rut_map.npz"
# The thickness of soil that a sliding tread takes along. It is why a spinning wheel digs.
DRAGGED_LAYER_M, THICKEST_LAYER_M = 0.01, 0.05
DraggedLayer = Annotated[Number, Field(ge=0, le=THICKEST_LAYER_M)]


class SoilTerrain(Terrain):
    """Soil on rigid ground, which is level if `under` is unset."""

    under: Terrain | None

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return self.under.assets() if self.under else {}

    def maps_label(self) -> str:
        return self.under.maps_label() if self.under else ""

    def survey_lines(self) -> list[str]:
        return self.under.survey_lines() if self.under else []

    def _check_under(self) -> None:
        if isinstance(self.under, SoilTerrain):
            raise ValueError("under should be rigid ground; choose arena, bumpy, heightmap, rough or slope")


def rut_map_file(x_m: Floats, y_m: Floats, change_m: NDArray[Any], uneven: Ground | None) -> bytes:
    """A .npz file: `height_change_m[j, i]` is at `x_m[i]`, `y_m[j]`."""

    def to_the_millimetre(rows_m: Iterable[NDArray[Any]], kind: type) -> NDArray[Any]:
        """Row by row, since a large map's copies would be a worker's peak of memory."""
        return np.fromiter((row_m.round(3) for row_m in rows_m), np.dtype((kind, len(x_m))), len(y_m))

    arrays: dict[str, Any] = {"x_m": x_m, "y_m": y_m, "height_change_m": to_the_millimetre(change_m, np.float16)}
    if uneven:
        rows_m = (uneven.heights_at(x_m, np.full_like(x_m, each_m)) for each_m in y_m)
        arrays["untouched_height_m"] = to_the_millimetre(rows_m, np.float32)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()
