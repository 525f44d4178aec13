"""The tabletop's robot, labels, starts and beams."""

import math

import numpy as np
import pychrono as chrono
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import make_env, simulate
from scenarios.multibody.assembly import Assembly
from scenarios.tabletop import contacts as labels
from scenarios.tabletop.bodies import deepest_overlap
from scenarios.tabletop.filming.cameras import EGO, SIDE_CAMERAS
from scenarios.tabletop.model import Model
from scenarios.tabletop.objects.beam_mesh import Mesh
from scenarios.tabletop.objects.beams import add_beam
from scenarios.tabletop.objects.shapes import TABLE_TOP_M
from scenarios.tabletop.robot import kinematics as robot
from scenarios.tabletop.start import start_states
from tests.scenarios.tabletop_rigs import SCENES, numbers, play, scene_of, states_of

HOME_RAD = robot.joint_angles_rad(robot.HOME_M)
CAN = "scene.objects=[{kind:can,x_m:0,y_m:0.75}]", "scene.variation.shift_m=0", "scene.variation.largest_speed_mps=0"
ONTO_THE_CAN = [[0, 0, -2]] * 8 + [[0, -1, 0]] * 20


def test_the_kinematics_match_the_published_vectors():
    assert HOME_RAD.tolist() == pytest.approx([1.5708, 0.7851, -1.9739, -0.3372], abs=2e-4)
    assert robot.joint_angles_rad(np.array([0.3, 0.8, 0.1])) == pytest.approx(
        [1.2120, 0.7913, -1.6018, -0.1803], abs=1e-4
    )
    ego = EGO.at(robot.Posture(HOME_RAD))
    assert [*ego.position_m, *ego.rotation[:, 0]] == pytest.approx([0, 1.074, 0.629, 0, -0.440, -0.898], abs=1e-3)
    assert SIDE_CAMERAS[0].rotation[:, 0] == pytest.approx([-0.405, -0.294, -0.866], abs=1e-3)


@given(*(st.floats(low, high) for low, high in robot.CLIP_BOX_M.T), st.booleans())
def test_the_whole_box_is_reached(x_m, y_m, z_m, is_gripper):
    posture = robot.Posture(robot.joint_angles_rad(np.array([x_m, y_m, z_m]), is_gripper), is_gripper)
    assert posture.tip()[:3, 3] == pytest.approx([x_m, y_m, z_m + 0.09])


def test_an_action_leads_from_its_row_to_the_next():
    actions = [[0, 0, -1]] * 20 + [[1, 0.5, 0]] * 50 + [[0, 0, 0]] * 2
    columns = play(scene_of("flashlight_box"), frames=72, actions=actions).columns
    tip_m, q, qd = (
        np.column_stack([columns[name] for name in names])
        for names in ([f"tip_{a}_m" for a in "xyz"], *([f"{k}_{j}" for j in range(4)] for k in ("q", "qd")))
    )
    expected_m = np.cumsum([[0, 0.6, 0.04], *(0.0075 * np.array(actions[:-1]) * (1, -1, -1))], axis=0)
    assert tip_m == pytest.approx(np.maximum(expected_m, (-1, 0.45, -1)), abs=2e-5)
    assert qd[1:] == pytest.approx(np.diff(q, axis=0) / 0.04, abs=0.02)
    assert columns["time_s"][0].as_py() == 0.2


def test_the_applied_action_moves_the_tip_and_says_why_it_differs():
    actions = ONTO_THE_CAN + [[0, 0, 1]] * 20 + [[0, 0, -2]] * 5 + [[3, 0.5, 0]] * 22
    columns = play(scene_of("flashlight_box", *CAN), frames=len(actions), actions=actions).columns
    applied, tip_m = numbers(columns, "applied_action_{}", range(3)), numbers(columns, "tip_{}_m")
    limits = columns["action_limits"].to_numpy()
    assert np.diff(tip_m, axis=0) == pytest.approx(0.0075 * applied[:-1] * (1, -1, -1), abs=1e-5)
    assert np.array_equal((applied != actions).any(axis=1), limits > 0)
    assert (limits[[0, 45, -1]].tolist(), applied[-1].tolist()) == (
        [0, robot.FORCE_LIMIT, robot.WORKSPACE],
        [0, 0.5, 0],
    )


