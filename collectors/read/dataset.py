"""Episodes, selections of them, and windows over them."""

import dataclasses
import logging
import operator
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError, suggestion
from collectors.read.cameras import TIP_COLUMNS, Calibration, calibration
from collectors.read.windows import Windows
from collectors.store.tables import spread
from scenarios.health.endings import BREAKDOWNS, counted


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


@dataclass(frozen=True, repr=False)
class Dataset:
    """A sequence of episodes, which an id indexes too. `complete` says whether the collection has finished."""

    path: Path
    config: str
    columns: list[str]
    record_step_s: float | None
    complete: bool
    _episodes: list[StoredEpisode]
    _source: Source

    def __repr__(self) -> str:
        return f"<Dataset {self.config} at {self.path}: {len(self):,} episodes, {self.rows:,} rows>"

    def __len__(self) -> int:
        return len(self._episodes)

    def __iter__(self) -> Iterator[StoredEpisode]:
        return iter(self._episodes)

    def __contains__(self, episode_id: object) -> bool:
        return episode_id in self._by_id

    def __getitem__(self, key: str | int) -> StoredEpisode:
        return self._by_id[key] if isinstance(key, str) else self._episodes[operator.index(key)]

    @property
    def kind(self) -> str | None:
        """The scene's, as its record has it: hmmwv, m113, arm or tabletop. None for a plugin's own."""
        return self._source.kind

    @property
    def ids(self) -> list[str]:
        return [episode.id for episode in self]

    @property
    def rows(self) -> int:
        return sum(episode.rows for episode in self)

    def filter(
        self,
        *,
        split: str | None = None,
        family: str | Collection[str] | None = None,
        broke_down: bool | None = None,
        where: Callable[[StoredEpisode], bool] | None = None,
    ) -> Self:
        if split not in (None, "train", "val"):
            raise InputError(f"there is no split {split}; choose train or val")
        families = [family] if isinstance(family, str) else family
        chosen = [
            each for each in self if split in (None, each.split) and (families is None or each.family in families)
        ]
        if broke_down is not None:
            chosen = [each for each in chosen if each.broke_down == broke_down]
        return dataclasses.replace(self, _episodes=list(filter(where, chosen)))

    def windows(
        self, length: int, columns: Sequence[str], *, stride: int = 1, frame_skip: int = 1, cache_bytes: int = 2**29
    ) -> Windows:
        """Every run of `length` rows, `frame_skip` apart, within one episode that starts at a multiple of `stride`."""
        if min(length, stride, frame_skip) < 1:
            raise InputError(f"length={length}, stride={stride} and frame_skip={frame_skip} should all be 1 or more")
        columns, span = checked_columns(columns, self.columns), (length - 1) * frame_skip + 1
        windows = Windows(self._episodes, self._source.block, range(0, span, frame_skip), columns, stride, cache_bytes)
        warn_of_breakdowns((each for each in self if each.rows >= span), "these windows", "filter(broke_down=False)")
        return windows

    @cached_property
    def _by_id(self) -> dict[str, StoredEpisode]:
        return {episode.id: episode for episode in self}


def warn_of_breakdowns(episodes: Iterable[StoredEpisode], where: str, remedy: str) -> None:
    if broken := Counter(str(each.end_reason) for each in episodes if each.broke_down):
        message = "episodes that broke down are in %s (%s); %s leaves them out"
        logging.getLogger(__name__).warning(message, where, counted(broken), remedy)


def checked_columns(wanted: Sequence[str], available: list[str]) -> list[str]:
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not names:
        raise InputError("no columns were chosen; name at least one")
    for name in names:
        if name not in available:
            raise InputError(f"there is no column {name}; {suggestion(name, available)}")
    return names
