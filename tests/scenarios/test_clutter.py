"""Clutter, fixtures, frictions, the gripper, and the scripts that drive the robot."""

import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect_base.quaternions import rotated
from collectors import collect, make_env, simulate
from scenarios.tabletop import contacts as labels
from scenarios.tabletop.bodies import deepest_overlap
from scenarios.tabletop.objects.shapes import TABLE_TOP_M
from scenarios.tabletop.start import start_states
from tests.scenarios.tabletop_rigs import numbers, play, scene_of, states_of
from tests.scenarios.test_contact import G, largest_rise_j

FIXTURES = (
    "scene.fixtures=[{kind:wall,x_m:-0.25,y_m:0.7,size_m:[0.02,0.3,0.06]},"
    "{kind:ramp,x_m:0.25,y_m:0.7,size_m:[0.2,0.15,0.04]}]"
)
EXACT = [f"scene.variation.{key}=0" for key in ("shift_m", "largest_speed_mps", "friction_spread", "mass_spread")]
EXACT += ["scene.variation.static_excess=0"]


@pytest.fixture(scope="module")
def furnished():
    return scene_of("clutter", FIXTURES, "scene.gripper=true")


@given(st.integers(0, 2**32))
def test_clutter_starts_apart_and_within_its_ranges(furnished, seed):
    drawn = furnished.drawn(seed)
    assert 4 <= len(drawn) <= 8
    assert deepest_overlap(drawn, start_states(drawn, None), furnished.rig)[0] < 1e-9
    assert (np.abs(np.array([each["position_m"] for each in drawn]) - (0, 0.7)) <= (0.28, 0.15)).all()
    assert len({each["name"] for each in drawn}) == len(drawn)


def test_the_sidecar_has_each_bodys_shape_and_inertia(furnished):
    bodies = [each for seed in range(8) for each in play(furnished, seed, 0, frames=1).notes["bodies"][3:]]
    assert len({each["kind"] for each in bodies}) == 6
    for body in (each for each in bodies if len(each["parts"]) == 1):
        x, y, z = np.square(body["size_m"])
        expected_m2 = {"box": [(y + z) / 12, (x + z) / 12, (x + y) / 12], "sphere": [x / 10] * 3}
        expected_m2["cylinder"] = [x / 16 + z / 12] * 2 + [x / 8]
        assert body["inertia_kgm2"] == pytest.approx(body["mass_kg"] * np.array(expected_m2[body["parts"][0]["form"]]))


@pytest.mark.parametrize("seeds", [range(1), pytest.param(range(1, 20), marks=pytest.mark.slow)], ids=["one", "more"])
def test_left_alone_clutter_gains_no_energy(furnished, seeds):
    for seed in seeds:
        assert largest_rise_j(play(furnished, seed, 0, frames=40, actions=[[0, 0, 0]] * 40)) < 5e-5


def test_a_ball_climbs_a_ramp_as_high_as_its_energy_allows_and_a_wall_stops_it():
    ball = "scene.objects=[{kind:sphere,x_m:0,y_m:0.8}]", "scene.variation.rolling_resistance_m=0"
    start = {"position_m": [0.1, 0.72, TABLE_TOP_M + 0.0325], "velocity_mps": [0.5, 0, 0]}
    start["angular_velocity_radps"] = [0, 0.5 / 0.0325, 0]
    scene = scene_of("flashlight_box", FIXTURES, *ball, *EXACT)
    x_m, _, z_m = states_of(play(scene, 0, 0, frames=70, start=[start], actions=[[0, 0, 0]] * 70))[:, 0, :3].T
    kept = (1 - 5 / 7 * (1 - math.cos(math.atan(0.2)))) ** 2  # at the foot, where it goes on rolling
    assert z_m.max() - z_m[0] == pytest.approx(kept * 0.7 * 0.5**2 / G, rel=0.02)
    assert x_m.min() == pytest.approx(-0.24 + 0.0325, abs=0.003)


