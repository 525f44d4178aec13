"""The tabletop's robot, contacts and beams."""

import math
from itertools import pairwise

import numpy as np
import pychrono as chrono
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors.run.collection import Collection
from collectors.run.config import compose, groups
from scenarios.multibody.assembly import Assembly, ch_vector
from scenarios.tabletop import contacts as labels
from scenarios.tabletop import robot
from scenarios.tabletop.beams import Beam
from scenarios.tabletop.cameras import SIDE_CAMERAS, ego_camera
from scenarios.tabletop.contact_reader import swig_contact_reader
from scenarios.tabletop.layout import Beams, Placed, Variation, draw_objects
from scenarios.tabletop.model import Model
from scenarios.tabletop.shapes import SHAPES, TABLE_TOP_M

SCENES = groups("tabletop")["scene"]
HOME_RAD = robot.joint_angles_rad(robot.HOME_M)
AT_REST = Variation(largest_speed_mps=0.0)


def scene_of(name, *overrides):
    return Collection(compose("tabletop", [f"scene={name}", "cameras=none", *overrides])).scene


def play(scene, seed=0, settling_frames=5, **scenario):
    scenario = {"name": "episode", "seed": seed, "settling_frames": settling_frames, **scenario}
    return scene.simulate(scene.checked_scenario(scenario), lambda _: None)


def held(model, frames):
    for _ in range(frames):
        since = model.advance(HOME_RAD, round(0.04 / model.step_s))
    return since


def test_the_kinematics_match_the_published_vectors():
    assert HOME_RAD.tolist() == pytest.approx([1.5708, 0.7851, -1.9739, -0.3372], abs=2e-4)
    assert robot.joint_angles_rad(np.array([0.3, 0.8, 0.1])) == pytest.approx(
        [1.2120, 0.7913, -1.6018, -0.1803], abs=1e-4
    )
    ego = ego_camera(robot.link_poses(HOME_RAD)[-1])
    assert [*ego.position_m, *ego.rotation[:, 0]] == pytest.approx([0, 1.074, 0.629, 0, -0.440, -0.898], abs=1e-3)
    assert SIDE_CAMERAS[0].rotation[:, 0] == pytest.approx([-0.405, -0.294, -0.866], abs=1e-3)


@given(*(st.floats(low, high) for low, high in robot.CLIP_BOX_M.T))
def test_the_whole_box_is_reached(x_m, y_m, z_m):
    hand = robot.link_poses(robot.joint_angles_rad(np.array([x_m, y_m, z_m])))[-1]
    assert robot.tip_m(hand) == pytest.approx([x_m, y_m, z_m + 0.09])


def test_an_action_leads_from_its_row_to_the_next():
    actions = [[0, 0, -1]] * 20 + [[1, 0.5, 0]] * 50 + [[0, 0, 0]] * 2
    columns = play(scene_of("flashlight_box"), frames=72, actions=actions).columns
    tip_m, q, qd = (
        np.column_stack([columns[name] for name in names])
        for names in ([f"tip_{a}_m" for a in "xyz"], *([f"{k}_{j}" for j in range(4)] for k in ("q", "qd")))
    )
    expected_m = np.cumsum([[0, 0.6, 0.04], *(0.0075 * np.array(actions[:-1]) * (1, -1, -1))], axis=0)
    assert tip_m == pytest.approx(np.maximum(expected_m, (-1, 0.45, -1)), abs=2e-5)
    assert qd[1:] == pytest.approx(np.diff(q, axis=0) / 0.04, abs=2e-3)
    assert columns["time_s"][0].as_py() == 0.2


@pytest.mark.parametrize("penalty", [True, False], ids=["penalty", "constraint"])
def test_resting_objects_are_carried_by_their_contacts(penalty):
    drawn = draw_objects([Placed(kind, 0.15 * k - 0.2, 0.85) for k, kind in enumerate(SHAPES)], Variation(), None, 3)
    model = Model(drawn, penalty, 1e-3)
    since = held(model, 75)
    contacts = labels.labelled(model.contacts_now(), np.array([0.6] * 3 + [each["friction"] for each in drawn]))
    pairs = labels.pairs_of(contacts, contacts, since, 40, 1e-3)
    weights_n = [9.81 * each["mass_kg"] for each in drawn]
    assert pairs[["body_a", "body_b", "mode"]].tolist() == [(0, body, labels.STICKING) for body in range(3, 7)]
    assert pairs["normal_force_n"] == pytest.approx(weights_n, rel=0.002 if penalty else 0.05)
    assert pairs["impulse_ns"][:, 2] / 0.04 == pytest.approx(weights_n, rel=0.005)
    assert contacts["point_m"][:, 2] == pytest.approx(TABLE_TOP_M, abs=1e-3)
    assert np.array_equal(swig_contact_reader(model.system)(), model.read_contacts())


