"""`submit` and the array script. The tests marked `slurm` start and stop a cluster of their own."""

import random
import re
import shlex
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.headway import check_headway
from collectors.tools.slurm import array_of
from scenarios.channels.rendering.device import candidates
from tests.slurm_cluster import running_cluster
from tests.support import (
    PRISTINE,
    collect,
    contents,
    environment,
    error_line,
    sidecars,
    start,
    tool,
    tool_json,
    wait_for,
)


def printed(*arguments, **variables):
    # Without a PATH, a real cluster's MaxArraySize cannot change the result.
    return shlex.split(tool("submit", "hmmwv", *arguments, "--print", env=environment(PATH="", **variables)).stdout)


def test_print_shows_the_command_and_writes_nothing(tmp_path):
    out = f"out={tmp_path}/it's $HOME 100%"
    options = "--partition", "cpu", "--account=lab", "--time=2:00:00", "--cpus=4", "--mem=2G", "--throttle=16"
    command = printed("+dataset=hmmwv_flat", *options, "seed=3", out)
    expected = "--array=0-127%16 --partition=cpu --account=lab --time=2:00:00 --cpus-per-task=4 --mem=2G"
    assert set(expected.split()) < set(command)
    assert f"--output={tmp_path}/it's $HOME 100%%/logs/%A_%3a.log" in command
    assert command[-3:] == ["+dataset=hmmwv_flat", "seed=3", out]
    assert not list(tmp_path.iterdir())


def test_only_unfinished_shards_are_queued(dataset):
    assert "Nothing to submit" in tool("submit", "hmmwv", *PRISTINE, f"out={dataset}").stdout
    for shard in ("shard_000", "shard_002"):
        shutil.rmtree(dataset / shard)
    assert "--array=0,2" in printed(*PRISTINE, f"out={dataset}")
    assert "seed" in error_line(tool("submit", "hmmwv", *PRISTINE, "seed=9", f"out={dataset}", status=2))


@pytest.mark.slow
def test_the_soil_recipe_is_an_array(tmp_path):
    command = printed("+dataset=hmmwv_crm", f"out={tmp_path}/out")
    assert "--array=0-99" in command
    assert "--array=0-6" in printed("+dataset=hmmwv_crm", "limit=7", f"out={tmp_path}/out")
    assert "--array=0" in printed("+dataset=hmmwv_crm", "parts=1", f"out={tmp_path}/out")


@pytest.mark.slow
def test_tasks_get_what_was_resolved_at_submission(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "mine.yaml").write_text("# @package _global_\nseed: ${oc.env:SEED}")
    keys = "--config-dir", tmp_path, "+experiment=mine", "out=runs/${now:%H-%M-%S-%f}"
    command = printed(*keys, SEED="7")
    assert "seed=7" in command
    [out] = [each for each in command if each.startswith("out=")]
    assert re.fullmatch(r"out=runs/[\d-]+", out)
    assert f"/{out[4:]}/logs/" in next(each for each in command if each.startswith("--output"))


@pytest.mark.slow
def test_our_default_memory_gives_way(tmp_path):
    (tmp_path / "mine.sbatch").write_text("#!/bin/sh\n#SBATCH --qos=low --mem=8G\n")
    assert "--mem-per-cpu=1G" in printed("--sbatch=--mem-bind=local")
    assert "--mem-per-cpu=1G" not in printed(f"--script={tmp_path}/mine.sbatch") + printed(SBATCH_MEM_PER_NODE="8G")
    assert "--tasks" in error_line(tool("submit", "hmmwv", "--sbatch=--array=0-1", status=2))


