"""One stored episode."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError, suggestion
from collectors.read.cameras import MOUNT_COLUMNS, Calibration, Cloud, calibration, cloud, period_of
from collectors.read.frames import decoded, is_picture
from collectors.store.tables import spread
from scenarios.channels.sight.scan import LIDAR_COLUMNS, POSE_COLUMNS
from scenarios.health.endings import BREAKDOWNS


class Source(Protocol):
    """Where episodes are stored. It holds no open file, so that it can be sent to loader processes."""

    columns: list[str]

    @property
    def kind(self) -> str | None: ...

    def table(self, episode: "StoredEpisode", columns: list[str]) -> pa.Table: ...

    def schema(self, episode: "StoredEpisode") -> pa.Schema: ...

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

    @property
    def group(self) -> Hashable:
        """Episodes of one group are no independent draws: a parent and its branches, or routes between two places."""
        metadata = self.metadata
        if (parent := metadata.get("parent")) or not (waypoints := metadata.get("route_waypoints")):
            return str(parent or self.id)
        return metadata.get("height_map"), *waypoints[0][:2], *waypoints[-1][:2]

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
        return calibration(cameras[view], self.numpy(MOUNT_COLUMNS[cameras[view]["mount"]]))

    def period(self, column: str) -> int:
        """How many rows apart the column's pictures are. The first row has one."""
        return period_of(self.metadata, column)

    def picture(self, column: str, row: int) -> NDArray[Any]:
        """That of a camera or a lidar at this row."""
        cells = _last_columns(self._source, self, (checked_columns([column], self._source.columns)[0],))[column]
        if not is_picture(cells.type):
            raise InputError(f"the column {column} holds no pictures; read it with table() or numpy()")
        return decoded(cells[self._row_with(column, row)])

    def points(self, row: int, frame: str = "world") -> Cloud:
        """The scan that ends at this row. In the frame `sensor`, each point is as measured, so the cloud is skewed."""
        if not (recorded := self.metadata.get("lidar")):
            raise InputError(f"{self.id} has no lidar; collect it with lidar=vlp16")
        if frame not in ("world", "sensor"):
            raise InputError(f"there is no frame {frame}; choose world or sensor")
        row, table = (
            self._row_with(LIDAR_COLUMNS[0], row),
            _last_columns(self._source, self, (*LIDAR_COLUMNS, "time_s", *POSE_COLUMNS)),
        )
        swept = table.select(["time_s", *POSE_COLUMNS])[max(row - recorded["period_rows"], 0) : row + 1]
        times_s, *poses = (each.to_numpy() for each in swept.columns)
        scan = [decoded(table[name][row]) for name in LIDAR_COLUMNS]
        return cloud(recorded, scan, np.column_stack(poses), times_s, frame == "world")

    def _row_with(self, column: str, row: int) -> int:
        if not (isinstance(row, int | np.integer) and 0 <= row < self.rows and row % self.period(column) == 0):
            raise InputError(
                f"{self.id} has no {column} in row {row}; choose from range(0, {self.rows}, {self.period(column)})"
            )
        return int(row)

    def table(self, columns: Sequence[str] | None = None) -> pa.Table:
        names = self._source.columns if columns is None else checked_columns(columns, self._source.columns)
        table = self._source.table(self, list(dict.fromkeys(names)))
        if self.split != self.entry["split"] and "split" in names:  # it is held out
            field = table.schema.field("split")
            splits = pa.repeat(self.split, self.rows).cast(field.type)
            table = table.set_column(table.column_names.index("split"), field, splits)
        return table.select(names)

    def numpy(self, columns: Sequence[str]) -> NDArray[Any]:
        """An array of shape (rows, columns): float32, unless a column such as `time_s` needs more.

        A terrain patch takes a column for each of its points.
        """
        table = spread(self.table(columns))
        for column in table.schema:
            if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
                raise InputError(f"the column {column.name} does not hold numbers; read it with table() or windows()")
        return np.column_stack([column.to_numpy() for column in table.columns])


_last_read: list[tuple[object, object, pa.Table]] = []


def _last_columns(source: Source, episode: StoredEpisode, columns: tuple[str, ...]) -> pa.Table:
    """Whoever asks for one row's picture soon asks for the next."""
    for its_episode, its_columns, table in _last_read:
        if its_episode is episode and its_columns == columns:
            return table
    _last_read[:] = [
        *(each for each in _last_read if each[0] is episode),
        (episode, columns, table := source.table(episode, list(columns))),
    ]
    return table


def checked_columns(wanted: Sequence[str], available: list[str]) -> list[str]:
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not names:
        raise InputError("no columns were chosen; name at least one")
    for name in names:
        if name not in available:
            raise InputError(f"there is no column {name}; {suggestion(name, available)}")
    return names
