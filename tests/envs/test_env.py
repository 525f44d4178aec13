"""An environment shows what a collector records."""

import re
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from collectors import make_env, simulate
from collectors.envs import Push, ReachGoal, TrackPath
from tests.envs.cases import CASES, every_case, gentle_actions, observable, plain, stored
from tests.support import constant, python, scenario

# These depend on the action, which is not known when they are observed.
OF_THE_COMING_STEP = re.compile(
    r"driver_|(applied_)?action_|act_|.*_next|collision|contact_force_n|tire_.*_(n|nm)$|.*torque_nm"
)


@every_case
def test_an_episodes_actions_give_its_rows_exactly(case):
    table, notes = simulate(case.collector, *case.overrides, number=1)
    names = [name for name in observable(table) if not OF_THE_COMING_STEP.match(name)]
    env = case.env(observe=names)
    every = round(case.control_step_s / np.diff(table["time_s"])[0])
    actions = np.column_stack([table[name] for name in env.action_columns])
    assert np.ptp(actions, axis=0).max() > 0.01

    seen, info = env.reset(options={"episode": 1})
    assert {key: info[key] for key in notes if key.startswith("drawn_")}.items() <= notes.items()
    for row in range(0, len(table), every):
        assert seen in env.observation_space
        assert plain(seen) == {name: stored(table, name, row) for name in names}
        if info["end_reason"]:
            break
        seen, _, _, _, info = env.step(actions[row])
    assert info["end_reason"] == notes["end_reason"]

    # A vehicle's last row has an action too, which no step of the environment takes.
    rows, ours = len(table) - (case.collector in ("hmmwv", "wheeled", "m113")), env.rows()
    assert len(ours) == len(table)
    assert ours.select(observable(table))[:rows].equals(table.select(observable(table))[:rows])


def test_an_observed_tire_force_is_that_of_the_next_step_if_the_action_is_held():
    name = "tire_rl_force_wheel_fx_n"
    env = make_env("hmmwv", observe=[name])
    env.reset(seed=0, options={"start": {"speed_mps": 8}})
    seen = [env.step(action)[0][name] for action in [(0, 0.5, 0), (0, 0.5, 0), (0, 0, 1), (0, 0, 1)]]
    rows = env.rows()[name].to_numpy()
    assert (rows[5], rows[15]) == (seen[0], seen[2])
    assert rows[10] < seen[1] - 100


def test_the_arm_observes_the_step_that_it_has_just_taken():
    env = make_env("arm", observe=["act_0", "q_0", "q_next_0", "qcmd_0"])
    before = env.reset(seed=0)[0]
    after = env.step([0.01, 0, 0, 0])[0]
    assert (after["act_0"], after["q_next_0"]) == (np.float32(0.01), after["q_0"])
    assert after["qcmd_0"] - before["qcmd_0"] == pytest.approx(0.01, abs=1e-6)


