"""An object as the user lists it, and as an episode gets it."""

import math
from typing import Annotated, NamedTuple

from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Json
from scenarios.channels.rendering.meshes import Colour
from scenarios.tabletop.objects.own_shapes import OwnShape, load_shape
from scenarios.tabletop.objects.shapes import SHAPES, Friction, Kind, Name, Shape
from terrain.base import DATASET_FOLDER
from terrain.meshes.files import Up

Mass = Annotated[Number, Field(ge=0.01, le=10)]
_Side = Annotated[Number, Field(ge=0.01, le=0.5)]


class Item(NamedTuple):
    """Before its values are varied. It stands within `shift_m` of its place."""

    shape: Shape | OwnShape
    kind: str
    name: str
    mass_kg: float
    friction: float | None
    place_m: tuple[float, float]
    shift_m: float = 0.0
    colour: Colour | None = None


@dataclass(frozen=True, config=CHECKED)
class Placed:
    """A primitive of some `kind`, or a mesh `file` with a mass. `up` is the file's axis that points up."""

    kind: Kind | None = None
    x_m: Annotated[Number, Field(ge=-0.6, le=0.6)] = math.nan
    y_m: Annotated[Number, Field(ge=0.25, le=1.0)] = math.nan
    file: str | None = None
    mass_kg: Mass | None = None
    scale: Positive = 1.0
    up: Up | None = None
    name: Name | None = None
    size_m: tuple[_Side, _Side, _Side] | None = None
    friction: Friction | None = None

    def __post_init__(self) -> None:
        if math.isnan(self.x_m + self.y_m):
            raise ValueError("x_m and y_m are required; add them")
        if (self.kind is None) == (self.file is None):
            raise ValueError("give either a kind, or a file and mass_kg")
        if self.file and self.mass_kg is None:
            raise ValueError("mass_kg is required with a file; add it")
        if self.kind and (self.scale != 1 or self.up):
            raise ValueError("scale and up are for a file; leave them out, or give size_m")
        if self.size_m and not self.kind:
            raise ValueError("size_m is for a kind; give a file a scale")
        if self.size_m and self.kind and len(set(self.size_m[: (equal := SHAPES[self.kind].equal_sides)])) > 1:
            raise ValueError(f"a {self.kind} is round; make the first {equal} numbers of size_m equal")

    @property
    def shape(self) -> Shape | OwnShape:
        if not self.kind:
            return load_shape(self.file or "", self.scale, self.up)
        return SHAPES[self.kind].resized(self.size_m) if self.size_m else SHAPES[self.kind]

    def item(self, shift_m: float) -> Item:
        shape, name = self.shape, self.name or self.kind or "object"
        mass_kg = self.mass_kg or (shape.mass_kg if isinstance(shape, Shape) else 0.0)
        return Item(shape, self.kind or "mesh", name, mass_kg, self.friction, (self.x_m, self.y_m), shift_m)

    def recorded(self) -> Json:
        """A dataset's copy of a mesh is scaled and upright."""
        shape, size_m = self.shape, self.size_m and list(self.size_m)
        source = {"file": DATASET_FOLDER + shape.asset} if isinstance(shape, OwnShape) else {"kind": self.kind}
        own = {"mass_kg": self.mass_kg, "name": self.name, "size_m": size_m, "friction": self.friction}
        return source | {"x_m": self.x_m, "y_m": self.y_m} | {key: value for key, value in own.items() if value}
