"""What a machine looks like: some meshes, and how they move on its chassis."""

import functools
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from collect_base.types import Floats
from scenarios.channels.rendering.meshes import Colour, Mesh, joined
from scenarios.multibody.installation import vehicle_data_file

# Mesh files say little of what is black.
_DARKEST = 0.13


class Figure(ABC):
    """It is hashable. Mesh 0 is the chassis, in its reference frame.

    `joints` are the columns that place its parts, and `spins` the rates that turn them.
    """

    joints: tuple[str, ...] = ()
    spins: tuple[str, ...] = ()

    @property
    @abstractmethod
    def files(self) -> tuple[str, ...]:
        """Those of Chrono's data that its meshes come from."""

    @abstractmethod
    def meshes(self, cell_m: float) -> list[Mesh]:
        """Without detail that is finer than that."""

    @abstractmethod
    def poses(self, joints: Floats, spins_rad: Floats) -> Floats:
        """Of each mesh in the chassis's frame, 4 x 4."""

    def guessed_joints(self, steering: Floats, lifts_m: Floats) -> Floats:
        """For stored rows that lack them. `lifts_m` would take each of `feet_m` up to the ground."""
        return np.zeros((len(steering), len(self.joints)))

    @property
    def feet_m(self) -> Floats:
        """The lowest point of each wheel that has a suspension, in the design pose."""
        return np.zeros((0, 3))


@functools.cache
def chronos_mesh(name: str, cell_m: float, paint: Colour | None = None) -> Mesh:
    """In the colours of its materials and textures, unless it is given `paint`."""
    parts = [_simplified(each, cell_m, paint) for each in _loaded(name)]
    return joined([each for each in parts if len(each.triangles)] or [_simplified(_loaded(name)[0], 1e-4, paint)])


@functools.lru_cache(maxsize=4)
def _loaded(name: str) -> list[Any]:
    import trimesh

    return list(trimesh.load_scene(vehicle_data_file(name), process=False).geometry.values())


def _simplified(part: Any, cell_m: float, paint: Colour | None) -> Mesh:
    """The corners in a cell become one. Faces that look different ways keep their own normals there."""
    points_m, faces = np.asarray(part.vertices), np.asarray(part.faces)
    cells = _groups(np.floor(points_m / cell_m))
    middles_m, corners = _means(cells, points_m), cells[faces]
    kept = np.flatnonzero((corners != np.roll(corners, 1, axis=1)).all(axis=1))
    normals, colours = np.asarray(part.face_normals)[kept], _colours(part, paint)[faces[kept]].reshape(-1, 3)
    ways = np.rint(1.2 * normals).repeat(3, axis=0)
    vertices = _groups(np.column_stack([corners[kept].ravel(), ways]))
    mean_normals = _means(vertices, normals.repeat(3, axis=0))
    mean_normals /= np.linalg.norm(mean_normals, axis=1, keepdims=True) + 1e-12
    columns = _means(vertices, middles_m[corners[kept].ravel()]), mean_normals, _means(vertices, colours)
    return Mesh(np.hstack(columns), np.unique(vertices.reshape(-1, 3), axis=0))


def _groups(rows: Floats) -> Any:
    """A number for each different row of whole numbers."""
    shifted = (rows - rows.min(axis=0, initial=0)).astype(np.int64)
    return np.unique(np.ravel_multi_index(shifted.T, shifted.max(axis=0, initial=0) + 1), return_inverse=True)[1]


def _means(groups: Any, values: Floats) -> Floats:
    return np.column_stack([np.bincount(groups, each) for each in values.T]) / np.bincount(groups)[:, None]


def _colours(part: Any, paint: Colour | None) -> Floats:
    """For each vertex."""
    material, uv = getattr(part.visual, "material", None), getattr(part.visual, "uv", None)
    if paint or material is None:
        colours = np.array(paint or (0.5, 0.5, 0.5))
    elif uv is not None and material.image is not None:
        colours = np.asarray(part.visual.to_color().vertex_colors)[:, :3] / 255
    else:
        colours = np.asarray(material.main_color)[:3] / 255
    return np.broadcast_to(_DARKEST + (1 - _DARKEST) * colours, (len(part.vertices), 3))
