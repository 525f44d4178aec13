"""Fit open-loop commands that were drawn for the HMMWV to another vehicle.

A point mass on level ground predicts the speed, and the commands are held to what is safe at that speed. They still
depend on nothing that happens in the episode, so episodes on other ground or with other draws pair up.
"""

import math
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from drivers.policy import Handling

# The HMMWV's top speed, and the time in which the throttle eases off towards it
_FASTEST_MPS, _EASING_S = 20.0, 2.0
# Of the acceleration that would tip the vehicle, or of a g. The rest is for swings, slopes and a wrong prediction.
_SAFE_SHARE = 0.5
# This much steering asks for all that is safe.
_FULL_STEERING = 0.5
_PREDICTION_STEP_S = 0.05


class Performance(NamedTuple):
    """Accelerations. The two arrays are along `speeds_mps`, with full throttle and with none."""

    handling: Handling
    tipping_mps2: float
    braking_mps2: float
    speeds_mps: Floats
    pulling_mps2: Floats
    coasting_mps2: Floats


def suited(commands: Floats, step_s: float, performance: Performance, speed_mps: float) -> Floats:
    """`commands` has steering, throttle and braking for each step. `speed_mps` is the speed at the first."""
    (wheelbase_m, lock_rad, _), tipping_mps2, braking_mps2, *_ = performance
    safe_mps2, stride = _SAFE_SHARE * min(tipping_mps2, GRAVITY_MPS2), math.ceil(_PREDICTION_STEP_S / step_s)
    commands = commands.copy()
    if braking_mps2 > safe_mps2:
        commands[:, 2] = np.minimum(commands[:, 2], safe_mps2 / braking_mps2)

    predicted = _predicted(commands[::stride], stride * step_s, performance, speed_mps, safe_mps2)
    steps = np.arange(len(commands))
    speeds_mps, most_throttle = (np.interp(steps, steps[::stride], each) for each in predicted.T)
    commands[:, 1] = np.minimum(commands[:, 1], most_throttle)
    most_steering = np.arctan2(safe_mps2 * wheelbase_m, speeds_mps**2) / max(abs(lock_rad), 1e-9)
    commands[:, 0] = (commands[:, 0] * np.minimum(most_steering / _FULL_STEERING, 1)).clip(
        -most_steering, most_steering
    )
    return commands


def _predicted(commands: Floats, step_s: float, performance: Performance, speed_mps: float, safe_mps2: float) -> Floats:
    """For each command, the speed and the most throttle that is safe."""
    rows = []
    for _, throttle, braking, *_ in commands.tolist():
        coasting_mps2 = float(np.interp(speed_mps, performance.speeds_mps, performance.coasting_mps2))
        pull_mps2 = float(np.interp(speed_mps, performance.speeds_mps, performance.pulling_mps2)) - coasting_mps2
        wanted_mps2 = min(safe_mps2, (_FASTEST_MPS - speed_mps) / _EASING_S) - coasting_mps2
        most_throttle = max(wanted_mps2, 0.0) / pull_mps2 if pull_mps2 > max(wanted_mps2, 0.0) else 1.0
        rows.append((speed_mps, most_throttle))
        gain_mps2 = coasting_mps2 + min(throttle, most_throttle) * pull_mps2 - braking * performance.braking_mps2
        speed_mps = max(speed_mps + step_s * gain_mps2, 0.0)
    return np.array(rows)