@pytest.mark.parametrize(
    ("limit_n", "push", "contact"), [(20, 1, "penalty"), (20, 3, "constraint"), (5, 0.2, "penalty"), (80, 2, "penalty")]
)
def test_a_steady_press_holds_the_force_limit(limit_n, push, contact):
    actions = ONTO_THE_CAN + [[0, 0, 1]] * 12 + [[0, 0, push]] * 40
    scene = scene_of("flashlight_box", *CAN, f"scene.force_limit_n={limit_n}", f"scene.contact={contact}")
    episode = play(scene, frames=len(actions), actions=actions)
    pressing = [pair for row in episode.columns["pairs"].to_pylist()[-10:] for pair in row if pair["body_a"] == 2]
    assert [pair["mode"] for pair in pressing] == [labels.STICKING] * 10
    for pair in pressing:
        assert (math.hypot(*pair["impulse_ns"]) / 0.04, pair["peak_force_n"]) == pytest.approx((limit_n,) * 2, rel=0.1)
    assert episode.columns["tip_z_m"][-1].as_py() == pytest.approx(TABLE_TOP_M + 0.124, abs=0.005)
    assert episode.notes["deepest_overlap_m"] < 0.001


def test_without_a_limit_the_robot_crushes():
    actions = ONTO_THE_CAN + [[0, 0, 1]] * 16
    episode = play(scene_of("flashlight_box", *CAN, "scene.force_limit_n=null"), frames=len(actions), actions=actions)
    assert max(pair["normal_force_n"] for pair in episode.columns["pairs"][-1].as_py()) > 500
    assert not any(episode.columns["action_limits"].to_pylist())
    deeper = play(
        scene_of("flashlight_box", *CAN, "scene.force_limit_n=null"), frames=54, actions=actions + [[0, 0, 1]] * 10
    )
    assert deeper.end_reason == "tunnelled"


def test_a_robot_that_is_knocked_aside_stays_within_its_reach():
    scene = scene_of("flashlight_box", "scene.objects=[{kind:bottle,x_m:0.2,y_m:0.8}]", "scene.force_limit_n=0.1")
    start = [{"position_m": [-0.15, 0.6, 0.03], "velocity_mps": [2, 0, 0.3]}]
    columns = play(scene, settling_frames=0, frames=40, start=start, actions=[[0, 0, 0]] * 40).columns
    applied, tip_m = numbers(columns, "applied_action_{}", range(3)), numbers(columns, "tip_{}_m")
    assert tip_m[:, 0].max() == pytest.approx(0.405, abs=0.002)
    assert np.diff(tip_m, axis=0) == pytest.approx(0.0075 * applied[:-1] * (1, -1, -1), abs=1e-4)


@pytest.mark.slow
def test_a_resting_row_can_be_a_start():
    scene = scene_of("fea_flashlight")
    [row] = play(scene, settling_frames=25, frames=1).columns["objects"].to_pylist()
    states = states_of(play(scene, settling_frames=0, frames=20, start=row, actions=[[0, 0, 0]] * 20))
    assert np.abs(states[..., :3] - states[0, :, :3]).max() < 0.005


@pytest.fixture(scope="module")
def pushed():
    return play(scene_of("flashlight_coca"), seed=1, frames=300, joystick={"seek": 0.8})


def test_contact_forces_explain_how_pushed_objects_move(pushed):
    masses_kg = np.array([body["mass_kg"] for body in pushed.notes["bodies"][3:]])[:, None]
    gains_mps = np.diff(states_of(pushed)[..., 7:10], axis=0)
    for gained_mps, pairs in zip(gains_mps, pushed.columns["pairs"].to_pylist()[1:], strict=True):
        impulses_ns = np.zeros((3 + len(masses_kg), 3))
        for pair in pairs:
            impulses_ns[[pair["body_a"], pair["body_b"]]] += np.outer([-1, 1], pair["impulse_ns"])
        assert gained_mps == pytest.approx(impulses_ns[3:] / masses_kg - (0, 0, 9.81 * 0.04), abs=1e-4)


