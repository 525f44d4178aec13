"""Generated rocks, logs and trees."""

from abc import ABC, abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, ordered
from collect_base.types import Floats
from terrain.base import Ground
from terrain.obstacles.solids import Shape, lathed, turned, unit_cylinder

Density = Annotated[Number, Field(ge=0, le=10_000)]
_Size = Annotated[Number, Field(ge=0.02, le=8)]
_Diameter = Annotated[Number, Field(ge=0.02, le=3)]
_Length = Annotated[Number, Field(ge=0.2, le=10)]
_Height = Annotated[Number, Field(ge=0.1, le=60)]
_TRUNK = unit_cylinder(12)
# A rock's rings, and its points on each. Every other ring is turned by half a step.
_LATITUDES_RAD = np.radians([-40.0, -5.0, 28.0, 58.0])[:, None]
_LONGITUDES_RAD = 2 * np.pi * (np.arange(7) - np.arange(4)[:, None] / 2) / 7
_SUNK_SHARE, _ROOTS_M, _TAPER = 0.1, 0.3, 0.6


class Scatter(ABC):
    """They lie independently of each other, and may overlap. Sizes are drawn evenly on a logarithmic scale."""

    CLASS: ClassVar[str]
    per_hectare: float

    @property
    @abstractmethod
    def reach_m(self) -> float:
        """No part of one lies further from its middle, in plan."""

    @abstractmethod
    def draw(
        self, places_m: Floats, yaws_rad: Floats, ground: Ground, random: np.random.RandomState
    ) -> tuple[Floats, Shape]:
        """The vertices of one at each of these points of the ground."""


def _sizes(bounds: tuple[float, float], count: int, random: np.random.RandomState) -> Floats:
    return bounds[0] * (bounds[1] / bounds[0]) ** random.random_sample(count)


@dataclass(frozen=True, config=CHECKED)
class Rocks(Scatter):
    """Uneven ellipsoids that are `size_m` long. They stand out of the ground by 0.3 to 0.6 of that."""

    per_hectare: Density = 400.0
    size_m_range: Annotated[tuple[_Size, _Size], AfterValidator(ordered)] = (0.2, 1.0)
    CLASS = "rock"

    @property
    def reach_m(self) -> float:
        return 0.55 * self.size_m_range[1]

    def draw(
        self, places_m: Floats, yaws_rad: Floats, ground: Ground, random: np.random.RandomState
    ) -> tuple[Floats, Shape]:
        count, rims = len(places_m), np.cos(_LATITUDES_RAD) * np.exp(1j * _LONGITUDES_RAD)
        ball = np.stack(np.broadcast_arrays(rims.real, rims.imag, np.sin(_LATITUDES_RAD)), axis=-1)
        vertices, shape = lathed(np.tile(ball, (count, 1, 1, 1)), np.tile([(0, 0, -1.0), (0, 0, 1.0)], (count, 1, 1)))
        vertices *= random.uniform(0.85, 1.1, (*vertices.shape[:2], 1))
        proportions = random.uniform((1.0, 0.65, 0.6), (1.0, 1.0, 0.9), (count, 3))
        half_m = _sizes(self.size_m_range, count, random)[:, None] * proportions / 2
        vertices[..., 2] += random.uniform(0.0, 0.35, (count, 1))
        return turned(vertices * half_m[:, None], yaws_rad) + places_m[:, None], shape


@dataclass(frozen=True, config=CHECKED)
class Logs(Scatter):
    """Both ends of each lie on the ground."""

    per_hectare: Density = 40.0
    diameter_m_range: Annotated[tuple[_Diameter, _Diameter], AfterValidator(ordered)] = (0.15, 0.4)
    length_m_range: Annotated[tuple[_Length, _Length], AfterValidator(ordered)] = (2.0, 6.0)
    CLASS = "log"

    @property
    def reach_m(self) -> float:
        return (self.length_m_range[1] + self.diameter_m_range[1]) / 2

    def draw(
        self, places_m: Floats, yaws_rad: Floats, ground: Ground, random: np.random.RandomState
    ) -> tuple[Floats, Shape]:
        count = len(places_m)
        diameters_m, lengths_m = (_sizes(each, count, random) for each in (self.diameter_m_range, self.length_m_range))
        ends_m = places_m[:, 0] + 1j * places_m[:, 1] + np.outer([-0.5, 0.5], lengths_m * np.exp(1j * yaws_rad))
        back_m, front_m = ground.heights_at(ends_m.real, ends_m.imag)
        sizes_m = np.column_stack([diameters_m, diameters_m, lengths_m])
        upright_m, shape = lathed((_TRUNK - (0, 0, 0.5)) * sizes_m[:, None, None])
        lying_m = turned(upright_m, np.arctan2(lengths_m, front_m - back_m), (2, 0))
        middles_m = np.column_stack([places_m[:, :2], (back_m + front_m) / 2 + (0.5 - _SUNK_SHARE) * diameters_m])
        return turned(lying_m, yaws_rad) + middles_m[:, None], shape


@dataclass(frozen=True, config=CHECKED)
class Trees(Scatter):
    """Upright trunks, which taper."""

    per_hectare: Density = 150.0
    diameter_m_range: Annotated[tuple[_Diameter, _Diameter], AfterValidator(ordered)] = (0.15, 0.6)
    height_m_range: Annotated[tuple[_Height, _Height], AfterValidator(ordered)] = (6.0, 12.0)
    CLASS = "tree"

    @property
    def reach_m(self) -> float:
        return self.diameter_m_range[1] / 2

    def draw(
        self, places_m: Floats, yaws_rad: Floats, ground: Ground, random: np.random.RandomState
    ) -> tuple[Floats, Shape]:
        count = len(places_m)
        diameters_m, heights_m = (_sizes(each, count, random) for each in (self.diameter_m_range, self.height_m_range))
        trunks_m = _TRUNK * np.column_stack([diameters_m, diameters_m, heights_m])[:, None, None]
        trunks_m[:, 0, :, 2] -= _ROOTS_M + diameters_m[:, None]
        trunks_m[:, 1, :, :2] *= _TAPER
        vertices_m, shape = lathed(trunks_m)
        return turned(vertices_m, yaws_rad) + places_m[:, None], shape
