"""Predictions that a user wrote as a table."""

import csv
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from PIL import Image

from collect_base.text import decoded, parse_csv
from collect_base.types import Floats, Integers
from collectors.errors import InputError, suggestion
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.read.frames import is_picture
from collectors.scoring.forecast import Forecast, Truth
from collectors.store.tables import read_parquet, readable

RISK = "risk"
_ID, _START, _STEP = "episode_id", "start", "step"
# The dataset's labels, and the index that pandas writes
_IGNORED = "split", "scenario_name", "scenario_family", "", "unnamed: 0", "__index_level_0__"
_FORM = "give Parquet or CSV with episode_id, and either risk, or start, step and the predicted columns"


@dataclass(frozen=True)
class Predictions:
    """`rows` has the table's rows for each episode. A picture's path is from `folder`."""

    name: str
    folder: Path
    rows: dict[str, Integers]
    columns: dict[str, Floats]
    pictures: dict[str, pa.ChunkedArray]

    @classmethod
    def read(cls, source: Any, dataset: Dataset) -> Self:
        path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
        name = str(path or "the table of predictions")
        pictured = [each.name for each in dataset.schema if is_picture(each.type)]
        numeric = {_START, _STEP, RISK, *dataset.columns} - {_ID, *_IGNORED, *pictured}
        table = _checked(_from_file(path, numeric) if path else pa.table(source), name, dataset)
        ids = pc.dictionary_encode(table[_ID].cast(pa.string())).combine_chunks()
        for each in ids.dictionary.to_pylist():
            if each not in dataset:
                raise InputError(f"{name} has the episode {each}, which {dataset.path} lacks; check the dataset")
        order = np.argsort(numbers := ids.indices.to_numpy(), kind="stable")
        rows = dict(zip(ids.dictionary.to_pylist(), np.split(order, np.bincount(numbers).cumsum()[:-1]), strict=True))
        columns = {each: _numbers(table, each, name) for each in table.column_names if each not in (_ID, *pictured)}
        for key, least in ((_START, 0), (_STEP, 1)):
            if key in columns and not ((columns[key] >= least) & (columns[key].round() == columns[key])).all():
                raise InputError(f"{name}: {key} counts rows; make each a whole number, {least} or more")
        pictures = {each: table[each] for each in table.column_names if each in pictured}
        return cls(name, path.parent if path else Path(), rows, columns, pictures)

    @property
    def longest_step(self) -> int:
        return int(min(self.columns[_STEP].max(), 2**31))

    @property
    def skip(self) -> int:
        """Every step is a multiple of it."""
        return int(np.gcd.reduce(self.columns[_STEP].clip(max=2**31).astype(int)))

    def risk(self, episode: StoredEpisode) -> float:
        if len(rows := self.rows[episode.id]) > 1:
            raise InputError(f"{self.name} has {len(rows)} risks for {episode.id}; keep one")
        return float(self.columns[RISK][rows[0]])

    def forecasts(self, dataset: Dataset) -> Iterator[Forecast]:
        """A rollout may run past its episode's end, where it has no score."""
        names = [each for each in self.columns if each not in (_START, _STEP)]
        for episode in dataset:
            rows = self.rows[episode.id]
            if (last := self.columns[_START][rows].max()) >= episode.rows:
                raise InputError(
                    f"{self.name} has the start {last:.0f} in {episode.id}, of {episode.rows} rows; count from 0"
                )
            rows = rows[self.columns[_START][rows] + self.columns[_STEP][rows] < episode.rows]
            rows = rows[np.lexsort((self.columns[_STEP][rows], self.columns[_START][rows]))]
            starts, steps = (self.columns[key][rows].astype(int) for key in (_START, _STEP))
            for twice in np.flatnonzero((np.diff(starts) == 0) & (np.diff(steps) == 0)):
                raise InputError(
                    f"{self.name} has start {starts[twice]} and step {steps[twice]} of {episode.id} twice; keep one"
                )
            pictures = {name: _Pictures(self, name, rows) for name in self.pictures}
            numbers = {name: self.columns[name][rows] for name in names}
            yield Forecast(Truth(dataset, episode, [*numbers, *pictures]), starts, steps, numbers, pictures)


@dataclass(frozen=True)
class _Pictures:
    """Decoded when they are asked for. A cell is a file's path or its bytes, or both as `datasets` stores them."""

    predictions: Predictions
    name: str
    rows: Integers

    def __getitem__(self, number: int) -> NDArray[np.uint8]:
        cell = self.predictions.pictures[self.name][row := int(self.rows[number])].as_py()
        cell = cell.get("bytes") or cell["path"] if isinstance(cell, dict) else cell
        try:
            with Image.open(self.predictions.folder / cell if isinstance(cell, str) else io.BytesIO(cell)) as image:
                return np.asarray(image.convert("RGB"))
        except (OSError, TypeError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(
                f"{self.predictions.name}, record {row + 1}: cannot read its {self.name} ({error}); "
                "give the bytes of a PNG or JPEG file, or its path from the predictions' folder"
            ) from None


def _from_file(path: Path, numeric: set[str]) -> pa.Table:
    with readable(path, _FORM):
        if path.suffix.lower() in (".parquet", ".pq"):
            return read_parquet(path)
        content = path.read_bytes()
    try:
        sheet = parse_csv(decoded(content, "replace"))
        if _ID not in map(str.lower, sheet.names):
            raise ValueError(f"its first line does not name the column {_ID}; remove any title above the names")
        is_text = [not numeric & {name, name.lower()} for name in sheet.names]
        columns: list[list[Any]] = [[] for _ in sheet.names]
        for line, cells in sheet.rows:
            try:
                for column, cell, as_it_is in zip(columns, cells, is_text, strict=True):
                    column.append((cell or None) if as_it_is else sheet.number(cell or "nan"))
            except ValueError as error:
                raise ValueError(f"line {line}: {error}") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"cannot parse {path} ({error}); {_FORM}") from None
    return pa.table(columns, names=sheet.names)


def _checked(table: pa.Table, name: str, dataset: Dataset) -> pa.Table:
    """With the columns that count."""
    names = [each if each in dataset.columns else each.strip().lower() for each in table.column_names]
    table = table.rename_columns(names).select([number for number, each in enumerate(names) if each not in _IGNORED])
    names = table.column_names
    for each in (_ID, *([] if RISK in names else [_START, _STEP])):
        if each not in names:
            raise InputError(f"{name} has no column {each}; {_FORM}")
    known = [_ID, RISK] if RISK in names else [_START, _STEP, *dataset.columns]
    for each in names:
        if names.count(each) > 1:
            raise InputError(f"{name} has the column {each} twice; keep one")
        if each not in known:
            raise InputError(f"{name} has the column {each}, which cannot be scored; {suggestion(each, known)}")
    if not len(table) or table[_ID].null_count or set(names) == {_ID, _START, _STEP}:
        raise InputError(f"{name} predicts nothing, or has a row without an episode_id; {_FORM}")
    return table


def _numbers(table: pa.Table, column: str, name: str) -> Floats:
    """pandas stores a NaN as a blank, so a blank is one."""
    try:
        return table[column].cast(pa.float64()).to_numpy()
    except pa.ArrowException:
        raise InputError(f"{name}: the column {column} should hold one number in each row") from None
