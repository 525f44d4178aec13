"""The one loop that takes any vehicle, on any engine, to the end of its episode."""

import math
from collections.abc import Callable

import numpy as np

from drivers.policy import Observation
from scenarios.vehicles.course import END_REASONS, RUNNING, Chassis
from scenarios.vehicles.scene import Run

_STEPS_PER_REPORT = 1000


def drive_to_the_end(
    run: Run, take_steps: Callable[[int, int], tuple[int, int]], chassis: Callable[[], Chassis]
) -> tuple[int, str]:
    """Returns the last step and the end reason. A feedback's commands are written into `run.commands`.

    `take_steps(first, stop)` takes one or more of those steps, and returns the first not taken and a status.
    """
    step, status, steps = 0, RUNNING, len(run.commands)
    next_command = run.feedback.steps.start if run.feedback else steps
    while step < steps and status == RUNNING:
        run.progress(step * run.step_s)
        if run.feedback and step == next_command:
            next_command, seen = step + run.feedback.steps.step, _observation(round(step * run.step_s, 10), chassis())
            if math.isfinite(sum(seen)):  # otherwise the next step ends the episode
                run.commands[step:next_command] = _clamped(run.feedback.controller(seen))
        step, status = take_steps(step, min(step + _STEPS_PER_REPORT, next_command, steps))
    return min(step, steps - 1), END_REASONS[status]


def _observation(time_s: float, chassis: Chassis) -> Observation:
    position_m, (e0, e1, e2, e3), velocity_mps, spin_radps = chassis
    forward = e0**2 + e1**2 - e2**2 - e3**2, 2 * (e1 * e2 + e0 * e3), 2 * (e1 * e3 - e0 * e2)
    left = 2 * (e1 * e2 - e0 * e3), e0**2 - e1**2 + e2**2 - e3**2, 2 * (e2 * e3 + e0 * e1)
    up = 2 * (e1 * e3 + e0 * e2), 2 * (e2 * e3 - e0 * e1), e0**2 - e1**2 - e2**2 + e3**2
    angles_rad = (
        math.atan2(left[2], up[2]),
        math.atan2(-forward[2], math.hypot(left[2], up[2])),
        math.atan2(forward[1], forward[0]),
    )
    rates = math.sumprod(forward, velocity_mps), math.sumprod(left, velocity_mps), math.sumprod(up, spin_radps)
    return Observation(time_s, *position_m, *angles_rad, *rates)


def _clamped(command: object) -> np.ndarray:
    values = np.asarray(command, dtype=float)
    if values.shape != (3,) or not np.isfinite(values).all():
        raise ValueError(f"the policy returned {command!r}; it should return a Command of three finite numbers")
    return values.clip((-1, 0, 0), 1)
