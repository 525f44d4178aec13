"""Take a frame's four pictures. It only reads the state, so the physics is the same without it."""

import io

import imagecodecs
import numpy as np
from PIL import Image

from collect_base.rotations import frame_axes
from collect_base.types import Floats, Json, Structured
from scenarios.channels.rendering.renderer import Picture, Renderer
from scenarios.tabletop import appearance
from scenarios.tabletop.cameras import LAMP, SIDE_CAMERAS, STREAMS, Cameras, ego_camera
from scenarios.tabletop.model import State
from scenarios.tabletop.robot import link_poses

_JPEG_QUALITY = 92


class Film:
    def __init__(self, cameras: Cameras, drawn: list[Json], start: State) -> None:
        self._cameras, self._beams = cameras, [each for each in drawn if each["kind"] == "beam"]
        self._rigid = len(drawn) - len(self._beams)
        meshes = [
            *appearance.scenery(),
            *appearance.robot(),
            *(appearance.rigid_object(each["kind"]) for each in drawn[: self._rigid]),
        ]
        self._first_beam = len(meshes)
        meshes += map(appearance.beam, self._beams, start.beam_nodes_m)
        self.renderer = Renderer(meshes, LAMP, cameras.size_px)

    def encoded(self, state: State, contacts: Structured) -> dict[str, bytes]:
        pictures = self._pictures(state, contacts)
        return {name: (_jpeg if self._is_lossy(name) else _png)(picture) for name, picture in pictures.items()}

    def seen(self, state: State, contacts: Structured) -> dict[str, Picture]:
        """The pixels that decoding the stored pictures gives."""
        return {
            name: np.asarray(Image.open(io.BytesIO(_jpeg(picture)))) if self._is_lossy(name) else picture
            for name, picture in self._pictures(state, contacts).items()
        }

    def _is_lossy(self, stream: str) -> bool:
        return self._cameras.format == "jpeg" and stream != "contact_splat"

    def _pictures(self, state: State, contacts: Structured) -> dict[str, Picture]:
        for number, mesh in enumerate(map(appearance.beam, self._beams, state.beam_nodes_m), self._first_beam):
            self.renderer.deform(number, mesh)
        links = link_poses(state.q)
        ego = ego_camera(links[-1])
        poses = [
            _in_place(3),
            links,
            _matrices(state.objects[: self._rigid]),
            _in_place(len(self._beams)),
        ]
        views = self.renderer.render(np.concatenate(poses), [ego, *SIDE_CAMERAS])
        splat = self._cameras.splat.draw(contacts, ego, self._cameras.size_px)
        return dict(zip(STREAMS, (*views, splat), strict=True))


def _jpeg(picture: Picture) -> bytes:
    return bytes(imagecodecs.jpeg8_encode(picture, _JPEG_QUALITY, subsampling="444"))


def _png(picture: Picture) -> bytes:
    return bytes(
        imagecodecs.png_encode(picture, 1, strategy=imagecodecs.PNG.STRATEGY.RLE, filter=imagecodecs.PNG.FILTER.UP)
    )


def _in_place(count: int) -> Floats:
    return np.tile(np.eye(4), (count, 1, 1))


def _matrices(rows: Floats) -> Floats:
    """Of rows that start with a position and a quaternion."""
    poses = _in_place(len(rows))
    poses[:, :3, :3] = np.transpose(frame_axes(rows[:, 3:7].T))
    poses[:, :3, 3] = rows[:, :3]
    return poses
