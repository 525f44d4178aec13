"""A vehicle's body and rigid wheels, as far as settings and files decide them."""

import itertools
import re
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number, Positive
from collect_base.types import Floats, Json
from scenarios.multibody.contact.corners import HULL_CORNERS, few_corners
from scenarios.multibody.installation import vehicle_data_file
from terrain.base import Friction
from terrain.meshes.files import Up, existing, read_mesh

SIZES_M = 0.3, 12.0
_THINNEST_M = 0.2
_Side = Annotated[Number, Field(ge=_THINNEST_M, le=SIZES_M[1])]
_Place = Annotated[Number, Field(ge=-SIZES_M[1], le=SIZES_M[1])]
_Point = tuple[_Place, _Place, _Place]
# Chrono's chassis files have it.
_FRICTION = 0.7

# Of a convex hull, in the chassis reference frame
type Corners = tuple[tuple[float, float, float], ...]


class Body(NamedTuple):
    """`outline_m` has points of its surface, in the chassis reference frame. Unless the body `feels` the ground, an
    episode must end before they are in the ground.
    """

    rollover_deg: float
    outline_m: Floats
    feels: bool = False


def core_of(body: Body) -> Body:
    """A point low in the middle of a body that feels the ground. No crash puts that under it."""
    low_m, high_m = body.outline_m.min(axis=0), body.outline_m.max(axis=0)
    return body._replace(outline_m=(low_m + (0.5, 0.5, 0.2) * (high_m - low_m))[None], feels=True)


class Shell(NamedTuple):
    """What a body touches with. Without corners, it is the vehicle's own."""

    corners_m: Corners | None = None
    friction: float = _FRICTION


@dataclass(frozen=True, config=CHECKED)
class BodyKeys:
    """The convex hull of a box, of a mesh or of some points, about `centre_m` in the chassis reference frame."""

    box_m: tuple[_Side, _Side, _Side] | None = None
    file: Annotated[str, Field(min_length=1)] | None = None
    scale: Positive = 1.0
    up: Up | None = None
    centre_m: _Point = (0.0, 0.0, 0.0)
    corners_m: Annotated[tuple[_Point, ...], Field(min_length=4, max_length=10_000)] | None = None
    friction: Friction = _FRICTION

    def __post_init__(self) -> None:
        if self.box_m and self.file:
            raise ValueError("give either box_m or file")
        if not (self.box_m or self.file) and (any(self.centre_m) or self.scale != 1 or self.up):
            raise ValueError("centre_m, scale and up belong to a shape; add box_m or file")

    @cached_property
    def shell(self) -> Shell:
        if self.file:
            mesh, to_upright = read_mesh(existing(self.file), self.scale, self.up, SIZES_M)
            return Shell(corners_of(mesh.vertices @ to_upright.T + self.centre_m, self.file), self.friction)
        if self.box_m:
            points_m = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * self.box_m + self.centre_m
            return Shell(corners_of(points_m, "box_m"), self.friction)
        return Shell(self.corners_m and corners_of(np.array(self.corners_m), "corners_m"), self.friction)


def pinned_shell(shell: Shell) -> Json | None:
    """As `BodyKeys` that need no file."""
    if shell == Shell():
        return None
    return {"corners_m": shell.corners_m and list(map(list, shell.corners_m)), "friction": shell.friction}


def chronos_mesh_m(name: str) -> Floats:
    """The vertices of one of Chrono's OBJ files. Those are plain, and trimesh is slow to import."""
    return np.loadtxt(re.findall(rb"^v\s+(.*)", vehicle_data_file(name).read_bytes(), re.MULTILINE), usecols=(0, 1, 2))


def corners_of(points_m: Floats, source: str) -> Corners:
    """Of their convex hull, or of one with few enough corners. It gives its own result back unchanged."""
    spread_m = (points_m - points_m.mean(axis=0)) @ np.linalg.svd(
        points_m - points_m.mean(axis=0), full_matrices=False
    )[2].T
    if np.ptp(spread_m, axis=0).min() < _THINNEST_M - 1e-3:
        raise ValueError(f"{source} makes a body thinner than {_THINNEST_M} m, which posts would pass; thicken it")
    corners_m = points_m if len(points_m) <= HULL_CORNERS else few_corners(points_m)
    return tuple(sorted({(x, y, z) for x, y, z in (corners_m.round(4) + 0.0).tolist()}))


class RigidTire(NamedTuple):
    """What stands for each tire on SPH soil: a cylinder of these sizes, or a mesh of Chrono's."""

    radius_m: float
    width_m: float
    mesh: str | None = None


class RigidWheels(NamedTuple):
    """`bodies` are their rows in the exchange."""

    tire: RigidTire
    bodies: range


def across(*stations_m: tuple[float, float, float]) -> Floats:
    """For each (x, y, z), five points from -y to y."""
    return np.array([(x_m, share * y_m, z_m) for x_m, y_m, z_m in stations_m for share in (-1, -0.5, 0, 0.5, 1)])
