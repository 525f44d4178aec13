"""One stored episode."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError, suggestion
from collectors.read.cameras import TIP_COLUMNS, Calibration, calibration
from collectors.store.tables import spread
from scenarios.health.endings import BREAKDOWNS


class Source(Protocol):
    """Where episodes are stored. It holds no open file, so that it can be sent to loader processes."""

    columns: list[str]

    @property
    def kind(self) -> str | None: ...

    def table(self, episode: "StoredEpisode", columns: list[str]) -> pa.Table: ...

    def block(self, episode: "StoredEpisode") -> Hashable:
        """Episodes of one block are decoded together, and are cheap to read one after the other."""

    def metadata(self, episode: "StoredEpisode") -> Json: ...

    def end_reason(self, episode: "StoredEpisode") -> str | None: ...

    def file(self, episode: "StoredEpisode", listed: Json) -> bytes: ...


@dataclass(frozen=True)
class StoredEpisode:
    id: str
    split: str
    family: str
    rows: int
    # Its index entry, with `source_dataset` and `source_shard` as in a release's episode table.
    entry: Json = field(repr=False, compare=False)
    _source: Source = field(repr=False, compare=False)

    @property
    def metadata(self) -> Json:
        """The sidecar, or in a release its row of the episode table."""
        return self._source.metadata(self)

    @property
    def end_reason(self) -> str | None:
        """None in data that records none, as the published release."""
        return self._source.end_reason(self)

    @property
    def broke_down(self) -> bool:
        """Whether it ends because its model stopped being true."""
        return self.end_reason in BREAKDOWNS

    def file(self, name: str) -> bytes:
        """One of the files that were saved with it, such as `rut_map.npz`."""
        files = self.metadata.get("files") or {}
        if name not in files:
            raise InputError(f"{self.id} has no file {name}; {suggestion(name, files) if files else 'it has none'}")
        return self._source.file(self, files[name])

    def camera(self, view: str) -> Calibration:
        cameras = self.metadata.get("cameras") or {}
        if view not in cameras:
            hint = suggestion(view, cameras) if cameras else "it records none"
            raise InputError(f"{self.id} has no camera {view}; {hint}")
        return calibration(cameras[view], self.numpy(TIP_COLUMNS))

    def table(self, columns: Sequence[str] | None = None) -> pa.Table:
        names = self._source.columns if columns is None else checked_columns(columns, self._source.columns)
        return self._source.table(self, list(dict.fromkeys(names))).select(names)

    def numpy(self, columns: Sequence[str]) -> NDArray[Any]:
        """An array of shape (rows, columns): float32, unless a column such as `time_s` needs more.

        A terrain patch takes a column for each of its points.
        """
        table = spread(self.table(columns))
        for column in table.schema:
            if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
                raise InputError(f"the column {column.name} does not hold numbers; read it with table() or windows()")
        return np.column_stack([column.to_numpy() for column in table.columns])


def checked_columns(wanted: Sequence[str], available: list[str]) -> list[str]:
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not names:
        raise InputError("no columns were chosen; name at least one")
    for name in names:
        if name not in available:
            raise InputError(f"there is no column {name}; {suggestion(name, available)}")
    return names
