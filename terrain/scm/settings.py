"""The keys of `terrain=scm`."""

import dataclasses
import functools
import math
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, InstanceOf, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.versions import only_version
from terrain.base import FRICTION_RANGE, FrictionMap, Ground, Terrain
from terrain.flat import Flat
from terrain.heightmap import Heightmap
from terrain.soil import DRAGGED_LAYER_M, DraggedLayer, SoilTerrain

RIGID = -1
MOST_DRAGGED_SHARE = 2.0
_MODEL_VERSION = 5
_NARROWEST_M = 0.1
_MOST_SOILS = 100
# At a patch's edge the floor drops within one cell. With coarser cells, a road could lie between two vertices.
_FLOOR_CELL_M, _COARSEST_FLOOR_CELL_M, _MOST_FLOOR_VERTICES = 0.25, 0.5, 3000**2


@dataclass(frozen=True, config=CHECKED)
class BekkerSoil:
    """A plate of width b that has sunk by z bears (k_c / b + k_phi) z^n, in SI units.

    The defaults are those of Chrono's HMMWV demo.
    """

    k_phi: Annotated[Number, Field(ge=1e4, le=1e10)] = 2e6
    k_c: Annotated[Number, Field(ge=-1e9, le=1e9)] = 0.0
    n: Annotated[Number, Field(ge=0.1, le=2)] = 1.1
    cohesion_pa: Annotated[Number, Field(ge=0, le=1e6)] = 0.0
    friction_angle_deg: Annotated[Number, Field(ge=0, le=64)] = 30.0
    shear_modulus_m: Annotated[Number, Field(ge=0.001, le=0.1)] = 0.01
    elastic_pa_per_m: Annotated[Number, Field(ge=1e5, le=1e11)] = 2e8
    hysteresis: Annotated[Number, Field(ge=0, le=0.95)] = 0.0
    damping_pa_s_per_m: Annotated[Number, Field(ge=0, le=1e6)] = 3e4
    density_kgpm3: Annotated[Number, Field(ge=100, le=4000)] = 1700.0
    dragged_layer_m: DraggedLayer = DRAGGED_LAYER_M
    dragged_sinkage_share: Annotated[Number, Field(ge=0, le=MOST_DRAGGED_SHARE)] = 0.0

    def __post_init__(self) -> None:
        if self.k_phi + self.k_c / _NARROWEST_M <= 0:
            raise ValueError(f"k_c={self.k_c:g} leaves a tire of {_NARROWEST_M} m no support; raise it, or k_phi")

    @property
    def friction(self) -> float:
        return math.tan(math.radians(self.friction_angle_deg))


class SoilMap(NamedTuple):
    """`numbers` has each cell's place among the `soils`, or `RIGID`. Its cells are as those of a `FrictionMap`."""

    soils: tuple[BekkerSoil, ...]
    numbers: NDArray[np.int8] = np.zeros((1, 1), np.int8)
    cell_m: tuple[float, float] = 1.0, 1.0


@dataclass(frozen=True, config=CHECKED)
class Scm(BekkerSoil, SoilTerrain):  # type: ignore[override]
    """The soil's surface is that of `under`. With `soils`, only those classes of its class map are soil.

    What one of the `soils` leaves unset is as in the terrain's own keys, and so is the soil where the map has no value.
    """

    depth_m: Annotated[Number, Field(ge=0.05, le=2)] = 0.5
    spacing_m: Annotated[Number, Field(ge=0.01, le=0.1)] = 0.05
    pressure: Literal["radial", "upright"] = "radial"
    rigid_tires: StrictBool = False
    rut_map: StrictBool = False
    under: InstanceOf[Terrain] | None = None
    soils: Annotated[dict[int, dict[str, Number]], Field(min_length=1, max_length=_MOST_SOILS)] | None = None
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "scm"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_under()
        has_classes = isinstance(self.under, Heightmap) and self.under.friction_path
        if self.soils and not has_classes:
            raise ValueError("soils needs a map of classes; add under=heightmap and terrain.under.friction_path")
        if has_classes and not self.soils:
            raise ValueError("under.friction_path is a map of classes here; say which are soil, as in soils={1:sand}")
        if self.soils and isinstance(self.under, Heightmap):
            frictions = {number: _floor_friction(soil) for number, soil in self.class_soils.items()}
            rigid = self.under.friction_classes or {}
            under = dataclasses.replace(self.under, friction=_floor_friction(self), friction_classes=rigid | frictions)
            object.__setattr__(self, "under", under)

    @property
    def fixed_keys(self) -> tuple[str, ...]:  # type: ignore[override]
        """Also those that each of the `soils` has its own value of."""
        unfelt = set.intersection(*map(set, self.soils.values())) if self.soils else ()
        return "model_version", "under.friction", *unfelt

    def ground(self, episode_id: str) -> Ground:
        ground = (self.under or Flat()).ground(episode_id)
        return dataclasses.replace(ground, friction=_floor_friction(self), soil_depth_m=self.depth_m)

    def survey_lines(self) -> list[str]:
        if self.soils and (self.soil_map((top := self.ground("any")).frictions).numbers == RIGID).any():
            floor_divisions(top)  # to refuse a map that is too large before anything is written
        return super().survey_lines()

    def soil_map(self, frictions: FrictionMap) -> SoilMap:
        """`frictions` are those of an episode's `ground`."""
        if not self.soils or frictions.classes is None:
            return SoilMap((self,))
        numbers = np.where(np.isnan(frictions.classes), np.int8(0), np.int8(RIGID))
        for number, soil_class in enumerate(self.soils, 1):
            numbers[frictions.classes == soil_class] = number
        return SoilMap((self, *self.class_soils.values()), numbers, frictions.cell_m)

    def published_config(self) -> dict[str, Any]:
        under = {"under": self.under.published_config()} if self.under else {}
        soils = {"soils": {str(number): keys for number, keys in self.soils.items()}} if self.soils else {}
        bed = {key: getattr(self, key) for key in ("depth_m", "spacing_m", "pressure", "rigid_tires")}
        return {"type": "scm", **self._own_keys, **bed, **soils, **under}

    @property
    def _own_keys(self) -> dict[str, float]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(BekkerSoil)}

    @functools.cached_property
    def class_soils(self) -> dict[int, BekkerSoil]:
        return {number: BekkerSoil(**self._own_keys | keys) for number, keys in (self.soils or {}).items()}


def floor_divisions(top: Ground) -> int:
    """Into how many the floor under rigid ground and soil divides each side of the surface's cells."""
    most = max(math.isqrt(_MOST_FLOOR_VERTICES // top.heights_m.size), 1)
    divisions = min(math.ceil(max(top.cell_m) / _FLOOR_CELL_M), most)
    if max(top.cell_m) / divisions > _COARSEST_FLOOR_CELL_M * (1 + 1e-9):
        raise ValueError(
            f"a map of {top.length_m:g} x {top.width_m:g} m is too large to mix rigid ground and soil; "
            "cut out a square kilometre or less with terrain.under.window, or name every class in terrain.soils"
        )
    return divisions


def _floor_friction(soil: BekkerSoil) -> float:
    return min(max(soil.friction, FRICTION_RANGE[0]), FRICTION_RANGE[1])
