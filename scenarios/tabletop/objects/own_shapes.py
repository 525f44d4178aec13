"""Objects from mesh files: their mass, their surface, and the convex pieces that touch."""

import hashlib
import io
import logging
import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Json
from scenarios.channels.rendering.meshes import Colour, Mesh
from scenarios.multibody.contact.corners import few_corners
from scenarios.tabletop.objects.mesh_folders import hull_files
from terrain.maps.copies import Version
from terrain.meshes.files import Up, copy_name, existing, read_mesh, unreadable

_ASSETS = "assets/objects"
_SIZES_M = 0.01, 0.5
_MOST_PIECES, _MOST_SHIPPED_PIECES = 16, 64
# Of shipped hulls against their mesh, as a share of its size
_MISFIT = 0.15
# CoACD's largest concavity, as a share of the size, and what counts as convex without it
_CONCAVITY, _CONVEX_SHARE, _SHIPPED_CONVEX_SHARE = 0.04, 0.98, 0.9


class OwnShape:
    """As a `Shape`. Its body's frame is at its centre of mass, along its principal axes.

    `arrays` are in that frame: `vertices` as for drawing, `triangles`, `gyrations_m2`, and `pieces` once they are
    known. `standing` has the body's axes when it stands, and `file_to_body` leads from the file's coordinates.
    `lost` are the textures that its file names in vain.
    """

    def __init__(self, name: str, arrays: dict[str, Any], scale: float = 1.0, lost: Sequence[str] = ()) -> None:
        self.name, self._arrays, self.scale, self.lost = name, arrays, scale, lost
        self.standing: Floats = arrays["standing"]
        self.texture: NDArray[np.uint8] | None = arrays.get("texture")
        points_m = scale * arrays["vertices"][:, :3] @ self.standing.T
        self.size_m = np.ptp(points_m, axis=0)
        if "ships_hulls" in arrays:  # they may stick out
            points_m = np.vstack([points_m, scale * arrays["pieces_m"] @ self.standing.T])
        self.reach_m, self.centre_m = float(np.hypot(*points_m.T[:2]).max()), -float(points_m[:, 2].min())
        self.radius_m = float(np.linalg.norm(points_m, axis=1).max())
        self._whole = self

    @property
    def asset(self) -> str:
        return f"{_ASSETS}/{self.name}.npz"

    @property
    def volume_m3(self) -> float:
        return self.scale**3 * float(self._arrays["volume_m3"])

    @property
    def file_to_body(self) -> Floats:
        return np.diag([self.scale] * 3 + [1]) @ self._arrays["file_to_body"]

    @cached_property
    def outline_m(self) -> Floats:
        return (
            few_corners(self._arrays["vertices"][:, :3]) if self._whole is self else self.scale * self._whole.outline_m
        )

    def scaled(self, scale: float) -> "OwnShape":
        shape = OwnShape(self.name, self._arrays, scale)
        shape._whole = self
        return shape

    def description(self) -> Json:
        own = {"mesh": self.asset, "mesh_scale": self.scale, "file_to_body": self.file_to_body.tolist()}
        return {"size_m": self.size_m.tolist()} | own

    def inertia_kgm2(self, mass_kg: float) -> Floats:
        return mass_kg * self.scale**2 * self._arrays["gyrations_m2"]

    def surface(self, colour: Colour | None) -> Mesh:
        vertices = self._arrays["vertices"].copy()
        vertices[:, :3] *= self.scale
        vertices[:, 6:] = colour if colour and self.texture is None else vertices[:, 6:]
        return Mesh(vertices, self._arrays["triangles"])

    @cached_property
    def pieces_m(self) -> list[Floats]:
        """Each one's corners. Finding them can take a minute, so a dataset keeps them."""
        if self._whole is not self:
            return [self.scale * each for each in self._whole.pieces_m]
        if "pieces_m" in self._arrays:
            return np.split(self._arrays["pieces_m"], self._arrays["piece_ends"][:-1])
        upright_m = self._arrays["vertices"][:, :3] @ self.standing.T
        return [piece_m @ self.standing for piece_m in _convex_pieces(upright_m, self._arrays["triangles"])]

    def as_bytes(self) -> bytes:
        np.savez_compressed(file := io.BytesIO(), **self._arrays | _joined(self.pieces_m))
        return file.getvalue()


def load_shape(file: str, scale: float, up: Up | None, scale_key: str = "scale") -> OwnShape:
    path = existing(file)
    hulls = () if path.suffix.lower() == ".npz" else tuple(map(Version.of, hull_files(path)))
    return _load(Version.of(path), hulls, scale, up, scale_key)


