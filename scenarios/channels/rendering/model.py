"""Meshes in OpenGL's memory."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import moderngl
import numpy as np

from collect_base.types import Floats
from scenarios.channels.rendering.device import context
from scenarios.channels.rendering.meshes import Mesh, joined
from scenarios.channels.rendering.shaders import MOST_MESHES, set_uniforms

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T


class Model:
    """Each mesh has a pose of its own."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        gl, whole, counts = context(), joined(meshes), [len(mesh.vertices) for mesh in meshes]
        self._first_vertices = np.cumsum([0, *counts]).tolist()
        self._first_indices = np.cumsum([0, *(mesh.triangles.size for mesh in meshes)]).tolist()
        self._vertices, self._next_vertices = (gl.buffer(whole.vertices.astype("f4")) for _ in range(2))
        self._numbers = gl.buffer(np.repeat(np.arange(len(meshes)), counts).astype("f4"))
        self._indices = gl.buffer(whole.triangles.astype("u4"))
        self._boxes_m = np.array(list(map(_box_m, meshes)))
        self._bound: dict[Any, Any] = {}

    def deform(self, number: int, mesh: Mesh, following: Mesh | None = None) -> None:
        """Replace a mesh's vertices by as many others. `following` has them as they will be, for the flow."""
        for buffer, each in ((self._vertices, mesh), (self._next_vertices, following or mesh)):
            buffer.write(each.vertices.astype("f4"), offset=36 * self._first_vertices[number])
        self._boxes_m[number] = _box_m(mesh)

    def draw(self, program: Any, poses: Floats, to_clip: Floats, meshes: slice = slice(None)) -> None:
        """Those of these meshes that can be in view."""
        clip = to_clip @ poses @ self._boxes_m
        sides, reach = clip[:, :3], clip[:, 3:]
        is_seen = ~((sides > reach).all(axis=2) | (sides < -reach).all(axis=2)).any(axis=1)
        if not is_seen[meshes].any():
            return
        set_uniforms(program, poses=padded(poses), to_clip=for_gl(to_clip))
        for is_drawn, run in groupby(range(len(poses))[meshes], is_seen.__getitem__):
            if is_drawn:
                numbers = list(run)
                first, stop = self._first_indices[numbers[0]], self._first_indices[numbers[-1] + 1]
                self._array_for(program).render(moderngl.TRIANGLES, stop - first, first)

    def close(self) -> None:
        for each in (*self._bound.values(), self._vertices, self._next_vertices, self._numbers, self._indices):
            each.release()

    def _array_for(self, program: Any) -> Any:
        if program not in self._bound:
            content = [
                (self._vertices, "3f 3f 3f", "position", "normal", "colour"),
                (self._next_vertices, "3f 24x", "next_position"),
                (self._numbers, "f", "mesh"),
            ]
            self._bound[program] = context().vertex_array(program, content, self._indices, skip_errors=True)
        return self._bound[program]


def padded(poses: Floats) -> bytes:
    return for_gl(poses).ljust(64 * MOST_MESHES, b"\0")


def for_gl(matrices: Floats) -> bytes:
    return np.swapaxes(matrices, -1, -2).astype("f4").tobytes()


def _box_m(mesh: Mesh) -> Floats:
    """Its corners as columns, in homogeneous coordinates."""
    low_m, high_m = mesh.vertices[:, :3].min(axis=0), mesh.vertices[:, :3].max(axis=0)
    return np.vstack([np.where(_CORNERS, high_m, low_m).T, np.ones(8)])