@pytest.mark.parametrize(
    ("keys", "friction"),
    [
        ("friction:1.4}]", 1.4),
        ("friction:1.4,name:tile}] scene.frictions=[{between:[tile,table],friction:0.1}]", 0.1),
        ("friction:0.2}] scene.frictions=[{between:[table,block],friction:1.5}]", 1.5),
    ],
)
def test_an_objects_and_a_pairs_friction_decide_where_it_stops(keys, friction):
    scene = scene_of(
        "flashlight_box", *f"scene.objects=[{{kind:block,size_m:[0.1,0.1,0.01],x_m:0,y_m:0.8,{keys}".split(), *EXACT
    )
    start = [{"position_m": [-0.3, -0.6, TABLE_TOP_M + 0.005], "velocity_mps": [1, 0, 0]}]
    episode = play(scene, 0, 0, frames=30, start=start, actions=[[0, 0, 0]] * 30)
    assert states_of(episode)[-1, 0, 0] + 0.3 == pytest.approx(1 / (2 * friction * G), abs=1e-3)
    assert episode.notes["frictions"][0][3] == pytest.approx(friction)


def grasped(grip_n, then, kind="box"):
    """An object of 0.4 kg and friction 0.3 stands under the fingers. They close on it, and rise by 6 cm."""
    one = f"scene.objects=[{{kind:{kind},size_m:[0.05,0.05,0.05],mass_kg:0.4,x_m:0.2,y_m:0.8}}]"
    scene = scene_of("flashlight_box", one, "scene.gripper=true", f"scene.grip_force_n={grip_n}", *EXACT)
    rising = [[0, 0, -0.2 * min(k / 10, 1), 0, 1] for k in range(45)]
    actions = [[0, 0, 1, 0, 0]] * 13 + [[0, 0, 0, 0, 1]] * 10 + rising + then
    start = [{"position_m": [0, 0.6, TABLE_TOP_M + 0.025]}]
    return play(scene, 0, 0, frames=len(actions), start=start, actions=actions)


@pytest.mark.parametrize("kind", ["box", "can", "sphere"])
@pytest.mark.parametrize(("share", "holds"), [(1.04, True), (0.96, False)])
def test_a_grasp_holds_without_creep_and_slips_when_friction_says_so(share, holds, kind):
    grip_n = share * 0.4 * G / (2 * 0.3)
    episode = grasped(grip_n, [[0, 0, 0, 0, 1]] * 250, kind)
    heights_m = states_of(episode)[:, 0, 2] - TABLE_TOP_M - 0.025
    assert heights_m[-1] == pytest.approx(0.06 * holds, abs=0.001)
    if holds:
        assert np.ptp(heights_m[80:]) < 1e-7
        last = {name: values[-1].as_py() for name, values in episode.columns.items()}
        assert (last["grip_force_n"], last["grip_opening_m"]) == pytest.approx((grip_n, 0.05), rel=0.002)
        assert (last["wrist_force_x_n"], last["contact_mode"]) == (pytest.approx(0.4 * G, rel=1e-3), labels.STICKING)


def test_the_wrist_turns_what_it_holds_and_lets_go():
    episode = grasped(40, [[0, 0, 0, 1, 1]] * 20 + [[1, 0, 0, 0, 1]] * 10 + [[0, 0, 0, 0, 1]] * 3 + [[0] * 5] * 20)
    columns, state = episode.columns, states_of(episode)[-1, 0]
    assert columns["wrist_yaw_rad"][-1].as_py() == pytest.approx(0.8)
    assert state[:7] == pytest.approx([0.075, 0.6, TABLE_TOP_M + 0.025, math.cos(0.4), 0, 0, math.sin(0.4)], abs=0.003)
    closing = rotated(numbers(columns, "tip_quat_e{}", range(4))[-1:], np.array([0, 1, 0]))[0]
    assert closing == pytest.approx([-math.cos(0.8), -math.sin(0.8), 0], abs=1e-6)


@pytest.fixture(scope="module")
def sought(furnished):
    return play(furnished, 3, frames=400, joystick={"seek": 0.8})


def test_the_wrench_is_the_mean_of_the_hands_contacts(sought):
    columns, checked = sought.columns, 0
    turns, forces_n = numbers(columns, "tip_quat_e{}", range(4)), numbers(columns, "wrist_force_{}_n")
    is_steady = np.abs(np.diff(columns["wrist_yaw_rad"], prepend=0)) < 1e-6
    for row, pairs in enumerate(columns["pairs"].to_pylist()):
        signs = [(each["body_b"] == 2) - (each["body_a"] == 2) for each in pairs]
        mean_n = signs @ np.array([each["impulse_ns"] for each in pairs]) / 0.04
        if is_steady[row]:
            assert rotated(turns[row, None], forces_n[row])[0] == pytest.approx(mean_n, abs=1e-4)
            checked += np.abs(mean_n).max() > 0.1
    assert checked > 10


