"""Draw meshes with OpenGL: as a camera sees them, and as ground truth."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from collect_base.types import Floats
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.device import context
from scenarios.channels.rendering.meshes import Colour, Mesh, joined
from scenarios.channels.rendering.shaders import MOST_MESHES, ground_program, programs, truth_program

type Picture = NDArray[np.uint8]

_CLIP_M = 0.005, 30.0
_SHADOW_SPACE_M = 1.7, 1.7, 6.0
_SHADOW_PX = 512
# Drawn this many times larger and then averaged. In software that is faster than multisampling.
_SUPERSAMPLING = 2


class Pattern(NamedTuple):
    """Factors on a colour, with 128 for 1. It repeats every `size_m`."""

    levels: NDArray[np.uint8]
    size_m: float


class Stage(NamedTuple):
    """The rays of `lamp` are parallel, and it stands amid what casts shadows.

    The strengths are of linear light, and `ground_m` is where things stand."""

    lamp: Camera
    lamp_strength: Colour
    sky_strength: Colour
    bounce_strength: Colour
    background: Colour
    ground_m: float
    patterns: tuple[Pattern | None, Pattern | None] = None, None
    fine_shadows: bool = False


class Truth(NamedTuple):
    """At each pixel's middle. Where there is nothing, the mesh is -1, the depth 0 and the flow NaN."""

    depth_m: NDArray[np.float32]
    mesh: NDArray[np.intp]
    flow_px: NDArray[np.float32]


