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
from collect_base.types import Columns
from scenarios.channels.channel import Channel, Reader, Rows, fields, matrix_of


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

    @property
    def names(self) -> list[str]:
        return [f"encoder_{name}_{unit}" for name in self.sources for unit in ("rad", "radps")]

    def fields(self) -> list[pa.Field]:
        return fields(self.names)

    def reader(self, episode_id: str) -> Reader[object]:
        return _EncoderReader(self)


class _EncoderReader(Reader[object]):
    def __init__(self, channel: EncoderChannel) -> None:
        self._sources, self._names = tuple(channel.sources.values()), channel.names
        self._settings = channel.on_wheels, math.tau / channel.encoders.counts_per_turn, float(channel.step_s)
        self._row, self._memory = 0, np.zeros((len(self._sources), 3))

    def read(self, rows: Rows, world: object) -> Columns:
        from scenarios.channels.sampling import sample_encoders  # it loads numba

        sources, first, self._memory = matrix_of(rows, self._sources), self._row, self._memory.copy()
        self._row += len(sources)
        return dict(zip(self._names, sample_encoders(sources, first, *self._settings, self._memory), strict=True))
