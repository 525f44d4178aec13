"""How fast a vehicle's steering and pedals follow their commands."""

from typing import NamedTuple

MOST_DELAY_STEPS = 500


class Actuation(NamedTuple):
    """The rate is in full locks a second. The steepest ramp that a published plan can draw is 9.9."""

    steering_rate_per_s: float = 10.0
    steering_lag_s: float = 0.0
    pedal_lag_s: float = 0.0
    command_delay_s: float = 0.0
