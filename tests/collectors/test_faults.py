"""Real processes, killed, starved and doubled."""

import os
import random
import resource
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support import (
    PRISTINE,
    collect,
    contents,
    environment,
    python,
    read_json,
    sidecars,
    start,
    tool_json,
    wait_for,
)


def episode_id(number):
    return f"hmmwv_bumpy_seed1_{number:06d}"


@contextmanager
def collecting(out, *overrides, **options):
    command = "-m", "collectors.hmmwv", *PRISTINE, f"out={out}", *overrides
    with start(*command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def survivors(session):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@pytest.fixture
def faults(tmp_path):
    (tmp_path / "faults").mkdir()
    (tmp_path / "faults" / "attempts").touch()
    return tmp_path / "faults"


def faulty(faults):
    return environment(TOY_FAULTS=str(faults))


def attempts(faults):
    return Counter((faults / "attempts").read_text().split())


@pytest.mark.slow
def test_fifty_sigkills_change_nothing(tmp_path):
    rng, out, size = random.Random(0), tmp_path / "killed", ("episodes=2400", "shards=80", "jobs=2")
    for kill in range(50):
        done = len(sidecars(out))
        with collecting(out, *size) as process:
            if kill == 0:  # while the folder is being set up
                wait_for(out.exists, every_s=0.0005)
            elif kill % 3 == 0:
                time.sleep(rng.uniform(0, 0.8))
            else:
                wait_for(lambda: len(sidecars(out)) > done, every_s=0.001)  # noqa: B023
                time.sleep(rng.uniform(0, 0.02))
            assert process.poll() is None
            # The whole job, as a cluster kills it, or the parent alone, as the out-of-memory killer does.
            (os.killpg if kill % 2 else os.kill)(process.pid, signal.SIGKILL)
        wait_for(lambda: not survivors(process.pid), 20)
    collect(out, *PRISTINE, *size)
    collect(tmp_path / "undisturbed", *PRISTINE, *size)
    assert contents(out) == contents(tmp_path / "undisturbed")


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM)]
)
@pytest.mark.slow
def test_a_signal_ends_the_run_and_says_how_to_resume(tmp_path, faults, pristine, send, number):
    (faults / episode_id(6)).write_text("hang")
    with collecting(tmp_path / "out", "jobs=2", env=faulty(faults)) as process:
        wait_for(lambda: attempts(faults)[episode_id(6)])
        send(process.pid, number)
        stderr = process.communicate(timeout=20)[1]
    assert process.returncode == 128 + number
    assert "Traceback" not in stderr
    wait_for(lambda: not survivors(process.pid), 20)
    command = stderr.splitlines()[-1].partition("To resume, run the same command: python ")[2]
    python(*shlex.split(command))
    assert contents(tmp_path / "out") == contents(pristine)


