"""Labelled contacts, pairs of bodies, and the mode of a frame. A label describes the frame that has just passed."""

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Structured
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, FLOOR, FOREARM, GRIPPER, TABLE

NO_CONTACT, STICKING, SLIDING, SEPARATING = range(4)
LEAST_FORCE_N = 1e-3
_SLIDING_MPS = 0.002
# A touch is a new one after so many frames without any.
QUIET_FRAMES = 5

CONTACT = np.dtype(
    [
        *(("body_a", "i4"), ("body_b", "i4"), ("mode", "i4"), ("friction", "f4"), ("gap_m", "f4")),
        *(("point_m", "f4", 3), ("normal", "f4", 3), ("force_n", "f4", 3), ("normal_force_n", "f4")),
        *(("tangential_force_n", "f4", 3), ("slip_velocity_mps", "f4", 3), ("normal_velocity_mps", "f4")),
        *(("static_friction", "f4"), ("mean_slip_mps", "f4"), ("patch", "i4"), ("friction_point_m", "f4", 3)),
    ]
)
PAIR = np.dtype(
    [
        *(("body_a", "i4"), ("body_b", "i4"), ("mode", "i4"), ("normal_force_n", "f4")),
        *(("impulse_ns", "f4", 3), ("peak_force_n", "f4"), ("mean_slip_mps", "f4")),
    ]
)


def labelled(points: Structured, parts: NDArray[np.int64]) -> Structured:
    """`points` are the kernels', and `parts` each solid's. Unloaded points and the floor's are left out."""
    normal_n = (points["force_n"] * points["normal"]).sum(axis=1)
    kept = (points["body_a"] > 0) & ~(normal_n < LEAST_FORCE_N)
    # An index would copy records field by field, which `compress` and `take` do not.
    points, normal_n, contacts = points.compress(kept), normal_n[kept], np.empty(np.count_nonzero(kept), CONTACT)
    for name in ("friction", "static_friction", "gap_m", "point_m", "normal", "force_n"):
        contacts[name] = points[name]
    contacts["friction_point_m"] = points["rubbing_m"]
    normal, normal_mps = points["normal"], (points["velocity_mps"] * points["normal"]).sum(axis=1)
    slip_mps, mean_mps = points["velocity_mps"] - normal_mps[:, None] * normal, points["slipping_w"] / points["load_n"]
    contacts["body_a"], contacts["body_b"] = points["body_a"] + FLOOR, points["body_b"] + FLOOR
    contacts["normal_force_n"], contacts["tangential_force_n"] = (
        normal_n,
        points["force_n"] - normal_n[:, None] * normal,
    )
    contacts["normal_velocity_mps"], contacts["slip_velocity_mps"], contacts["mean_slip_mps"] = (
        normal_mps,
        slip_mps,
        mean_mps,
    )
    contacts["mode"] = np.where(
        np.maximum(mean_mps, np.linalg.norm(slip_mps, axis=1)) > _SLIDING_MPS, SLIDING, STICKING
    )
    patches = np.ravel_multi_index(
        (points["body_a"], points["body_b"], parts[points["a"]], parts[points["b"]]), (len(parts),) * 4
    )
    order = patches.argsort(kind="stable")
    contacts, patches = contacts.take(order), patches[order]
    contacts["patch"][:1], contacts["patch"][1:] = 0, (patches[1:] != patches[:-1]).cumsum()
    return contacts


def pairs_of(contacts: Structured, earlier: Structured, sums: Structured, steps: int, step_s: float) -> Structured:
    """Each pair that was loaded in the frame, or at its start. `earlier` are the last frame's pairs."""
    touched = sums["last_loaded_step"][1:, 1:] >= 0
    now_n = np.zeros(touched.shape)
    np.add.at(now_n, (contacts["body_a"], contacts["body_b"]), contacts["normal_force_n"])
    held = earlier.compress(earlier["mode"] != SEPARATING)
    touched[held["body_a"], held["body_b"]] = True
    firsts, seconds = touched.nonzero()
    own, pairs = sums.take((firsts + 1) * len(sums) + seconds + 1), np.empty(len(firsts), PAIR)
    pairs["body_a"], pairs["body_b"] = firsts, seconds
    pairs["normal_force_n"], pairs["peak_force_n"] = now_n[touched], own["peak_force_n"]
    pairs["impulse_ns"], pairs["mean_slip_mps"] = step_s * own["force_n"], own["slipping_w"] / own["load_n"].clip(1e-30)
    pairs["mode"] = np.where(pairs["mean_slip_mps"] > _SLIDING_MPS, SLIDING, STICKING)
    pairs["mode"][own["last_loaded_step"] < 0] = SEPARATING
    return pairs


def robot_on_object(pairs: Structured) -> NDArray[np.bool_]:
    return ((pairs["body_a"] == FOREARM) | (pairs["body_a"] == GRIPPER)) & (pairs["body_b"] >= FIRST_OBJECT)


def is_touch(pairs: Structured) -> NDArray[np.bool_]:
    """Whether the robot has loaded an object in the frame."""
    return robot_on_object(pairs) & (pairs["mode"] != SEPARATING)


def is_on_table(pairs: Structured, body: int) -> bool:
    return bool(((pairs["body_a"] == TABLE) & (pairs["body_b"] == body)).any())


def touched_objects(pairs: Structured) -> list[int]:
    """Counted from 0."""
    return (pairs["body_b"][is_touch(pairs)] - FIRST_OBJECT).tolist()


def frame_mode(pairs: Structured) -> int:
    """That of the pair of robot and object with the largest impulse."""
    own = pairs.compress(robot_on_object(pairs))
    return int(own["mode"][np.linalg.norm(own["impulse_ns"], axis=1).argmax()]) if len(own) else NO_CONTACT
