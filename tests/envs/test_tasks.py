"""The ready tasks, flat observations and rollouts."""

import json
import pickle

import gymnasium
import numpy as np
import pytest

from collectors import make_env, open_dataset
from collectors.envs import ReachGoal, Record
from collectors.envs.tasks import TASKS
from drivers.arm_geometry import JOINTS
from tests.support import tool_json

every_task = pytest.mark.parametrize(
    "task", [pytest.param(name, marks=[pytest.mark.slow] * (name != "HmmwvReachGoal")) for name in TASKS]
)


def make(task, **keys):
    return gymnasium.make(f"ChronoCollect/{task}-v0", **keys)


def played(env, policy, seed):
    """The rewards, and the last info."""
    (seen, info), rewards = env.reset(seed=seed), []
    while not info["end_reason"]:
        seen, reward, _, _, info = env.step(np.clip(policy(seen), -1, 1))
        rewards.append(reward)
    return np.array(rewards), info


def to_the_place(seen):
    """It knows only what is shown: the bearing, and the speed in units of 5 m/s."""
    return 2 * seen[1], 0.2 + 2 * (0.8 - seen[5])


def along_the_path(seen):
    return 2.5 * seen[6], 0.15 + 1.5 * seen[9]


def to_the_point(seen):
    """It aims the yaw and damps it, and moves the next two joints' targets along Newton's way."""
    (out_m, across_m, down_m), (q, qd, qcmd) = 2 * seen[:3], seen[7:].reshape(3, JOINTS)
    upper, lower = 2.54 * np.exp(1j * q[1]), 3.0 * np.exp(1j * (q[1] - q[2]))
    motions = 1j * np.array([upper + lower, -lower])
    jacobian = np.array([motions.real, motions.imag])
    turns = np.linalg.solve(jacobian.T @ jacobian + 0.02 * np.eye(2), jacobian.T @ (out_m, -down_m))
    yaw_rad = q[0] + np.arctan2(across_m, (upper + lower).real + out_m) - 0.4 * qd[0]
    return 20 * (yaw_rad - qcmd[0]), *2.5 * turns, -qcmd[3]


@every_task
@pytest.mark.filterwarnings("error::UserWarning:stable_baselines3")
@pytest.mark.slow
def test_it_passes_the_checker_of_stable_baselines(task):
    from stable_baselines3.common.env_checker import check_env

    check_env(env := make(task, duration_s=1).unwrapped)
    assert (env.observation_space.dtype, len(env.observation_space.shape)) == (np.float32, 1)


@every_task
def test_each_episode_has_its_goal_and_no_step_costs_anything(task):
    env, goals = make(task, duration_s=2), []
    env.action_space.seed(0)
    for seed in (0, 1, 0):
        rewards, _ = played(env, lambda _: env.action_space.sample(), seed)
        goals.append(json.dumps(env.unwrapped.goal))
        assert rewards.min() >= 0
        assert np.abs(env.unwrapped.observe()).max() < 10
    assert goals[0] == goals[2] != goals[1]


@pytest.mark.parametrize(
    ("task", "policy"),
    [
        ("HmmwvReachGoal", to_the_place),
        pytest.param("M113ReachGoal", to_the_place, marks=pytest.mark.slow),
        pytest.param("HmmwvTrackPath", along_the_path, marks=pytest.mark.slow),
        pytest.param("ArmReach", to_the_point, marks=pytest.mark.slow),
    ],
)
def test_what_it_shows_is_enough_to_succeed(task, policy):
    env = make(task, duration_s=60)
    for seed in range(3):
        rewards, info = played(env, policy, seed)
        assert (info["end_reason"], info["is_success"]) == ("success", True)
        assert rewards.sum() == pytest.approx(20, abs=3 if task == "HmmwvTrackPath" else 1e-6)


def test_keys_keep_the_tasks_ground_and_no_goal_lies_at_the_start():
    env = make("HmmwvTraverse", terrain={"friction": 0.5}).unwrapped
    assert (type(env.collection.terrain).__name__, env.collection.terrain.friction) == ("Arena", 0.5)
    env = make("HmmwvReachGoal", overrides="terrain=arena", start={"x_m": 34, "y_m": 34})
    assert min(20 * env.reset(seed=seed)[0][0] for seed in range(6)) > 5


