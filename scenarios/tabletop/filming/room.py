"""The tabletop's meshes before the renderer."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Json
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.device import context
from scenarios.channels.rendering.meshes import Mesh
from scenarios.channels.rendering.model import Model
from scenarios.channels.rendering.renderer import Picture, Renderer, Stage, Thing, Truth
from scenarios.channels.rendering.shaders import ground_program, set_uniforms

_FLOOR, _TABLE = 0, 1


class Pattern(NamedTuple):
    """Factors on a colour, with 128 for 1. It repeats every `size_m`."""

    levels: NDArray[np.uint8]
    size_m: float


class Room:
    """Mesh 0 is the floor, without shadows, and mesh 1 the table, which only takes them. Each may have a pattern.

    Any other may have one of the `textures`, by its number.
    """

    def __init__(
        self,
        meshes: Sequence[Mesh],
        stage: Stage,
        patterns: Sequence[Pattern | None],
        textures: Mapping[int, Picture],
        size_px: int,
    ) -> None:
        self.renderer, self.model, self._stage, self._size = Renderer(), Model(meshes), stage, (size_px, size_px)
        self._patterns = [each and (self._texture(each.levels[..., None]), 1 / each.size_m) for each in patterns]
        self._runs: list[tuple[slice, Any]] = []
        for textured, run in groupby(range(_TABLE + 1, len(meshes)), lambda number: number in textures and number):
            numbers = list(run)
            self._runs.append(
                (slice(numbers[0], numbers[-1] + 1), self._texture(textures[textured]) if textured else None)
            )

    def render(self, poses: Floats, cameras: Sequence[Camera]) -> list[Picture]:
        def backdrop(_: Camera, to_clip: Floats, light: Json) -> None:
            for number in (_TABLE, _FLOOR):
                texture, repeats_per_m = self._patterns[number] or (None, 0.0)
                if texture:
                    texture.use(1)
                program = ground_program(shadowed=number == _TABLE, patterned=bool(texture))
                set_uniforms(program, repeats_per_m=repeats_per_m, **light)
                self.model.draw(program, poses, to_clip, slice(number, number + 1))

        things = [Thing(self.model, poses, meshes, texture=texture) for meshes, texture in self._runs]
        return self.renderer.render(self._stage, things, things, backdrop, cameras, self._size)

    def truths(self, poses: Floats, next_poses: Floats, cameras: Sequence[tuple[Camera, Camera]]) -> list[Truth]:
        return self.renderer.truths(self._stage, Thing(self.model, poses), next_poses, cameras, self._size)

    def close(self) -> None:
        self.model.close()
        self.renderer.close()

    def _texture(self, levels: NDArray[np.uint8]) -> Any:
        texture = self.renderer.own(context().texture(levels.shape[1::-1], levels.shape[2], levels.tobytes()))
        texture.build_mipmaps()
        texture.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        return texture
