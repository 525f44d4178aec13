import itertools

import numpy as np
import pyarrow.parquet as pq
import pytest

from collectors import open_dataset
from drivers.arm_geometry import TRACK_BOXES
from scenarios import Core, Simulation
from scenarios.arm import Arm
from scenarios.arm.collisions import find_collision
from scenarios.arm.tracks import shoes
from tests.support import REFERENCE, collect, contents, needs_reference, read_json

FIRST = "+dataset=arm", "shard=0", "limit=40"


def joints(name):
    return [f"{name}_{joint}" for joint in range(4)]


def move(*targets, **settings):
    scene = Arm(Core(), Simulation(0.0005, 0.02, 0.02))
    return scene.simulate(scene.checked_scenario({"name": "a", "targets": targets, **settings}), lambda _: None)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("arm")
    collect(out, *FIRST, "jobs=1", collector="arm")
    return open_dataset(out)


@pytest.fixture(scope="module")
def covering(tmp_path_factory):
    out = tmp_path_factory.mktemp("coverage")
    collect(out, "+driver=coverage", "episodes=12", collector="arm")
    return open_dataset(out)


def test_a_rows_next_values_are_the_next_rows_state(published, covering):
    now = [
        *joints("q"),
        *joints("qd"),
        *joints("qcmd"),
        *(f"ee_{frame}{axis}" for frame in ("", "base_") for axis in "xyz"),
    ]
    following = [name.replace("_", "_next_", 1) for name in now]
    for episode in [*published, *covering]:
        assert np.array_equal(episode.numpy(following)[:-1], episode.numpy(now)[1:])
        steps_rad = episode.numpy(joints("qcmd_next")) - episode.numpy(joints("qcmd"))
        assert episode.numpy(joints("act")) == pytest.approx(steps_rad, abs=1e-6)


def test_the_end_effector_matches_closed_form_kinematics(published, covering):
    for episode in [*published, *covering]:
        swing, *bends = episode.numpy(joints("q_next")).astype(float).T
        pitches = np.cumsum(np.multiply(bends, [[1], [-1], [-1]]), axis=0)
        reach_m, height_m = ([2.54, 2.286, 0.714415] @ part(pitches) for part in (np.cos, np.sin))
        expected_m = np.column_stack([reach_m * np.cos(swing), reach_m * np.sin(swing), -0.573565 - height_m])
        assert episode.numpy([f"ee_next_base_{axis}" for axis in "xyz"]) == pytest.approx(expected_m, abs=1e-3)


def test_only_the_last_row_has_a_collision_and_the_sidecar_names_it(published):
    assert {episode.metadata["end_reason"] for episode in published} == {"ground", "track", "joint_limit"}
    for episode in published:
        rows, sidecar = episode.table().to_pydict(), episode.metadata
        assert (len(rows), rows["time_s"][0]) == (47, 0.5)
        assert rows["collision"] == [0] * (episode.rows - 1) + [1]
        assert rows["collision_kind"] == [""] * (episode.rows - 1) + [sidecar["collision_kind"]]
        assert max(rows["contact_force_n"][:-1]) <= 1
        assert rows["contact_force_n"][-1] > 1 or sidecar["collision_kind"] != "track"
        assert sidecar["collision_links"]


def test_rows_do_not_depend_on_what_a_worker_ran_before(published, tmp_path):
    collect(tmp_path, *FIRST, "jobs=3", collector="arm")
    assert contents(tmp_path) == contents(published.path)


def test_it_sags_as_far_as_gravity_and_the_gains_say():
    episode = move([0, 0, 0, 0], max_steps=200)
    assert (episode.end_reason, episode.notes["collision_kind"], len(episode.columns["time_s"])) == (
        "time_limit",
        None,
        200,
    )
    assert [episode.columns[name][-1] for name in joints("q")[1:]] == pytest.approx([-0.0255, 0.0114, 0.0024], abs=2e-4)


