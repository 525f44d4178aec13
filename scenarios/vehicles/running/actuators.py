"""The kernel's actuators: a delay, then first-order lags, and limits on the steering's rate and acceleration."""

import math

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, State
from collect_base.types import Floats
from collect_base.vectors import clamp, store
from scenarios.vehicles.actuation import MOST_DELAY_STEPS, Actuation

# From rest to the steering's full rate. A jump in its rate would be a blow to the chassis.
_RUN_UP_S = 0.02
_SLOTS = MOST_DELAY_STEPS + 1

# Steering, throttle, braking and reverse
type Command = tuple[float, float, float, float]


class Actuators(Parameters):
    steering_rate_per_s: float
    steering_lag_s: float
    pedal_lag_s: float
    delay_steps: int


class Applied(State):
    """What the vehicle gets, as of the end of the step. `sent` is a ring of the latest commands."""

    steering: float = 0.0
    steering_per_s: float = 0.0
    throttle: float = 0.0
    braking: float = 0.0
    reverse: bool = False
    sent: Floats = np.zeros((_SLOTS, 4))


def new_actuators(actuation: Actuation, step_s: float) -> Actuators:
    rate_per_s, steering_lag_s, pedal_lag_s, delay_s = actuation
    return Actuators(
        steering_rate_per_s=rate_per_s,
        steering_lag_s=steering_lag_s,
        pedal_lag_s=pedal_lag_s,
        delay_steps=round(delay_s / step_s),
    )


@inline
def actuate(actuators: Actuators, applied: Applied, command: Command, step: int, step_s: float) -> None:
    """On the way to a start, before step 0, the pedals act at once, since they have to hold its speed."""
    store(applied.sent[step % _SLOTS], command)
    delay_steps, pedal_lag_s = (actuators.delay_steps, actuators.pedal_lag_s) if step >= 0 else (0, 0.0)
    arrived, lacking = applied.sent[(step - delay_steps) % _SLOTS], pedal_lag_s / (pedal_lag_s + step_s)
    _steer(actuators, applied, arrived[0], step_s)
    applied.throttle = arrived[1] + lacking * (applied.throttle - arrived[1])
    applied.braking = arrived[2] + lacking * (applied.braking - arrived[2])
    applied.reverse = arrived[3] >= 0.5


@inline
def _steer(actuators: Actuators, applied: Applied, wanted: float, step_s: float) -> None:
    gap, most_change_per_s = wanted - applied.steering, actuators.steering_rate_per_s * step_s / _RUN_UP_S
    # From a rate of n such changes, slowing by one at each step covers n (n + 1) / 2 of them times the step.
    stoppable_per_s = most_change_per_s * (math.sqrt(0.25 + 2.0 * abs(gap) / (most_change_per_s * step_s)) - 0.5)
    rate_per_s = clamp(gap / (actuators.steering_lag_s + step_s), min(actuators.steering_rate_per_s, stoppable_per_s))
    applied.steering_per_s += clamp(rate_per_s - applied.steering_per_s, most_change_per_s)
    applied.steering = clamp(applied.steering + step_s * applied.steering_per_s, 1.0)