@pytest.mark.parametrize("name", ["hmmwv", "m113", "tabletop"])
def test_what_is_observed_changes_nothing(name):
    def rows(observe):
        env = CASES[name].env(observe=observe)
        env.reset(seed=5)
        for action in gentle_actions(env, 8):
            env.step(action)
        return env.rows()

    blind = rows(["time_s"])
    assert rows(observable(blind)).equals(blind)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("Hmmwv", {"terrain": "bumpy", "channels": ["terrain"], "observe": ["terrain_patch_m", "speed_mps"]}),
        ("Hmmwv", {}),
        ("M113", {}),
        ("Arm", {}),
        ("Tabletop", {"overrides": ["cameras.size_px=32", "driver.settling_frames=2"], "observe": ["ego", "contacts"]}),
        pytest.param("Tabletop", {}, marks=pytest.mark.slow),
        pytest.param("Hmmwv", {"terrain": "crm", "resolution": "coarse"}, marks=pytest.mark.slow),
    ],
)
def test_gymnasium_makes_it_and_finds_no_fault(name, keys):
    env = gymnasium.make(f"ChronoCollect/{name}-v0", **keys)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*WARN")
        warnings.filterwarnings("ignore", message=".*symmetric and normalized")  # the action is the recorded one
        warnings.filterwarnings("ignore", message=".*Casting input x")  # Gymnasium unstacks a Sequence into scalars
        check_env(env.unwrapped)
    env.close()


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("Hmmwv", {"randomize": "mild", "duration_s": 0.1}),
        pytest.param("Tabletop", {"observe": ["side_1", "objects"], "duration_s": 0.08}, marks=pytest.mark.slow),
    ],
)
def test_vector_environments_agree_and_start_anew(name, keys):
    program = f"""
import gymnasium, numpy as np
from gymnasium.utils.env_checker import data_equivalence
runs = []
for mode in ("async", "sync"):
    envs = gymnasium.make_vec("collectors.envs:ChronoCollect/{name}-v0", 2, mode, **{keys})
    runs.append([envs.reset(seed=1), *(envs.step(np.full((2, 3), 0.5, np.float32)) for _ in range(4))])
    envs.close()
ids = [list(step[-1]["episode_id"]) for step in runs[0]]
print(data_equivalence(*runs, exact=True), len({{*ids[0], *ids[-1]}}), *runs[0][2][-1]["end_reason"])
"""
    assert python("-c", program).stdout == "True 4 time_limit time_limit\n"


@pytest.mark.parametrize(
    ("collector", "keys", "action", "ending"),
    [
        ("hmmwv", {"duration_s": 0.12}, [0, 0, 0], ("time_limit", False, True)),
        (
            "m113",
            {"terrain": "bumpy", "start": {"x_m": 224, "speed_mps": 3}},
            [0, 1, 0],
            ("out_of_bounds", False, True),
        ),
        ("hmmwv", {"terrain": {"friction": 2}, "start": {"speed_mps": 20}}, [0.5, 1, 0], ("rollover", True, False)),
        ("arm", {}, [0, -1, 0, 0], ("ground", True, False)),
        ("hmmwv", {"reward": ReachGoal((5, 0))}, [0, 1, 0], ("success", True, False)),
    ],
)
def test_the_end_reason_terminates_or_truncates(collector, keys, action, ending):
    env = make_env(collector, **keys)
    info = env.reset(seed=0)[1]
    while not info["end_reason"]:
        seen, _, terminated, truncated, info = env.step(action)
        assert seen in env.observation_space
    assert (info["end_reason"], terminated, truncated, info["is_success"]) == (*ending, ending[0] == "success")
    with pytest.raises(gymnasium.error.ResetNeeded, match=ending[0]):
        env.step(action)


def test_a_scenario_is_reset_to_after_its_warm_up():
    push = scenario(duration_s=3.0, warmup_s=2.0, throttle=constant(0.5))
    seen, _ = make_env("hmmwv", observe=["time_s", "speed_mps"]).reset(options={"scenario": push})
    assert (seen["time_s"], seen["speed_mps"]) == (2, simulate("hmmwv", scenario=push).table["speed_mps"][0].as_py())


def test_a_reward_reads_columns_that_are_not_observed():
    env = make_env("hmmwv", observe=["yaw_rad"], reward=TrackPath([(-10, 3), (0, 3), (0, 3), (50, 3)], speed_mps=6))
    env.reset(seed=0, options={"start": {"speed_mps": 4}})
    assert env.step([0, 0.1, 0])[1] == pytest.approx(-3 - 0.5 * 2, abs=0.01)


@pytest.mark.parametrize("name", ["hmmwv", "arm", "tabletop"])
def test_a_caller_may_alter_what_it_is_given(name):
    env = CASES[name].env(observe=observable(CASES[name].env().collection.scene.schema().empty_table()))
    seen = env.reset(seed=0)[0]
    before = plain(seen)
    for value in seen.values():
        for array in value.values() if isinstance(value, dict) else [value]:
            array += 1
    assert plain(env.observe()) == before


