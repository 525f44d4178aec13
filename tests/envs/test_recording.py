"""What an agent does becomes an ordinary dataset."""

import gymnasium
import numpy as np
import pytest

from collectors import make_env, open_dataset
from collectors.envs import Record
from collectors.store.folder import DatasetFolder
from collectors.store.spec import split_of
from collectors.tools.verify.dataset import check_dataset
from tests.envs.cases import CASES, gentle_actions
from tests.support import contents, in_process, python, tool, tool_json


def drive(env, seed, steps, **options):
    info = env.reset(seed=seed, options=options)[1]
    for action in gentle_actions(env, steps, seed):
        if not info["end_reason"]:
            info = env.step(action)[4]
    return info


@pytest.mark.parametrize(
    "name", [name if name == "hmmwv" else pytest.param(name, marks=pytest.mark.slow) for name in CASES]
)
def test_it_verifies_replays_and_releases(name, tmp_path):
    case, data, release = CASES[name], tmp_path / "data", tmp_path / "release"
    with Record(case.env(duration_s=6 * case.control_step_s), data) as env:
        drive(env, 0, 6, episode=3)
        drive(env, 1, 3)  # cut short by the next reset
        env.reset(seed=2)  # no step, and so no episode
        drive(env, 3, 2)  # cut short by closing
    dataset = open_dataset(data)
    assert (len(dataset), dataset.complete) == (3, True)
    for episode, (seed, steps) in zip(
        sorted(dataset, key=lambda each: each.rows), [(3, 2), (1, 3), (0, 6)], strict=True
    ):
        every = round(case.control_step_s / np.diff(episode.numpy(["time_s"]), axis=0)[0, 0])
        actions = episode.numpy(env.unwrapped.action_columns)[::every]
        assert np.array_equal(actions[:steps], gentle_actions(env, steps, seed).astype(np.float32))
        assert len(actions) == steps + (case.collector in ("hmmwv", "wheeled", "m113"))
        assert in_process("replay", data, episode.id) == 0
    assert not in_process("release", data, "--out", release)
    tool("replay", release, dataset.ids[0])
    assert [in_process("verify", path) for path in (data, release)] == [0, 0]


def test_rounds_add_to_a_folder_and_keep_the_split_of_their_start(tmp_path):
    for seeds in ([0, 1], [1, *range(2, 12)]):
        with Record(make_env("hmmwv", duration_s=0.1, validation_ratio=0.5), tmp_path) as env:
            for seed in seeds:
                drive(env, seed, 2, episode=seed % 6)
    dataset = open_dataset(tmp_path)
    assert (len(dataset), dataset.complete, check_dataset(DatasetFolder.open(tmp_path)).problems) == (12, True, [])
    parents = [episode.metadata["spec"]["scenario"]["takeover"]["parent"] for episode in dataset]
    assert [episode.split for episode in dataset] == [split_of(parent, 0.5) for parent in parents]
    assert {episode.split for episode in dataset} == {"train", "val"}


def test_the_same_motion_is_never_in_both_splits(tmp_path):
    with Record(make_env("hmmwv", "sensors=consumer", validation_ratio=0.5), tmp_path) as env:
        for episode in range(8):
            drive(env, 0, 2, episode=episode, start={})
    assert len(open_dataset(tmp_path)) == 1


def test_what_a_planner_tries_out_is_not_recorded(tmp_path):
    for folder, tries in (("plain", 0), ("planned", 2)):
        with Record(make_env("hmmwv", duration_s=0.2), tmp_path / folder) as env:
            env.reset(seed=0)
            for action in gentle_actions(env, 4):
                saved = env.unwrapped.snapshot()
                for _ in range(tries):
                    env.unwrapped.step([1, 1, 0])
                    env.unwrapped.restore(saved)
                env.step(action)
    assert contents(tmp_path / "planned") == contents(tmp_path / "plain")


def test_a_breakdown_is_recorded_as_one(tmp_path):
    with Record(make_env("hmmwv", "terrain.friction=2", "start.speed_mps=20"), tmp_path) as env:
        env.reset(seed=0)
        while not env.step([0.5, 1, 0])[2]:
            pass
    [episode] = open_dataset(tmp_path)
    assert (episode.end_reason, episode.broke_down) == ("rollover", True)
    tool("replay", tmp_path, episode.id)


@pytest.mark.slow
def test_the_members_of_a_vector_environment_share_a_folder(tmp_path):
    program = """
import functools, gymnasium, numpy as np
from collectors.envs import Record
wrappers = [functools.partial(Record, out="data")]
envs = gymnasium.make_vec("ChronoCollect/Hmmwv-v0", 3, "async", wrappers=wrappers, duration_s=0.1)
envs.reset(seed=0)
for step in range(30):
    envs.step(np.float32([[0, step / 30, 0], [0, step / 30, 0], [0.1, step / 30, 0]]))  # the first two are twins
envs.close()
"""
    python("-c", program, cwd=tmp_path)
    found = tool_json("verify", tmp_path / "data")
    assert (found["ok"], found["complete"], len(open_dataset(tmp_path / "data"))) == (True, True, 20)


def test_another_dataset_is_never_added_to(dataset, tmp_path):
    with Record(make_env("hmmwv"), tmp_path / "ours") as env:
        drive(env, 0, 1)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="record into a new folder"):
        Record(make_env("hmmwv"), dataset)
    with pytest.raises(ValueError, match=r"terrain\.friction"):
        Record(make_env("hmmwv", "terrain.friction=0.5"), tmp_path / "ours")
    with pytest.raises(ValueError, match="wrap each of its members"):
        Record(gymnasium.make("CartPole-v1"), tmp_path / "new")
    assert contents(tmp_path) == before
