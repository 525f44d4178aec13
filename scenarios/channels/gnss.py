"""A satellite receiver on a vehicle's chassis."""

import dataclasses
import math
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Number, Point, Positive
from collect_base.quaternions import rotated
from collect_base.types import Columns, Floats
from scenarios.channels.channel import Channel, Reader, Rows, axis_names, components, fields
from scenarios.channels.noise import Noise, stream
from scenarios.health.audit import stacked


@dataclass(frozen=True, config=CHECKED)
class Gnss:
    """The position's error is a Gauss-Markov process. Outages take `dropout_share` of the time, `dropout_s` at a go."""

    mount_m: Point = (0.0, 0.0, 0.0)
    rate_hz: Positive = 10.0
    horizontal_std_m: NonNegative = 0.0
    vertical_std_m: NonNegative = 0.0
    correlation_s: Positive = 60.0
    velocity_std_mps: NonNegative = 0.0
    dropout_share: Annotated[Number, Field(ge=0, le=0.5)] = 0.0
    dropout_s: Positive = 2.0

    def rows_per_fix(self, step_s: float) -> int:
        rows = round(1 / self.rate_hz / step_s)
        if not math.isclose(rows * step_s * self.rate_hz, 1):
            raise ValueError(f"sensors.gnss.rate_hz={self.rate_hz} should divide the rows' rate of {1 / step_s:g} Hz")
        return rows


@dataclasses.dataclass(frozen=True)
class GnssChannel(Channel[object]):
    gnss: Gnss
    step_s: float
    seed: int
    HOLDS_BETWEEN_ROWS = True

    def __post_init__(self) -> None:
        self.gnss.rows_per_fix(self.step_s)

    def fields(self) -> list[pa.Field]:
        return fields([*axis_names("gnss_{}_m", "gnss_vel_{}_mps"), "gnss_age_s"])

    def reader(self, episode_id: str) -> Reader[object]:
        return _GnssReader(self.gnss, self.step_s, stream(self.seed, episode_id, sensor=1))


class _GnssReader(Reader[object]):
    """Rows hold the last fix. The first row always has one."""

    def __init__(self, gnss: Gnss, step_s: float, seeds: np.random.SeedSequence) -> None:
        self._gnss, self._step_s, self._rows_per_fix = gnss, step_s, gnss.rows_per_fix(step_s)
        for_position, for_velocity, for_outages = seeds.spawn(3)
        self._noises = Noise(for_position), Noise(for_velocity), Noise(for_outages, uniform=True)
        self._row, self._error, self._on = 0, np.zeros(3), True
        # Position, velocity, and the number of its row
        self._last_fix = np.zeros((1, 7))

    def read(self, rows: Rows, world: object) -> Columns:
        gnss, rotation = self._gnss, stacked(rows, "quat_e{}", range(4))
        numbers = np.arange(self._row, self._row + len(rotation))
        due, first_fix = numbers % self._rows_per_fix == 0, math.ceil(self._row / self._rows_per_fix)
        kicks, jitter, chances = (noise.rows(first_fix, int(due.sum())) for noise in self._noises)
        errors, received = self._errors_and_outages(first_fix, kicks, chances)

        arm_m = rotated(rotation[due], np.array(gnss.mount_m))
        spread_m = gnss.horizontal_std_m, gnss.horizontal_std_m, gnss.vertical_std_m
        position_m = stacked(rows, "pos_{}_m")[due] + arm_m + errors * spread_m
        swing_mps = np.cross(stacked(rows, "ang_vel_world_{}_radps")[due], arm_m)
        velocity_mps = stacked(rows, "vel_world_{}_mps")[due] + swing_mps + gnss.velocity_std_mps * jitter
        fixes = np.concatenate([self._last_fix, np.column_stack([position_m, velocity_mps, numbers[due]])[received]])
        held = fixes[np.searchsorted(fixes[1:, -1], numbers, side="right")]
        self._row, self._last_fix = self._row + len(numbers), fixes[-1:]
        return {
            **components("gnss_{}_m", held[:, :3]),
            **components("gnss_vel_{}_mps", held[:, 3:6]),
            "gnss_age_s": self._step_s * (numbers - held[:, -1]),
        }

    def _errors_and_outages(self, first_fix: int, kicks: Floats, chances: Floats) -> tuple[Floats, list[int]]:
        """Each fix's error in standard deviations, and which fixes arrive."""
        gnss, errors, received = self._gnss, np.empty_like(kicks), []
        decay, ending = math.exp(-1 / gnss.rate_hz / gnss.correlation_s), min(1 / gnss.rate_hz / gnss.dropout_s, 1.0)
        starting = ending * gnss.dropout_share / (1 - gnss.dropout_share)
        for number, (kick, chance) in enumerate(zip(kicks, chances.tolist(), strict=True)):
            if first_fix + number:
                self._error = decay * self._error + math.sqrt(1 - decay**2) * kick
                self._on = chance >= starting if self._on else chance < ending
            else:
                self._error = kick
            errors[number] = self._error
            if self._on:
                received.append(number)
        return errors, received
