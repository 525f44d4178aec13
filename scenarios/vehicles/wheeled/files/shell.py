"""The shape of a vehicle's body, as its chassis file gives it."""

import itertools
import re
from pathlib import Path

import numpy as np

from collect_base.types import Floats
from scenarios.vehicles.body import SIZES_M, chronos_mesh_m
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.files.lookup import Files, Source
from terrain.meshes.files import read_mesh

_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_CIRCLE = np.array([(np.cos(angle), np.sin(angle), 0.0) for angle in np.arange(16) * np.pi / 8])
_BALL = np.vstack([np.cos(angle) * _CIRCLE + (0, 0, np.sin(angle)) for angle in np.arange(-3, 4) * np.pi / 6])


def shell_meshes(files: Files, chassis: Sheet) -> list[Source]:
    """Those of its contact shapes. Without any: the collision mesh beside the one that is drawn, or that one."""
    if shapes := _shapes(chassis):
        return [_mesh(files, each) for each in shapes if each.has("Filename")]
    drawn = chassis.values.get("Visualization")
    name = drawn.get("Mesh") if isinstance(drawn, dict) else None
    if not isinstance(name, str):
        return []
    found = (files.mesh(chassis, each) for each in (re.sub(r"(_vis)?\.obj$", "_col.obj", name), name))
    return sorted(filter(None, found), key=lambda each: each.name is not None)[:1]


def shell_points_m(files: Files, chassis: Sheet) -> Floats:
    """In the chassis reference frame. There are none if the file gives no shape."""
    if shapes := _shapes(chassis):
        return np.vstack([_points_m(files, each) for each in shapes])
    return np.vstack([np.zeros((0, 3)), *map(_vertices_m, shell_meshes(files, chassis))])


def _shapes(chassis: Sheet) -> list[Sheet]:
    has_shapes = chassis.has("Contact") and chassis.section("Contact").values.get("Shapes")
    return chassis.section("Contact").sections("Shapes") if has_shapes else []


def _mesh(files: Files, shape: Sheet) -> Source:
    if source := files.mesh(shape, shape.text("Filename")):
        return source
    raise shape.error("Filename", "is neither near that file nor in Chrono's data; correct it, or set scene.body")


def _points_m(files: Files, shape: Sheet) -> Floats:
    place_m = shape.vector("Location") if shape.has("Location") else np.zeros(3)
    match shape.text("Type"):
        case "MESH" | "HULL":
            return place_m + _vertices_m(_mesh(files, shape))
        case "BOX":
            return place_m + _CUBE * shape.positives("Dimensions") @ shape.rotation("Orientation").T
        case "SPHERE":
            return place_m + shape.positive("Radius") * _BALL
        case "CYLINDER":
            axis = shape.direction("Axis")
            rim_m = shape.positive("Radius") * _CIRCLE @ np.linalg.svd(axis[None])[2][::-1]
            return np.vstack([place_m + rim_m + end * shape.positive("Length") * axis for end in (-0.5, 0.5)])
    raise shape.error("Type", "should be BOX, SPHERE, CYLINDER, HULL or MESH")


def _vertices_m(source: Source) -> Floats:
    if source.name and Path(source.name).suffix == ".obj":
        return chronos_mesh_m(source.name)
    return np.array(read_mesh(source.path, 1.0, "z", SIZES_M)[0].vertices)
