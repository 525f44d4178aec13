"""What the arm looks like: its links' boxes, on the M113."""

import functools
from dataclasses import dataclass

import numpy as np

from collect_base.quaternions import quaternion_of
from collect_base.types import Floats
from drivers.arm_geometry import CHASSIS_POSITION_M, CHASSIS_ROTATION, JOINTS, LINK_BOXES, joint_motions
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.meshes import Mesh, box, joined
from scenarios.channels.sight.eyes import Eyes
from scenarios.channels.sight.figure import Figure
from scenarios.channels.sight.looks import draw_looks
from scenarios.channels.sight.scenery import Scenery
from scenarios.vehicles.tracked.figure import TrackedFigure
from terrain import Flat

CHASSIS_POSE = np.append(CHASSIS_POSITION_M, quaternion_of(CHASSIS_ROTATION))
# It has all that the arm can reach in view.
ONLOOKER = Camera.looking(np.array([6.0, -9.0, 6.0]), np.array([-2.0, 0.0, 2.0]), 1.15)
_PAINTS = (0.35, 0.36, 0.38), (0.85, 0.62, 0.12), (0.85, 0.62, 0.12), (0.75, 0.2, 0.14)


@dataclass(frozen=True)
class ArmFigure(Figure):
    joints = tuple(f"q_{joint}" for joint in range(JOINTS))

    @property
    def files(self) -> tuple[str, ...]:
        return TrackedFigure().files

    @functools.cache  # noqa: B019 (there is one figure)
    def meshes(self, cell_m: float) -> list[Mesh]:
        links = (
            joined(
                [box(each.size_m, paint).moved(each.centre_m) for each in LINK_BOXES.values() if each.joint == joint]
            )
            for joint, paint in enumerate(_PAINTS)
        )
        return [*TrackedFigure().meshes(cell_m), *links]

    def poses(self, joints: Floats, spins_rad: Floats) -> Floats:
        carrier, links = TrackedFigure(), np.tile(np.eye(4), (JOINTS, 1, 1))
        for link, ([rotation], [shift_m]) in zip(links, joint_motions(joints[None]), strict=True):
            link[:3, :3], link[:3, 3] = rotation, shift_m
        return np.concatenate([carrier.poses(np.zeros(len(carrier.joints)), np.zeros(len(carrier.spins))), links])


@functools.cache
def arm_eyes() -> Eyes:
    return Eyes(Scenery(Flat().ground("any")), ArmFigure(), draw_looks(None, "any"))
