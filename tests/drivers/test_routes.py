"""Routes, the follower, and the outcomes that end a drive."""

import cmath
import dataclasses
import hashlib
import io
import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.interpolate import CubicSpline

from collectors import make_env, open_dataset, simulate
from collectors.envs import Record
from collectors.run.collection import Collection
from collectors.run.config import compose
from drivers import Command, Outcome, Policy
from drivers.route import Route
from drivers.routes import Lie, RouteDraw
from scenarios.vehicles.running.course import new_course
from terrain import Ground
from terrain.arena import arena_map
from tests.support import REFERENCE, collect, constant, linear, python, read_json, scenario, tool, tool_json

WALL = "obstacles.placed=[{kind:box,x_m:6,size_m:[1,20,3]}]"
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="the reference data is not here")


def along(*waypoints, duration_s=60.0, **keys):
    return {"duration_s": duration_s, "warmup_s": 0.0, "driver": {"route": {"waypoints": list(waypoints), **keys}}}


def places_m(table):
    return table["pos_x_m"].to_numpy() + 1j * table["pos_y_m"].to_numpy().astype(float)


@pytest.mark.parametrize("choice", ["hmmwv", "wheeled vehicle=gator", "m113"])
@pytest.mark.slow
def test_a_route_of_few_waypoints_is_followed_to_its_goal(choice):
    table, notes = simulate(*choice.split(), scenario=along([5, 5, 0], [5, 35, 3], [5, 65, 0]))
    apart_m = np.abs(places_m(table) - (5 + 65j))
    assert notes["end_reason"] == "goal"
    assert apart_m[-1] <= 2.5 < apart_m[-2]
    assert np.abs(table["pos_x_m"].to_numpy()[apart_m > 6] - 5).max() < 0.3
    assert table["speed_mps"].to_numpy().max() == pytest.approx(3, abs=0.4)
    assert notes["first_rollback_time_s"] is notes["first_body_touch_time_s"] is None


@pytest.mark.slow
def test_the_commands_are_those_of_chronos_follower():
    """Worked out again from the rows, with an exact nearest point on the spline."""
    x_m = np.arange(0, 40.1, 0.5)
    waypoints = np.column_stack([x_m, 3 * np.sin(np.pi * x_m / 40) ** 2, np.where(x_m < 20, 5.0, 2.0)])
    table = simulate(
        "hmmwv", "simulation.record_step_s=0.001", scenario=along(*waypoints.tolist(), duration_s=9.0)
    ).table
    rows = {name: table[name].to_numpy().astype(float) for name in table.column_names[5:]}
    knots_m = waypoints[::4, :2] @ (1, 1j)
    path_m = CubicSpline(np.arange(len(knots_m)), knots_m, bc_type="natural")(np.linspace(0, len(knots_m) - 1, 20001))
    steering = throttle = lacking_m = last_mps = 0.0
    for row, here_m in enumerate(places_m(table)):
        if row % 50 == 0:
            wanted_mps = waypoints[np.abs(waypoints[:, :2] @ (1, 1j) - here_m).argmin(), 2]
        ahead = cmath.rect(math.cos(rows["pitch_rad"][row]), rows["yaw_rad"][row])
        aims_m = path_m - here_m - 5 * ahead
        aim_m = aims_m[np.abs(aims_m).argmin()]
        steering += np.clip(
            np.clip(math.copysign(0.8 * abs(aim_m), (aim_m / ahead).imag), -1, 1) - steering, -0.002, 0.002
        )
        lacking_mps = wanted_mps - rows["speed_mps"][row]
        lacking_m, last_mps = lacking_m + 0.001 * (lacking_mps + last_mps) / 2, lacking_mps
        pedal = np.clip(0.6 * lacking_mps + 0.05 * lacking_m, -1, 1)
        throttle, braking = (pedal, 0) if pedal > 0 else (1 + pedal, 0) if throttle > 0.2 else (0, -pedal)
        given = [rows[f"driver_{name}"][row] for name in ("steering", "throttle", "braking")]
        assert given == pytest.approx([steering, throttle, braking], abs=0.005)


def test_a_lap_ends_when_it_is_back_and_not_when_it_sets_out():
    circle_m = 15j * (1 - np.exp(1j * np.linspace(0, 2 * np.pi, 40)))
    table, notes = simulate("hmmwv", scenario=along(*([each.real, each.imag, 5] for each in circle_m.tolist())))
    assert notes["end_reason"] == "goal"
    assert np.abs(np.diff(places_m(table))).sum() == pytest.approx(2 * np.pi * 15 - 2.5, rel=0.06)


