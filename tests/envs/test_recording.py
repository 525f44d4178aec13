"""What an agent does becomes an ordinary dataset."""

from contextlib import suppress
from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import make_env, open_dataset
from collectors.envs import ReachGoal, Record, recorded_folder
from collectors.envs.attempt import Steps
from collectors.store.folder import DatasetFolder
from collectors.store.shard import Shard
from collectors.store.spec import split_of
from collectors.tools.verify.dataset import check_dataset
from scenarios.vehicles.running.world import VehicleWorld
from tests.envs.cases import CASES, gentle_actions
from tests.support import contents, flip_a_bit, in_process, python, sidecars, tool, tool_json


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


def test_a_rollover_is_recorded_as_an_outcome(tmp_path):
    with Record(make_env("hmmwv", "terrain.friction=2", "start.speed_mps=20"), tmp_path) as env:
        env.reset(seed=0)
        while not env.step([0.5, 1, 0])[2]:
            pass
    [episode] = open_dataset(tmp_path)
    assert (episode.end_reason, episode.broke_down) == ("rollover", False)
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
    with pytest.raises(ValueError, match="an environment of ours"):
        Record(gymnasium.make("CartPole-v1"), tmp_path / "new")
    assert contents(tmp_path) == before


def only(folder):
    [episode] = open_dataset(folder)
    return episode


def test_a_success_is_stored_with_its_rewards_and_its_goal(tmp_path):
    with Record(make_env("hmmwv", reward=ReachGoal((2.0, 0.0), 0.5)), tmp_path) as env:
        env.reset(seed=0)
        steps = [env.step([0, 1, 0])]
        while not steps[-1][2]:
            steps.append(env.step([0, 1, 0]))
    episode, rewards = only(tmp_path), [step[1] for step in steps]
    assert (episode.end_reason, episode.broke_down, episode.metadata["rewards"]) == ("success", False, rewards)
    assert episode.metadata["total_reward"] == pytest.approx(sum(rewards))
    goal = {"reward": "ReachGoal", "goal_m": [2, 0], "tolerance_m": 0.5, "columns": ["pos_x_m", "pos_y_m"]}
    assert episode.metadata["goal"] == goal
    assert [in_process("verify", tmp_path), in_process("replay", tmp_path, episode.id)] == [0, 0]
    in_process("release", tmp_path, "--out", tmp_path / "release")
    assert (only(tmp_path / "release").metadata["rewards"], only(tmp_path / "release").end_reason) == (
        rewards,
        "success",
    )


@dataclass
class Line:
    x_m: float

    def __call__(self, now, action):
        return -abs(now.pos_x_m - self.x_m), self.x_m == 0


def test_one_motion_is_stored_under_each_goal_that_it_had_and_in_one_split(tmp_path):
    with Record(make_env("hmmwv", reward=(line := Line(0)), validation_ratio=0.5), tmp_path) as env:
        for number, line.x_m in enumerate((10, 0, 20, 30, 30)):
            drive(env, 0, 1, episode=number, start={})
    found = [
        (each.metadata["goal"]["x_m"], round(each.metadata["total_reward"]), each.end_reason)
        for each in open_dataset(tmp_path)
    ]
    assert found == [(10, -10, "time_limit"), (0, 0, "success"), (20, -20, "time_limit"), (30, -30, "time_limit")]
    assert len({each.split for each in open_dataset(tmp_path)}) == 1


def test_a_trial_that_is_never_undone_is_not_recorded_either(tmp_path):
    with Record(make_env("hmmwv"), tmp_path) as env:
        drive(env, 0, 3)
        env.unwrapped.step([1, 1, 0])
    assert len(only(tmp_path).metadata["rewards"]) == 3


class Twice(gymnasium.Wrapper):
    """It has a reward and a goal of its own."""

    def step(self, action):
        seen, _, _, _, info = [self.env.step(action) for _ in range(2)][-1]
        return seen, 7.0, bool(seen["pos_x_m"] > 0.1), False, info | {"is_success": seen["pos_x_m"] > 0.1}


def test_an_inner_wrappers_reward_and_success_count(tmp_path):
    with Record(Twice(make_env("hmmwv")), tmp_path) as env:
        env.reset(seed=0)
        while not env.step([0, 1, 0])[2]:
            pass
    assert (only(tmp_path).end_reason, only(tmp_path).metadata["rewards"][:4]) == ("success", [0, 7, 0, 7])


@given(st.lists(st.integers(1, 300), max_size=6))
def test_steps_keep_every_action_and_each_reward_once(counts):
    steps, actions, rewards = Steps(), [], []
    for count in counts:
        for _ in range(count):
            steps = steps.then(np.array([float(len(actions))]), -1.0)
            actions.append(len(actions))
        steps, rewards = steps.rewarded(count, 2.0), [*rewards, *[0] * (count - 1), 2]
        assert (len(steps), steps.rows.T.tolist()) == (len(actions), [actions, rewards])
        assert len(steps.latest) <= 256


