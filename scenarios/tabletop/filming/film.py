"""Take a frame's pictures. It only reads the state, so the physics is the same without it."""

import io
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from collect_base.quaternions import frame_axes
from collect_base.types import Floats, Json, Structured
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.meshes import Mesh
from scenarios.channels.rendering.renderer import Picture, Renderer
from scenarios.tabletop.filming import appearance
from scenarios.tabletop.filming.cameras import SPLAT
from scenarios.tabletop.filming.looks import Filming, shifted
from scenarios.tabletop.model import State
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, FLOOR, FOREARM, GRIPPER, NOTHING, TABLE, UPPER_ROBOT
from scenarios.tabletop.robot.kinematics import link_poses

_JPEG_QUALITY = 92
# Powers of two, so that the floats end in zeros, which compress
DEPTH_STEP_M, FLOW_STEP_PX = 2.0**-12, 2.0**-6


class Film:
    def __init__(self, filming: Filming, drawn: list[Json], start: State) -> None:
        self._cameras, self._channels, looks = filming
        self._views = shifted(self._cameras.mounted(), looks)
        coloured = list(zip(drawn, looks["objects"] or [None] * len(drawn), strict=True))
        self._beams = [(each, colour) for each, colour in coloured if each["kind"] == "beam"]
        self._rigid = len(drawn) - len(self._beams)
        meshes = [*appearance.scenery(looks), *appearance.robot(looks)]
        meshes += [appearance.rigid_object(*each) for each in coloured[: self._rigid]]
        self._first_beam = len(meshes)
        meshes += self._bent(start)
        self.renderer = Renderer(meshes, appearance.stage(looks, bool(self._cameras.views)), self._cameras.size_px)
        objects = range(FIRST_OBJECT, FIRST_OBJECT + len(drawn))
        self._bodies = np.array([FLOOR, TABLE, *[UPPER_ROBOT] * 3, FOREARM, GRIPPER, *objects, NOTHING], np.int16)

    def encoded(self, state: State, contacts: Structured, following: State | None) -> dict[str, bytes]:
        """`following` is the next frame's state, unless that has broken down."""
        pictures, truths = self._pictures(state, contacts, following)
        encoded = {name: (_jpeg if self._is_lossy(name) else _png)(picture) for name, picture in pictures.items()}
        return encoded | {name: _tiff(values) for name, values in truths.items()}

    def seen(self, state: State, contacts: Structured) -> dict[str, NDArray[Any]]:
        """The pixels that decoding the stored pictures gives. Their flow is not known yet."""
        pictures, truths = self._pictures(state, contacts, None)
        return truths | {
            name: np.asarray(Image.open(io.BytesIO(_jpeg(picture)))) if self._is_lossy(name) else picture
            for name, picture in pictures.items()
        }

    def _is_lossy(self, stream: str) -> bool:
        return self._cameras.format == "jpeg" and stream != SPLAT

    def _pictures(
        self, state: State, contacts: Structured, following: State | None
    ) -> tuple[dict[str, Picture], dict[str, NDArray[Any]]]:
        bent = self._bent(state)
        bent_next = self._bent(following) if following and "flow" in self._channels else bent
        for number, meshes in enumerate(zip(bent, bent_next, strict=True), self._first_beam):
            self.renderer.deform(number, *meshes)
        poses, cameras = self._placed(state)
        pictures = dict(zip(self._views, self.renderer.render(poses, cameras), strict=True))
        pictures[SPLAT] = self._cameras.splat.draw(contacts, cameras[0], self._cameras.size_px)
        if not self._channels:
            return pictures, {}

        (next_poses, next_cameras), truths = self._placed(following or state), dict[str, NDArray[Any]]()
        found = self.renderer.truths(poses, next_poses, list(zip(cameras, next_cameras, strict=True)))
        for view, truth in zip(self._views, found, strict=True):
            columns: Json = {
                "depth": _rounded(truth.depth_m, DEPTH_STEP_M),
                "segmentation": self._bodies[truth.mesh],
                "flow": _rounded(truth.flow_px, FLOW_STEP_PX) if following else np.full_like(truth.flow_px, np.nan),
            }
            truths |= {f"{view}_{channel}": columns[channel] for channel in self._channels}
        return pictures, truths

    def _bent(self, state: State) -> list[Mesh]:
        return [appearance.beam(*each, nodes_m) for each, nodes_m in zip(self._beams, state.beam_nodes_m, strict=True)]

    def _placed(self, state: State) -> tuple[Floats, list[Camera]]:
        """Each mesh's pose, and each view's camera."""
        links = link_poses(state.q)
        poses = [_in_place(3), links, _matrices(state.objects[: self._rigid]), _in_place(len(self._beams))]
        return np.concatenate(poses), [view.at(links[-1]) for view in self._views.values()]


def _rounded(values: NDArray[np.float32], step: float) -> NDArray[np.float32]:
    return np.round(values / np.float32(step)) * np.float32(step) + np.float32(0)  # the sum turns -0 into 0


def _jpeg(picture: Picture) -> bytes:
    return bytes(imagecodecs.jpeg8_encode(picture, _JPEG_QUALITY, subsampling="444"))


def _png(picture: Picture) -> bytes:
    return bytes(
        imagecodecs.png_encode(picture, 1, strategy=imagecodecs.PNG.STRATEGY.RLE, filter=imagecodecs.PNG.FILTER.UP)
    )


def _tiff(values: NDArray[Any]) -> bytes:
    """It holds floats and signed numbers as they are, so no reader has a scale to get wrong."""
    layout: Json = {
        "photometric": "minisblack",
        "planarconfig": "contig",
        "extrasample": 0 if values.ndim == 3 else None,
    }
    zeros = bytearray(2 * values.nbytes + 4096)  # libtiff leaves its padding as it finds it
    deflate = imagecodecs.TIFF.COMPRESSION.ADOBE_DEFLATE
    return bytes(imagecodecs.tiff_encode(values, compression=deflate, level=1, predictor=True, out=zeros, **layout))


def _in_place(count: int) -> Floats:
    return np.tile(np.eye(4), (count, 1, 1))


def _matrices(rows: Floats) -> Floats:
    """Of rows that start with a position and a quaternion."""
    poses = _in_place(len(rows))
    poses[:, :3, :3] = np.transpose(frame_axes(rows[:, 3:7].T))
    poses[:, :3, 3] = rows[:, :3]
    return poses
