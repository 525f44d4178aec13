"""The open-loop path that predicted states give, as NeDM's trainer computes and measures it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats, Integers
from collectors.read.fields import PRESETS
from collectors.scoring.forecast import POSE, Truth
from drivers.arm_geometry import end_effector_m

_PLANAR = PRESETS["tracked"].state
_JOINTS = PRESETS["arm"].state[:4]


class Track(NamedTuple):
    """A row for each step."""

    places_m: Floats
    yaws_rad: Floats | None = None


def integrated(pose: Floats, planar: Floats, steps_s: Floats) -> Track:
    """From x, y and yaw. Each step turns first, and then moves, both at the rates that it ends with."""
    yaws_rad = pose[2] + np.cumsum(steps_s * planar[:, 2])
    moves_m = steps_s * (planar[:, 0] + 1j * planar[:, 1]) * np.exp(1j * yaws_rad)
    return Track(pose[:2] + np.cumsum(np.column_stack([moves_m.real, moves_m.imag]), axis=0), yaws_rad)


def tracks(
    truth: Truth, start: int, steps: Integers, predicted: dict[str, Floats], step_s: float
) -> tuple[Track, dict[str, Track]] | None:
    """The true one for every step, and the model's with the baselines' for these. None if the columns give no path."""
    rows = slice(start + 1, start + steps[-1] + 1)

    def states(names: list[str]) -> Iterator[tuple[str, Floats]]:
        yield "model", np.column_stack([predicted[name] for name in names])
        yield "unchanged", truth.numbers(names)[np.full(len(steps), start)]

    if truth.kind == "arm" and predicted.keys() >= set(_JOINTS):
        true = Track(end_effector_m(truth.numbers(_JOINTS)[rows]))
        return true, {name: Track(end_effector_m(angles_rad)) for name, angles_rad in states(_JOINTS)}
    if predicted.keys() >= set(_PLANAR):
        steps_s, pose = step_s * np.diff(steps, prepend=0), truth.numbers(POSE) if truth.has_pose else None
        first = np.zeros(3) if pose is None else pose[start]
        found = {name: integrated(first, planar, steps_s) for name, planar in states(_PLANAR)}
        if pose is None:
            return integrated(first, truth.numbers(_PLANAR)[rows], np.full(steps[-1], step_s)), found
        return _of_poses(pose[rows]), found | {
            "true_states": integrated(first, truth.numbers(_PLANAR)[start + steps], steps_s)
        }
    if predicted.keys() >= set(POSE[:2]):
        names = [name for name in POSE if name in predicted]
        return _of_poses(truth.numbers(names)[rows]), {name: _of_poses(poses) for name, poses in states(names)}
    return None


def _of_poses(poses: Floats) -> Track:
    """Their yaw may be missing."""
    return Track(poses[:, :2], *poses[:, 2:].T)
