import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from collectors.store.folder import DatasetFolder
from collectors.store.shard import Shard
from collectors.tools.verify.dataset import check_dataset
from tests.support import (
    PRISTINE,
    collect,
    contents,
    edit_json,
    error_line,
    flip_a_bit,
    read_json,
    sidecars,
    tool,
    tool_json,
)


def problems(dataset):
    return {problem.file: problem.message for problem in check_dataset(DatasetFolder.open(dataset)).problems}


def replaced(table, name, change):
    values = table[name].to_numpy().copy()
    values = change(values)
    return table.set_column(table.column_names.index(name), table.field(name), pa.array(values).cast(table[name].type))


def spoil(values, value):
    values[5] = value
    return values


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda table: replaced(table, "level_m", lambda values: spoil(values, np.nan)), "non-finite value in row 5"),
        (lambda table: replaced(table, "time_s", lambda values: spoil(values, 2.5)), "does not advance"),
        (lambda table: replaced(table, "time_s", lambda values: values + 1), "end of the warm-up"),
        (lambda table: replaced(table, "sample_index", lambda values: spoil(values, 0)), "sample_index"),
        (lambda table: replaced(table, "episode_id", lambda values: spoil(values, "other")), "episode_id"),
        (lambda table: table.drop_columns("level_m"), "other columns"),
        (lambda table: table.slice(0, 9), "has 9 rows"),
    ],
)
def test_wrong_rows_are_found_even_under_a_right_checksum(dataset, change, said):
    path = sidecars(dataset)[0].with_suffix(".parquet")
    shard, table = Shard(path.parents[1]), pq.read_table(path)
    sidecar = {key: value for key, value in shard.sidecar(path.stem).items() if key != "sha256"}
    path.unlink()
    shard.commit(change(table), sidecar)
    assert list(problems(dataset)) == [path]
    assert said in problems(dataset)[path]


def test_every_bad_file_is_named_and_repair_lets_a_rerun_replace_it(dataset, pristine):
    paths = sidecars(dataset)
    flip_a_bit(flipped := paths[0].with_suffix(".parquet"))
    (lost := paths[1].with_suffix(".parquet")).unlink()
    paths[2].write_text("{")
    edit_json(paths[3], split="val" if read_json(paths[3])["split"] == "train" else "train")
    edit_json(paths[4], end_reason="rollover")
    paths[5].unlink()
    for suffix in (".json", ".parquet"):
        shutil.copy(paths[6].with_suffix(suffix), dataset / "shard_002/episodes")
    (index := dataset / "shard_001/dataset_index.json").write_text("[]")
    (config := dataset / "shard_002/collector_config.resolved.json").unlink()
    flip_a_bit(bitmap := dataset / "assets/bumpy_terrain/bumpy_field_001.bmp")
    bad = {flipped, lost, *paths[2:6], dataset / "shard_002/episodes" / paths[6].name, index, config, bitmap}

    named = tool_json("verify", dataset, status=1)["problems"]
    assert {dataset / problem["file"] for problem in named} == bad
    assert "verify --repair" in error_line(tool("release", dataset, "--out", dataset.parent / "release", status=2))
    damaged = flipped.read_bytes()
    tool("verify", dataset, "--repair")
    assert (dataset / "quarantine" / flipped.relative_to(dataset)).read_bytes() == damaged
    assert "Wrote 6 episodes" in collect(dataset, *PRISTINE).stdout
    assert contents(dataset, "quarantine") == contents(pristine)
    assert "All 18 episodes are sound." in tool("verify", dataset).stdout


def test_an_index_that_disagrees_with_its_sidecars_is_found(dataset):
    path = dataset / "shard_000/dataset_index.json"
    first, *others = read_json(path)["episodes"]
    edit_json(path, episodes=[first | {"rows": 1}, *others])
    assert list(problems(dataset)) == [path]


def test_an_unfinished_dataset_is_sound(dataset):
    shutil.rmtree(dataset / "shard_001")
    result = tool_json("verify", dataset)
    assert (result["ok"], result["complete"], result["episodes"]) == (True, False, 12)
    assert "total        18        12         0         6" in tool("status", dataset).stdout


@pytest.mark.parametrize("name", ["status", "verify", "report"])
def test_a_folder_that_is_no_dataset_is_refused(tmp_path, name):
    assert "has no dataset.json" in error_line(tool(name, tmp_path, status=2))


def test_a_later_format_is_refused(dataset):
    edit_json(dataset / "dataset.json", format_version=2)
    assert "upgrade chrono-collect" in error_line(tool("verify", dataset, status=2))
