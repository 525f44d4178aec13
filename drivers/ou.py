"""The Ornstein-Uhlenbeck driver: correlated random steering and one pedal axis."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Number, Positive
from collect_base.types import Json
from drivers.base import Driver, Duration, asking_to_suit, integer_seed


@dataclass(frozen=True, config=CHECKED)
class Process:
    mean: Annotated[Number, Field(ge=-1, le=1)]
    std: NonNegative
    time_constant_s: Positive


@dataclass(frozen=True, config=CHECKED)
class OrnsteinUhlenbeck(Driver):
    """A positive pedal is throttle and a negative one braking, so the two never act together."""

    steering: Process
    pedal: Process
    duration_s: Duration
    warmup_s: NonNegative
    step_s: Annotated[Number, Field(ge=0.001)]
    suit_vehicle: StrictBool = False

    def __post_init__(self) -> None:
        if self.warmup_s >= self.duration_s:
            raise ValueError(f"warmup_s={self.warmup_s} should be less than duration_s={self.duration_s}")

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        processes = {"steering": self.steering, "pedal": self.pedal}
        timing = {"step_s": self.step_s, "start_s": self.warmup_s}
        scenario = {
            "name": name,
            "family": "ou",
            "duration_s": self.duration_s,
            "warmup_s": self.warmup_s,
            "driver": {
                channel: {"kind": "ou", "seed": integer_seed(stream), **asdict(process), **timing}
                for (channel, process), stream in zip(processes.items(), seeds.spawn(2), strict=True)
            },
        }
        return asking_to_suit(scenario) if self.suit_vehicle else scenario
