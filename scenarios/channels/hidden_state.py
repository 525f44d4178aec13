"""Values that the model has anyway, and that the published data left out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from collect_base.types import Columns
from scenarios.channels.channel import Channel, Reader, Rows, field


@dataclass(frozen=True)
class HiddenState(Channel[object], Reader[object]):
    """`names` are among the world's own columns."""

    names: tuple[str, ...]

    def fields(self) -> list[pa.Field]:
        return [field(name, np.int32 if name == "gear" or name.endswith("_id") else np.float32) for name in self.names]

    def reader(self, episode_id: str) -> Self:
        return self

    def read(self, rows: Rows, world: object) -> Columns:
        return {name: rows[name] for name in self.names}
