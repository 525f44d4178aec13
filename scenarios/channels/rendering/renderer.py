"""Draw meshes with OpenGL, in a room or out of doors: as a camera sees them, and as ground truth."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from collect_base.types import Floats, Json
from scenarios.channels.rendering.camera import Camera, Size
from scenarios.channels.rendering.device import context
from scenarios.channels.rendering.meshes import Colour
from scenarios.channels.rendering.model import Model, for_gl, padded
from scenarios.channels.rendering.shaders import set_uniforms, shadow_program, thing_program, truth_program

type Picture = NDArray[np.uint8]
# It draws what lies behind the things, given the camera, its clip matrix and the uniforms of the light.
type Backdrop = Callable[[Camera, Floats, Json], None]

# A room is drawn this many times larger. For its plain backdrop, software does that faster than multisampling.
_SUPERSAMPLING, _SAMPLES = 2, 4
_KEPT_SHADOWS, _PRINTED_UNIT = 6, 4


class Haze(NamedTuple):
    """It takes the place of this share of the light in each metre."""

    colour: Colour
    per_m: float


class Stage(NamedTuple):
    """The rays of `lamp` are parallel, and it stands in the middle of a box of `shadow_space_m`, where shadows fall.

    The strengths are of linear light, and `ground_m` is where things stand. With `haze`, it is out of doors.
    """

    lamp: Camera
    lamp_strength: Colour
    sky_strength: Colour
    bounce_strength: Colour
    background: Colour
    ground_m: float
    shadow_space_m: tuple[float, float, float]
    clip_m: tuple[float, float]
    fine_shadows: bool
    haze: Haze | None = None
    multisampled: bool = False


class Thing(NamedTuple):
    """Some of a model's meshes, with a 4 x 4 pose for each of all. Out of doors its surface has `grain`."""

    model: Model
    poses: Floats
    meshes: slice = slice(None)
    grain: float = 0.0
    is_closed: bool = True
    stands_still: bool = False
    texture: Any = None


class Truth(NamedTuple):
    """At each pixel's middle. Where there is nothing, the mesh is -1, the depth 0 and the flow NaN."""

    depth_m: NDArray[np.float32]
    mesh: NDArray[np.intp]
    flow_px: NDArray[np.float32]


