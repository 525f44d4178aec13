"""The native vector environment gives what Gymnasium's own does with single ones."""

import contextlib
import gc

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from collectors import make_env, open_dataset
from collectors.envs import Record, TrackPath
from collectors.envs.vector import ChronoVectorEnv
from tests.support import tool

_SEEN = ["speed_mps", "tire_fl_force_wheel_fx_n", "gear", "imu_gyro_z_radps", "terrain_patch_m", "time_s"]
_VARIED = ["terrain=bumpy", "randomize=mild", "sensors=consumer", "channels=[powertrain,terrain]"]


def fast_enough(now, action):
    return float(now.speed_mps) - action[2], now.speed_mps > 0.6


def both(name, count, mode=AutoresetMode.NEXT_STEP, **keys):
    name = f"collectors.envs:ChronoCollect/{name}-v0"
    ours = gymnasium.make_vec(name, count, autoreset_mode=mode, **keys)
    assert isinstance(ours, ChronoVectorEnv)
    return ours, gymnasium.make_vec(name, count, "sync", {"autoreset_mode": mode}, disable_env_checker=True, **keys)


def assert_alike(pair, steps):
    """Returns how many episodes ended."""
    ended = 0
    assert data_equivalence(*(each.reset(seed=5) for each in pair), exact=True)
    pair[0].action_space.seed(0)
    for _ in range(steps):
        actions = 1.2 * pair[0].action_space.sample()
        ours, theirs = (each.step(actions) for each in pair)
        assert data_equivalence(ours, theirs, exact=True)
        ended += (mask := ours[2] | ours[3]).sum()
        if mask.any() and pair[0].metadata["autoreset_mode"] == AutoresetMode.DISABLED:
            assert data_equivalence(*(each.reset(options={"reset_mask": mask}) for each in pair), exact=True)
    return ended


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.slow
def test_members_equal_single_environments_in_every_autoreset_mode(mode):
    pair = both("Hmmwv", 11, mode, overrides=_VARIED, observe=_SEEN, reward=fast_enough, duration_s=1.02)
    assert assert_alike(pair, 45) >= 22


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("Hmmwv", {"flat": True}),
        ("HmmwvReachGoal", {}),
        ("Arm", {}),
        ("Tabletop", {"cameras": "none", "observe": ["objects", "contacts", "tip_x_m"]}),
    ],
)
@pytest.mark.slow
def test_other_observations_and_scenes_equal_single_ones_too(name, keys):
    assert assert_alike(both(name, 3, duration_s=0.4, **keys), 24) >= 3


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.slow
def test_record_takes_it_and_every_step_replays(mode, tmp_path):
    keys = {"autoreset_mode": mode, "duration_s": 0.25, "reward": fast_enough}
    envs = Record(gymnasium.make_vec("ChronoCollect/Hmmwv-v0", 4, **keys), tmp_path / "out")
    envs.reset(seed=0)
    earned = sum(envs.step(envs.action_space.sample())[1].sum() for _ in range(8))
    envs.close()
    episodes = list(open_dataset(tmp_path / "out"))
    assert len(episodes) == 8
    assert sum(each.metadata["total_reward"] for each in episodes) == pytest.approx(earned)
    tool("verify", tmp_path / "out")
    tool("replay", tmp_path / "out", episodes[0].id)


def test_bad_use_is_refused_before_any_member_moves(tmp_path):
    envs = gymnasium.make_vec("ChronoCollect/Hmmwv-v0", 2, autoreset_mode="Disabled", duration_s=0.1, flat=True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((2, 3)))
    with pytest.raises(ValueError, match="reset all at first"):
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset(seed=0)
    for actions in (np.zeros((3, 3)), np.zeros(3), [[0, 0, 0], [0, np.nan, 0]], "fast"):
        with pytest.raises(ValueError, match=r"give finite numbers as \(2, 3\)"):
            envs.step(actions)
    assert [envs.step(np.zeros((2, 3)))[3].tolist() for _ in range(2)] == [[False, False], [True, True]]
    before = envs.reset(options={"reset_mask": np.array([True, False])})[0]
    with pytest.raises(gymnasium.error.ResetNeeded, match="time_limit"):
        envs.step(np.zeros((2, 3)))
    assert envs.call("observe")[0].tolist() == before[0].tolist()
    with pytest.raises(ValueError, match="put other wrappers around Record"):
        Record(gymnasium.wrappers.vector.NormalizeReward(envs), tmp_path)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_refused_record_leaves_the_environment_open(tmp_path):
    envs = gymnasium.wrappers.vector.NormalizeReward(gymnasium.make_vec("ChronoCollect/Hmmwv-v0", 2))
    with contextlib.suppress(ValueError):
        Record(envs, tmp_path)
    gc.collect()
    assert not envs.closed


@pytest.mark.slow
def test_rollouts_in_lanes_are_single_steps_also_where_some_end_early():
    path = TrackPath([[0, 0], [6, 0]], speed_mps=5, tolerance_m=1.5)
    env = make_env("hmmwv", *_VARIED, observe=_SEEN, reward=path)
    env.reset(seed=0, options={"start": {"speed_mps": 5}})
    saved, actions = env.snapshot(), np.random.default_rng(0).uniform((-1, 0, -1), 1, (19, 1, 3)).repeat(24, axis=1)
    tried = env.rollouts(saved, actions)
    assert set(tried.end_reasons) == {None, "success"}
    for sample, own in enumerate(actions):
        env.restore(saved)
        for step, action in enumerate(own):
            seen, reward = (env.observe(), 0.0) if env.end_reason else env.step(action)[:2]
            assert all(np.array_equal(tried.observed[name][sample, step], seen[name]) for name in _SEEN)
            assert tried.rewards[sample, step] == reward
        assert (tried.steps[sample], tried.end_reasons[sample]) == (len(env.attempt.steps), env.end_reason)