@given(st.integers(0, 2**32), st.sampled_from([None, 1, 7, 500]), st.sampled_from([3, 1001, 100_000]))
def test_an_array_reaches_every_piece_within_its_limits(seed, most_tasks, max_array_size):
    pieces = sorted(random.Random(seed).sample(range(10, 9000), 3000))
    array = array_of(pieces, range(10, 9000), max_array_size, most_tasks)
    assert {piece for index in array.indices for piece in range(10 + index, 9000, array.stride)} >= set(pieces)
    assert (len(array.text) <= 4096, len(array.indices) <= (most_tasks or 3000)) == (True, True)
    assert array.indices[-1] < max_array_size


def test_a_task_stops_after_attempts_that_finish_nothing(tmp_path, monkeypatch):
    collection = Collection(compose("hmmwv", [f"out={tmp_path}"]))
    folder = collection.open_folder()
    for attempt, missing in enumerate([9, 9, 9, 8, 8, 8], 1):
        monkeypatch.setenv("SLURM_RESTART_COUNT", str(attempt))
        check_headway(folder, collection.config, missing)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "7")
    with pytest.raises(ValueError, match="raise --time"):
        check_headway(folder, collection.config, 8)


def test_rendering_tries_the_allotted_gpu_first_and_without_one_takes_none():
    assert next(candidates({"SLURM_JOB_ID": "1", "SLURM_JOB_GPUS": "2,3", "CUDA_VISIBLE_DEVICES": "0,1"})) == (2, True)
    assert {as_gpu for _, as_gpu in candidates({"SLURM_JOB_ID": "1"})} == {False}
    assert next(candidates({})) == (0, None)
    for others in ({}, {"SLURM_JOB_ID": "1", "SLURM_JOB_GPUS": "0"}):
        assert {as_gpu for _, as_gpu in candidates({"CUDA_VISIBLE_DEVICES": ""} | others)} == {False}


@pytest.mark.slow
def test_parts_in_any_order_make_the_same_dataset(dataset, tmp_path):
    out = tmp_path / "in_parts"
    collect(out, *PRISTINE, "parts=4", "part=3", "jobs=1")
    collect(out, *PRISTINE, "parts=4", "part=1", "shard=0", "jobs=1")
    assert len(sidecars(out)) == 3 + 2
    assert "--array=0,2,4-6,8-10" in printed(*PRISTINE, "parts=4", f"out={out}")
    collect(out, *PRISTINE, "parts=2", "part=0", "jobs=1")
    collect(out, *PRISTINE, "parts=2", "part=1", "jobs=1")
    assert contents(out) == contents(dataset)
    assert "raise parts" in error_line(collect(out, *PRISTINE, "parts=2", "part=2", status=2))


@pytest.fixture(scope="module")
def cluster():
    assert shutil.which("slurmctld"), "install slurmctld, slurmd, slurm-client and munge, with sbin on the PATH"
    with running_cluster() as running:
        yield running


def submit(cluster, out, *arguments, faults=None, **options):
    env = cluster.env | ({"TOY_FAULTS": str(faults)} if faults else {})
    result = tool("submit", "hmmwv", *PRISTINE, f"out={out}", *arguments, env=env, **options)
    return next(iter(re.findall(r"Submitted job (\d+)", result.stdout)), result)


def start_held_task(cluster, tmp_path, *options):
    (tmp_path / "hold").touch()
    job = submit(cluster, tmp_path / "out", "shard=1", "--cpus=2", *options, faults=tmp_path)
    wait_for((tmp_path / "attempts").exists)
    return job, tmp_path / "out" / "logs" / f"{job}_000.log"


@pytest.mark.slurm
def test_an_array_run_equals_a_local_run(cluster, tmp_path):
    """With more shards than array indices, in a folder whose name a shell would mangle."""
    out = tmp_path / """it's "my" $HOME `run` 100%"""
    submit(cluster, out, "shards=5", "--throttle=2", "--mem=1G")
    cluster.drain()
    collect(tmp_path / "local", *PRISTINE, "shards=5")
    assert contents(out, "logs") == contents(tmp_path / "local")

    shutil.rmtree(out / "shard_004")
    job = submit(cluster, out, "shards=5")
    cluster.drain()
    assert [log.name for log in out.glob(f"logs/{job}_*")] == [f"{job}_001.log"]
    assert contents(out, "logs") == contents(tmp_path / "local")


