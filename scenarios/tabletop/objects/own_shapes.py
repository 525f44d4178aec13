"""Objects from mesh files: their mass, their surface, and the convex pieces that touch."""

import hashlib
import io
import logging
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from collect_base.types import Floats
from scenarios.channels.rendering.meshes import Colour, Mesh
from terrain.maps.copies import Version
from terrain.meshes.files import Up, copy_name, existing, read_mesh, unreadable

_ASSETS = "assets/objects"
_SIZES_M = 0.01, 0.5
_MOST_PIECES = 16
# CoACD's largest concavity, as a share of the size, and what counts as convex without it
_CONCAVITY, _CONVEX_SHARE = 0.04, 0.98
_PLAIN = 0.7, 0.7, 0.72


class OwnShape:
    """As a `Shape`. Its body's frame is at its centre of mass, along its principal axes.

    `arrays` are in that frame: `vertices` as for drawing, `triangles`, `gyrations_m2`, and `pieces` once they are
    known. `standing` has the body's axes when it stands, and `file_to_body` leads from the file's coordinates.
    """

    density_varies = True

    def __init__(self, name: str, arrays: dict[str, Any]) -> None:
        self.name, self._arrays = name, arrays
        self.standing: Floats = arrays["standing"]
        self.file_to_body: Floats = arrays["file_to_body"]
        points_m = arrays["vertices"][:, :3] @ self.standing.T
        self.reach_m, self.centre_m = float(np.hypot(*points_m.T[:2]).max()), -float(points_m[:, 2].min())
        self.radius_m = float(np.linalg.norm(points_m, axis=1).max())

    @property
    def asset(self) -> str:
        return f"{_ASSETS}/{self.name}.npz"

    def inertia_kgm2(self, mass_kg: float) -> Floats:
        return mass_kg * self._arrays["gyrations_m2"]

    def surface(self, colour: Colour | None) -> Mesh:
        vertices = self._arrays["vertices"].copy()
        vertices[:, 6:] = colour or vertices[:, 6:]
        return Mesh(vertices, self._arrays["triangles"])

    @cached_property
    def pieces_m(self) -> list[Floats]:
        """Each one's corners. Finding them can take a minute, so a dataset keeps them."""
        if "pieces_m" in self._arrays:
            return np.split(self._arrays["pieces_m"], self._arrays["piece_ends"][:-1])
        upright_m = self._arrays["vertices"][:, :3] @ self.standing.T
        return [piece_m @ self.standing for piece_m in _convex_pieces(upright_m, self._arrays["triangles"])]

    def as_bytes(self) -> bytes:
        pieces: dict[str, Any] = {
            "pieces_m": np.vstack(self.pieces_m),
            "piece_ends": np.cumsum(list(map(len, self.pieces_m))),
        }
        np.savez(file := io.BytesIO(), **self._arrays | pieces)
        return file.getvalue()


def load_shape(file: str, scale: float, up: Up | None) -> OwnShape:
    return _load(Version.of(existing(file)), scale, up)


@lru_cache(maxsize=64)
def _load(file: Version, scale: float, up: Up | None) -> OwnShape:
    import trimesh

    path = file.path
    if path.suffix.lower() == ".npz":  # a dataset's copy
        try:
            return OwnShape(path.stem, dict(np.load(path)))
        except Exception as error:
            raise unreadable(path, error) from None
    mesh, to_upright = read_mesh(path, scale, up, _SIZES_M)
    arrays = _in_body_frame(path, mesh, to_upright)
    how = np.concatenate(
        [np.ravel(each) for each in (mesh.vertices, mesh.faces, to_upright, arrays["vertices"][:, 6:])]
    )
    # A mesh that had to be mended is another solid than releases up to 0.2.0 made of it.
    as_saved = trimesh.Trimesh(mesh.vertices, mesh.faces)
    if not (as_saved.is_volume and as_saved.body_count == 1):
        how = np.append(how, (arrays["gyrations_m2"] * 1e6).round(2))
    return OwnShape(copy_name(path, hashlib.sha256(how.tobytes()).hexdigest()), arrays)


def _in_body_frame(path: Path, mesh: Any, to_upright: Floats) -> dict[str, Any]:
    import trimesh

    from terrain.meshes.mending import mend

    solid, colours = trimesh.Trimesh(mesh.vertices @ to_upright.T, mesh.faces), _vertex_colours(mesh)[mesh.faces]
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
    frames = {"standing": standing, "file_to_body": file_to_body}
    return {"vertices": vertices, "triangles": triangles.reshape(-1, 3), "gyrations_m2": gyrations_m2, **frames}


def _vertex_colours(mesh: Any) -> Floats:
    visual = mesh.visual
    if visual.kind != "texture":
        colours = np.reshape(visual.vertex_colors, (-1, 4))[:, :3] / 255 if visual.defined else _PLAIN
    elif visual.uv is None or not (
        getattr(visual.material, "image", None) or getattr(visual.material, "baseColorTexture", None)
    ):
        colours = visual.material.main_color[:3] / 255
    else:
        colours = np.reshape(visual.to_color().vertex_colors, (-1, 4))[:, :3] / 255
    return np.broadcast_to(colours, mesh.vertices.shape)


def _convex_pieces(points_m: Floats, triangles: Any) -> list[Floats]:
    import coacd
    import trimesh

    solid = trimesh.Trimesh(points_m, triangles)
    if solid.is_volume and solid.volume > _CONVEX_SHARE * solid.convex_hull.volume:
        return [np.array(solid.convex_hull.vertices)]
    coacd.set_log_level("error")
    search = {"mcts_iterations": 60, "mcts_nodes": 12, "mcts_max_depth": 2, "seed": 1}
    found = coacd.run_coacd(coacd.Mesh(solid.vertices, solid.faces), _CONCAVITY, _MOST_PIECES, **search)
    # A mesh that is not closed gets wrapped, and grows by that.
    return [np.clip(vertices, *solid.bounds) for vertices, _ in found]