@pytest.mark.slow
def test_labels_agree_with_the_motion_and_the_forces(pushed):
    states = states_of(pushed)
    for state, contacts in zip(states, pushed.columns["contacts"].to_pylist(), strict=True):
        for contact in contacts:
            slip_mps, friction_n = np.array(contact["slip_velocity_mps"]), np.array(contact["tangential_force_n"])
            share = np.linalg.norm(friction_n) / contact["normal_force_n"]
            assert share <= 1.001 * contact["static_friction"]
            assert contact["friction"] == pytest.approx(pushed.notes["frictions"][contact["body_a"]][contact["body_b"]])
            assert contact["mode"] == labels.SLIDING or np.linalg.norm(slip_mps) <= 0.002
            if np.linalg.norm(slip_mps) > 0.03:
                assert friction_n @ slip_mps < 0
            if contact["body_a"] == 0 and contact["body_b"] > 2:
                own = state[contact["body_b"] - 3]
                moving_mps = own[7:10] + np.cross(own[10:], contact["friction_point_m"] - own[:3])
                # Slip is taken half a step on, by when a point on a rim may have gone a centimetre.
                assert slip_mps[:2] == pytest.approx(moving_mps[:2], abs=1e-3 + 0.01 * np.linalg.norm(own[10:]))

    moved_m = np.linalg.norm(np.diff(states[..., :3], axis=0), axis=2)
    turned = np.linalg.norm(np.diff(states[..., 3:7], axis=0), axis=2)
    for row, pairs in enumerate(pushed.columns["pairs"].to_pylist()[1:]):
        for pair in pairs:
            if pair["mode"] == labels.SEPARATING:
                assert pair["normal_force_n"] == 0
            elif pair["body_a"] == 0 and turned[row, pair["body_b"] - 3] < 1e-4:  # it does not roll
                assert pair["mean_slip_mps"] * 0.04 == pytest.approx(
                    moved_m[row, pair["body_b"] - 3], rel=0.3, abs=3e-5
                )


def test_modes_are_steady(pushed):
    modes = pushed.columns["contact_mode"].to_numpy()
    assert set(modes) == {0, 1, 2, 3}
    assert ((modes[:-2] == modes[2:]) & (modes[1:-1] != modes[2:])).sum() < 0.1 * (modes > 0).sum()


@pytest.mark.parametrize("name", SCENES)
def test_twenty_seeds_start_apart_and_differ(name):
    scene = scene_of(name)
    draws = [scene.drawn(seed) for seed in range(20)]
    for drawn in draws:
        assert deepest_overlap(drawn, start_states(drawn, None), scene.rig)[0] < 1e-9
        assert all(1.15 <= each["static_friction"] / each["friction"] <= 1.35 for each in drawn)
    for key in ("position_m", "yaw_rad", "velocity_mps", "friction", "mass_kg"):
        assert len({str(drawn[0][key]) for drawn in draws}) == 20
    assert len({drawn[-1]["mass_kg"] for drawn in draws}) == 20
    assert len({each["static_friction"] / each["friction"] for each in draws[0]}) == len(draws[0])


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.slow
def test_rough_handling_breaks_nothing_and_repeats_exactly(name):
    scene, frames = scene_of(name), 25 if "fea" in name else 150
    first, again = (play(scene, seed=4, frames=frames, joystick={"seek": 0.8}) for _ in range(2))
    assert first.end_reason == "time_limit"
    assert first.notes["robot_contact_frames"]
    assert first.notes["deepest_overlap_m"] < 0.002
    assert first.columns == again.columns


def test_plain_pychrono_steps_it_alike(monkeypatch):
    scenario = {"settling_frames": 0, "frames": 6, "actions": [[3, 0, 1.5]] * 6}
    native = play(scene_of("fea_flashlight"), **scenario)
    monkeypatch.setattr("scenarios.multibody.chrono_stepper.native_module", lambda: None)
    plain = play(scene_of("fea_flashlight"), **scenario)
    assert native.notes["robot_contact_frames"]
    assert states_of(plain) == pytest.approx(states_of(native), abs=2e-3)  # rounding breaks ties in the mesh