CIRCLE_M = 8j * (1 - np.exp(1j * np.linspace(0, 2.2 * np.pi, 20)))


@pytest.mark.parametrize(
    ("points_m", "start"),
    [([0, 20, 0], None), (CIRCLE_M, None), ([0, 14, 14 + 14j, 14j, 0], {"x_m": -0.2, "y_m": 0.6})],
)
def test_a_short_route_that_comes_back_is_driven_first(points_m, start):
    chosen = along(*([each.real, each.imag, 3] for each in map(complex, points_m)))
    table, notes = simulate("hmmwv", scenario=chosen | ({"start": start} if start else {}))
    assert notes["end_reason"] == "goal"
    assert np.abs(np.subtract.outer(points_m, places_m(table))).min(axis=1).max() < 5


@given(st.lists(st.floats(2, 150), min_size=2, max_size=6))
def test_the_path_along_a_straight_line_never_doubles_back(gaps_m):
    route = Route(waypoints=[(x_m, 0, 3) for x_m in np.cumsum([0, *gaps_m])])
    path_m = new_course(route, (), Ground(np.zeros((2, 2)), 1.0, 1.0, 0.9), 0.001).path_m
    assert (np.diff(path_m[:, 0]) > 0).all()


@pytest.mark.parametrize("last_mps", [0, 3])
def test_the_smallest_goal_is_reached(last_mps):
    chosen = along([0, 0, 3], [30, 0, last_mps], goal_radius_m=1)
    assert simulate("hmmwv", scenario=chosen).metadata["end_reason"] == "goal"


def test_it_is_stuck_once_it_has_pushed_in_vain_and_not_while_it_waits():
    table, notes = simulate("hmmwv", WALL, scenario=along([0, 0, 2], [30, 0, 2]))
    assert (notes["end_reason"], table["time_s"][-1].as_py()) == ("stuck", 34.0)
    touch = np.searchsorted(table["time_s"].to_numpy(), notes["first_body_touch_time_s"])
    assert notes["first_body_touch_x_m"] == pytest.approx(5.5 - 2.21, abs=0.05) == table["pos_x_m"][touch].as_py()
    assert (
        simulate("hmmwv", WALL, "scene.end_at=[goal]", scenario=along([0, 0, 2], [30, 0, 2], duration_s=36.0)).metadata[
            "end_reason"
        ]
        == "time_limit"
    )
    waiting = scenario(duration_s=36.0, throttle=constant(0.4), braking=constant(1))
    assert simulate("hmmwv", scenario=waiting).metadata["end_reason"] == "time_limit"


def test_rolling_back_is_marked_and_reversing_is_not():
    letting_go = scenario(duration_s=6.0, braking=linear((2, 1), (2.1, 0)))
    table, notes = simulate("hmmwv", "terrain=slope", scenario=letting_go)
    first = np.argmax(table["speed_mps"].to_numpy() < -0.3)
    assert 2 < notes["first_rollback_time_s"] == pytest.approx(table["time_s"][first].as_py(), abs=0.01)
    assert notes["first_rollback_x_m"] == pytest.approx(table["pos_x_m"][first].as_py(), abs=0.01)
    backing = scenario(duration_s=6.0, throttle=linear((3, 0.5), (3.1, 0)), reverse=linear((3, 1), (3.1, 0)))
    table, notes = simulate("hmmwv", "scene.reverse=true", scenario=backing)
    assert (table["speed_mps"].to_numpy().min() < -1, notes["first_rollback_time_s"]) == (True, None)


@pytest.mark.parametrize(
    ("waypoints", "said"),
    [
        ([[0, 0, 2]], "at least 2"),
        ([[0, 0], [9, 0]], "waypoints.0"),
        ([[0, 0, 2], [1, 0, 2]], "within goal_radius_m"),
        ([[0, 0, 2], [9, 0, 0], [20, 0, 2]], "waypoint 1 has a speed of 0"),
        ([[0, 0, 0], [9, 0, 0]], "waypoint 0 has a speed of 0"),
        ([[0, 0, 2], [60, 0, 2]], "waypoints.1 has x_m=60, which is off the map"),
    ],
)
def test_a_route_that_cannot_be_driven_is_refused(waypoints, said):
    with pytest.raises(ValueError, match=said):
        simulate("hmmwv", "terrain=arena", scenario=along(*waypoints))


