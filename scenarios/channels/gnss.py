"""A satellite receiver on a vehicle's chassis."""

import dataclasses
import math
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Number, Point, Positive
from collect_base.types import Columns
from scenarios.channels.channel import Channel, Reader, Rows, axis_names, fields, matrix_of
from scenarios.channels.noise import Noise, stream

_COLUMNS = [*axis_names("gnss_{}_m", "gnss_vel_{}_mps"), "gnss_age_s"]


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
        return fields(_COLUMNS)

    def reader(self, episode_id: str) -> Reader[object]:
        return _GnssReader(self.gnss, self.step_s, stream(self.seed, episode_id, sensor=1))


class _GnssReader(Reader[object]):
    """Rows hold the last fix. The first row always has one."""

    def __init__(self, gnss: Gnss, step_s: float, seeds: np.random.SeedSequence) -> None:
        *normal, for_outages = seeds.spawn(3)
        self._noise = Noise(normal, [for_outages])
        spreads = np.array([*[gnss.horizontal_std_m] * 2, gnss.vertical_std_m, *[gnss.velocity_std_mps] * 3], float)
        decay, ending = math.exp(-1 / gnss.rate_hz / gnss.correlation_s), min(1 / gnss.rate_hz / gnss.dropout_s, 1.0)
        chain = decay, ending * gnss.dropout_share / (1 - gnss.dropout_share), ending
        self._settings = spreads, chain, gnss.mount_m, float(step_s)
        self._rows_per_fix, self._row, self._memory = gnss.rows_per_fix(step_s), 0, np.zeros(11)

    def read(self, rows: Rows, world: object) -> Columns:
        from scenarios.channels.sampling import MOTION, sample_gnss  # it loads numba

        motions, first, self._memory = matrix_of(rows, MOTION), self._row, self._memory.copy()
        self._row += len(motions)
        draws = self._noise.up_to(math.ceil(self._row / self._rows_per_fix))
        held = sample_gnss(motions, first, self._rows_per_fix, draws, *self._settings, self._memory)
        return dict(zip(_COLUMNS, held, strict=True))