def test_the_wrists_torque_is_that_of_a_weight_held_off_centre():
    one = "scene.objects=[{kind:box,size_m:[0.04,0.1,0.04],mass_kg:0.1,x_m:0.2,y_m:0.8,friction:1.0}]"
    actions = [[0, 0, 1, 0, 0]] * 13 + [[0, 0, 0, 0, 1]] * 10 + [[0, 0, -0.3, 0, 1]] * 10 + [[0, 0, 0, 0, 1]] * 5
    start = [{"position_m": [0, 0.63, TABLE_TOP_M + 0.02]}]
    scene = scene_of("flashlight_box", one, "scene.gripper=true", *EXACT)
    columns = play(scene, 0, 0, frames=len(actions), start=start, actions=actions).columns
    turn, torque_nm = numbers(columns, "tip_quat_e{}", range(4))[-1:], numbers(columns, "wrist_torque_{}_nm")[-1]
    assert rotated(turn, torque_nm)[0] == pytest.approx([-0.03 * 0.1 * G, 0, 0], abs=2e-4)


def test_an_onset_is_a_touch_after_five_quiet_frames(sought):
    touching = np.isin(sought.columns["contact_mode"], (labels.STICKING, labels.SLIDING))
    onsets = [bool(now and not touching[max(row - 5, 0) : row].any()) for row, now in enumerate(touching)]
    assert sought.columns["contact_onset"].to_pylist() == onsets
    assert sum(onsets) > 5


def test_among_fixtures_sticking_and_overlap_hold(sought):
    contacts = [each for row in sought.columns["contacts"].to_pylist() for each in row]
    assert (sought.end_reason, sought.notes["deepest_overlap_m"] < 1e-3) == ("time_limit", True)
    for each in contacts:
        assert np.linalg.norm(each["tangential_force_n"]) <= 1.001 * each["static_friction"] * each["normal_force_n"]
        assert each["mode"] == labels.SLIDING or np.linalg.norm(each["slip_velocity_mps"]) <= 0.002


@pytest.mark.slow
@pytest.mark.parametrize("scene", ["flashlight_box", "flashlight_coca", "waterbottle_coca", "clutter"])
def test_seek_touches_often_and_most_objects_and_is_seldom_held_up(scene):
    tallies = Counter()
    for number in range(3):
        tallies.update(
            simulate("tabletop", f"scene={scene}", "driver=seek", "cameras=none", number=number)[1]["tallies"]
        )
    assert tallies["touches"] / (tallies["frames"] / 1500) >= 20
    assert tallies["touched_objects"] > tallies["objects"] / 2
    assert tallies["limited_frames"] < 0.15 * tallies["frames"]


@pytest.mark.parametrize("count", [1, pytest.param(30, marks=pytest.mark.slow)])
@pytest.mark.parametrize("expert", ["push_to_goal", "pick_and_place"])
def test_the_experts_succeed_in_clutter(expert, count):
    successes = 0
    for number in range(count):
        table, notes = simulate(
            "tabletop", "scene=clutter", f"driver={expert}", "cameras=none", "episodes=30", number=number
        )
        task = notes["task"]
        first_m, *others_m = [each[task["body"] - 3]["position_m"] for each in table["objects"].to_pylist()]
        assert math.dist(first_m[:2], task["goal_m"]) > 0.09
        assert notes["bodies"][task["body"]]["name"] in task["sentence"]
        if notes["success"]:
            assert notes["end_reason"] == "success"
            assert math.dist(others_m[-1][:2], task["goal_m"]) == pytest.approx(-table["reward"][-1].as_py(), abs=1e-6)
            assert table["reward"][-1].as_py() > -0.03
            assert expert == "push_to_goal" or np.array(others_m)[:, 2].max() > first_m[2] + 0.02
            successes += 1
    assert successes >= 0.9 * count


