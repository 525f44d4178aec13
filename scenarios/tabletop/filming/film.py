"""Take a frame's pictures. It only reads the state, so the physics is the same without it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from collect_base.quaternions import frame_axes
from collect_base.types import Floats, Json, Structured
from scenarios.channels.pictures import decoded, jpeg, png, rounded, tiff
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.meshes import Mesh
from scenarios.channels.rendering.renderer import Picture
from scenarios.tabletop.filming import appearance
from scenarios.tabletop.filming.cameras import SPLAT
from scenarios.tabletop.filming.looks import Filming, shifted
from scenarios.tabletop.filming.room import Room
from scenarios.tabletop.model import State
from scenarios.tabletop.objects.own_shapes import OwnShape
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, FLOOR, FOREARM, GRIPPER, NOTHING, TABLE, UPPER_ROBOT
from scenarios.tabletop.rig import Rig

DEPTH_STEP_M, FLOW_STEP_PX = 2.0**-12, 2.0**-6


class Film:
    def __init__(
        self, filming: Filming, drawn: list[Json], start: State, rig: Rig, goal_m: Sequence[float] | None
    ) -> None:
        self._cameras, self._channels, looks = filming
        self._views = shifted(self._cameras.mounted(rig.hand), looks)
        coloured = list(zip(drawn, looks["objects"] or [None] * len(drawn), strict=True))
        self._beams = [(each, colour) for each, colour in coloured if each["kind"] == "beam"]
        self._rigid = len(drawn) - len(self._beams)
        meshes, self._slides = appearance.scenery(looks, rig, goal_m), [each.slides for each in rig.hand.pieces[-2:]]
        self._fixed = len(meshes) + 1
        meshes += appearance.robot(looks, rig.hand)
        shapes = {len(meshes) + number: each.get("shape") for number, each in enumerate(drawn)}
        textures = {
            number: each.texture
            for number, each in shapes.items()
            if isinstance(each, OwnShape) and each.texture is not None
        }
        meshes += [appearance.rigid_object(*each) for each in coloured[: self._rigid]]
        self._first_beam = len(meshes)
        meshes += self._bent(start)
        self.room = Room(
            meshes,
            appearance.stage(looks, bool(self._cameras.views)),
            appearance.patterns(looks),
            textures,
            self._cameras.size_px,
        )
        objects = range(FIRST_OBJECT, FIRST_OBJECT + len(drawn))
        self._bodies = np.array(
            [FLOOR, *[TABLE] * (self._fixed - 2), *[UPPER_ROBOT] * 3, FOREARM, *[GRIPPER] * 3, *objects, NOTHING],
            np.int16,
        )

    def encoded(self, state: State, contacts: Structured, following: State | None) -> dict[str, bytes]:
        """`following` is the next frame's state, unless that has broken down."""
        pictures, truths = self._pictures(state, contacts, following)
        encoded = {name: (jpeg if self._is_lossy(name) else png)(picture) for name, picture in pictures.items()}
        return encoded | {name: tiff(values) for name, values in truths.items()}

    def seen(self, state: State, contacts: Structured) -> dict[str, NDArray[Any]]:
        """The pixels that decoding the stored pictures gives. Their flow is not known yet."""
        pictures, truths = self._pictures(state, contacts, None)
        return truths | {
            name: decoded(jpeg(picture)) if self._is_lossy(name) else picture for name, picture in pictures.items()
        }

    def _is_lossy(self, stream: str) -> bool:
        return self._cameras.format == "jpeg" and stream != SPLAT

    def _pictures(
        self, state: State, contacts: Structured, following: State | None
    ) -> tuple[dict[str, Picture], dict[str, NDArray[Any]]]:
        bent = self._bent(state)
        bent_next = self._bent(following) if following and "flow" in self._channels else bent
        for number, meshes in enumerate(zip(bent, bent_next, strict=True), self._first_beam):
            self.room.model.deform(number, *meshes)
        poses, cameras = self._placed(state)
        pictures = dict(zip(self._views, self.room.render(poses, cameras), strict=True))
        pictures[SPLAT] = self._cameras.splat.draw(contacts, cameras[0], self._cameras.size_px)
        if not self._channels:
            return pictures, {}

        (next_poses, next_cameras), truths = self._placed(following or state), dict[str, NDArray[Any]]()
        found = self.room.truths(poses, next_poses, list(zip(cameras, next_cameras, strict=True)))
        for view, truth in zip(self._views, found, strict=True):
            columns: Json = {
                "depth": rounded(truth.depth_m, DEPTH_STEP_M),
                "segmentation": self._bodies[truth.mesh],
                "flow": rounded(truth.flow_px, FLOW_STEP_PX) if following else np.full_like(truth.flow_px, np.nan),
            }
            truths |= {f"{view}_{channel}": columns[channel] for channel in self._channels}
        return pictures, truths

    def _bent(self, state: State) -> list[Mesh]:
        return [appearance.beam(*each, nodes_m) for each, nodes_m in zip(self._beams, state.beam_nodes_m, strict=True)]

    def _placed(self, state: State) -> tuple[Floats, list[Camera]]:
        """Each mesh's pose, and each view's camera."""
        links, fingers = state.posture.links(), _in_place(2)
        fingers[:, 1, 3] = np.multiply(self._slides, state.posture.opening_m / 2)
        poses = [
            _in_place(self._fixed),
            links,
            links[-1] @ fingers,
            _matrices(state.objects[: self._rigid]),
            _in_place(len(self._beams)),
        ]
        return np.concatenate(poses), [view.at(state.posture) for view in self._views.values()]


def _in_place(count: int) -> Floats:
    return np.tile(np.eye(4), (count, 1, 1))


def _matrices(rows: Floats) -> Floats:
    """Of rows that start with a position and a quaternion."""
    poses = _in_place(len(rows))
    poses[:, :3, :3] = np.transpose(frame_axes(rows[:, 3:7].T))
    poses[:, :3, 3] = rows[:, :3]
    return poses