@pytest.mark.slow
def test_ctrl_c_while_workers_start_prints_no_traceback(tmp_path):
    with collecting(tmp_path, "jobs=2") as process:
        wait_for(lambda: len(survivors(process.pid)) >= 5, every_s=0.005)
        os.killpg(process.pid, signal.SIGINT)
        stderr = process.communicate(timeout=20)[1]
    assert (process.returncode, "Traceback" in stderr) == (130, False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
@pytest.mark.slow
def test_a_hung_worker_does_not_outlive_a_killed_parent(tmp_path, faults):
    (faults / episode_id(0)).write_text("hang")
    with collecting(tmp_path / "out", "jobs=1", env=faulty(faults)) as process:
        wait_for(lambda: attempts(faults))
        assert len(survivors(process.pid)) > 1
        process.kill()
    wait_for(lambda: not survivors(process.pid), 20)


@pytest.mark.parametrize(
    ("fault", "recorded"),
    [
        ("segfault", "signal 11"),
        ("kill", "signal 9"),
        pytest.param("hang", "hung", marks=pytest.mark.slow),
        ("raise", "toy broke"),
    ],
)
@pytest.mark.slow
def test_a_bad_worker_costs_one_retry_and_then_a_recorded_failure(tmp_path, faults, pristine, fault, recorded):
    out, unlucky, doomed = tmp_path / "out", episode_id(3), episode_id(4)
    (faults / unlucky).write_text(fault)
    (faults / doomed).write_text(f"{fault} {fault}")
    patience = ["stall_timeout_s=8"] if fault == "hang" else []
    assert "1 episodes failed" in collect(out, *PRISTINE, "jobs=2", *patience, env=faulty(faults), status=1).stdout
    assert attempts(faults) == {episode_id(number): 1 for number in range(18)} | {unlucky: 2, doomed: 2}
    errors = read_json(out / "shard_001/failures" / f"{doomed}.json")["errors"]
    assert [recorded in error for error in errors] == [True, True]
    status = tool_json("status", out)
    assert (status["done"], status["failed"], status["missing"]) == (17, 1, 0)
    assert [shard["complete"] for shard in status["shards"]] == [True, False, True]

    (faults / "attempts").write_text("")
    collect(out, *PRISTINE, env=faulty(faults))
    assert attempts(faults) == {doomed: 1}
    assert contents(out) == contents(pristine)


@pytest.mark.parametrize(("fault", "starts"), [("compile", 2), ("compile_in_vain", 1)])
def test_a_worker_that_fills_the_kernel_cache_is_replaced_once_and_that_is_no_failure(
    tmp_path, faults, pristine, fault, starts
):
    (faults / episode_id(3)).write_text(f"{fault} {fault} {fault}")
    result = collect(tmp_path / "out", *PRISTINE, "jobs=1", env=faulty(faults))
    assert attempts(faults) == {episode_id(number): 1 for number in range(18)} | {episode_id(3): starts}
    assert "warning" not in result.stdout + result.stderr
    assert contents(tmp_path / "out") == contents(pristine)


def test_a_file_that_cannot_grow_stops_the_run_and_corrupts_nothing(dataset, pristine):
    for path in sidecars(dataset)[:3]:
        path.with_suffix(".parquet").unlink()
        path.unlink()
    result = collect(
        dataset, *PRISTINE, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000,) * 2)
    )
    assert "File too large" in result.stderr.splitlines()[-1]
    assert not list(dataset.rglob("*.tmp"))
    collect(dataset, *PRISTINE)
    assert contents(dataset) == contents(pristine)


@pytest.mark.parametrize(("options", "said"), [("size=420k", "No space left on device"), ("ro", "Read-only")])
@pytest.mark.slow
def test_a_full_or_read_only_disk_gives_a_clear_error(tmp_path, pristine, options, said):
    """On a real file system, mounted in a namespace of its own and copied out before that ends."""
    disk, copy = tmp_path / "disk", tmp_path / "copy"
    disk.mkdir()
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if (
        sys.platform != "linux"
        or subprocess.run([*namespace, 'mount -t tmpfs none "$0"', disk], check=False).returncode
    ):
        pytest.skip("this machine does not let a test mount a file system")
    script = f'mount -t tmpfs -o {options} none {disk}; "$@"; status=$?; cp -r {disk} {copy}; exit $status'
    line = collect(disk, *PRISTINE, prefix=[*namespace, script, "sh"], status=1).stderr.splitlines()[-1]
    assert line.startswith(f"error: {disk}")
    assert said in line
    assert bool(sidecars(copy)) == (options != "ro")
    collect(copy, *PRISTINE)
    assert contents(copy) == contents(pristine)


@pytest.mark.slow
def test_twin_runs_cannot_corrupt_a_shard_even_if_their_rows_differ(tmp_path):
    size, folders = ("episodes=150", "shards=1", "jobs=1"), [tmp_path / "first", tmp_path / "second"]
    for faults in folders:
        faults.mkdir()
        (faults / "hold").touch()
    for number in range(150):
        (folders[1] / episode_id(number)).write_text("other_processor")
    first, second = (collecting(tmp_path / "out", *size, env=faulty(faults)) for faults in folders)
    with first as one, second as other:
        wait_for(lambda: all((faults / "attempts").exists() for faults in folders))
        for faults in folders:
            (faults / "hold").unlink()
        for twin in (one, other):
            assert "Wrote 150 episodes" in twin.communicate(timeout=120)[0]
            assert twin.returncode == 0
    result = tool_json("verify", tmp_path / "out")
    assert (result["ok"], result["complete"], result["episodes"]) == (True, True, 150)
    assert not list((tmp_path / "out").rglob(".*"))
