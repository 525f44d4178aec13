"""The robot's kinematics: a yaw joint, then three parallel pitch joints, positive upward.

The published hand leans as the arm reaches out. A gripper is longer, always points down, and turns about the vertical.
"""

import math
from typing import NamedTuple

import numpy as np

from collect_base.rotations import heading
from collect_base.types import Floats

JOINTS = 4
SHOULDER_M = 0.1, 0.4  # out and up, in the command frame
LENGTHS_M, GRIPPER_LENGTH_M = (0.358, 0.65, 0.1), 0.2
# The command frame's origin in the world
COMMAND_ORIGIN_M = np.array([0.0, 0.0, 0.09])
HOME_M = np.array([0.0, 0.6, -0.05])
CLIP_BOX_M = np.array([[-0.4, 0.45, -0.15], [0.4, 0.95, 0.3]])
# How far a unit of each of the joystick's axes moves the target in one frame, and one of the fourth turns a gripper
STEP_PER_ACTION_M, STEP_PER_ACTION_RAD = 0.0075 * np.array([1, -1, -1]), 0.04
# At a yaw of 0 its fingers close along x, as the published ones lie at home.
MOST_YAW_RAD, HOME_HEADING_RAD = math.pi, math.pi / 2
WIDEST_OPENING_M = 0.085

# Why an applied action differs from the joystick's
WORKSPACE, FORCE_LIMIT = 1, 2


class Posture(NamedTuple):
    q: Floats
    is_gripper: bool = False
    yaw_rad: float = 0.0
    opening_m: float = WIDEST_OPENING_M

    @property
    def hand_angles_rad(self) -> tuple[float, float]:
        """Its heading and its pitch."""
        return HOME_HEADING_RAD + self.yaw_rad if self.is_gripper else self.q[0], self.q[1:].sum()

    def links(self) -> Floats:
        """4 x 4 poses in the world, of the turret, the upper arm, the forearm and the hand, each at its joint."""
        poses = np.tile(np.eye(4), (JOINTS, 1, 1))
        point_m = COMMAND_ORIGIN_M + np.array([0, 0, SHOULDER_M[1]])
        pitches_rad = 0.0, *np.cumsum(self.q[1:])
        for pose, pitch_rad, length_m in zip(poses, pitches_rad, (SHOULDER_M[0], *LENGTHS_M), strict=True):
            pose[:3, :3], pose[:3, 3] = heading(self.q[0], pitch_rad), point_m
            point_m = point_m + length_m * pose[:3, 0]
        poses[-1, :3, :3] = heading(*self.hand_angles_rad)
        return poses

    def tip(self, yawed: bool = True) -> Floats:
        """The hand's pose, between its fingertips. Unless `yawed`, it faces as the arm does."""
        pose = self.links()[-1]
        pose[:3, 3] += (GRIPPER_LENGTH_M if self.is_gripper else LENGTHS_M[-1]) * pose[:3, 0]
        pose[:3, :3] = pose[:3, :3] if yawed else heading(self.q[0], self.q[1:].sum())
        return pose


def moved_target_m(target_m: Floats, action: Floats) -> tuple[Floats, bool]:
    """The next target, and whether the workspace has clipped it."""
    wanted_m = target_m + STEP_PER_ACTION_M * action
    allowed_m = np.clip(wanted_m, CLIP_BOX_M[0], CLIP_BOX_M[1])
    return allowed_m, bool((allowed_m != wanted_m).any())


def joint_angles_rad(target_m: Floats, is_gripper: bool = False) -> Floats:
    x_m, y_m, z_m = target_m.tolist()
    return np.array(angles_to_reach_rad((x_m, y_m, z_m), is_gripper))


def angles_to_reach_rad(tip_m: tuple[float, float, float], is_gripper: bool) -> tuple[float, float, float, float]:
    """Elbow up. The hand's pitch is a fit to the published robot's, which leaves nothing free. Kernels use it too."""
    (x_m, y_m, z_m), (upper_m, fore_m, hand_m) = tip_m, LENGTHS_M
    pitch_rad = -1.526 + 1.75 * (math.hypot(x_m, y_m) - 0.6) + 0.6 * (z_m + 0.05)
    if is_gripper:
        pitch_rad, hand_m = -math.pi / 2, GRIPPER_LENGTH_M
    out_m = math.hypot(x_m, y_m) - SHOULDER_M[0] - hand_m * math.cos(pitch_rad)
    up_m = z_m - SHOULDER_M[1] - hand_m * math.sin(pitch_rad)
    elbow_rad = -math.acos(min((out_m**2 + up_m**2 - upper_m**2 - fore_m**2) / (2 * upper_m * fore_m), 1.0))
    lift_rad = math.atan2(up_m, out_m) - math.atan2(
        fore_m * math.sin(elbow_rad), upper_m + fore_m * math.cos(elbow_rad)
    )
    return math.atan2(y_m, x_m), lift_rad, elbow_rad, pitch_rad - lift_rad - elbow_rad


def attitude(heading_rad: float, pitch_rad: float) -> tuple[float, float, float, float]:
    """The quaternion of `heading`, which changes smoothly with both. Kernels use it too."""
    a, b, c, d = math.cos(heading_rad / 2), math.sin(heading_rad / 2), math.cos(pitch_rad / 2), math.sin(pitch_rad / 2)
    return a * c, b * d, -a * d, b * c