@pytest.mark.parametrize("name", ["flashlight_box", "fea_flashlight"])
def test_row_0_shows_the_start(name):
    scene, rng = scene_of(name), np.random.default_rng(0)
    states = rng.normal(size=(scene.shapes()["objects"][0], 13))
    states[:, :3] = [(0.0, -0.8, 0.3 + 0.6 * k) for k in range(len(states))]
    states[:, 3:7] /= np.linalg.norm(states[:, 3:7], axis=1, keepdims=True)
    states[:, 3:7] *= np.sign(states[range(len(states)), 3 + np.abs(states[:, 3:7]).argmax(axis=1), None])
    keys = "position_m", "quaternion", "velocity_mps", "angular_velocity_radps"
    start = [dict(zip(keys, map(list, np.split(state, [3, 7, 10])), strict=True)) for state in states]
    found = states_of(play(scene, settling_frames=0, frames=2, start=start))
    assert found[0] == pytest.approx(states, abs=1e-6)
    assert found[1, :, 7:10] == pytest.approx(states[:, 7:10] - (0, 0, 9.81 * 0.04), abs=1e-4)


def test_an_environment_and_a_policy_take_a_start():
    start = [{"position_m": [0.2, -0.5, 0.5]}]
    seen, _ = make_env("tabletop", "cameras=none", *CAN).reset(options={"start": start})
    assert seen["objects"]["position_m"][0] == pytest.approx(start[0]["position_m"])
    policy = {"_target_": "tests.drivers.test_policies.Watcher", "control_step_s": 0.04}
    table = simulate(
        "tabletop", "cameras=none", *CAN, scenario={"duration_s": 0.1, "driver": {"policy": policy}, "start": start}
    ).table
    assert table["objects"][0].as_py()[0]["position_m"] == pytest.approx(start[0]["position_m"])


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ([], "one for each of the 1 objects"),
        ([{"position_m": [0.3, 0.3, TABLE_TOP_M]}], "inside the table"),
        ([{"position_m": [0, 0.6, 0.05]}], "inside the robot's hand"),
        ([{"position_m": [30, 0, 0]}], "outside the room"),
        ([{"position_m": [0, 0, 1], "quaternion": [0, 0, 0, 0]}], "length of 1"),
        ([{"position_m": [0, 0, 1], "velocity_mps": [20, 0, 0]}], "too fast"),
        ([{"position": [0, 0, 1]}], "position"),
    ],
)
def test_a_bad_start_is_refused(start, words):
    with pytest.raises(ValueError, match=words):
        scene_of("flashlight_box", *CAN).checked_scenario({"name": "a", "seed": 0, "frames": 1, "start": start})


@pytest.mark.slow
def test_the_tossed_cube_touches_only_the_table_and_comes_to_rest():
    for number in range(20):
        table, _ = simulate("tabletop", "scene=cube_toss", "cameras=none", "episodes=20", number=number)
        assert {(pair["body_a"], pair["body_b"]) for row in table["pairs"].to_pylist() for pair in row} == {(0, 3)}
        [cube] = table["objects"][-1].as_py()
        assert (cube["position_m"][2], *cube["velocity_mps"]) == pytest.approx(
            (TABLE_TOP_M + 0.0524, 0, 0, 0), abs=1e-4
        )


@pytest.mark.parametrize(
    ("first", "values", "reason"),
    [
        (0, (0.3, 0.3, -0.1), "tunnelled"),
        (7, (0, 0, 20), "exploded"),
        (10, (2000, 0, 0), "exploded"),
        (7, (0, 0, 10), "energy_gain"),
    ],
)
def test_broken_physics_ends_the_episode(monkeypatch, first, values, reason):
    advance = Model.advance

    def advance_and_break(model, *arguments):
        advance(model, *arguments)
        model.rigid.states[2, first : first + 3] = values

    monkeypatch.setattr(Model, "advance", advance_and_break)
    episode = play(scene_of("flashlight_box"), settling_frames=0, frames=5)
    assert (episode.end_reason, len(episode.columns["time_s"])) == (reason, 1)
    assert episode.columns["q_0"][0].as_py() == pytest.approx(math.pi / 2, abs=0.05)  # from the very first frame


