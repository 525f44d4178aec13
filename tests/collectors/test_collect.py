"""The collector command, from its arguments to its files."""

import hashlib
import os
import pty
import shutil

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from collectors import open_dataset
from collectors.run.workers import usable_cpus
from tests.support import (
    PRISTINE,
    SHORT,
    TOY,
    collect,
    contents,
    edit_json,
    environment,
    error_line,
    python,
    read_json,
    scenario,
    sidecars,
    start,
    tool,
    tool_json,
    wait_for,
    write_scenarios,
)

BUMPY = ["+terrain=bumpy", "seed=3", "episodes=8", *SHORT]


@pytest.fixture(scope="module")
def hmmwv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hmmwv")
    result = python("-m", "collectors.hmmwv", *BUMPY, "jobs=1", cwd=folder)
    assert f"The data is in {folder / 'datasets/hmmwv_bumpy_seed3'}" in result.stdout
    assert "8/8 episodes" in result.stderr
    assert [path.name for path in folder.iterdir()] == ["datasets"]
    return folder / "datasets/hmmwv_bumpy_seed3"


@pytest.mark.slow
def test_the_files_are_as_published(hmmwv):
    assert len(list(hmmwv.glob("assets/bumpy_terrain/bumpy_field_*.bmp"))) == 100
    index = read_json(hmmwv / "shard_000/dataset_index.json")
    assert list(index)[:4] == ["dataset_name", "generated_at_utc", "episode_count", "episodes"]
    assert read_json(hmmwv / "shard_000/collector_config.resolved.json")["simulation"]["record_step_s"] == 0.01
    for entry, path in zip(index["episodes"], sidecars(hmmwv), strict=True):
        sidecar, rows = read_json(path), pq.read_table(path.with_suffix(".parquet"))
        assert list(sidecar.items())[:8] == list(entry.items())
        assert sidecar["sha256"] == hashlib.sha256(path.with_suffix(".parquet").read_bytes()).hexdigest()
        assert (sidecar["engine"], sidecar["format_version"]) == ("core", 1)
        assert rows.shape == (int((sidecar["duration_s"] - 2.5) / 0.01) + 1, 105)
        label = pa.dictionary(pa.int32(), pa.string())
        assert rows.schema.types == [label] * 4 + [pa.int32(), pa.float64()] + [pa.float32()] * 99
        assert not any(field.nullable for field in rows.schema)
    assert tool_json("verify", hmmwv)["ok"]


def test_rows_do_not_depend_on_jobs(hmmwv, tmp_path):
    collect(tmp_path, *BUMPY, "jobs=2")
    assert contents(tmp_path) == contents(hmmwv)


def test_rows_do_not_depend_on_the_shard_layout_or_what_ran_before(hmmwv, tmp_path):
    collect(tmp_path, *BUMPY, "shards=4", "shard=3", "limit=1")
    [episode] = open_dataset(tmp_path)
    assert episode.table() == open_dataset(hmmwv)[3].table()


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_rows(hmmwv, tmp_path):
    with start("-m", "collectors.hmmwv", *BUMPY, "jobs=1", f"out={tmp_path}") as process:
        wait_for(lambda: sidecars(tmp_path), every_s=0.005)
        process.kill()
    assert len(sidecars(tmp_path)) < 8
    collect(tmp_path, *BUMPY)
    assert contents(tmp_path) == contents(hmmwv)


def test_replay_repeats_an_episode_from_a_moved_dataset_without_its_source_map(tmp_path):
    np.save(tmp_path / "map.npy", np.random.default_rng(0).normal(30, 0.05, (20, 30)))
    settings = "+terrain=heightmap", f"terrain.path={tmp_path / 'map.npy'}", "terrain.length_m=200", "episodes=1"
    collect(tmp_path / "first", *settings, "+driver=ou", "driver.duration_s=5")
    np.save(tmp_path / "map.npy", np.zeros((2, 2)))
    assert "terrain.sha256" in error_line(collect(tmp_path / "first", *settings, "+driver=ou", status=2))
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")
    result = tool_json("replay", moved, sidecars(tmp_path / "moved")[0].stem)
    assert (result["ok"], result["largest_difference"], result["replayed_rows"]) == (True, 0, 251)