@lru_cache(maxsize=64)
def _load(file: Version, hulls: tuple[Version, ...], scale: float, up: Up | None, scale_key: str) -> OwnShape:
    from scenarios.tabletop.objects.surfaces import Companions

    path = file.path
    if path.suffix.lower() == ".npz":  # a dataset's copy
        try:
            return OwnShape(path.stem, dict(np.load(path)))
        except Exception as error:
            raise unreadable(path, error) from None
    mesh, to_upright = read_mesh(path, scale, up, _SIZES_M, companions := Companions(path), scale_key)
    materials = [name for name in companions.lost if name.lower().endswith(".mtl")]
    for name in materials:
        logging.getLogger(__name__).warning("%s names %s, which is missing, so it is drawn grey", path, name)
    arrays = _in_body_frame(path, mesh, to_upright)
    if hulls:
        arrays |= _joined(_shipped_pieces([each.path for each in hulls], mesh, arrays["file_to_body"]))
        arrays["ships_hulls"] = True
    given = mesh.vertices, mesh.faces, to_upright, arrays["vertices"][:, 6:]
    how = [np.asarray(each).tobytes() for each in (*given, *(arrays.get(name, ()) for name in ("texture", "pieces_m")))]
    name = copy_name(path, hashlib.sha256(b"".join(how)).hexdigest())
    return OwnShape(name, arrays, lost=[str(path.parent / each) for each in companions.lost if each not in materials])


def _joined(pieces_m: list[Floats]) -> dict[str, Any]:
    return {"pieces_m": np.vstack(pieces_m), "piece_ends": np.cumsum(list(map(len, pieces_m)))}


def _shipped_pieces(paths: list[Path], mesh: Any, file_to_body: Floats) -> list[Floats]:
    """Each connected part of these files is one, unless it is not convex."""
    import trimesh

    parts = []
    for path in paths:
        hulls = read_mesh(path, 1.0, "z", (0.0, math.inf))[0]
        parts += trimesh.Trimesh(hulls.vertices, hulls.faces).split(only_watertight=False)
    bounds = trimesh.util.concatenate(parts).bounds
    if np.abs(bounds - mesh.bounds).max() > _MISFIT * mesh.extents.max():
        raise ValueError(f"the hulls in {paths[0]} do not fit their object; save them in its frame, or move them away")
    if len(parts) > _MOST_SHIPPED_PIECES:
        raise ValueError(
            f"{paths[0]} and its like have over {_MOST_SHIPPED_PIECES} hulls; merge them, or move them away"
        )
    pieces = (piece for part in parts for piece in _convex_pieces(part.vertices, part.faces, _SHIPPED_CONVEX_SHARE))
    return [each @ file_to_body[:3, :3].T + file_to_body[:3, 3] for each in pieces]


def _in_body_frame(path: Path, mesh: Any, to_upright: Floats) -> dict[str, Any]:
    import trimesh

    from scenarios.tabletop.objects.surfaces import surface_of
    from terrain.meshes.mending import mend

    colours, texture = surface_of(mesh)
    solid, colours = trimesh.Trimesh(mesh.vertices @ to_upright.T, mesh.faces), colours[mesh.faces]
    has_area = solid.nondegenerate_faces()
    solid.update_faces(has_area)
    colours, as_saved = colours[has_area], solid.faces.copy()
    if (filled := mend(solid)) is None:
        logging.getLogger(__name__).warning("%s is not closed, so its mass is spread over its convex hull", path)
        filled = solid.convex_hull.mass_properties
    turned = (solid.faces != as_saved).any(axis=1)
    colours[turned] = colours[turned, ::-1]
    gyrations_m2, standing = np.linalg.eigh(filled.inertia / filled.volume)
    standing[:, 2] *= np.linalg.det(standing).round()

    # A corner takes the smooth normal, except at an edge.
    smooth, flat = solid.vertex_normals[solid.faces], solid.face_normals[:, None]
    normals = np.where((smooth * flat).sum(axis=2, keepdims=True) > 0.9, smooth, flat)
    corners = np.concatenate([(solid.triangles - filled.center_mass) @ standing, normals @ standing, colours], axis=2)
    vertices, triangles = np.unique(corners.reshape(-1, 9), axis=0, return_inverse=True)
    file_to_body = np.vstack([standing.T @ np.column_stack([to_upright, -filled.center_mass]), (0, 0, 0, 1)])
    frames = {"standing": standing, "file_to_body": file_to_body, "volume_m3": filled.volume}
    frames |= {} if texture is None else {"texture": texture}
    return {"vertices": vertices, "triangles": triangles.reshape(-1, 3), "gyrations_m2": gyrations_m2, **frames}


def _convex_pieces(points_m: Floats, triangles: Any, convex_share: float = _CONVEX_SHARE) -> list[Floats]:
    import coacd
    import trimesh

    solid = trimesh.Trimesh(points_m, triangles)
    if solid.is_watertight and abs(solid.volume) > convex_share * solid.convex_hull.volume:
        return [np.array(solid.convex_hull.vertices)]
    coacd.set_log_level("error")
    search = {"mcts_iterations": 60, "mcts_nodes": 12, "mcts_max_depth": 2, "seed": 1}
    found = coacd.run_coacd(coacd.Mesh(solid.vertices, solid.faces), _CONCAVITY, _MOST_PIECES, **search)
    # A mesh that is not closed gets wrapped, and grows by that.
    return [np.clip(vertices, *solid.bounds) for vertices, _ in found]