def test_the_reward_is_the_distance_to_the_goal():
    episode = play(scene_of("flashlight_box", "scene.reward=true"), frames=1)
    task = episode.notes["task"]
    start_m = episode.notes["bodies"][task["body"]]["position_m"]
    assert episode.columns["reward"][0].as_py() == pytest.approx(-math.dist(start_m, task["goal_m"]), abs=0.005)


@pytest.mark.slow
def test_resting_beams_carry_their_weight_without_flicker():
    episode = play(scene_of("fea_flashlight"), settling_frames=50, frames=10, actions=[[0, 0, 0]] * 10)
    assert states_of(episode)[-1, 4:, 1] == pytest.approx([0.51, 0.79], abs=0.01)  # the stack stands
    rows = [[pair for pair in row if pair["body_b"] > 4] for row in episode.columns["pairs"].to_pylist()]
    on_table_n = [sum(pair["normal_force_n"] for pair in row if pair["body_a"] == 0) for row in rows]
    assert on_table_n == pytest.approx([4 * 9.81 * episode.notes["bodies"][-1]["mass_kg"]] * 10, rel=0.002)
    for pair in (pair for row in rows for pair in row):
        assert pair["peak_force_n"] == pytest.approx(math.hypot(*pair["impulse_ns"]) / 0.04, rel=0.01)
        assert pair["mode"] == labels.STICKING


@pytest.mark.slow
def test_a_beam_bends_under_the_robot_and_is_never_turned_inside_out():
    actions = [[0, 0, -2]] * 8 + [[0, -2, 0]] * 13 + [[0, 0, 2]] * 25  # up, over the far beam, and down onto it
    episode = play(scene_of("fea_flashlight", "scene.force_limit_n=60"), frames=len(actions), actions=actions)
    nodes_m = np.reshape(episode.columns["beam_nodes_m"].to_pylist(), (len(actions), 4, 12, 3))
    heights_m = nodes_m[:, 3, :, 2].reshape(-1, 3, 4).mean(axis=2)
    sags_m = heights_m[:, [0, 2]].mean(axis=1) - heights_m[:, 1]
    assert sags_m.max() > sags_m[20] + 0.01
    mesh = Mesh((2, 1, 1), (0.4, 0.045, 0.06))
    corners_m = nodes_m[:, :, mesh.tetrahedra]
    assert 0.2 < np.linalg.det(corners_m[..., 1:, :] - corners_m[..., :1, :]).min() / 6 / mesh.volume_m3 < 0.6


@pytest.mark.slow
def test_a_cantilever_converges_to_beam_theory():
    length_m, width_m, height_m, young_pa, density_kgpm3 = 0.4, 0.045, 0.06, 1e8, 500.0

    def sag_m(cells):
        values = {"young_modulus_pa": young_pa, "poisson_ratio": 0.3, "density_kgpm3": density_kgpm3}
        beam, mesh = Assembly(), Mesh(cells, (length_m, width_m, height_m))
        add_beam(beam, values, mesh, np.hstack([mesh.rest_m, 0 * mesh.rest_m]))
        section = math.prod(mesh.shape[1:])
        for node in beam.nodes[:section]:
            node.SetFixed(True)
        beam.system.SetSolver(chrono.ChSolverSparseLU())
        beam.system.DoStaticLinear()
        return -np.mean([node.GetPos().z for node in beam.nodes[-section:]])

    load_npm = density_kgpm3 * 9.81 * width_m * height_m
    bending_m = load_npm * length_m**4 / (8 * young_pa * width_m * height_m**3 / 12)
    shear_m = load_npm * length_m**2 / (2 * 5 / 6 * young_pa / 2.6 * width_m * height_m)
    errors = [
        1 - sag_m(cells) / (bending_m + shear_m) for cells in ((2, 1, 1), (8, 1, 1), (16, 2, 2), (32, 4, 4), (64, 6, 8))
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 0.8
    assert 0 < errors[-1] < 0.08