def test_a_first_row_is_the_state_that_the_joints_go_on_from():
    first = {"q": [0.5, 0.6, -0.3, 0.2], "qd": [1.0, -0.5, 0.4, 0.3]}
    columns = move(first["q"], start_q=first["q"], first_row=first, max_steps=1).columns
    state = {name: np.array([columns[each][0] for each in joints(name)]) for name in ("q", "qd", "q_next", "qd_next")}
    assert {name: state[name].tolist() for name in first} == first
    # The lighter joints are stopped by their dampers within the step.
    assert (state["q_next"] - state["q"])[0] == pytest.approx(0.01 * (state["qd"] + state["qd_next"])[0], rel=0.02)
    assert state["qd_next"][0] == pytest.approx(1, abs=0.1)


def test_the_boxes_that_say_when_a_contact_is_near_enclose_the_shoes():
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    for box, rotation in shoes():
        track = TRACK_BOXES[int(box.centre_m[1] < 0)]
        offsets_m = (corners * box.size_m) @ rotation.T + box.centre_m - track.centre_m
        assert (np.abs(offsets_m) <= np.array(track.size_m) / 2 + 1e-9).all()


def test_a_track_stops_the_arm():
    """With the forearm up, the upper arm comes down across the left track."""
    episode = move([-0.6, -0.9, -1.4, 0], start_q=[-0.6, 0.2, -1.4, 0])
    assert episode.columns["contact_force_n"][-1] > 1000
    assert (episode.notes["collision_kind"], episode.notes["collision_links"]) == ("track", ["biceps"])


@pytest.mark.parametrize(
    ("forces_n", "lowest_m", "q_0", "expected"),
    [
        ({"biceps": 5, "finger_1": 2}, 0.0, 4.0, ("self", ["biceps", "finger_1"])),
        ({"wrist": 5, "finger_1": 9}, 0.02, 4.0, ("ground", ["finger_2"])),
        ({"biceps": 5, "elbow": 9, "finger_1": 1}, 0.03, 4.0, ("track", ["elbow"])),
        ({"biceps": 1}, 0.03, -3.15, ("joint_limit", ["q_0_lo"])),
        ({}, 0.03, np.pi, None),
    ],
)
def test_the_first_rule_that_holds_names_the_cause(forces_n, lowest_m, q_0, expected):
    assert find_collision(forces_n, np.array([1.0] * 6 + [lowest_m]), np.array([q_0, 0, 0, 0])) == expected


@pytest.mark.parametrize("start_q", [[0, -0.25, 0, 0], [3.14, 0, 0, 0]])
def test_a_start_that_would_sag_into_the_ground_or_past_a_limit_is_refused(start_q):
    with pytest.raises(ValueError, match="start_q is within"):
        move([0, 0, 0, 0], start_q=start_q)


def test_the_index_has_the_published_config(covering):
    index = read_json(covering.path / "shard_000/dataset_index.json")
    assert (index["config"]["control_dt_s"], "scenario_family" in index["episodes"][0]) == (0.02, False)


@needs_reference
def test_the_first_episodes_follow_the_reference(published):
    traces, compared = sorted((REFERENCE / "arm").glob("*.parquet")), 0
    for trace in traces:
        theirs, ours = pq.read_table(trace), published[trace.stem].table()
        assert (ours.column_names, ours.schema.types) == (theirs.column_names, theirs.schema.types)
        assert ours["collision_kind"][-1].as_py() == theirs["collision_kind"][-1].as_py()
        rows = min(len(ours), len(theirs))
        for names, part, limit in (
            (joints("qcmd_next"), slice(rows), 1e-6),
            (joints("q_next"), slice(rows - 1), 0.008),
        ):
            for name in names:
                assert ours[name].to_numpy()[part] == pytest.approx(theirs[name].to_numpy()[part], abs=limit)
        for name in ("ee_x", "ee_y", "ee_z"):
            assert ours[name].to_numpy()[: rows - 1] == pytest.approx(theirs[name].to_numpy()[: rows - 1], abs=0.003)
        compared += rows - 1
    assert compared > 300