@given(st.lists(st.tuples(st.floats(0, 30), st.floats(-1, 1), st.floats(0.1, 20)), min_size=1, max_size=12))
def test_any_waypoints_give_a_table_with_short_gaps_and_the_same_ends(legs):
    points_m = np.cumsum([0, *(cmath.rect(length_m, turn_rad) for length_m, turn_rad, _ in legs), 5])
    speeds_mps = [1, *(speed for *_, speed in legs), 0]
    table = Route(waypoints=np.column_stack([points_m.real, points_m.imag, speeds_mps]).tolist()).speed_table()
    assert np.hypot(*np.diff(table[:, :2], axis=0).T).max() < 1 + 1e-9
    np.testing.assert_allclose(table[[0, -1], :2] @ (1, 1j), points_m[[0, -1]], atol=1e-9)
    assert (table[:-1, 2] > 0).all()


@given(st.integers(0, 2**53), st.floats(15, 300) | st.just(math.inf), st.floats(15, 300))
def test_drawn_routes_stay_on_the_map_and_begin_at_their_start(seed, half_x_m, half_y_m):
    lie = Lie((half_x_m, half_y_m), lambda at_m: 0 * at_m.real, lambda at_m: np.abs(at_m - 3))
    start = RouteDraw().start(seed, lie)
    route = RouteDraw().route(seed, lie, start, 4.0)
    waypoints = np.array(route.waypoints)
    assert (np.abs(waypoints[:, :2]) < (half_x_m - 1, half_y_m - 1)).all()
    assert abs(route.places_m[0] - complex(start.x_m, start.y_m)) < 1e-3
    assert np.abs(route.places_m[[0, -1]] - 3).min() > 3
    assert abs(math.remainder(route.start().yaw_rad - start.yaw_rad, math.tau)) < 0.3
    assert 0 < waypoints[:-1, 2].min() <= waypoints[:, 2].max() <= 4


def test_an_agent_has_the_routes_goal_and_its_recording_replays(tmp_path):
    with Record(
        make_env("hmmwv", "driver=routes", "driver.length_m_range=[15,15]", observe=["pos_x_m", "pos_y_m", "yaw_rad"]),
        tmp_path,
    ) as env:
        seen, info = env.reset(options={"episode": 2})
        goal_m = complex(*env.unwrapped.route[-1, :2])
        while not info["end_reason"]:
            bearing_rad = cmath.phase(
                (goal_m - complex(seen["pos_x_m"], seen["pos_y_m"])) * cmath.rect(1, -seen["yaw_rad"])
            )
            seen, _, terminated, _, info = env.step([2 * bearing_rad, 0.25, 0])
    assert (info["end_reason"], info["is_success"], terminated) == ("goal", True, True)
    [episode] = open_dataset(tmp_path)
    assert (episode.end_reason, episode.broke_down) == ("goal", False)
    assert tool_json("replay", tmp_path, episode.id)["largest_difference"] == 0


def test_a_snapshot_remembers_how_long_it_has_been_blocked():
    env = make_env("hmmwv", WALL, control_step_s=1.0, duration_s=60)
    env.reset(seed=0)
    for _ in range(30):
        env.step([0, 0.5, 0])
    saved, ends = env.snapshot(), []
    for _ in range(2):
        ends.append([env.step([0, 0.5, 0])[4]["end_reason"] for _ in range(5)])
        env.restore(saved)
    assert ends == [[None] * 4 + ["stuck"]] * 2


def test_a_branch_draws_a_route_of_its_own_from_where_it_is():
    keys = "driver=routes", "episodes=1", "branches=1", "branch_after_s=2"
    parent, branch = (simulate("hmmwv", *keys, number=number) for number in (0, 1))
    waypoints = np.array(branch.metadata["route_waypoints"])[:, :2] @ (1, 1j)
    assert abs(waypoints[0] - places_m(parent.table)[200]) < 0.01
    assert (branch.metadata["end_reason"], abs(waypoints[-1] - places_m(branch.table)[-1]) <= 2.5) == ("goal", True)
    assert abs(waypoints[-1] - places_m(parent.table)[-1]) > 5


@dataclasses.dataclass(frozen=True)
class Quits(Policy):
    outcome: str = "gave_up"
    action: tuple = Command(throttle=0.3)

    def controller(self, rng, limits_m):
        answers = iter([self.action] * 10 + [Outcome(self.outcome)])
        return lambda seen: next(answers)