def test_replay_reports_a_difference(hmmwv, tmp_path):
    copy = shutil.copytree(hmmwv, tmp_path / "copy")
    path = sidecars(copy)[0]
    spec = read_json(path)["spec"]
    spec["scene"]["terrain"]["friction"] = 0.1
    edit_json(path, spec=spec)
    assert tool_json("replay", copy, path.stem, status=1)["largest_difference"] > 1
    assert "no finished episode nope" in error_line(tool("replay", copy, "nope", status=2))


@pytest.mark.slow
def test_a_workers_memory_is_flat_over_200_episodes(tmp_path):
    file = write_scenarios(tmp_path / "many.json", *(scenario(f"e{number}", 0.2) for number in range(280)))
    with start("-m", "collectors.hmmwv", f"scenario_file={file}", "jobs=1", f"out={tmp_path / 'out'}") as process:
        sizes = []
        for episodes in (25, 225):
            wait_for(lambda: len(sidecars(tmp_path / "out")) >= episodes, 300)  # noqa: B023
            sizes.append(max(child.memory_info().rss for child in psutil.Process(process.pid).children()))
        process.communicate()
    assert sizes[1] - sizes[0] < 10e6


def test_a_finished_run_is_left_alone(dataset):
    before = {path: path.stat().st_mtime_ns for path in dataset.rglob("*")}
    assert "18 episodes were already done" in collect(dataset, *PRISTINE, "jobs=1").stdout
    assert "9 episodes were already done" in collect(dataset, *PRISTINE, "episodes=9").stdout
    assert {path: path.stat().st_mtime_ns for path in dataset.glob("shard_*/**/*")}.items() <= before.items()


def test_other_settings_are_refused_by_key(dataset):
    before = contents(dataset)
    line = error_line(collect(dataset, *PRISTINE, "seed=2", "terrain.friction=0.5", "shard=1", status=2))
    assert "terrain.friction (0.9 there, 0.5 here)" in line
    assert "seed (1 there, 2 here)" in line
    assert contents(dataset) == before


def test_someone_elses_shards_are_left_alone(tmp_path):
    (tmp_path / "shard_000").mkdir()
    assert "holds other data" in error_line(collect(tmp_path, *TOY, status=2))


@pytest.mark.slow
def test_raising_episodes_extends_a_folder(dataset, tmp_path):
    assert "Wrote 2 episodes" in collect(dataset, *PRISTINE, "episodes=24", "shard=0").stdout
    assert [shard["missing"] for shard in tool_json("status", dataset)["shards"]] == [0, 2, 2]
    assert not open_dataset(dataset).complete
    collect(dataset, *PRISTINE, "episodes=24")
    collect(tmp_path / "at_once", *PRISTINE, "episodes=24")
    assert contents(dataset, "plans") == contents(tmp_path / "at_once", "plans")


def test_a_limited_shard_is_not_marked_complete(tmp_path):
    collect(tmp_path, *PRISTINE, "shard=1", "limit=2")
    assert [path.stem[-2:] for path in sidecars(tmp_path)] == ["01", "04"]
    assert not list(tmp_path.rglob("dataset_index.json"))


@pytest.mark.parametrize("suffix", [".json", ".parquet"])
def test_a_deleted_file_is_made_again(dataset, pristine, suffix):
    sidecars(dataset)[4].with_suffix(suffix).unlink()
    assert "Wrote 1 episodes" in collect(dataset, *PRISTINE).stdout
    assert contents(dataset) == contents(pristine)


@pytest.mark.parametrize("fault", ["nan", "overflow"])
def test_an_episode_ends_before_its_first_non_finite_row(tmp_path, fault):
    (tmp_path / "hmmwv_flat_seed0_000000").write_text(fault)
    result = collect(tmp_path / "out", *TOY, "episodes=1", env=environment(TOY_FAULTS=str(tmp_path)))
    [episode] = open_dataset(tmp_path / "out")
    assert "1 non_finite" in result.stdout
    assert (episode.rows, episode.metadata["end_reason"]) == (7, "non_finite")
    assert np.isfinite(episode.numpy(["level_m"])).all()


@pytest.mark.slow
def test_a_terminal_gets_a_bar(tmp_path):
    ours, theirs = pty.openpty()
    collect_in_terminal = start(
        "-m", "collectors.hmmwv", *TOY, f"out={tmp_path}", stderr=theirs, env=environment(COLUMNS="99")
    )
    collect_in_terminal.communicate()
    shown = os.read(ours, 1 << 16).decode(errors="ignore")
    assert "%|" in shown
    assert "x real time, ETA" in shown


def test_jobs_default_to_the_slurm_allotment(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert usable_cpus() == 1
