"""Episodes that lie one after another in large Parquet files."""

from bisect import bisect_right
from collections.abc import Hashable
from itertools import accumulate

import pyarrow as pa
import pyarrow.parquet as pq

from collectors.errors import InputError
from collectors.read.episode import StoredEpisode
from collectors.store.tables import parquet_file, readable
from collectors.store.urls import Place


class RowGroups:
    """It keeps the last row group of each split, so that reading episodes in order decodes each group once."""

    def __init__(self, remedy: str) -> None:
        self._remedy = remedy
        self._last: dict[str, tuple[object, int, pa.Table]] = {}
        self._starts: dict[Place, list[int]] = {}

    def table(self, path: Place, episode: StoredEpisode, columns: list[str]) -> pa.Table:
        start, key = episode.entry["first_row"], (path, list(dict.fromkeys(["episode_id", *columns])))
        with readable(path, self._remedy):
            last_key, first, rows = self._last.get(episode.entry["split"], (None, 0, pa.table({})))
            if last_key != key or not first <= start <= start + episode.rows <= first + len(rows):
                first, rows = _groups_with(*key, start, start + episode.rows)
                self._last[episode.entry["split"]] = key, first, rows
            return checked_rows(rows.slice(start - first, episode.rows), episode, path, self._remedy)

    def schema(self, path: Place) -> pa.Schema:
        with readable(path, self._remedy), parquet_file(path) as file:
            return file.schema_arrow

    def block(self, path: Place, episode: StoredEpisode) -> Hashable:
        if path not in self._starts:
            with readable(path, self._remedy), parquet_file(path) as file:
                self._starts[path] = _starts(file.metadata)
        return path, bisect_right(self._starts[path], episode.entry["first_row"])


def checked_rows(table: pa.Table, episode: StoredEpisode, path: Place, remedy: str) -> pa.Table:
    ids = table["episode_id"]
    if len(ids) != episode.rows or (episode.rows and {str(ids[0].as_py()), str(ids[-1].as_py())} != {episode.id}):
        raise InputError(f"{path} does not hold the {episode.rows} rows of {episode.id}; {remedy}")
    return table


def _starts(metadata: pq.FileMetaData) -> list[int]:
    return list(accumulate((metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)), initial=0))


def _groups_with(path: Place, columns: list[str], start: int, stop: int) -> tuple[int, pa.Table]:
    """The row groups that hold these rows, and the number of their first row."""
    with parquet_file(path) as file:
        groups, firsts = range(file.num_row_groups), _starts(file.metadata)
        if start == stop:
            return start, file.schema_arrow.empty_table().select(columns)
        chosen = groups[bisect_right(firsts, start) - 1 : bisect_right(firsts, stop - 1)]
        return firsts[chosen.start], file.read_row_groups(list(chosen), columns, use_threads=False)