class Renderer:
    """Mesh 0 is a backdrop without shadows, and mesh 1 the ground, which only takes them. Neither moves."""

    def __init__(self, meshes: Sequence[Mesh], stage: Stage, size_px: int) -> None:
        self._gl, self._owned, self._stage, self._size_px = context(), list[Any](), stage, size_px
        gl, own, whole = self._gl, self._own, joined(meshes)
        counts = [len(mesh.vertices) for mesh in meshes]
        self._first_vertices = np.cumsum([0, *counts]).tolist()
        self._first_indices = np.cumsum([0, *(mesh.triangles.size for mesh in meshes)]).tolist()
        self._vertices, self._next_vertices = (own(gl.buffer(whole.vertices.astype("f4"))) for _ in range(2))
        self._numbers = own(gl.buffer(np.repeat(np.arange(len(meshes)), counts).astype("f4")))
        self._indices = own(gl.buffer(whole.triangles.astype("u4")))

        self._casters, self._things = map(self._bound, programs())
        self._grounds = [self._bound(ground_program(k == 1, each is not None)) for k, each in enumerate(stage.patterns)]
        self._patterns: list[Any] = [each and self._texture(each) for each in stage.patterns]
        self._shadows = own(gl.depth_texture((_SHADOW_PX * (1 + stage.fine_shadows),) * 2))
        self._shadows.compare_func, self._shadows.repeat_x, self._shadows.repeat_y = "<=", False, False
        self._shadows.filter = (moderngl.LINEAR if stage.fine_shadows else moderngl.NEAREST,) * 2
        self._shadow_target = own(gl.framebuffer(depth_attachment=self._shadows))
        size = (_SUPERSAMPLING * size_px,) * 2
        self._target = own(gl.framebuffer(own(gl.renderbuffer(size)), own(gl.depth_renderbuffer(size))))
        self._pixels = np.empty(4 * size[0] * size[1], np.uint8)
        self._for_truth: tuple[Any, Any] | None = None

    @property
    def device(self) -> str:
        return self._gl.info["GL_RENDERER"]

    def deform(self, number: int, mesh: Mesh, following: Mesh | None = None) -> None:
        """Replace a mesh's vertices by as many others. `following` has them as they will be, for the flow."""
        for buffer, each in ((self._vertices, mesh), (self._next_vertices, following or mesh)):
            buffer.write(each.vertices.astype("f4"), offset=36 * self._first_vertices[number])

    def render(self, poses: Floats, cameras: Sequence[Camera]) -> list[Picture]:
        """`poses` has a 4 x 4 matrix for each mesh."""
        stage, all_poses = self._stage, _padded(poses)
        to_shadow = _for_gl(stage.lamp.parallel_clip_matrix(*_SHADOW_SPACE_M))
        self._begin(self._shadow_target)
        self._shadow_target.clear(depth=1.0)
        # The map's edge stands for everything beyond it, so it must stay clear.
        self._shadow_target.scissor = 1, 1, self._shadows.width - 2, self._shadows.height - 2
        self._draw(self._casters, 2, -1, poses=all_poses, to_clip=to_shadow)
        self._shadow_target.scissor = None
        self._shadows.use()

        lights = {"lamp": stage.lamp_strength, "sky": stage.sky_strength, "bounce": stage.bounce_strength}
        for each in (self._things, *self._grounds):
            _set(each.program, poses=all_poses, to_shadow=to_shadow, to_lamp=tuple(-stage.lamp.rotation[:, 0]))
            _set(each.program, ground_m=stage.ground_m, pattern=1, **lights)
        return list(map(self._picture, cameras))

    def truths(self, poses: Floats, next_poses: Floats, cameras: Sequence[tuple[Camera, Camera]]) -> list[Truth]:
        """Each camera comes with itself as it will be. Nothing is anti-aliased."""
        gl, own, size = self._gl, self._own, (self._size_px,) * 2
        if self._for_truth is None:
            target = own(gl.framebuffer(own(gl.renderbuffer(size, dtype="f4")), own(gl.depth_renderbuffer(size))))
            self._for_truth = target, self._bound(truth_program())
        (target, everything), found = self._for_truth, []
        _set(everything.program, poses=_padded(poses), next_poses=_padded(next_poses))
        for now, following in cameras:
            self._begin(target)
            target.clear()
            lenses = (_for_gl(each.clip_matrix(*_CLIP_M)) for each in (now, following))
            self._draw(everything, 0, -1, to_clip=next(lenses), next_to_clip=next(lenses))
            pixels = np.frombuffer(target.read(components=4, dtype="f4"), np.float32).reshape(*size, 4)
            flow_px = np.where(pixels[..., 3:] > 0, pixels[..., :2] * np.float32(self._size_px / 2), np.float32("nan"))
            found.append(Truth(pixels[..., 2], np.abs(pixels[..., 3]).astype(np.intp) - 1, flow_px))
        return found

    def close(self) -> None:
        while self._owned:
            self._owned.pop().release()

    def _picture(self, camera: Camera) -> Picture:
        to_clip = _for_gl(camera.clip_matrix(*_CLIP_M))
        self._begin(self._target)
        self._target.clear(*self._stage.background)
        # From front to back, so that what is hidden is never shaded
        self._draw(self._things, 2, -1, to_clip=to_clip, eye=tuple(camera.position_m))
        for number in (1, 0):
            if pattern := self._stage.patterns[number]:
                self._patterns[number].use(1)
            repeats_per_m = 1 / pattern.size_m if pattern else 0.0
            self._draw(self._grounds[number], number, number + 1, to_clip=to_clip, repeats_per_m=repeats_per_m)
        self._target.read_into(self._pixels, components=4)
        large = Image.frombuffer("RGBX", self._target.size, self._pixels, "raw", "RGBX", 0, 1)
        return np.asarray(large.reduce(_SUPERSAMPLING).convert("RGB"))

    def _begin(self, target: Any) -> None:
        target.use()
        self._gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._gl.front_face = "cw"  # pictures are upside down

    def _draw(self, bound: Any, first_mesh: int, stop_mesh: int, **uniforms: Any) -> None:
        _set(bound.program, **uniforms)
        first = self._first_indices[first_mesh]
        bound.render(moderngl.TRIANGLES, self._first_indices[stop_mesh] - first, first)

    def _bound(self, program: Any) -> Any:
        content = [
            (self._vertices, "3f 3f 3f", "position", "normal", "colour"),
            (self._next_vertices, "3f 24x", "next_position"),
            (self._numbers, "f", "mesh"),
        ]
        return self._own(self._gl.vertex_array(program, content, self._indices, skip_errors=True))

    def _texture(self, pattern: Pattern) -> Any:
        texture = self._own(self._gl.texture(pattern.levels.shape, 1, pattern.levels.tobytes()))
        texture.build_mipmaps()
        texture.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        return texture

    def _own(self, resource: Any) -> Any:
        self._owned.append(resource)
        return resource


def _set(program: Any, **uniforms: Any) -> None:
    """The compiler drops those that a program does not use."""
    for name, value in uniforms.items():
        if (uniform := program.get(name, None)) is not None and isinstance(value, bytes):
            uniform.write(value[: 64 * uniform.array_length])
        elif uniform is not None:
            uniform.value = value


def _padded(poses: Floats) -> bytes:
    return _for_gl(np.concatenate([poses, np.zeros((MOST_MESHES - len(poses), 4, 4))]))


def _for_gl(matrices: Floats) -> bytes:
    return np.swapaxes(matrices, -1, -2).astype("f4").tobytes()