def test_a_snapshot_has_the_goal_and_the_progress():
    env, other = make("HmmwvReachGoal").unwrapped, make("HmmwvReachGoal").unwrapped
    seen = env.reset(seed=3)[0]
    for _ in range(20):
        seen = env.step(to_the_place(seen))[0]
    other.restore(pickle.loads(pickle.dumps(env.snapshot())))
    (ours, reward, *_), (theirs, same, *_) = (each.step(to_the_place(seen)) for each in (env, other))
    assert (ours.tolist(), reward > 0) == (theirs.tolist(), True)
    assert reward == same


@pytest.mark.slow
def test_ppo_trains_by_id_and_a_success_is_recorded_with_its_goal(tmp_path):
    from stable_baselines3 import PPO

    assert PPO("MlpPolicy", "collectors.envs:ChronoCollect/HmmwvReachGoal-v0", n_steps=64).learn(64).num_timesteps == 64
    with Record(make("HmmwvReachGoal", terrain="bumpy"), tmp_path) as env:
        rewards, _ = played(env, to_the_place, 0)
    [episode] = open_dataset(tmp_path)
    assert (episode.end_reason, episode.metadata["rewards"]) == ("success", rewards.tolist())
    assert np.hypot(*episode.numpy(["pos_x_m", "pos_y_m"])[-1] - episode.metadata["goal"]["goal_m"]) < 2.5
    assert tool_json("replay", tmp_path, episode.id)["largest_difference"] == 0


@pytest.mark.parametrize(
    ("task", "keys", "words"),
    [
        ("HmmwvReachGoal", {"observe": ["speed_mps"]}, "has its own observe"),
        ("HmmwvTrackPath", {"control_step_s": 1}, "could pass a goal by"),
        ("HmmwvTrackPath", {"driver": "ou"}, "needs a route"),
        ("HmmwvReachGoal", {"channels": ["contact"]}, "add actuators to channels"),
    ],
)
def test_what_does_not_suit_a_task_is_refused(task, keys, words):
    with pytest.raises(ValueError, match=words):
        make(task, **keys).reset(seed=0)


def test_a_flat_observation_has_the_columns_in_their_order():
    keys = {
        "observe": ["yaw_rad", "terrain_patch_m", "gear"],
        "channels": ["terrain", "powertrain"],
        "terrain": "bumpy",
    }
    flat, plain = make_env("hmmwv", flat=True, **keys), make_env("hmmwv", **keys)
    vector, seen = flat.reset(seed=0)[0], plain.reset(seed=0)[0]
    assert vector in flat.observation_space
    assert vector.tolist() == [seen["yaw_rad"], *seen["terrain_patch_m"].ravel(), seen["gear"]]
    with pytest.raises(ValueError, match="contacts has a varying number of rows"):
        make_env("tabletop", "cameras=none", observe=["contacts"], flat=True)


def test_rollouts_are_the_steps_themselves_and_leave_the_environment_where_it_was():
    env = make_env("hmmwv", "terrain=bumpy", reward=ReachGoal((4, 0), 0.5))
    env.reset(seed=0, options={"start": {"speed_mps": 5}})
    saved, actions = env.snapshot(), np.zeros((2, 20, 3))
    actions[1, :, 2] = 1
    here = env.step([1, 0, 0])[0]
    observed, rewards, steps, end_reasons = env.rollouts(saved, actions)
    assert env.observe() == here
    assert (end_reasons, steps[0] < 20 == steps[1]) == (["success", None], True)
    assert (np.ptp(observed["pos_x_m"][0, steps[0] - 1 :]), rewards[0, steps[0] :].any()) == (0, False)
    env.restore(saved)
    for step, action in enumerate(actions[1]):
        seen, reward, *_ = env.step(action)
        assert ({name: each[1, step] for name, each in observed.items()}, rewards[1, step]) == (seen, reward)
    with pytest.raises(ValueError, match=r"\(samples, steps, 3\)"):
        env.rollouts(saved, actions[0])
