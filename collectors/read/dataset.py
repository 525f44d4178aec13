"""A sequence of episodes, selections of them, and windows over them."""

import dataclasses
import logging
import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from collectors.errors import InputError
from collectors.read.episode import Source, StoredEpisode, checked_columns
from collectors.read.windows import Windows
from scenarios.health.endings import counted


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
        """Every run of `length` rows, `frame_skip` apart, within one episode that starts at a multiple of `stride`.

        With pictures that only some rows have, it starts at such a row.
        """
        if min(length, stride, frame_skip) < 1:
            raise InputError(f"length={length}, stride={stride} and frame_skip={frame_skip} should all be 1 or more")
        columns, span = checked_columns(columns, self.columns), (length - 1) * frame_skip + 1
        periods = {self[0].period(name) for name in columns if self._episodes}
        stride = math.lcm(stride, *periods)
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
