"""`submit` and the array script. The tests marked `slurm` start and stop a cluster of their own."""

import re
import shlex
import shutil

import pytest

from tests.slurm_cluster import running_cluster
from tests.support import PRISTINE, collect, contents, environment, error_line, sidecars, tool, tool_json, wait_for


def printed(*arguments):
    # Without a PATH, a real cluster's MaxArraySize cannot change the result.
    return shlex.split(tool("submit", "hmmwv", *arguments, "--print", env=environment(PATH="")).stdout)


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


def test_the_soil_recipe_is_an_array(tmp_path):
    command = printed("+dataset=hmmwv_crm", f"out={tmp_path}/out")
    assert "--array=0-99" in command
    assert "--array=0-6" in printed("+dataset=hmmwv_crm", "limit=7", f"out={tmp_path}/out")
    assert "--array=0" in printed("+dataset=hmmwv_crm", "parts=1", f"out={tmp_path}/out")

    (tmp_path / "mine.sbatch").write_text('"$@" "shard=$shard"')
    own = "+dataset=hmmwv_crm", f"out={tmp_path}/out", f"--script={tmp_path}/mine.sbatch"
    assert "--array=0" in printed(*own)
    assert "runs whole shards" in error_line(tool("submit", "hmmwv", "parts=4", *own, "--print", status=2))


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
