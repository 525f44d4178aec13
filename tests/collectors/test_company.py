"""A worker has several episodes under way, and none of them suffers from another."""

import os
import signal

import psutil
import pytest

from collectors.run.collection import Collection
from collectors.run.config import compose
from tests.support import collect, constant, contents, scenario, sidecars, start, wait_for, write_scenarios

_LONG = "driver=ou", "episodes=20", "shards=1", "driver.duration_s=210", "simulation.record_step_s=0.1", "jobs=1"


def company(*overrides):
    collection = Collection(compose("hmmwv", [*overrides, "out=unused"]))
    return collection.scene.company(next(iter(collection.specs(0))).scenario)


def test_long_episodes_and_soil_have_a_worker_to_themselves():
    assert company() == 8
    assert 1 < company("driver=ou", "driver.duration_s=600") < 8
    assert company("driver=ou", "driver.duration_s=3600") == company("terrain=scm") == 1
    assert company("engine.solver=direct") == 1


def test_an_episode_that_fails_takes_no_other_with_it(tmp_path):
    drives = [scenario(f"drive_{number}", 2.0, throttle=constant(number / 10)) for number in range(6)]
    drives[3]["start"] = {"x_m": 50, "speed_mps": 5}
    wall = "obstacles.placed=[{kind:box,x_m:53,size_m:[2,9,3]}]"
    result = collect(
        tmp_path / "out", f"scenario_file={write_scenarios(tmp_path / 'in.json', *drives)}", wall, "jobs=1", status=1
    )
    assert [line.split()[1] for line in result.stderr.splitlines() if line.startswith("warning")] == ["drive_3"]
    assert [each.stem for each in sidecars(tmp_path / "out")] == [f"drive_{number}" for number in (0, 1, 2, 4, 5)]


@pytest.mark.slow
def test_a_run_in_lanes_survives_its_workers_death_and_gives_the_files_of_single_episodes(tmp_path):
    """Those that were under way are tried again alone, and so without lanes."""
    collect(tmp_path / "whole", *_LONG)
    with start("-m", "collectors.hmmwv", f"out={tmp_path / 'killed'}", *_LONG) as run:
        wait_for(lambda: len(sidecars(tmp_path / "killed")) >= 8)
        worker = max(psutil.Process(run.pid).children(), key=lambda each: each.memory_info().rss)
        os.kill(worker.pid, signal.SIGKILL)
        stderr = run.communicate(timeout=300)[1]
    assert run.returncode == 0
    assert 1 < stderr.count("succeeded on its retry") <= 8
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")
