"""Objects whose number, kinds, sizes and places are drawn for each episode."""

import math
import random
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive, ordered
from collect_base.types import Json
from scenarios.tabletop.objects.mesh_folders import MOST_MESHES, objects_in
from scenarios.tabletop.objects.own_shapes import OwnShape, load_shape
from scenarios.tabletop.objects.placed import Item, Mass
from scenarios.tabletop.objects.shapes import SHAPES, Friction, Kind, Name
from terrain.base import DATASET_FOLDER
from terrain.meshes.files import Up

MOST_OBJECTS = 40
_TRIES, _PLACES_TRIED = 20, 200
_LIGHTEST_KG = 0.01
_COLOURS = {
    "red": (0.8, 0.1, 0.1),
    "green": (0.15, 0.6, 0.2),
    "blue": (0.15, 0.3, 0.85),
    "yellow": (0.92, 0.85, 0.12),
    "purple": (0.5, 0.2, 0.7),
    "pink": (0.95, 0.5, 0.7),
    "cyan": (0.1, 0.75, 0.8),
    "black": (0.14, 0.14, 0.15),
}
_Count = Annotated[int, Field(strict=True, ge=1, le=MOST_OBJECTS)]
_Scale = Annotated[Number, Field(ge=0.3, le=2)]
_Across = Annotated[Number, Field(ge=-0.6, le=0.6)]
_Along = Annotated[Number, Field(ge=0.25, le=1.0)]


@dataclass(frozen=True, config=CHECKED)
class MeshFile:
    """As in `scene.objects`. The mass is that at its own size."""

    file: str
    name: Name = "object"
    mass_kg: Mass | None = None
    scale: Positive = 1.0
    up: Up | None = None
    friction: Friction | None = None
    SCALE_KEY: ClassVar[str] = "scale"

    @property
    def shape(self) -> OwnShape:
        return load_shape(self.file, self.scale, self.up, self.SCALE_KEY)

    def recorded(self) -> Json:
        own = {"name": self.name, "mass_kg": self.mass_kg, "friction": self.friction}
        return {"file": DATASET_FOLDER + self.shape.asset} | own


class _InFolder(MeshFile):
    SCALE_KEY = "folder_scale"


@dataclass(frozen=True, config=CHECKED)
class Clutter:
    """Each kind and each mesh is equally likely. `folder` adds to `meshes`, in units of `folder_scale` metres."""

    count_range: Annotated[tuple[_Count, _Count], AfterValidator(ordered)] = (4, 8)
    kinds: tuple[Kind, ...] = ("block", "box", "can", "bottle", "flashlight", "sphere")
    scale_range: Annotated[tuple[_Scale, _Scale], AfterValidator(ordered)] = (0.6, 1.0)
    x_m_range: Annotated[tuple[_Across, _Across], AfterValidator(ordered)] = (-0.28, 0.28)
    y_m_range: Annotated[tuple[_Along, _Along], AfterValidator(ordered)] = (0.55, 0.85)
    gap_m: Annotated[Number, Field(ge=0.002, le=0.2)] = 0.015
    folder: str | None = None
    folder_scale: Positive = 1.0
    meshes: tuple[MeshFile, ...] = ()
    mesh_density_kgpm3: Annotated[Number, Field(ge=20, le=10_000)] = 500.0

    def __post_init__(self) -> None:
        if len(self.all_meshes) > MOST_MESHES:
            raise ValueError(f"it has {len(self.all_meshes):,} meshes; choose up to {MOST_MESHES}")
        if not (self.kinds or self.all_meshes):
            raise ValueError("it has nothing to draw from; give kinds, or a folder of meshes")

    @cached_property
    def all_meshes(self) -> tuple[MeshFile, ...]:
        found = objects_in(Path(self.folder).expanduser()) if self.folder else {}
        if self.folder and not found:
            raise ValueError(f"the folder {self.folder} has no OBJ, STL, GLB or PLY file; correct its name")
        return *self.meshes, *(_InFolder(str(path), name, scale=self.folder_scale) for path, name in found.items())

    @property
    def names(self) -> set[str]:
        """All that its objects may have, and their kinds."""
        meshes = (name for each in self.all_meshes for name in (each.name, "mesh"))
        return {*self.kinds, *(f"{colour} {kind}" for colour in _COLOURS for kind in self.kinds), *meshes}

    def recorded(self) -> Json:
        """What takes the place of its folder and its files."""
        return {"folder": None, "folder_scale": 1.0, "meshes": [each.recorded() for each in self.all_meshes]}

    def draw(self, rng: random.Random, free_m: Callable[[tuple[float, float]], float]) -> list[Item]:
        """`free_m` is how far a place is from all else on the table."""
        count = rng.randint(*self.count_range)
        for _ in range(_TRIES):
            colours, items = rng.sample(list(_COLOURS), len(_COLOURS)), list[Item]()
            while len(items) < count:
                item = self._placed(self._item(rng, colours[len(items) % len(colours)]), items, rng, free_m)
                if item is None:
                    break
                items.append(item)
            else:
                return items
        raise ValueError(
            f"{count} objects do not fit in the clutter's ranges; lower clutter.count_range, or widen those"
        )

    def _item(self, rng: random.Random, colour: str) -> Item:
        source, scales = rng.choice([*self.kinds, *self.all_meshes]), [rng.uniform(*self.scale_range) for _ in "xyz"]
        if isinstance(source, MeshFile):
            own = source.shape.scaled(scales[0])
            mass_kg = source.mass_kg * scales[0] ** 3 if source.mass_kg else self.mesh_density_kgpm3 * own.volume_m3
            return Item(own, "mesh", source.name, max(mass_kg, _LIGHTEST_KG), source.friction, (0, 0))
        equal = 3 if source == "cube" else SHAPES[source].equal_sides
        shape = SHAPES[source].resized(SHAPES[source].size_m * np.array([*scales[:1] * equal, *scales[equal:]]))
        return Item(
            shape, source, f"{colour} {source}", max(shape.mass_kg, _LIGHTEST_KG), None, (0, 0), 0.0, _COLOURS[colour]
        )

    def _placed(
        self, item: Item, others: list[Item], rng: random.Random, free_m: Callable[[tuple[float, float]], float]
    ) -> Item | None:
        for _ in range(_PLACES_TRIED):
            place_m = rng.uniform(*self.x_m_range), rng.uniform(*self.y_m_range)
            gaps_m = [free_m(place_m), *(math.dist(place_m, each.place_m) - each.shape.reach_m for each in others)]
            if min(gaps_m) > item.shape.reach_m + self.gap_m:
                return item._replace(place_m=place_m)
        return None