@pytest.mark.slurm
def test_tasks_share_a_shard(cluster, tmp_path):
    job = submit(cluster, tmp_path / "out", "shards=1", "parts=5", "--mem=1G")
    cluster.drain()
    collect(tmp_path / "local", *PRISTINE, "shards=1")
    assert contents(tmp_path / "out", "logs") == contents(tmp_path / "local")
    assert "Shard 0, part 1," in (tmp_path / "out" / "logs" / f"{job}_001.log").read_text()


@pytest.mark.slurm
def test_a_refused_submission_exits_non_zero(cluster, tmp_path):
    assert "invalid partition" in error_line(submit(cluster, tmp_path / "out", "--partition=nowhere", status=2))
    assert not list(tmp_path.iterdir())


@pytest.mark.slurm
@pytest.mark.parametrize("option", ["--time=1", "--partition=normal", "--partition=cancelling"])
def test_a_task_requeues_at_the_time_limit_warning_and_on_pre_emption(cluster, tmp_path, option):
    _, log = start_held_task(cluster, tmp_path, option)
    if "partition" in option:
        cluster("sbatch", "--partition=urgent", "--cpus-per-task=2", "--output=/dev/null", "--wrap=true")
    wait_for(lambda: "Stopped." in log.read_text())
    (tmp_path / "hold").unlink()
    wait_for(lambda: "The data is in" in log.read_text())
    cluster.drain()
    assert re.search("attempt 1.*Stopped.*attempt 2", log.read_text(), re.DOTALL)
    assert [shard["complete"] for shard in tool_json("status", tmp_path / "out")["shards"]] == [False, True, False]


@pytest.mark.slurm
def test_a_cancelled_task_stays_cancelled(cluster, tmp_path):
    job, log = start_held_task(cluster, tmp_path)
    cluster("scancel", job)
    cluster.drain()
    assert "Stopped." in log.read_text()
    assert "JobState=CANCELLED" in cluster("scontrol", "show", "job", job)


@pytest.mark.slurm
def test_one_exclusive_task_runs_all_shards_on_all_cpus(cluster, tmp_path, pristine):
    job = submit(cluster, tmp_path / "out", "--tasks=1", "--sbatch=--exclusive")
    cluster.drain()
    [log] = (tmp_path / "out" / "logs").glob(f"{job}_*")
    assert log.read_text().count("jobs=2") == 3
    assert contents(tmp_path / "out", "logs") == contents(pristine)


@pytest.mark.slurm
def test_an_episode_longer_than_the_time_limit_does_not_requeue_for_ever(cluster, tmp_path):
    """The test gives the limit's warning itself, which spares waiting a minute for each."""
    job, log = start_held_task(cluster, tmp_path)
    for attempt in range(1, 5):
        wait_for(lambda attempt=attempt: log.read_text().count("Collecting") == attempt)
        cluster("scancel", "--batch", "--signal=USR1", job)
    wait_for(lambda: "raise --time" in log.read_text())
    cluster.drain()
    assert "JobState=FAILED" in cluster("scontrol", "show", "job", job)


@pytest.mark.slurm
def test_a_full_queue_is_reported_while_sbatch_waits(cluster, tmp_path):
    while cluster("timeout", "2", "sbatch", "--hold", "--array=0-2", "--output=/dev/null", "--wrap=true"):
        pass
    with start("-m", "collectors", "submit", "hmmwv", *PRISTINE, f"out={tmp_path}/out", env=cluster.env) as waiting:
        assert "--tasks" in waiting.stderr.readline()
        waiting.terminate()
    cluster("scancel", "--me")
    assert not list(tmp_path.iterdir())