@pytest.mark.parametrize(
    "name", ["hmmwv", *(pytest.param(each, marks=pytest.mark.slow) for each in ("arm", "tabletop"))]
)
def test_each_rollout_from_one_snapshot_is_stored_as_it_would_be_alone(name, tmp_path):
    def roll_out(env, seed):
        for action in gentle_actions(env, 3, seed):
            env.step(action)

    with Record(CASES[name].env(), tmp_path / "branched") as env:
        drive(env, 0, 2, episode=1)
        saved = env.unwrapped.snapshot()
        for seed in range(1, 6):
            env.unwrapped.restore(saved)
            roll_out(env, seed)
    with Record(CASES[name].env(), tmp_path / "plain") as env:
        for seed in range(1, 6):
            drive(env, 0, 2, episode=1)
            roll_out(env, seed)
    branched, plain = (open_dataset(tmp_path / each) for each in ("branched", "plain"))
    assert len(branched) == 5
    assert all(each.table().equals(plain[each.id].table()) for each in branched)


def test_a_repeat_is_said_once(tmp_path, caplog):
    with Record(make_env("hmmwv"), tmp_path) as env:
        for _ in range(3):
            drive(env, 0, 1)
    assert (len(open_dataset(tmp_path)), caplog.text.count("is stored once")) == (1, 1)


def test_an_interrupt_within_a_step_keeps_the_steps_before_it(tmp_path, monkeypatch):
    def interrupted(world):
        monkeypatch.undo()
        raise KeyboardInterrupt

    with Record(make_env("hmmwv"), tmp_path) as env:
        drive(env, 0, 4)
        monkeypatch.setattr(VehicleWorld, "look", interrupted)
        with pytest.raises(KeyboardInterrupt):
            env.step([0, 1, 0])
    assert (only(tmp_path).rows, in_process("replay", tmp_path, only(tmp_path).id)) == (21, 0)


@pytest.mark.parametrize("ending", ["", pytest.param("del env; import os; os._exit(0)", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_the_last_episode_needs_no_close(ending, tmp_path):
    program = f"""
from gymnasium.wrappers import TimeLimit
from collectors import make_env
from collectors.envs import Record
env = TimeLimit(Record(make_env("hmmwv"), "data"), 3)
env.reset(seed=0)
while not env.step([0, 1, 0])[3]:
    pass
{ending}
"""
    assert not python("-c", program, cwd=tmp_path).stderr
    assert only(tmp_path / "data").rows == 16


class Killed(BaseException):
    pass


@pytest.mark.parametrize("writes", range(9))
def test_a_kill_at_any_write_leaves_a_whole_folder(writes, tmp_path, monkeypatch):
    """Shards of two episodes, so that the kill can also come while a new one is begun."""
    monkeypatch.setattr(recorded_folder, "EPISODES_PER_SHARD", 2)
    env, write, left = Record(make_env("hmmwv"), tmp_path), Shard.write, iter(range(writes))
    drive(env, 0, 1)
    env.reset()

    def write_until_killed(*arguments, **options):
        if next(left, None) is None:
            raise Killed
        return write(*arguments, **options)

    with monkeypatch.context() as patched, suppress(Killed):
        patched.setattr(Shard, "write", write_until_killed)
        for seed in range(1, 9):
            drive(env, seed, 1)
    env._recorder._unwritten = None
    before = open_dataset(tmp_path)
    assert (before.complete, check_dataset(DatasetFolder.open(tmp_path)).problems) == (True, [])
    with Record(make_env("hmmwv"), tmp_path) as env:
        for seed in (20, 21, 22):
            drive(env, seed, 1)
    assert len(open_dataset(tmp_path)) == len(before) + 3
    assert all(len((shard.index() or {})["episodes"]) == len(shard.done_ids()) for shard in shards_of(tmp_path))


def shards_of(folder):
    return map(DatasetFolder.open(folder).shard, DatasetFolder.open(folder).shard_numbers())


def test_it_is_complete_after_a_repair(tmp_path):
    with Record(make_env("hmmwv"), tmp_path) as env:
        for seed in range(3):
            drive(env, seed, 1)
    flip_a_bit(sidecars(tmp_path)[0].with_suffix(".parquet"))
    assert "collector" not in tool("verify", tmp_path, "--repair").stdout
    assert (tool_json("status", tmp_path)["complete"], len(open_dataset(tmp_path))) == (True, 2)
    assert [in_process("verify", tmp_path), in_process("release", tmp_path, "--out", tmp_path / "release")] == [0, 0]


def test_a_write_looks_at_the_last_shard_only(tmp_path, monkeypatch):
    monkeypatch.setattr(recorded_folder, "EPISODES_PER_SHARD", 1)
    with Record(make_env("hmmwv"), tmp_path) as env:
        for seed in range(6):
            drive(env, seed, 1)
        done_ids, listed = Shard.done_ids, []
        monkeypatch.setattr(Shard, "done_ids", lambda shard: listed.append(shard.path.name) or done_ids(shard))
    assert listed == ["shard_004", "shard_005"]