@pytest.mark.parametrize("choice", ["hmmwv", "m113", "arm", "tabletop cameras=none"])
@pytest.mark.slow
def test_a_policy_ends_its_episode_with_an_outcome(choice):
    action = {"arm": (0, 0, 0, 0)}.get(choice, (0, 0, 0))
    table, notes = simulate(*choice.split(), driver=Quits(duration_s=2.0, control_step_s=0.04, action=action))
    assert notes["end_reason"] == "gave_up"
    assert len(table) == {"hmmwv": 41, "m113": 21, "arm": 20}.get(choice, 10), "a vehicle has a row at the very end"


@pytest.mark.parametrize(("outcome", "said"), [("energy_gain", "the simulation's own"), ("=1+1", "a short name")])
def test_an_outcome_cannot_pass_for_something_else(outcome, said):
    with pytest.raises(ValueError, match=said):
        simulate("hmmwv", driver=Quits(duration_s=1.0, outcome=outcome))


def test_arena_104_has_the_studys_checksum():
    Image.fromarray(arena_map(104).levels).save(file := io.BytesIO(), "bmp")
    assert (
        hashlib.sha256(file.getvalue()).hexdigest()
        == "5d5bc683b6a8d9e99fd323c4112752e0cad214b986319ea1b2396631104ee8ed"
    )
    assert arena_map(104).height_range_m == (-1.8, 3.9)


def test_groups_of_routes_share_a_start_and_a_split_and_a_seed_gives_others():
    def groups(*overrides):
        found = defaultdict(list)
        for spec in Collection(compose("hmmwv", ["+dataset=traverse", *overrides])).specs(0):
            found[spec.episode_id.partition("_route_")[0]].append((spec.split, str(spec.scenario["start"])))
        return found

    published, fresh = groups(), groups("seed=3")
    for each in (published, fresh):
        assert {(len(routes), len(set(routes))) for routes in each.values()} == {(12, 1)}
        assert {routes[0][0] for routes in each.values()} == {"train", "val"}
    assert not published.keys() & fresh.keys()
    assert not {routes[0][1] for routes in published.values()} & {routes[0][1] for routes in fresh.values()}


@pytest.mark.slow
@needs_reference
def test_the_recipe_has_the_studys_routes_and_holds_out_its_groups():
    plan = Collection(compose("hmmwv", ["+dataset=traverse"])).plan
    specs = {spec.episode_id.rpartition("_")[0]: spec for shard in range(24) for spec in plan.specs(shard)}
    assert (len(specs), sum(spec.split == "val" for spec in specs.values())) == (1200 * 12, (56 + 55) * 12)
    for theirs in read_json(REFERENCE / "traverse/scenarios.json")["scenarios"]:
        ours = specs[theirs["name"]].scenario
        assert (ours["family"], ours["start"]) == (theirs["family"], theirs["start"])
        np.testing.assert_allclose(*(each["driver"]["route"]["waypoints"] for each in (ours, theirs)), atol=0.0011)


@pytest.mark.slow
@needs_reference
def test_the_studys_routes_end_as_they_do_in_chrono():
    assert "0 of 68 broke down" in python(REFERENCE / "compare_traverse.py", REFERENCE / "traverse", "rigid").stdout


@pytest.mark.slow
@needs_reference
@pytest.mark.parametrize("collector", ["hmmwv", "wheeled", "m113"])
def test_rough_worlds_and_ride_courses_are_crossed(collector):
    assert "ride courses: arrived, arrived" in python(REFERENCE / "cross_rough.py", collector).stdout


@pytest.mark.slow
def test_a_collection_of_routes_is_sound_and_goes_through_the_tools(tmp_path):
    data = tmp_path / "data"
    said = collect(data, "+dataset=traverse", "dataset.shards=1", "dataset.groups_per_shard=1").stdout
    assert "no episode broke down" in said
    tool("release", data, "--out", tmp_path / "release")
    tool("verify", tmp_path / "release")
    tool("report", tmp_path / "release")
    episodes = list(open_dataset(tmp_path / "release"))
    assert {each.end_reason for each in episodes} <= {"goal", "stuck"}
    assert tool_json("replay", tmp_path / "release", episodes[2].id)["largest_difference"] == 0
    assert (
        episodes[2].metadata["route_waypoints"]
        == episodes[2].metadata["spec"]["scenario"]["driver"]["route"]["waypoints"]
    )