class Renderer:
    def __init__(self) -> None:
        self._gl, self._owned = context(), list[Any]()
        self._targets: dict[object, Any] = {}
        self._kept_shadows: OrderedDict[object, Any] = OrderedDict()

    @property
    def device(self) -> str:
        return self._gl.info["GL_RENDERER"]

    def render(
        self,
        stage: Stage,
        casters: Sequence[Thing],
        things: Sequence[Thing],
        backdrop: Backdrop,
        cameras: Sequence[Camera],
        size: Size,
    ) -> list[Picture]:
        """The `casters` throw the shadows."""
        to_shadow = stage.lamp.parallel_clip_matrix(*stage.shadow_space_m)
        self._cast_shadows(stage, casters, to_shadow)
        light: Json = {"lamp": stage.lamp_strength, "sky": stage.sky_strength, "bounce": stage.bounce_strength}
        light |= {"to_shadow": for_gl(to_shadow), "to_lamp": tuple(-stage.lamp.rotation[:, 0]), "pattern": 1}
        light |= {"haze": stage.haze.colour, "haze_per_m": stage.haze.per_m} if stage.haze else {}
        return [self._picture(stage, things, backdrop, camera, size, light) for camera in cameras]

    def truths(
        self, stage: Stage, thing: Thing, next_poses: Floats, cameras: Sequence[tuple[Camera, Camera]], size: Size
    ) -> list[Truth]:
        """Each camera comes with itself as it will be. Nothing is anti-aliased."""
        target, found = self._target(size, dtype="f4"), []
        for now, following in cameras:
            self._begin(target)
            target.clear()
            to_clip, next_to_clip = (each.clip_matrix(size, *stage.clip_m) for each in (now, following))
            set_uniforms(truth_program(), next_poses=padded(next_poses), next_to_clip=for_gl(next_to_clip))
            thing.model.draw(truth_program(), thing.poses, to_clip)
            pixels = np.frombuffer(target.read(components=4, dtype="f4"), np.float32).reshape(*size[::-1], 4)
            flow_px = np.where(pixels[..., 3:] > 0, pixels[..., :2] * np.array(size, np.float32) / 2, np.float32("nan"))
            found.append(Truth(pixels[..., 2], np.abs(pixels[..., 3]).astype(np.intp) - 1, flow_px))
        return found

    def own(self, resource: Any) -> Any:
        """It is released with the renderer."""
        self._owned.append(resource)
        return resource

    def close(self) -> None:
        while self._owned:
            self._owned.pop().release()

    def _cast_shadows(self, stage: Stage, casters: Sequence[Thing], to_shadow: Floats) -> None:
        """Those of what stands still are kept for as long as the lamp stays."""
        if stage.fine_shadows not in self._targets:
            self._targets[stage.fine_shadows] = self._shadow_map(stage.fine_shadows)
        target, standing = self._targets[stage.fine_shadows], [each for each in casters if each.stands_still]
        if standing:
            key = to_shadow.tobytes(), *((each.model, each.poses.tobytes()) for each in standing)
            if not (kept := self._kept_shadows.pop(key, None)):
                is_full = len(self._kept_shadows) == _KEPT_SHADOWS
                kept = self._kept_shadows.popitem(last=False)[1] if is_full else self._shadow_map(stage.fine_shadows)
                kept.clear(depth=1.0)
                self._draw_shadows(kept, standing, to_shadow)
            self._kept_shadows[key] = kept
            self._gl.copy_framebuffer(target, kept)
        else:
            target.clear(depth=1.0)
        self._draw_shadows(target, [each for each in casters if not each.stands_still], to_shadow)
        target.depth_attachment.use()

    def _shadow_map(self, fine: bool) -> Any:
        shadows = self.own(self._gl.depth_texture((512 * (1 + fine),) * 2))
        shadows.compare_func, shadows.repeat_x, shadows.repeat_y = "<=", False, False
        shadows.filter = (moderngl.LINEAR if fine else moderngl.NEAREST,) * 2
        # moderngl copies depths only along with a colour.
        target = self.own(self._gl.framebuffer(self.own(self._gl.renderbuffer(shadows.size, 1)), shadows))
        target.color_mask = (False,) * 4
        return target

    def _draw_shadows(self, target: Any, casters: Sequence[Thing], to_shadow: Floats) -> None:
        self._begin(target)
        # The map's edge stands for everything beyond it, so it must stay clear.
        target.scissor = 1, 1, target.width - 2, target.height - 2
        self._draw(shadow_program(), casters, to_shadow)
        target.scissor = None

    def _picture(
        self, stage: Stage, things: Sequence[Thing], backdrop: Backdrop, camera: Camera, size: Size, light: Json
    ) -> Picture:
        scale, to_clip = 1 if stage.haze else _SUPERSAMPLING, camera.clip_matrix(size, *stage.clip_m)
        whole = self._target((scale * size[0], scale * size[1]))
        self._begin(target := self._target(size, _SAMPLES) if stage.multisampled else whole)
        target.clear(*stage.background)
        # From front to back, so that what is hidden is never shaded
        for is_textured, alike in groupby(things, lambda each: each.texture is not None):
            program = thing_program(bool(stage.haze), is_textured)
            set_uniforms(program, eye=tuple(camera.position_m), ground_m=stage.ground_m, printed=_PRINTED_UNIT, **light)
            self._draw(program, list(alike), to_clip)
        self._begin(target)
        backdrop(camera, to_clip, light)
        if target is not whole:
            self._gl.copy_framebuffer(whole, target)
        picture = Image.frombuffer("RGBX", whole.size, whole.read(components=4), "raw", "RGBX", 0, 1)
        return np.asarray(picture.reduce(scale).convert("RGB"))

    def _draw(self, program: Any, things: Sequence[Thing], to_clip: Floats) -> None:
        for thing in things:
            self._gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE * thing.is_closed)
            set_uniforms(program, grain=thing.grain)
            if thing.texture:
                thing.texture.use(_PRINTED_UNIT)
            thing.model.draw(program, thing.poses, to_clip, thing.meshes)

    def _begin(self, target: Any) -> None:
        target.use()
        self._gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._gl.front_face = "cw"  # pictures are upside down

    def _target(self, size: Size, samples: int = 0, dtype: str = "f1") -> Any:
        if (key := (size, samples, dtype)) not in self._targets:
            colour = self.own(self._gl.renderbuffer(size, samples=samples, dtype=dtype))
            depth = self.own(self._gl.depth_renderbuffer(size, samples=samples))
            self._targets[key] = self.own(self._gl.framebuffer(colour, depth))
        return self._targets[key]
