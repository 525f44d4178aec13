"""The cameras' settings and places, and the columns that they give."""

import math
import re
from collections.abc import Collection
from typing import Annotated, Literal, NamedTuple, get_args

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.rotations import heading
from collect_base.types import Json
from scenarios.channels.rendering.camera import Camera
from scenarios.tabletop.filming.splat import Splat
from scenarios.tabletop.robot.hands import PUBLISHED_HAND, Hand
from scenarios.tabletop.robot.kinematics import Posture

Channel = Literal["depth", "segmentation", "flow"]
Place = Annotated[Number, Field(ge=-5, le=5)]

SPLAT = "contact_splat"
STREAMS = "ego", "side_1", "side_2", SPLAT
_FIELD_OF_VIEW_RAD = 1.408
SIDE_CAMERAS = [
    Camera(np.array([x_m, 0.9, 0.498]), heading(math.radians(yaw_deg), math.radians(-60)), _FIELD_OF_VIEW_RAD)
    for x_m, yaw_deg in ((0.32, 216), (-0.32, -36))
]
EGO_PITCH_RAD = -0.5


class Mounted(NamedTuple):
    """A camera in the world's frame, or in the tip's. The `ego` mount is the tip without a gripper's yaw."""

    camera: Camera
    mount: Literal["world", "tip", "ego"] = "world"

    def at(self, posture: Posture) -> Camera:
        return self.camera if self.mount == "world" else self.camera.carried_by(posture.tip(self.mount == "tip"))

    def calibration(self, size_px: int) -> Json:
        """No columns place the `ego` mount, so its calibration counts from the camera's own, `ego_*`."""
        placed = (
            self.camera._replace(position_m=np.zeros(3), rotation=np.eye(3)) if self.mount == "ego" else self.camera
        )
        return {
            "size_px": size_px,
            "intrinsics": self.camera.intrinsics((size_px, size_px)).tolist(),
            "mount": self.mount,
            "camera_to_mount": placed.pose().tolist(),
        }


# Behind and above the tip, looking down at it
EGO = Mounted(Camera(np.array([-0.567, 0, 0.5]), heading(0, EGO_PITCH_RAD), _FIELD_OF_VIEW_RAD), "ego")


@dataclass(frozen=True, config=CHECKED)
class View:
    """Both points are in the frame of its mount, whose z is up in the picture. The tip's x runs along the fingers.

    The `palm` has the tip's axes, at the fingers' root.
    """

    position_m: tuple[Place, Place, Place]
    look_at_m: tuple[Place, Place, Place]
    field_of_view_deg: Annotated[Number, Field(ge=5, le=140)] = 60.0
    mount: Literal["world", "tip", "palm"] = "world"

    def __post_init__(self) -> None:
        if math.dist(self.position_m, self.look_at_m) < 1e-3:
            raise ValueError("look_at_m should differ from position_m")

    def mounted(self, hand: Hand) -> Mounted:
        root_m = hand.pieces[-1].size_m[0] * (self.mount == "palm")
        points_m = np.array([self.position_m, self.look_at_m]) - (root_m, 0, 0)
        return Mounted(
            Camera.looking(points_m[0], points_m[1], math.radians(self.field_of_view_deg)),
            "world" if self.mount == "world" else "tip",
        )


@dataclass(frozen=True, config=CHECKED)
class Cameras:
    """`format` is that of the views, and splats are always PNG. `views` adds cameras, or moves a side camera."""

    size_px: Annotated[int, Field(strict=True, ge=32, le=1024, multiple_of=8)] = 256
    format: Literal["png", "jpeg"] = "png"
    splat: Splat = Splat()
    views: Annotated[dict[str, View], Field(max_length=12)] | None = None

    def __post_init__(self) -> None:
        for name in self.views or ():
            if name == "ego":
                raise ValueError("the ego camera stays, since the splat is its view; give yours another name")
            if not re.fullmatch("[a-z][a-z0-9_]*", name) or name.endswith((SPLAT, *get_args(Channel))):
                raise ValueError(f"views.{name} cannot be a column; name it in small letters and digits, such as top")

    def mounted(self, hand: Hand = PUBLISHED_HAND) -> dict[str, Mounted]:
        ego = EGO if hand.is_gripper else EGO._replace(mount="tip")
        published = dict(zip(STREAMS, [ego, *map(Mounted, SIDE_CAMERAS)], strict=False))
        return published | {name: view.mounted(hand) for name, view in (self.views or {}).items()}

    def shapes(self, channels: Collection[Channel]) -> dict[str, tuple[int, ...]]:
        """Of each column of pictures, in their order."""
        side, views = (self.size_px, self.size_px), self.mounted()
        truths = {f"{view}_{each}": (*side, 2) if each == "flow" else side for view in views for each in channels}
        return {**dict.fromkeys([*STREAMS, *views], (*side, 3)), **truths}
