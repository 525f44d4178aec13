"""Draw meshes with OpenGL."""

import functools
from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from collect_base.types import Floats
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.device import context
from scenarios.channels.rendering.meshes import Mesh, joined

type Picture = NDArray[np.uint8]

MOST_MESHES = 64
_CLIP_M = 0.02, 30.0
_SHADOW_CLIP_M = 2.0, 6.0
_SHADOW_PX = 512
_BACKGROUND = 0.6, 0.6, 0.6
# Drawn this many times larger and then averaged. In software that is faster than multisampling.
_SUPERSAMPLING = 2

_PLACE = f"""
#version 330
uniform mat4 poses[{MOST_MESHES}];
uniform mat4 to_clip;
in vec3 position;
in float mesh;
"""
_SHADOW_VERTEX = _PLACE + "void main() { gl_Position = to_clip * (poses[int(mesh)] * vec4(position, 1)); }"
# Light is worked out at the vertices: a software driver's time goes into the fragments.
_VERTEX = (
    _PLACE
    + """
uniform mat4 to_shadow;
uniform vec3 eye, lamp;
in vec3 normal, colour;
flat out vec3 tint;
out vec4 in_shadow_map;
out vec2 light;
void main() {
    vec4 point = poses[int(mesh)] * vec4(position, 1);
    vec3 outward = normalize(mat3(poses[int(mesh)]) * normal);
    // The lamp is overhead, so upright faces get their shape from a weak light at the camera.
    light.x = 0.4 + (0.1 + 0.5 * abs(dot(outward, normalize(eye - point.xyz)))) * (1 - abs(outward.z));
    light.y = 0.6 * max(dot(outward, normalize(lamp - point.xyz)), 0);
    tint = colour;
    vec4 seen = to_shadow * (point + vec4(0.006 * outward, 0));
    in_shadow_map = mesh == 0 ? vec4(0, 0, 0, 1) : vec4(0.5 * (seen.xyz + seen.w), seen.w);
    gl_Position = to_clip * point;
}"""
)
_FRAGMENT = """
#version 330
uniform sampler2DShadow shadows;
flat in vec3 tint;
in vec4 in_shadow_map;
in vec2 light;
out vec4 shade;
void main() { shade = vec4(tint * (light.x + light.y * textureProj(shadows, in_shadow_map)), 1); }
"""


class Renderer:
    """Mesh 0 is a backdrop without shadows, and mesh 1 the ground, which only takes them. `lamp` faces it."""

    def __init__(self, meshes: Sequence[Mesh], lamp: Camera, size_px: int) -> None:
        self._gl, self._owned = context(), list[Any]()
        gl, own, whole = self._gl, self._own, joined(meshes)
        counts = [len(mesh.vertices) for mesh in meshes]
        self._first_vertices = np.cumsum([0, *counts]).tolist()
        self._vertices = own(gl.buffer(whole.vertices.astype("f4")))
        numbers = own(gl.buffer(np.repeat(np.arange(len(meshes)), counts).astype("f4")))
        # Backdrop last, so that what is hidden of it is never shaded.
        indices = own(gl.buffer(whole.triangles[::-1].astype("u4")))
        self._casting = 3 * sum(len(mesh.triangles) for mesh in meshes[2:])

        self._caster, self._painter = _programs()
        placed = numbers, "f", "mesh"
        self._cast = own(gl.vertex_array(self._caster, [(self._vertices, "3f 24x", "position"), placed], indices))
        self._paint = own(
            gl.vertex_array(
                self._painter, [(self._vertices, "3f 3f 3f", "position", "normal", "colour"), placed], indices
            )
        )
        self._shadows = own(gl.depth_texture((_SHADOW_PX, _SHADOW_PX)))
        self._shadows.compare_func, self._shadows.repeat_x, self._shadows.repeat_y = "<=", False, False
        self._shadows.filter = moderngl.NEAREST, moderngl.NEAREST
        self._shadow_target = own(gl.framebuffer(depth_attachment=self._shadows))
        size = (_SUPERSAMPLING * size_px,) * 2
        self._target = own(gl.framebuffer(own(gl.renderbuffer(size)), own(gl.depth_renderbuffer(size))))
        self._pixels = np.empty(4 * size[0] * size[1], np.uint8)
        self._lamp = lamp

    @property
    def device(self) -> str:
        return self._gl.info["GL_RENDERER"]

    def deform(self, number: int, mesh: Mesh) -> None:
        """Replace a mesh's vertices by as many others."""
        self._vertices.write(mesh.vertices.astype("f4"), offset=36 * self._first_vertices[number])

    def render(self, poses: Floats, cameras: Sequence[Camera]) -> list[Picture]:
        """`poses` has a 4 x 4 matrix for each mesh."""
        padded = np.zeros((MOST_MESHES, 4, 4))
        padded[: len(poses)] = poses
        to_shadow, painter = _for_gl(self._lamp.clip_matrix(*_SHADOW_CLIP_M)), self._painter
        for program in (self._caster, painter):
            program["poses"].write(_for_gl(padded))
        self._gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._gl.front_face = "cw"  # pictures are upside down
        self._caster["to_clip"].write(to_shadow)
        self._shadow_target.use()
        self._shadow_target.clear(depth=1.0)
        # The map's edge stands for everything beyond it, so it must stay clear.
        self._shadow_target.scissor = 1, 1, _SHADOW_PX - 2, _SHADOW_PX - 2
        self._cast.render(moderngl.TRIANGLES, self._casting)

        painter["to_shadow"].write(to_shadow)
        painter["lamp"] = tuple(self._lamp.position_m)
        self._shadows.use()
        self._shadow_target.scissor = None
        return [self._picture(camera) for camera in cameras]

    def close(self) -> None:
        while self._owned:
            self._owned.pop().release()

    def _picture(self, camera: Camera) -> Picture:
        self._painter["to_clip"].write(_for_gl(camera.clip_matrix(*_CLIP_M)))
        self._painter["eye"] = tuple(camera.position_m)
        self._target.use()
        self._target.clear(*_BACKGROUND)
        self._paint.render()
        self._target.read_into(self._pixels, components=4)
        large = Image.frombuffer("RGBX", self._target.size, self._pixels, "raw", "RGBX", 0, 1)
        return np.asarray(large.reduce(_SUPERSAMPLING).convert("RGB"))

    def _own(self, resource: Any) -> Any:
        self._owned.append(resource)
        return resource


@functools.cache
def _programs() -> tuple[Any, Any]:
    return context().program(vertex_shader=_SHADOW_VERTEX), context().program(
        vertex_shader=_VERTEX, fragment_shader=_FRAGMENT
    )


def _for_gl(matrices: Floats) -> bytes:
    return np.swapaxes(matrices, -1, -2).astype("f4").tobytes()
