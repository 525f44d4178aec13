"""Obstacles that the user places one by one."""

import dataclasses
import hashlib
import io
import math
from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Floats, Integers, Json
from terrain.base import DATASET_FOLDER, Friction, Ground
from terrain.maps.copies import Version
from terrain.meshes.files import Up, copy_name, existing, read_mesh, unreadable
from terrain.obstacles.solids import Shape, Solids, lathed, shape_of, solids_of, turned, unit_cylinder

_ASSETS = "assets/obstacles"
_SIZES_M = 0.01, 200.0
_Size = Annotated[Number, Field(ge=0.005, le=1000)]
_Place = Annotated[Number, Field(ge=-1e6, le=1e6)]
_Angle = Annotated[Number, Field(ge=-360, le=360)]
_CYLINDER = unit_cylinder(48)
_BOX = np.sign(unit_cylinder(4)) * (0.5, 0.5, 1.0)
_MORTON_BITS = 10


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class _Placed(ABC):
    """It is rolled, pitched and turned, in that order. Then its middle is put at `x_m` and `y_m`, and its lowest point
    `z_m` above the ground there. `label` is its class, if that is not its kind.
    """

    kind: str
    x_m: _Place
    y_m: _Place = 0.0
    z_m: _Place = 0.0
    yaw_deg: _Angle = 0.0
    pitch_deg: _Angle = 0.0
    roll_deg: _Angle = 0.0
    friction: Friction | None = None
    label: Literal["rock", "log", "tree", "box", "cylinder", "mesh"] | None = None

    @abstractmethod
    def _surface(self) -> tuple[Floats, Shape]:
        """As `lathed` gives it, for one solid."""

    def on(self, ground: Ground, friction: float) -> Solids:
        vertices_m, shape = self._surface()
        for angle_deg, axes in ((self.roll_deg, (1, 2)), (self.pitch_deg, (2, 0))):
            vertices_m = turned(vertices_m, np.radians([angle_deg]), axes)
        low_m, high_m, yaws_rad = vertices_m[0].min(axis=0), vertices_m[0].max(axis=0), np.radians([self.yaw_deg])
        base_m = np.append((low_m + high_m)[:2] / 2, low_m[2])
        [ground_m] = ground.heights_at(np.array([self.x_m]), np.array([self.y_m]))
        placed_m = turned(vertices_m - base_m, yaws_rad) + np.array([self.x_m, self.y_m, ground_m + self.z_m])
        return solids_of(placed_m, shape, yaws_rad, self.label or self.kind, self.friction or friction)

    def pinned(self) -> Json:
        return dataclasses.asdict(self)


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Box(_Placed):
    kind: Literal["box"]
    size_m: tuple[_Size, _Size, _Size]

    def _surface(self) -> tuple[Floats, Shape]:
        return lathed((_BOX * self.size_m)[None])

    def pinned(self) -> Json:
        return super().pinned() | {"size_m": list(self.size_m)}


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Cylinder(_Placed):
    """It stands upright. With a `roll_deg` of 90 it lies along y."""

    kind: Literal["cylinder"]
    diameter_m: _Size
    length_m: _Size

    def _surface(self) -> tuple[Floats, Shape]:
        return lathed((_CYLINDER * (self.diameter_m, self.diameter_m, self.length_m))[None])


class _Loaded(NamedTuple):
    name: str
    vertices_m: Floats
    shape: Shape


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Mesh(_Placed):
    """With `convex`, its convex hull stands for it."""

    kind: Literal["mesh"]
    file: Annotated[str, Field(min_length=1)]
    scale: Positive = 1.0
    up: Up | None = None
    convex: StrictBool = False

    @property
    def asset(self) -> str:
        return f"{_ASSETS}/{self._loaded.name}.npz"

    def as_bytes(self) -> bytes:
        np.savez(file := io.BytesIO(), vertices_m=self._loaded.vertices_m, faces=self._loaded.shape.faces)
        return file.getvalue()

    def pinned(self) -> Json:
        """A dataset's copy is scaled, upright and closed."""
        return super().pinned() | {"file": DATASET_FOLDER + self.asset, "scale": 1.0, "up": None, "convex": False}

    def _surface(self) -> tuple[Floats, Shape]:
        return self._loaded.vertices_m[None], self._loaded.shape

    @cached_property
    def _loaded(self) -> _Loaded:
        return _load(Version.of(existing(self.file)), self.scale, self.up, self.convex)


@lru_cache(maxsize=64)
def _load(file: Version, scale: float, up: Up | None, convex: bool) -> _Loaded:
    path = file.path
    if path.suffix == ".npz":  # a dataset's copy
        try:
            with np.load(path) as arrays:
                vertices_m, faces = arrays["vertices_m"], arrays["faces"]
        except Exception as error:
            raise unreadable(path, error) from None
        if not path.stem.endswith(_digest(vertices_m, faces)[:12]):
            raise ValueError(f"{path} has changed since its dataset was begun; restore it")
        return _Loaded(path.stem, vertices_m, shape_of(faces))

    import trimesh

    from terrain.meshes.mending import mend

    mesh, to_upright = read_mesh(path, scale, up, _SIZES_M)
    solid = trimesh.Trimesh(mesh.vertices @ to_upright.T, mesh.faces)
    solid = solid.convex_hull if convex else solid
    solid.update_faces(solid.nondegenerate_faces())
    if mend(solid) is None:
        raise ValueError(f"{path} is not closed, so it has no inside; close it, or add convex: true to use its hull")
    solid.remove_unreferenced_vertices()
    vertices_m = np.array(solid.vertices)
    faces = _near_ones_together(np.array(solid.faces), solid.triangles_center)
    return _Loaded(copy_name(path, _digest(vertices_m, faces)), vertices_m, shape_of(faces))


def _digest(vertices_m: Floats, faces: Integers) -> str:
    return hashlib.sha256(vertices_m.tobytes() + faces.tobytes()).hexdigest()


def _near_ones_together(faces: Integers, centres_m: Floats) -> Integers:
    """Along Morton's curve."""
    cell_m = np.ptp(centres_m, axis=0).max() / (math.pow(2, _MORTON_BITS) - 1)
    cells = ((centres_m - centres_m.min(axis=0)) / cell_m).astype(int)
    return faces[np.lexsort([cells[:, axis] >> bit & 1 for bit in range(_MORTON_BITS) for axis in range(3)])]


Placed = Annotated[Box | Cylinder | Mesh, Field(discriminator="kind")]
