"""The arm's joints and collision boxes, in the frame of the M113's chassis with the arm at home."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats

type Triple = tuple[float, float, float]

JOINTS = 4
JOINT_POINTS_M = np.array([(-2.5, 0, 0.654), (-2.5, 0, 1.050311), (0.04, 0, 1.050311), (2.326, 0, 1.050311)])
JOINT_AXES = np.array([(0.0, 0, -1), (0, -1, 0), (0, 1, 0), (0, 1, 0)])
JOINT_LIMITS_RAD = np.array([np.pi, np.pi / 2, np.pi / 2, np.pi / 2])
LARGEST_STEPS_RAD = np.array([0.05, 0.04, 0.04, 0.04])
END_EFFECTOR_M = np.array([3.040415, 0, 1.050311])
# A box this close to the plane z = 0 of the world touches the ground.
GROUND_MARGIN_M = 0.02


class Box(NamedTuple):
    """`joint` is the last one that moves it."""

    centre_m: Triple
    size_m: Triple
    joint: int = -1


# "endoffactor" is the published metadata's spelling.
LINK_BOXES = {
    "shoulder": Box((-2.5, 0, 0.864856), (0.592697, 0.59436, 0.836741), 0),
    "biceps": Box((-1.2681, 0, 1.050311), (2.67462, 0.06858, 0.454291), 1),
    "elbow": Box((1.183, 0, 1.050311), (2.42316, 0.25146, 0.363409), 2),
    "wrist": Box((2.54825, 0, 1.050311), (0.60579, 0.13716, 0.20574), 3),
    "endoffactor": Box((2.8848, 0, 1.050311), (0.09144, 0.36576, 0.13716), 3),
    "finger_1": Box((3.1134, -0.0302, 1.050311), (0.41148, 0.2286, 0.04572), 3),
    "finger_2": Box((3.1134, 0.0302, 1.050311), (0.41148, 0.2286, 0.04572), 3),
}
# These enclose the shoes. The hull has swayed 7 mm to the left of where the tracks landed, within the wheels' play.
TRACK_BOXES = [Box((-1.995, side_m - 0.007, -0.205), (4.57, 0.38, 0.97)) for side_m in (1.0795, -1.0795)]


def turn(axis: Floats, angles_rad: Floats) -> Floats:
    """A rotation matrix for each angle."""
    skew = np.cross(np.eye(3), axis)
    angles_rad = np.asarray(angles_rad)[..., None, None]
    return np.eye(3) + np.sin(angles_rad) * skew + (1 - np.cos(angles_rad)) * (skew @ skew)


# The published hull was fixed in mid-bounce, and this is its pose in the world.
CHASSIS_POSITION_M = np.array([0.011, 0.007, 0.609])
CHASSIS_ROTATION = np.linalg.multi_dot(
    [turn(np.eye(3)[axis], np.array(angle_rad)) for axis, angle_rad in ((2, 0.0018), (1, 0.0354), (0, -0.0059))]
)


def joint_motions(angles_rad: Floats) -> list[tuple[Floats, Floats]]:
    """For poses of shape (n, 4): the rotations and shifts that take each joint's link from home to those poses."""
    rotation, shift_m, motions = np.eye(3)[None], np.zeros((1, 3)), []
    for joint, point_m in enumerate(JOINT_POINTS_M):
        pivot_m = shift_m + rotation @ point_m
        rotation = rotation @ turn(JOINT_AXES[joint], angles_rad[:, joint])
        shift_m = pivot_m - rotation @ point_m
        motions.append((rotation, shift_m))
    return motions


def end_effector_m(angles_rad: Floats) -> Floats:
    rotation, shift_m = joint_motions(angles_rad)[-1]
    return shift_m + rotation @ END_EFFECTOR_M


def clearances_m(angles_rad: Floats) -> Floats:
    """For each pose, a lower bound on the gap between the arm and the ground or the tracks."""
    motions, boxes = joint_motions(angles_rad), LINK_BOXES.values()
    rotations, shifts_m = (np.array([motions[box.joint][part] for box in boxes]) for part in (0, 1))
    centres_m = shifts_m + np.einsum("bnij,bj->bni", rotations, [box.centre_m for box in boxes])
    halves_m = np.array([box.size_m for box in boxes])[:, None] / 2

    up = CHASSIS_ROTATION[2]
    lowest_m = CHASSIS_POSITION_M[2] + centres_m @ up - (np.abs(up @ rotations) * halves_m).sum(axis=-1)
    gaps_m = [lowest_m - GROUND_MARGIN_M]
    for track in TRACK_BOXES:  # the widest gap along any face normal of the two boxes
        apart_m, track_half_m = centres_m - track.centre_m, np.array(track.size_m) / 2
        by_track_m = np.abs(apart_m) - track_half_m - np.einsum("bnij,bnj->bni", np.abs(rotations), halves_m)
        by_link_m = np.abs(np.einsum("bni,bnij->bnj", apart_m, rotations)) - halves_m - track_half_m @ np.abs(rotations)
        gaps_m.append(np.maximum(by_track_m, by_link_m).max(axis=-1))
    return np.min(gaps_m, axis=(0, 1))
