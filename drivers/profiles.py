"""The kinds of profile: one control as a function of time."""

import math
from itertools import accumulate, pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, field_validator, model_validator

from collect_base.fields import CHECKED, NonNegative, Number, Positive
from collect_base.types import Floats


class Constant(BaseModel):
    model_config = CHECKED
    kind: Literal["constant"]
    value: Number

    def at(self, times_s: Floats) -> Floats:
        return np.full(len(times_s), self.value)


class Points(BaseModel):
    model_config = CHECKED
    kind: str
    points: list[tuple[Number, Number]] = Field(min_length=1)

    @field_validator("points")
    @classmethod
    def _sorted(cls, points: list[tuple[float, float]]) -> list[tuple[float, float]]:
        for (earlier_s, _), (later_s, _) in pairwise(points):
            if later_s < earlier_s:
                raise ValueError(f"time {later_s} comes after {earlier_s}; sort the points by time")
        return points


class Hold(Points):
    """Each value holds from its time until the next. The first also holds before it."""

    kind: Literal["hold"]

    def at(self, times_s: Floats) -> Floats:
        knots_s, values = np.array(self.points).T
        return values[np.maximum(np.searchsorted(knots_s, times_s + 1e-9, side="right") - 1, 0)]


class PiecewiseLinear(Points):
    kind: Literal["piecewise_linear"]

    def at(self, times_s: Floats) -> Floats:
        knots_s, values = np.array(self.points).T
        # Not np.interp: where a time repeats, the first value holds at that instant.
        end = np.searchsorted(knots_s, times_s, side="left")
        start, end = np.maximum(end - 1, 0), np.minimum(end, len(knots_s) - 1)
        span_s = knots_s[end] - knots_s[start]
        share = np.divide(times_s - knots_s[start], span_s, out=np.zeros(len(times_s)), where=span_s > 0)
        return values[start] + share * (values[end] - values[start])


class Wave(BaseModel):
    model_config = CHECKED
    kind: str
    amplitude: Number
    offset: Number = 0.0
    phase_rad: Number = 0.0
    start_s: Number = 0.0
    end_s: Number | None = None

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.end_s is not None and self.end_s < self.start_s:
            raise ValueError(f"end_s {self.end_s} should not come before start_s {self.start_s}")
        return self

    def _wave(self, times_s: Floats, cycles: Floats) -> Floats:
        running = (times_s >= self.start_s) & (times_s <= (math.inf if self.end_s is None else self.end_s))
        return self.offset + np.where(running, self.amplitude * np.sin(self.phase_rad + 2 * np.pi * cycles), 0.0)


class Sine(Wave):
    kind: Literal["sine"]
    frequency_hz: Number

    def at(self, times_s: Floats) -> Floats:
        return self._wave(times_s, self.frequency_hz * (times_s - self.start_s))


class Chirp(Wave):
    kind: Literal["chirp"]
    start_frequency_hz: Number
    end_frequency_hz: Number
    end_s: Number

    def at(self, times_s: Floats) -> Floats:
        elapsed_s = times_s - self.start_s
        sweep_hz_per_s = (self.end_frequency_hz - self.start_frequency_hz) / max(self.end_s - self.start_s, 1e-9)
        return self._wave(times_s, self.start_frequency_hz * elapsed_s + 0.5 * sweep_hz_per_s * elapsed_s**2)


class OuProcess(BaseModel):
    """An Ornstein-Uhlenbeck process that leaves 0 at `start_s`, drawn every `step_s` and linear in between."""

    model_config = CHECKED
    kind: Literal["ou"]
    seed: int = Field(ge=0, strict=True)
    mean: Number = 0.0
    std: NonNegative
    time_constant_s: Positive
    step_s: Number = Field(default=0.05, ge=0.001)
    start_s: NonNegative = 0.0

    def at(self, times_s: Floats) -> Floats:
        steps = max(math.ceil((times_s.max() - self.start_s) / self.step_s), 0)
        # RandomState, unlike Generator, promises the same stream in every NumPy release.
        noise = np.random.RandomState(np.random.PCG64(self.seed)).standard_normal(steps)
        # The exact transition over one step, so variance and correlation time hold for any step.
        decay = math.exp(-self.step_s / self.time_constant_s)
        kicks = (1 - decay) * self.mean + self.std * math.sqrt(1 - decay**2) * noise
        values = list(accumulate(kicks.tolist(), lambda value, kick: decay * value + kick, initial=0.0))
        return np.interp(times_s, self.start_s + self.step_s * np.arange(steps + 1), values)


Profile = Annotated[Constant | Hold | PiecewiseLinear | Sine | Chirp | OuProcess, Field(discriminator="kind")]
