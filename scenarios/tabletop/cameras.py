"""The cameras' settings and places."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from collect_base.rotations import heading
from collect_base.types import Floats
from scenarios.channels.rendering.camera import Camera
from scenarios.tabletop.robot import tip_m
from scenarios.tabletop.splat import Splat

STREAMS = "ego", "side_1", "side_2", "contact_splat"
_FIELD_OF_VIEW_RAD = 1.408
SIDE_CAMERAS = [
    Camera(np.array([x_m, 0.9, 0.498]), heading(math.radians(yaw_deg), math.radians(-60)), _FIELD_OF_VIEW_RAD)
    for x_m, yaw_deg in ((0.32, 216), (-0.32, -36))
]
# It lights everything, and casts shadows on the part of the table that the robot reaches.
LAMP = Camera(np.array([0.0, 0.0, 4.0]), heading(math.pi / 2, -math.atan2(4.07, 0.42)), 0.4)


@dataclass(frozen=True, config=CHECKED)
class Cameras:
    """`format` is that of the three views. Splats are always PNG."""

    size_px: Annotated[int, Field(strict=True, ge=32, le=1024, multiple_of=8)] = 256
    format: Literal["png", "jpeg"] = "png"
    splat: Splat = Splat()


def ego_camera(hand: Floats) -> Camera:
    """Fixed to the hand, behind and above the tip, looking down at it."""
    rotation = hand[:3, :3]
    return Camera(tip_m(hand) + rotation @ (-0.567, 0, 0.5), rotation @ heading(0, -0.5), _FIELD_OF_VIEW_RAD)
