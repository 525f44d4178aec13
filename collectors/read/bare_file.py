"""One Parquet file of episodes, with no record beside it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.read.row_groups import RowGroups
from collectors.store.names import check_names
from collectors.store.spec import SPLITS
from collectors.store.tables import parquet_file, readable
from collectors.store.urls import Place

_REMEDY = "give a dataset's folder, a release, or a whole Parquet file of episodes"
_LABELS, _CLOCKS = ("episode_id", "split", "scenario_family"), ("sample_index", "time_s")
# Times in float32 are this uneven after some minutes.
_UNEVENNESS = 0.05


def file_dataset(path: Place, kind: str | None) -> Dataset:
    with readable(path, _REMEDY), parquet_file(path) as file:
        columns = file.schema_arrow.names
        if "episode_id" not in columns:
            raise InputError(f"{path} has no column episode_id; add one that names each row's episode")
        table = file.read([name for name in (*_LABELS, *_CLOCKS) if name in columns], use_threads=False)
    for name in table.column_names:
        if table[name].null_count:
            raise InputError(f"{path} has rows with no {name}; fill them in, or drop them")
    source = _FileSource(path, columns, kind)
    firsts = _first_rows(path, table["episode_id"])
    for row in np.setdiff1d(_changes(table["split"]), firsts) if "split" in columns else ():
        raise InputError(f"{path} has more than one split in {table['episode_id'][row]}; split it by episodes")
    steps = {name: _even_step(path, table, name, firsts) for name in _CLOCKS if name in columns}
    labels = table.select([name for name in _LABELS if name in columns]).take(firsts).to_pylist()
    episodes = []
    for label, first, rows in zip(labels, firsts.tolist(), np.diff(firsts, append=len(table)).tolist(), strict=True):
        entry = {"split": "train", "scenario_family": "all"} | {key: str(value) for key, value in label.items()}
        entry |= {"rows": rows, "first_row": first, "source_dataset": _stem(path), "source_shard": "part_000"}
        check_names(path, "episode_id", [entry["episode_id"]])
        if entry["split"] not in SPLITS:
            raise InputError(f"{path} has the split {entry['split']!r}; name it train or val, or drop the column")
        episodes.append(
            StoredEpisode(entry["episode_id"], entry["split"], entry["scenario_family"], rows, entry, source)
        )
    return Dataset(path, _stem(path), columns, steps.get("time_s"), True, episodes, source)


def _stem(path: Place) -> str:
    return path.name.rsplit(".", 1)[0]


def _first_rows(path: Place, ids: pa.ChunkedArray) -> NDArray[np.int64]:
    if not len(ids):
        raise InputError(f"{path} has no rows; {_REMEDY}")
    firsts = _changes(ids)
    if len(set(ids.take(firsts).to_pylist())) < len(firsts):
        raise InputError(f"{path} mixes the rows of its episodes; sort it by episode_id, and then by time")
    return firsts


def _changes(labels: pa.ChunkedArray) -> NDArray[np.int64]:
    """The first row, and each whose label is not that of the row before."""
    numbers = pc.dictionary_encode(labels).unify_dictionaries().combine_chunks().indices.to_numpy()
    return np.flatnonzero(np.diff(numbers, prepend=-1))


def _even_step(path: Place, table: pa.Table, name: str, firsts: NDArray[Any]) -> float | None:
    """A window must not span a gap, so every episode's clock has to advance evenly."""
    if not (pa.types.is_floating(kind := table[name].type) or pa.types.is_integer(kind)):
        raise InputError(f"{path} has a {name} of the type {kind}; store it as numbers")
    rows = np.delete(np.arange(len(table)), firsts)
    if not len(steps := np.diff(table[name].to_numpy().astype(float))[rows - 1]):
        return None
    usual = np.median(steps)
    if len(odd := rows[~(np.abs(steps - usual) < _UNEVENNESS * usual)]):
        raise InputError(
            f"{path}: the {name} of {table['episode_id'][odd[0]]} does not advance evenly at row {odd[0]:,}; "
            "sort the rows, and give each stretch between gaps an episode_id of its own"
        )
    return float(f"{steps.mean():.5g}")


class _FileSource:
    def __init__(self, path: Place, columns: list[str], kind: str | None) -> None:
        self._path, self.columns, self.kind, self._groups = path, columns, kind, RowGroups(_REMEDY)

    def table(self, episode: StoredEpisode, columns: list[str]) -> pa.Table:
        return self._groups.table(self._path, episode, columns)

    def schema(self, episode: StoredEpisode) -> pa.Schema:
        return self._groups.schema(self._path)

    def block(self, episode: StoredEpisode) -> Hashable:
        return self._groups.block(self._path, episode)

    def metadata(self, episode: StoredEpisode) -> Json:
        return {key: episode.entry[key] for key in (*_LABELS, "rows")}

    def end_reason(self, episode: StoredEpisode) -> None:
        return None

    def file(self, episode: StoredEpisode, listed: Json) -> bytes:
        raise InputError(f"{self._path} has rows only; open the dataset that it came from")
