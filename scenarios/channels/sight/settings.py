"""The `cameras`, `lidar` and `looks` keys of a vehicle. Places on the chassis are in its reference frame."""

import math
import re
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Seed
from collect_base.types import Floats

_Place = Annotated[Number, Field(ge=-1e6, le=1e6)]
_Point = tuple[_Place, _Place, _Place]
_Pixels = Annotated[int, Field(strict=True, ge=8, le=2048)]
_Rate = Annotated[Number, Field(gt=0, le=1000)]
_Range = Annotated[Number, Field(ge=1, le=300)]
_Elevation = Annotated[Number, Field(ge=-89, le=89)]
TRUTHS = "depth", "segmentation"
_MOST_RAYS = 2**19


def rows_between(rate_hz: float, step_s: float, key: str) -> int:
    rows = round(1 / rate_hz / step_s)
    if not math.isclose(rows * step_s * rate_hz, 1):
        raise ValueError(f"{key}.rate_hz={rate_hz:g} should divide the rows' rate of {1 / step_s:g} Hz")
    return rows


@dataclass(frozen=True, config=CHECKED)
class View:
    """Left unset on the chassis, it sits above the front of the roof, and looks ahead and a little down."""

    position_m: _Point | None = None
    look_at_m: _Point | None = None
    mount: Literal["chassis", "world"] = "chassis"
    width_px: _Pixels = 256
    height_px: _Pixels = 256
    field_of_view_deg: Annotated[Number, Field(ge=5, le=140)] = 80.0
    rate_hz: _Rate = 10.0
    range_m: _Range = 100.0
    antialias: StrictBool = False

    def __post_init__(self) -> None:
        if self.mount == "world" and not (self.position_m and self.look_at_m):
            raise ValueError("a view in the world needs position_m and look_at_m; add them")
        if self.look_at_m and (not self.position_m or math.dist(self.position_m, self.look_at_m) < 1e-3):
            raise ValueError("look_at_m needs a position_m that differs from it")
        if self.mount == "world" and math.dist(self.position_m or (), self.look_at_m or ()) > self.range_m:
            raise ValueError(f"look_at_m is beyond range_m={self.range_m:g}; raise that, or aim at a nearer point")


@dataclass(frozen=True, config=CHECKED)
class Cameras:
    views: Annotated[dict[str, View], Field(min_length=1, max_length=12)]
    format: Literal["png", "jpeg"] = "png"

    def __post_init__(self) -> None:
        for name in self.views:
            if not re.fullmatch("[a-z][a-z0-9_]*", name) or name.endswith(TRUTHS) or name.startswith("lidar"):
                raise ValueError(f"views.{name} cannot be a column; name it in small letters and digits, such as rear")


@dataclass(frozen=True, config=CHECKED)
class Lidar:
    """It sweeps clockwise, seen from above, over `azimuth_deg` about straight ahead. Unset, it stands above the roof.

    `beams` are evenly spaced between the first and the last of `elevations_deg`. Without `beams`, those are all.
    """

    elevations_deg: Annotated[tuple[_Elevation, ...], Field(min_length=1, max_length=256)]
    beams: Annotated[int, Field(strict=True, ge=1, le=256)] | None = None
    columns: Annotated[int, Field(strict=True, ge=1, le=8192)] = 900
    azimuth_deg: Annotated[Number, Field(gt=0, le=360)] = 360.0
    rate_hz: _Rate = 10.0
    range_m: _Range = 100.0
    noise_m: Annotated[Number, Field(ge=0, le=1)] = 0.01
    dropout_share: Annotated[Number, Field(ge=0, le=1)] = 0.01
    position_m: _Point | None = None
    pitch_deg: Annotated[Number, Field(ge=-90, le=90)] = 0.0
    seed: Seed = 0

    def __post_init__(self) -> None:
        if self.beams and len(self.elevations_deg) != 2:
            raise ValueError("with beams, elevations_deg is the lowest and the highest; give two, or set beams=null")
        if len(self.elevations_rad) * self.columns > _MOST_RAYS:
            raise ValueError(f"it has over {_MOST_RAYS:,} rays; use fewer columns or beams")

    @property
    def elevations_rad(self) -> Floats:
        """From the top down, as a picture's rows."""
        given = np.radians(self.elevations_deg)
        return np.sort(np.linspace(given[0], given[-1], self.beams) if self.beams else given)[::-1]


@dataclass(frozen=True, config=CHECKED)
class Looks:
    """Which parts vary: the ground's cover and colours, those of rocks and trees, and sun, sky and haze."""

    textures: StrictBool = True
    colours: StrictBool = True
    lights: StrictBool = True
    seed: Seed = 0