@pytest.mark.parametrize("outcome", [None, (1, True, 3), np.nan])
def test_a_step_counts_even_if_its_reward_fails(outcome):
    env = make_env("hmmwv", duration_s=0.1, reward=lambda now, action: outcome)
    env.reset(seed=0)
    for throttle in (0.25, 0.5):
        with pytest.raises(ValueError, match="the reward function returned"):
            env.step([0, throttle, 0])
    seen = plain(env.observe())
    assert env.rows()["driver_throttle"].to_pylist() == [0.25] * 5 + [0.5] * 6
    assert (len(env.attempt.steps), plain(env.observe())) == (2, seen)


def test_resets_keep_to_the_settings():
    env = make_env("hmmwv", "start.x_m=50", "randomize=mild")
    seen, _ = env.reset(options={"start": {"speed_mps": 8}})
    assert (seen["pos_x_m"], seen["vel_body_x_mps"]) == pytest.approx((50, 8))
    infos = [
        env.reset(seed=seed, options={"scenario": {"duration_s": 1, "warmup_s": 0, "driver": {}}})[1] for seed in (0, 1)
    ]
    assert infos[0]["drawn_terrain_friction"] != infos[1]["drawn_terrain_friction"]
    recipe = make_env("arm", "dataset=arm", shard=3, limit=2)
    assert len({recipe.reset(seed=seed)[1]["episode_id"] for seed in range(8)}) == 2


def test_pushing_an_object_to_its_goal_succeeds():
    box = "scene.objects=[{kind:box,x_m:0.15,y_m:0.6}]", "scene.variation.shift_m=0"
    env = make_env("tabletop", "cameras=none", *box, reward=Push(3, (0.25, 0.6), tolerance_m=0.05), duration_s=3)
    rewards, info = [], env.reset(seed=0)[1]
    while not info["end_reason"]:
        _, reward, _, _, info = env.step([1, 0, 0.5 * (len(rewards) < 10)])
        rewards.append(reward)
    assert (info["end_reason"], rewards[0]) == ("success", pytest.approx(-0.1, abs=0.01))


@pytest.mark.parametrize(
    ("collector", "keys", "words"),
    [
        ("hmmwv", {"observe": ["sped_mps"]}, "did you mean speed_mps"),
        ("hmmwv", {"observe": ["gear"]}, "add powertrain to channels"),
        ("hmmwv", {"observ": ["gear"]}, "did you mean observe"),
        ("hmmwv", {"observe": ["split"]}, "is text"),
        ("hmmwv", {"observe": []}, "names no column"),
        ("hmmwv", {"control_step_s": 0.0015}, "no whole multiple"),
        ("arm", {"control_step_s": 0.05}, "such as to 0.04"),
        ("hmmwv", {"duration_s": -1}, "above 0"),
        ("hmmwv", {"reward": 1}, "should be a function"),
        ("hmmwv", {"render_mode": "human"}, "no render_mode"),
        ("hmmwv", {"branches": 2}, "snapshot"),
        ("hmmwv", {"scene": {"_target_": "tests.toy.Toy"}}, "only simulates whole episodes"),
    ],
)
def test_bad_settings_are_refused(collector, keys, words):
    with pytest.raises(ValueError, match=words):
        make_env(collector, **keys)


def test_a_bad_option_or_action_is_refused_and_the_episode_goes_on():
    env = make_env("hmmwv", "terrain=bumpy", observe=["time_s"])
    env.reset(seed=0)
    for options, words in [
        ({"strat": {}}, "did you mean start"),
        ({"episode": -1}, "from 0"),
        ({"start": {"x": 1}}, "start.x"),
        ({"start": {"x_m": 300}}, "off the map"),
        ({"start": {"speed_mps": 25}}, "20 or less"),
        ({"scenario": "fast"}, "should be a dict"),
        ({"scenario": {"branch": {}}}, "reset to its parent"),
    ]:
        with pytest.raises(ValueError, match=words):
            env.reset(options=options)
    for action in ([0, 1], [0, np.nan, 0], "fast"):
        with pytest.raises(ValueError, match="three finite numbers"):
            env.step(action)
    assert env.step([0, 9, 0])[0]["time_s"] == 0.05
    assert env.rows()["driver_throttle"].to_pylist() == [1] * 5