@pytest.mark.slow
def test_a_branch_of_a_demonstration_drops_nothing_and_succeeds_wherever_it_begins(tmp_path):
    keys = "scene=clutter", "driver=pick_and_place", "cameras=none"
    rows = len(simulate("tabletop", *keys).table)
    held = 0
    for row in (*range(10, rows - 8, 12), rows - 8):
        after_s = f"branch_after_s={round(0.04 * row, 2)}"
        dataset = collect("tabletop", *keys, after_s, episodes=1, branches=1, jobs=1, out=tmp_path / str(row))
        [branch] = (each for each in dataset if each.metadata.get("parent"))
        number, table = branch.metadata["task"]["body"] - 3, branch.table()
        assert branch.end_reason == "success"
        assert min(each[number]["velocity_mps"][2] for each in table["objects"].to_pylist()) > -0.4
        held += table["grip_force_n"][0].as_py() > 20
    assert held > 2


def test_a_task_says_which_of_several_like_objects_is_meant():
    table, notes = simulate("tabletop", "driver=push_to_goal", "cameras=none", "driver.frames=2")
    x_m, y_m, _ = table["objects"][0][notes["task"]["body"] - 3]["position_m"].as_py()
    said_m = re.fullmatch(r"Push the \w+ at x = (\S+) m, y = (\S+) m to x = .*", notes["task"]["sentence"]).groups()
    assert list(map(float, said_m)) == pytest.approx([x_m, y_m], abs=0.01)


@pytest.mark.parametrize("height_m", [0.02, 0.08])
def test_a_ramp_has_the_slope_of_its_size(height_m):
    ramp = f"scene.fixtures=[{{kind:ramp,x_m:0.25,y_m:0.7,size_m:[0.2,0.15,{height_m}]}}]"
    scene = scene_of("flashlight_box", ramp, "scene.objects=[{kind:sphere,x_m:0,y_m:0.8}]", *EXACT)
    normal = np.array([-height_m, 0, 0.2]) / math.hypot(height_m, 0.2)
    start = {"position_m": ((0.25, 0.7, TABLE_TOP_M + height_m / 2) + 0.0325 * normal).tolist()}
    [contact] = play(scene, 0, 0, frames=2, start=[start], actions=[[0, 0, 0]] * 2).columns["contacts"][1].as_py()
    assert contact["normal"] == pytest.approx(normal, abs=1e-5)
    assert abs(contact["gap_m"]) < 2e-5


def test_a_grasp_is_restored_to_the_bit_and_clutter_fits_its_spaces():
    env = make_env("tabletop", "scene=clutter", "driver=pick_and_place", "cameras=none")
    table = simulate("tabletop", "scene=clutter", "driver=pick_and_place", "cameras=none").table
    actions = numbers(table, "action_{}", range(5))
    env.reset(options={"episode": 0})
    grasping = int(np.argmax(table["grip_force_n"].to_numpy() > 20))
    seen = [env.step(each)[0] for each in actions[:grasping]][-1]
    assert seen in env.observation_space
    saved = env.unwrapped.snapshot()
    for _ in range(2):
        seen = [env.step(each)[0] for each in actions[grasping : grasping + 30]][-1]
        assert seen["objects"]["position_m"].tolist() == [
            each["position_m"] for each in table["objects"][grasping + 30].as_py()
        ]
        env.unwrapped.restore(saved)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("scene=clutter scene.clutter.count_range=[40,40]", "lower clutter.count_range"),
        ("scene=clutter scene.clutter.kinds=[]", "nothing to draw from"),
        ("scene=clutter scene.clutter.folder=nowhere", "nowhere has no OBJ"),
        ("scene.frictions=[{between:[table,mug],friction:1}]", "names 'mug', which is not on the table"),
        ("scene.variation.friction=1.6", "less than or equal to 1.5"),
        ("scene.objects=[{kind:can,size_m:[0.05,0.06,0.1],x_m:0,y_m:0.8}]", "a can is round"),
        ("scene.objects=[]", "give it 1 to 40"),
        ("scene.fixtures=[{kind:wall,x_m:0,y_m:0.6,size_m:[0.1,0.1,0.2]}]", "where the robot's hand starts"),
        ("driver=pick_and_place scene.gripper=false", "add scene.gripper=true"),
    ],
)
def test_bad_keys_are_named(keys, words):
    with pytest.raises(ValueError, match=words):
        simulate("tabletop", "cameras=none", *keys.split())
