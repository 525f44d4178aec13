"""Rotary encoders on joints and wheels."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from collect_base.types import Columns, Floats
from scenarios.channels.channel import Channel, Reader, Rows, fields, running_sum


@dataclass(frozen=True, config=CHECKED)
class Encoders:
    counts_per_turn: Annotated[int, Field(strict=True, ge=1, le=2**20)] = 4096


@dataclasses.dataclass(frozen=True)
class EncoderChannel(Channel[object]):
    """`sources` has the column that each encoder reads: a joint's angle, or a wheel's spin rate."""

    encoders: Encoders
    sources: Mapping[str, str]
    step_s: float
    on_wheels: bool
    HOLDS_BETWEEN_ROWS = True

    def fields(self) -> list[pa.Field]:
        return fields(f"encoder_{name}_{unit}" for name in self.sources for unit in ("rad", "radps"))

    def reader(self, episode_id: str) -> Reader[object]:
        return (_WheelReader if self.on_wheels else _JointReader)(self.encoders, self.sources, self.step_s)


class _JointReader(Reader[object]):
    """An encoder's rate is what it gained since the last row, at first 0."""

    def __init__(self, encoders: Encoders, sources: Mapping[str, str], step_s: float) -> None:
        self._count_rad, self._sources, self._step_s = math.tau / encoders.counts_per_turn, dict(sources), step_s
        self._last_rad: Floats | None = None

    def read(self, rows: Rows, world: object) -> Columns:
        true_rad = self._angles_rad(np.column_stack([rows[name] for name in self._sources.values()]))
        counted_rad = np.rint(true_rad / self._count_rad) * self._count_rad
        before_rad = counted_rad[:1] if self._last_rad is None else self._last_rad
        rates_radps, self._last_rad = np.diff(counted_rad, axis=0, prepend=before_rad) / self._step_s, counted_rad[-1:]
        return {
            f"encoder_{name}_{unit}": values[:, number]
            for number, name in enumerate(self._sources)
            for unit, values in (("rad", counted_rad), ("radps", rates_radps))
        }

    def _angles_rad(self, values: Floats) -> Floats:
        return values


class _WheelReader(_JointReader):
    """It integrates the spin rates by the trapezoidal rule from 0 in the first row."""

    _first_and_sum_radps: tuple[Floats, Floats] | None = None

    def _angles_rad(self, values: Floats) -> Floats:
        first_radps, sum_radps = self._first_and_sum_radps or (values[0], np.zeros(values.shape[1]))
        sums_radps = running_sum(sum_radps, values)
        self._first_and_sum_radps = first_radps, sums_radps[-1]
        return self._step_s * (sums_radps - (values + first_radps) / 2)
