"""What was predicted for an episode, and what really happened in it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.types import Floats, Integers
from collectors.errors import InputError
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.read.fields import PRESETS
from collectors.read.frames import Arrays, arrays_of, decoded, is_picture, longest_list
from collectors.read.transitions import non_finite
from collectors.store.tables import spread

POSE = PRESETS["default"].rollout


class Truth:
    """An episode's columns, each read once. Those that are `likely` to be needed are read together."""

    def __init__(self, dataset: Dataset, episode: StoredEpisode, likely: Iterable[str]) -> None:
        self.episode, self.kind, self.has_pose = episode, dataset.kind, set(POSE) <= set(dataset.columns)
        self._columns: dict[str, pa.ChunkedArray] = {}
        self._read([*likely, *POSE * self.has_pose])

    def is_picture(self, name: str) -> bool:
        return is_picture(self._column(name).type)

    def numbers(self, names: Iterable[str]) -> Floats:
        """Of the shape (rows, names)."""
        columns = {name: self._column(name) for name in names}
        for name, column in columns.items():
            if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
                raise InputError(f"the column {name} is neither a number nor a picture, so it has no score; drop it")
        numbers = np.column_stack([each.to_numpy() for each in columns.values()]).astype(float)
        if not (is_finite := np.isfinite(numbers).all(axis=0)).all():
            raise non_finite(self.episode, list(columns)[is_finite.argmin()])
        return numbers

    def picture(self, name: str, row: int) -> NDArray[Any]:
        if not (cell := self._column(name)[int(row)]).is_valid:
            raise InputError(f"{self.episode.id} has no {name} in row {row}; use only the rows that have a picture")
        return decoded(cell)

    def arrays(self, name: str, rows: range) -> Arrays:
        """As a window has them."""
        if self.is_picture(name):
            return np.stack([self.picture(name, row) for row in rows])
        longest = {name: longest_list(column)} if pa.types.is_list((column := self._column(name)).type) else {}
        return arrays_of(pa.table({name: column}), rows, longest)[name]

    def _column(self, name: str) -> pa.ChunkedArray:
        if name not in self._columns:
            self._read([name])
        return self._columns[name]

    def _read(self, names: list[str]) -> None:
        table = self.episode.table(list(dict.fromkeys(names)))
        for each in (table, spread(table)):
            self._columns |= zip(each.column_names, each.columns, strict=True)


class Forecast(NamedTuple):
    """An entry is for the row `start + step`, by a model that knew the rows up to `start`, and the actions since.

    They are sorted by start, and then by step. `pictures` gives an entry's picture by its number.
    """

    truth: Truth
    starts: Integers
    steps: Integers
    numbers: dict[str, Floats]
    pictures: dict[str, Any]

    @property
    def rows(self) -> Integers:
        return self.starts + self.steps
