"""A sequence of episodes, selections of them, and windows over them."""

import dataclasses
import logging
import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from collect_base.types import Integers
from collectors.errors import InputError, suggestion
from collectors.read.episode import Source, StoredEpisode, checked_columns
from collectors.read.fields import Fields, chosen_fields, natural_preset
from collectors.read.transitions import Normalization, Transitions, finite_numbers, normalization_of
from collectors.read.windows import Windows
from collectors.store.tables import spread
from collectors.store.urls import Place
from scenarios.health.endings import counted


@dataclass(frozen=True, repr=False)
class Dataset:
    """A sequence of episodes, which an id indexes too. `complete` says whether the collection has finished."""

    path: Place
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
        """The scene's, as its record has it: hmmwv, wheeled, m113, arm or tabletop. None for a plugin's own."""
        return self._source.kind

    @cached_property
    def schema(self) -> pa.Schema:
        """Empty without an episode."""
        return self._source.schema(self[0]) if self._episodes else pa.schema([])

    @property
    def folder(self) -> Path:
        """For what needs its record and its other files."""
        if not (isinstance(self.path, Path) and self.path.is_dir()):
            raise InputError(f"{self.path} is no folder; give the dataset or release that it came from")
        return self.path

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

    def hold_out(self, key: str, low: float, high: float) -> Self:
        """Split anew: `val` has the episodes that drew a value from `low` to `high`, and `train` loses them.

        The other `val` episodes are left out, so they can still test within the range that was trained on. So is an
        episode whose group stays in `train`.
        """
        name, episodes = f"drawn_{key.removeprefix('drawn_').replace('.', '_')}", []
        for episode in self:
            if not isinstance(value := (metadata := episode.metadata).get(name), int | float):
                drawn = [each for each in metadata if each.startswith("drawn_") and each != name]
                hint = suggestion(name, drawn) if drawn else "choose a key of randomize= that has a range of numbers"
                raise InputError(f"{episode.id} drew no number for {key}; {hint}")
            if low <= value <= high or episode.split == "train":
                episodes.append(dataclasses.replace(episode, split="val" if low <= value <= high else "train"))
        trained = {each.group for each in episodes if each.split == "train"}
        episodes = [each for each in episodes if each.split == "train" or each.group not in trained]
        for split in {"train", "val"} - {each.split for each in episodes}:
            raise InputError(f"holding out {key} from {low} to {high} leaves no {split} episode; choose another range")
        return dataclasses.replace(self, _episodes=episodes)

    def fields(
        self, preset: str | None = None, *, state: Sequence[str] | None = None, action: Sequence[str] | None = None
    ) -> Fields:
        """The columns of a preset, by default the scene's, but for those that are given."""
        fields = chosen_fields(
            preset or natural_preset(self.kind, self.columns), self.columns, state=state, action=action
        )
        if not (preset or state or self.kind or fields.state[0] in self.columns):
            raise InputError(
                f"{self.path} has no column {fields.state[0]}; name its fields, or the kind of a bare file"
            )
        for names in (fields.state, fields.action):
            checked_columns(names, self.columns)
        return fields

    def normalization(self, fields: Fields | None = None) -> Normalization:
        """Of the `train` episodes among these."""
        fields, episodes = fields or self.fields(), [each for each in self.filter(split="train") if each.rows > 1]
        if not episodes:
            raise InputError("there is no train episode to take statistics from; do not filter them out first")
        warn_of_breakdowns(episodes, "this normalisation", "filter(broke_down=False)")
        state, columns = self._spread(fields.state), [*fields.state, *fields.action]
        return normalization_of(Transitions.of(finite_numbers(each, columns), state) for each in episodes)

    def transitions(
        self, length: int, fields: Fields | None = None, *, stride: int = 1, cache_bytes: int = 2**29
    ) -> Windows:
        """Windows of `length` transitions. An item has `states`, `actions` and `targets`."""
        if min(length, stride) < 1:
            raise InputError(f"length={length} and stride={stride} should both be 1 or more")
        fields = fields or self.fields()
        form, columns = partial(Transitions.of, state=self._spread(fields.state)), [*fields.state, *fields.action]
        warn_of_breakdowns((each for each in self if each.rows > length), "these windows", "filter(broke_down=False)")
        return Windows(self._episodes, self._source.block, range(length + 1), columns, stride, cache_bytes, form)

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

    def _spread(self, columns: list[str]) -> list[str]:
        """A name for each number, of which a terrain patch has many."""
        return spread(self[0].table(columns)).column_names if self._episodes else columns

    @cached_property
    def _by_id(self) -> dict[str, StoredEpisode]:
        return {episode.id: episode for episode in self}


def group_numbers(episodes: Iterable[StoredEpisode]) -> Integers:
    """Of each episode's group, counted as they appear."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(each.group, len(numbers)) for each in episodes])


def warn_of_breakdowns(episodes: Iterable[StoredEpisode], where: str, remedy: str) -> None:
    if broken := Counter(str(each.end_reason) for each in episodes if each.broke_down):
        message = "episodes that broke down are in %s (%s); %s leaves them out"
        logging.getLogger(__name__).warning(message, where, counted(broken), remedy)
