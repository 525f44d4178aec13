import errno
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from collectors.store.files import file_sha256, write_file
from collectors.store.shard import Shard
from collectors.store.spec import split_of
from collectors.store.tables import episode_table, finite_rows, read_parquet
from scenarios.channels.channel import field, nested
from scenarios.scene import declared_schema
from tests.support import flip_a_bit

SCHEMA = declared_schema(["episode_id"], ["x_m"])


def commit(shard, values, label="a"):
    table = episode_table(SCHEMA, {"episode_id": label}, {"time_s": np.arange(len(values)), "x_m": values})
    sidecar = {"episode_id": "a", "split": "val", "rows": len(values), "end_reason": "", "spec": {}, "fingerprint": ""}
    return shard.commit(table, sidecar)


@given(arrays(float, st.integers(0, 50), elements=st.floats(-1e38, 1e38)), st.text(max_size=5))
def test_rows_come_back_as_the_nearest_float32(tmp_path_factory, values, label):
    shard = Shard(tmp_path_factory.mktemp("shard"))
    commit(shard, values, label)
    table = read_parquet(shard.rows_path("a"))
    assert table.schema.equals(SCHEMA)
    assert table["x_m"].to_numpy().tobytes() == values.astype(np.float32).tobytes()
    assert table["episode_id"].to_pylist() == [label] * len(values)


@given(st.lists(st.lists(st.sampled_from([1.0, 2.0, 3.0, np.nan, -np.inf]), max_size=3)))
def test_non_finite_values_are_found_at_any_depth(rows):
    expected = next((number for number, row in enumerate(rows) if not np.isfinite(row).all()), len(rows))
    nested = pa.array([[{"force_n": value} for value in row] for row in rows], pa.list_(pa.struct({"force_n": "f4"})))
    assert finite_rows(pa.table({"contacts": nested})) == expected


@given(st.integers(0, 39), st.integers(1, 200))
def test_the_first_non_finite_row_is_found_in_any_row_group(row, group_bytes):
    patches_m = np.zeros((40, 2, 3), np.float32)
    patches_m[row, 1, 2] = patches_m[-1, 0, 0] = np.nan
    ragged = pa.array([[0.0] * (number % 3) + [np.nan] * (number >= row) for number in range(40)])
    with mock.patch("collectors.store.tables.ROW_GROUP_BYTES", group_bytes):
        for column in (nested(patches_m, field("", shape=(2, 3)).type), ragged):
            assert finite_rows(pa.table({"values": column})) == row


def test_the_second_of_two_writers_adopts_the_firsts_rows(tmp_path):
    shard = Shard(tmp_path)
    first = commit(shard, np.ones(5))
    shard.sidecar_path("a").unlink()  # as if the first had not got that far
    assert commit(shard, np.zeros(9)) == first == shard.sidecar("a")
    assert first["sha256"] == file_sha256(shard.rows_path("a"))


def test_damaged_rows_without_a_sidecar_are_not_adopted(tmp_path):
    shard, values = Shard(tmp_path), np.random.default_rng(0).normal(size=20_000)
    first = commit(shard, values)
    flip_a_bit(shard.rows_path("a"), 0.8)
    assert commit(shard, values) == first
    assert first["sha256"] == file_sha256(shard.rows_path("a"))


def test_a_scene_must_keep_to_its_schema():
    with pytest.raises(ValueError, match="y_m"):
        episode_table(SCHEMA, {"episode_id": "a"}, {"time_s": [0], "x_m": [0], "y_m": [0]})


def test_file_systems_without_hard_links_work(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "no hard links here")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    assert [write_file(tmp_path / "file", content, replace=False) for content in (b"1", b"2")] == [True, False]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"1"]


def test_the_split_is_the_published_one():
    assert [split_of(f"arm_s000_ep_{number:04d}", 0.15) for number in range(21)] == ["train"] * 20 + ["val"]