@pytest.mark.parametrize("penalty", [True, False], ids=["penalty", "constraint"])
@pytest.mark.parametrize(("share", "mode"), [(0.8, labels.STICKING), (1.1, labels.SLIDING)])
def test_a_pushed_box_sticks_below_its_friction_and_slides_at_it(penalty, share, mode):
    [drawn] = draw_objects([Placed("box", -0.4, 0.9)], AT_REST, None, 0)
    model = Model([drawn], penalty, 1e-3)
    held(model, 15)
    [box], limit_n = model.objects, drawn["friction"] * drawn["mass_kg"] * 9.81
    push = box.AddAccumulator()
    box.AccumulateForce(push, ch_vector((share * limit_n, 0, 0)), box.GetPos() - ch_vector((0, 0, 0.065)), False)
    since = held(model, 20)
    contacts = labels.labelled(model.contacts_now(), np.array([0.6] * 3 + [drawn["friction"]]))
    assert labels.pairs_of(contacts, contacts, since, 40, 1e-3)["mode"].tolist() == [mode]
    assert -contacts["tangential_force_n"][:, 0].sum() == pytest.approx(min(share, 1) * limit_n, rel=0.02)
    gained_mps = max(share - 1, 0) * drawn["friction"] * 9.81 * 0.8
    assert box.GetPosDt().x == pytest.approx(gained_mps, abs=0.03)


def test_contact_forces_explain_how_pushed_objects_move():
    episode = play(scene_of("flashlight_box"), frames=80, joystick={"seek": 0.8})
    rows = [
        dict(zip(("objects", "pairs", "contacts", "mode"), each, strict=True))
        for each in zip(
            *(episode.columns[name].to_pylist() for name in ("objects", "pairs", "contacts", "contact_mode")),
            strict=True,
        )
    ]
    masses_kg = np.array([body["mass_kg"] for body in episode.notes["bodies"][3:]])[:, None]
    for before, row in pairwise(rows):
        impulses_ns = np.zeros((11, 3))
        for pair in row["pairs"]:
            impulses_ns[[pair["body_a"], pair["body_b"]]] += np.outer([-1, 1], pair["impulse_ns"])
        gained_mps = np.subtract(*([each["velocity_mps"] for each in frame["objects"]] for frame in (row, before)))
        assert gained_mps == pytest.approx(impulses_ns[3:] / masses_kg - (0, 0, 9.81 * 0.04), abs=1e-4)
        for contact in row["contacts"]:
            assert contact["body_a"] < contact["body_b"]
            assert math.hypot(*contact["tangential_force_n"]) <= contact["friction"] * contact["normal_force_n"] * 1.001
        touching = any(contact["body_a"] in (1, 2) and contact["body_b"] > 2 for contact in row["contacts"])
        assert touching or row["mode"] in (labels.NO_CONTACT, labels.SEPARATING)
        assert row["mode"] or not touching
    assert {row["mode"] for row in rows} == {0, 1, 2, 3}


@pytest.mark.parametrize("name", SCENES)
def test_twenty_seeds_start_apart_and_differ(name):
    scene = scene_of(name)
    draws = [draw_objects(scene.objects, scene.variation, scene.beams, seed) for seed in range(20)]
    for drawn in draws:
        model = Model(drawn, True, 5e-4)
        model.advance(HOME_RAD, 1)
        assert model.contacts_now()[:, 2].min(initial=0) > -1e-4
    for key in ("position_m", "yaw_rad", "velocity_mps", "friction"):
        assert len({str(drawn[0][key]) for drawn in draws}) == 20
    assert len({drawn[-1]["mass_kg"] for drawn in draws}) == 20


@pytest.mark.parametrize("name", SCENES)
def test_rough_handling_breaks_nothing_and_repeats_exactly(name):
    scene, frames = scene_of(name), 25 if "fea" in name else 150
    first, again = (play(scene, seed=4, frames=frames, joystick={"seek": 0.8}) for _ in range(2))
    assert first.end_reason == "time_limit"
    assert first.notes["robot_contact_frames"]
    assert first.columns == again.columns


def test_the_force_limit_keeps_the_robot_from_crushing():
    actions = [[0, 0, -2]] * 8 + [[0, -1, 0]] * 20 + [[0, 0, 1]] * 35  # over a can, and down onto it
    can = (
        "scene.objects=[{kind:can,x_m:0,y_m:0.75}]",
        "scene.variation.shift_m=0",
        "scene.variation.largest_speed_mps=0",
    )
    limited, free = (
        play(scene_of("flashlight_box", *can, f"scene.force_limit_n={each}"), frames=63, actions=actions)
        for each in (20, "null")
    )
    forces_n = [pair["normal_force_n"] for pair in limited.columns["pairs"][-1].as_py() if pair["body_a"] == 2]
    assert 20 < sum(forces_n) < 70
    assert limited.columns["tip_z_m"][-1].as_py() == pytest.approx(TABLE_TOP_M + 0.124, abs=0.015)
    assert free.notes["deepest_overlap_m"] > 2 * limited.notes["deepest_overlap_m"]


