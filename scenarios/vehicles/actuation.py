"""How fast a vehicle's steering and pedals follow their commands."""

from typing import NamedTuple

MOST_DELAY_STEPS = 500


class Actuation(NamedTuple):
    """The rate is in full locks a second. The steepest ramp that a published plan can draw is 9.9."""

    steering_rate_per_s: float = 10.0
    steering_lag_s: float = 0.0
    pedal_lag_s: float = 0.0
    command_delay_s: float = 0.0

    def check_step(self, step_s: float) -> None:
        if round(self.command_delay_s / step_s) > MOST_DELAY_STEPS:
            raise ValueError(
                f"command_delay_s={self.command_delay_s:g} is over {MOST_DELAY_STEPS} steps; "
                f"use {MOST_DELAY_STEPS * step_s:g} or less, or a longer simulation.step_size_s"
            )
