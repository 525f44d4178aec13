"""The colours of a picture out of doors. The renderer draws the things, over the ground that rays have found."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from collect_base.rotations import heading
from collect_base.types import Floats, Json
from scenarios.channels.rendering.camera import Camera, Size
from scenarios.channels.rendering.device import context
from scenarios.channels.rendering.meshes import Mesh
from scenarios.channels.rendering.model import Model, for_gl
from scenarios.channels.rendering.patterns import pattern_levels
from scenarios.channels.rendering.renderer import Haze, Picture, Renderer, Stage, Thing
from scenarios.channels.rendering.shaders import set_uniforms
from scenarios.channels.sight.classes import CLASSES, FOLIAGE
from scenarios.channels.sight.ground_rays import HORIZON_M
from scenarios.channels.sight.land_shader import PATTERN_PERIOD_M, land_program
from scenarios.channels.sight.scenery import Facets
from scenarios.channels.sight.textures import GROUND_TEXTURES
from scenarios.multibody.installation import vehicle_data_file

_CLIP_M = 0.05, 1.1 * HORIZON_M
_SHADOW_SIDE_M, _SHADOW_DEPTH_M, _SHADOW_AHEAD_M, _SHADOW_PX = 72.0, 400.0, 24.0, 1024
_PATTERN_PX = 512
_PAINTS = {"box": (0.62, 0.6, 0.56), "cylinder": (0.66, 0.42, 0.22), "mesh": (0.55, 0.56, 0.58)}


class Shaded(NamedTuple):
    """The square in which shadows fall."""

    middle_m: Floats
    side_m: float

    @classmethod
    def before(cls, camera: Camera, size: Size, depth_m: float) -> Self:
        """The ground ahead, or all that a camera sees from above. `depth_m` is the ground's in the picture's middle.

        It moves in leaps, between which the obstacles' shadows are kept.
        """
        forward = camera.rotation[:, 0]
        ahead_m, side_m = _SHADOW_AHEAD_M * forward * (1, 1, 0), _SHADOW_SIDE_M
        if forward[2] < -0.5 and depth_m:
            seen_m = 3 * depth_m * math.tan(camera.field_of_view_rad / 2) * max(size[1] / size[0], 1)
            ahead_m, side_m = (
                depth_m * forward,
                side_m * 1.5 ** np.clip(math.ceil(math.log(seen_m / side_m, 1.5)), -3, 5),
            )
        leap_m = side_m / 8
        return cls(leap_m * np.rint((camera.position_m + ahead_m) / leap_m), side_m)


class Outdoors:
    """The world is drawn about the middle of the shadows, so that single precision holds anywhere."""

    def __init__(self, looks: Json) -> None:
        self.renderer, self._looks, gl = Renderer(), looks, context()
        self._pattern = self.renderer.own(gl.texture((_PATTERN_PX, _PATTERN_PX), 4, _pattern_levels()))
        self._pattern.build_mipmaps()
        self._pattern.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        self._screen = self.renderer.own(gl.vertex_array(land_program(), []))
        self._textures: dict[tuple[Size, int], Any] = {}
        things = looks["things"] | {"log": looks["things"]["bark"], "tree": looks["things"]["bark"]} | _PAINTS
        self._paints = np.array([things.get(name, (0, 0, 0)) for name in CLASSES])

    def model_of(self, facets: Facets) -> tuple[Model, Floats]:
        """With its pose in the world."""
        corners_m, pose = facets.corners_m, np.eye(4)
        pose[:3, 3] = corners_m[0, 0]
        normals = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        normals[facets.classes == FOLIAGE, 2] += 0.5  # leaves let the sky through
        colours = self._paints[facets.classes] * facets.shades[:, None]
        vertices = np.concatenate(
            np.broadcast_arrays(corners_m - pose[:3, 3], normals[:, None], colours[:, None]), axis=2
        )
        return Model([Mesh(vertices.reshape(-1, 9), np.arange(3 * len(corners_m)).reshape(-1, 3))]), pose

    def picture(
        self,
        camera: Camera,
        shaded: Shaded,
        shapes: NDArray[np.float32],
        classes: NDArray[np.int16],
        casters: Iterable[Thing],
        things: Iterable[Thing],
        antialias: bool,
    ) -> Picture:
        """`shapes` and `classes` are pictures of what `cast_at_ground` gives."""
        size = classes.shape[1], classes.shape[0]
        self._texture(size, 4, shapes).use(2)
        self._texture(size, 1, classes.astype(np.float32)).use(3)
        self._pattern.use(1)

        def backdrop(seeing: Camera, to_clip: Floats, light: Json) -> None:
            (forward, left, up), half = seeing.rotation.T, math.tan(seeing.field_of_view_rad / 2)
            lens = {"forward": forward, "right": -half * left, "down": -half * size[1] / size[0] * up}
            lens["eye"] = seeing.position_m
            lens["in_world_m"] = (shaded.middle_m[:2] + self._looks["shift_m"]) % PATTERN_PERIOD_M
            set_uniforms(land_program(), **light, **{name: tuple(each) for name, each in lens.items()})
            colours = {name: tuple(np.square(self._looks["ground"][name])) for name in ("grass", "earth", "soil")}
            set_uniforms(
                land_program(), **colours, cover=self._looks["ground"]["cover"], clouds=self._looks["air"]["clouds"]
            )
            set_uniforms(land_program(), to_clip=for_gl(to_clip), pixel_rad=2 * half / size[0], shapes=2, classes=3)
            context().enable_only(moderngl.DEPTH_TEST)
            self._screen.render(moderngl.TRIANGLES, 3)

        seeing, stage = (
            camera._replace(position_m=camera.position_m - shaded.middle_m),
            self._stage(shaded)._replace(multisampled=antialias),
        )
        casters, things = _about(casters, shaded.middle_m), _about(things, shaded.middle_m)
        return self.renderer.render(stage, casters, things, backdrop, [seeing], size)[0]

    def _stage(self, shaded: Shaded) -> Stage:
        light, side_m = self._looks["light"], shaded.side_m
        to_sun = heading(math.radians(light["azimuth_deg"]), math.radians(light["elevation_deg"]))[:, 0]
        lamp = Camera.looking(np.zeros(3), -to_sun, 0.0)
        # In whole texels of the world, or shadows' edges would crawl as the camera moves
        texel_m, in_lamp_m = side_m / _SHADOW_PX, shaded.middle_m @ lamp.rotation
        lamp = lamp._replace(position_m=lamp.rotation @ (np.rint(in_lamp_m / texel_m) * texel_m - in_lamp_m))
        sun, sky = np.array(light["sun"]), np.array(light["sky"])
        bounce = 0.6 * (sun * to_sun[2] + sky) * np.square(self._looks["ground"]["earth"]) + 0.3 * sky
        haze = Haze(tuple(0.42 * sky / sky.mean() + 0.16 * sun + 0.08), 3 / self._looks["air"]["visibility_m"])
        lights, space_m = (lamp, tuple(sun), tuple(sky), tuple(bounce)), (side_m, side_m, _SHADOW_DEPTH_M)
        return Stage(*lights, (0, 0, 0), -HORIZON_M, space_m, _CLIP_M, fine_shadows=True, haze=haze)

    def _texture(self, size: Size, components: int, values: NDArray[np.float32]) -> Any:
        if (key := (size, components)) not in self._textures:
            self._textures[key] = self.renderer.own(context().texture(size, components, dtype="f4"))
            self._textures[key].filter = moderngl.NEAREST, moderngl.NEAREST
        self._textures[key].write(values)
        return self._textures[key]


def _about(things: Iterable[Thing], middle_m: Floats) -> Sequence[Thing]:
    shift = np.zeros((4, 4))
    shift[:3, 3] = middle_m
    return [each._replace(poses=each.poses - shift) for each in things]


@functools.cache
def _pattern_levels() -> bytes:
    """The grain of grass, gravel and sand, and blotches, each with 128 for its mean."""
    layers = []
    for name, spread in zip(GROUND_TEXTURES, (0.3, 0.28, 0.13), strict=True):
        with Image.open(vehicle_data_file(name)) as image:
            levels = np.asarray(image.convert("L").resize((_PATTERN_PX, _PATTERN_PX), Image.Resampling.BOX), float)
        layers.append((128 * (1 + spread * (levels - levels.mean()) / levels.std())).clip(0, 255).astype(np.uint8))
    return np.stack([*layers, pattern_levels("blotches", 0)], axis=-1).tobytes()
