"""From Chrono's contact points to labelled contacts, pairs of bodies, and the mode of a frame."""

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Structured
from scenarios.tabletop.shapes import FIRST_OBJECT, FLOOR, FOREARM, GRIPPER

NO_CONTACT, STICKING, SLIDING, SEPARATING = range(4)
LEAST_FORCE_N = 1e-3
_SEPARATING_MPS = 0.01
_SLIDING_MPS = 1e-3
_SLIDING_SHARE = 0.95

CONTACT = np.dtype(
    [
        *(("body_a", "i4"), ("body_b", "i4"), ("mode", "i4"), ("friction", "f4"), ("gap_m", "f4")),
        *(("point_m", "f4", 3), ("normal", "f4", 3), ("force_n", "f4", 3), ("normal_force_n", "f4")),
        *(("tangential_force_n", "f4", 3), ("slip_velocity_mps", "f4", 3), ("normal_velocity_mps", "f4")),
    ]
)
PAIR = np.dtype(
    [
        ("body_a", "i4"),
        ("body_b", "i4"),
        ("mode", "i4"),
        ("normal_force_n", "f4"),
        ("impulse_ns", "f4", 3),
        ("peak_force_n", "f4"),
    ]
)


def labelled(rows: Floats, frictions: Floats) -> Structured:
    """`rows` are a `contact_reader`'s, and `frictions` each body's. Unloaded points and the floor's are left out."""
    rows = _ordered(rows)
    a, b = rows[:, :2].astype(int).T
    point_m, normal, force_n, velocity_mps = np.hsplit(rows[:, 3:15], 4)
    normal_n, normal_mps = (force_n * normal).sum(axis=1), (velocity_mps * normal).sum(axis=1)
    tangential_n, slip_mps = force_n - normal_n[:, None] * normal, velocity_mps - normal_mps[:, None] * normal
    friction = np.minimum(frictions[a], frictions[b])
    # Speed alone would not do: a penalty contact creeps at millimetres a second while it sticks.
    at_limit = np.linalg.norm(tangential_n, axis=1) >= _SLIDING_SHARE * friction * normal_n
    sliding = at_limit & (np.linalg.norm(slip_mps, axis=1) > _SLIDING_MPS)
    mode = np.select([normal_mps > _SEPARATING_MPS, sliding], [SEPARATING, SLIDING], STICKING)
    contacts = np.empty(len(rows), CONTACT)
    values = a, b, mode, friction, rows[:, 2], point_m, normal, force_n, normal_n, tangential_n, slip_mps, normal_mps
    for name, value in zip(CONTACT.names or (), values, strict=True):
        contacts[name] = value
    order = np.lexsort((b, a))
    return contacts[order[~(normal_n[order] < LEAST_FORCE_N)]]


def pairs_of(contacts: Structured, earlier: Structured, since: Floats, steps: int, step_s: float) -> Structured:
    """Each pair that is loaded now, or was at the last frame (`earlier` contacts) or in a step `since` then."""
    since = _ordered(since)
    lists = (contacts["body_a"], contacts["body_b"]), (earlier["body_a"], earlier["body_b"]), since[:, :2].astype(int).T
    codes = [1000 * a + b for a, b in lists]
    known, numbers = np.unique(np.concatenate(codes), return_inverse=True)
    now, before, between = np.split(numbers, np.cumsum([len(codes[0]), len(codes[1])]))

    by_mode_n = _sums(4 * now + contacts["mode"], contacts["normal_force_n"], (len(known), 4))
    slots = steps * between + since[:, -1].astype(int)
    forces_n = np.stack([_sums(slots, since[:, 9 + axis], (len(known), steps)) for axis in range(3)], axis=-1)
    pairs = np.empty(len(known), PAIR)
    pairs["body_a"], pairs["body_b"] = np.divmod(known, 1000)
    pairs["mode"], pairs["normal_force_n"] = by_mode_n.argmax(axis=1), by_mode_n.sum(axis=1)
    pairs["mode"][np.setdiff1d(before, now)] = SEPARATING
    pairs["impulse_ns"], pairs["peak_force_n"] = (
        step_s * forces_n.sum(axis=1),
        np.linalg.norm(forces_n, axis=2).max(axis=1),
    )
    return pairs[(pairs["mode"] != NO_CONTACT) | (pairs["peak_force_n"] >= LEAST_FORCE_N)]


def robot_on_object(pairs: Structured) -> NDArray[np.bool_]:
    return ((pairs["body_a"] == FOREARM) | (pairs["body_a"] == GRIPPER)) & (pairs["body_b"] >= FIRST_OBJECT)


def pressing_n(contacts: Structured) -> Floats:
    """The sum of the normal forces that the robot puts on objects."""
    own = contacts[robot_on_object(contacts)]
    return own["normal_force_n"].astype(float) @ own["normal"]


def frame_mode(pairs: Structured) -> int:
    """That of the most loaded pair of robot and object; else separating, if one has just let go."""
    own = pairs[robot_on_object(pairs)]
    return int(own["mode"][np.lexsort((own["mode"], own["normal_force_n"]))[-1]]) if len(own) else NO_CONTACT


def _ordered(rows: Floats) -> Floats:
    """With the lower number as body A, whichever way round the engine had them."""
    rows = rows.compress(np.minimum(rows[:, 0], rows[:, 1]) != FLOOR, axis=0)
    a, b = rows[:, 0].copy(), rows[:, 1].copy()
    rows[:, 0], rows[:, 1] = np.minimum(a, b), np.maximum(a, b)
    rows[:, 6:15] *= np.where(a > b, -1.0, 1.0)[:, None]
    return rows


def _sums(slots: NDArray[np.intp], values: Floats, shape: tuple[int, int]) -> Floats:
    return np.bincount(slots, values, shape[0] * shape[1]).reshape(shape).astype(float)