def test_a_spinning_object_in_flight_keeps_its_energy():
    model = Model(draw_objects([Placed("flashlight", 0.3, 0.8)], AT_REST, None, 0), True, 1e-3)
    [body] = model.objects
    body.SetPos(ch_vector((2, 2, 5)))
    body.SetAngVelLocal(ch_vector((10, 0, 100)))
    held(model, 20)
    spin = body.GetAngVelLocal()
    assert (math.hypot(spin.x, spin.y), spin.z) == pytest.approx((10, 100), rel=1e-3)


@pytest.mark.parametrize(
    ("setter", "values", "reason"),
    [
        ("SetPos", (0.3, 0.3, -0.2), "tunnelled"),
        ("SetPosDt", (0, 0, 20), "exploded"),
        ("SetAngVelLocal", (2000, 0, 0), "exploded"),
    ],
)
def test_broken_physics_ends_the_episode(monkeypatch, setter, values, reason):
    advance = Model.advance

    def advance_and_break(model, *arguments):
        since = advance(model, *arguments)
        getattr(model.objects[0], setter)(ch_vector(values))
        return since

    monkeypatch.setattr(Model, "advance", advance_and_break)
    episode = play(scene_of("flashlight_box"), settling_frames=0, frames=5)
    assert (episode.end_reason, len(episode.columns["time_s"])) == (reason, 1)


def test_the_reward_is_the_distance_to_the_goal():
    episode = play(scene_of("flashlight_box", "scene.reward=true"), frames=1)
    task = episode.notes["task"]
    start_m = episode.notes["bodies"][task["body"]]["position_m"]
    assert episode.columns["reward"][0].as_py() == pytest.approx(-math.dist(start_m, task["goal_m"]), abs=0.005)


def test_beams_rest_on_their_contacts_and_bend_under_the_robot():
    drawn = draw_objects([Placed("flashlight", 0.3, 0.65)], AT_REST, Beams(), 0)
    model, target_m = Model(drawn, True, 5e-4), robot.HOME_M
    held(model, 25)
    assert model.state().objects[3:, 1] == pytest.approx([0.51, 0.79], abs=0.005)  # the stack stands
    since = np.concatenate([labels._ordered(held(model, 1)) for _ in range(10)])
    assert since[(since[:, 0] == 0) & (since[:, 1] > 3), 11].sum() / 800 == pytest.approx(
        4 * 9.81 * drawn[1]["mass_kg"], rel=0.03
    )

    def sag_m():
        heights_m = model.state().beam_nodes_m[3][..., 2].mean(axis=(1, 2))
        return heights_m[[0, 2]].mean() - heights_m[1]

    resting_m = sag_m()
    for action in [(0, 0, -2)] * 6 + [(0, -2, 0)] * 13 + [(0, 0, 1)] * 8:  # up, over the far beam, and down onto it
        target_m = robot.moved_target_m(target_m, np.array(action))
        model.advance(robot.joint_angles_rad(target_m), 80)
    assert sag_m() > resting_m + 0.01
    assert [2, 7] in labels._ordered(model.contacts_now())[:, :2].tolist()


def test_a_cantilever_converges_to_beam_theory():
    length_m, width_m, height_m, young_pa, density_kgpm3 = 0.4, 0.045, 0.06, 1e8, 500.0

    def sag_m(cells):
        values = {"young_modulus_pa": young_pa, "poisson_ratio": 0.3, "density_kgpm3": density_kgpm3}
        beam = Beam(values | {"cells": cells, "yaw_rad": 0.0, "position_m": [0, 0, 0]}, (length_m, width_m, height_m))
        for node in beam.nodes[0].flat:
            node.SetFixed(True)
        system = Assembly().system
        system.Add(beam.mesh)
        system.SetSolver(chrono.ChSolverSparseLU())
        system.DoStaticLinear()
        return -beam.nodes_m()[-1, ..., 2].mean()

    load_npm = density_kgpm3 * 9.81 * width_m * height_m
    bending_m = load_npm * length_m**4 / (8 * young_pa * width_m * height_m**3 / 12)
    shear_m = load_npm * length_m**2 / (2 * 5 / 6 * young_pa / 2.6 * width_m * height_m)
    errors = [
        1 - sag_m(cells) / (bending_m + shear_m) for cells in ((2, 1, 1), (8, 1, 1), (16, 2, 2), (32, 4, 4), (64, 6, 8))
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 0.8
    assert 0 < errors[-1] < 0.08
