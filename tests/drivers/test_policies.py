import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from collectors import collect, make_env, simulate
from drivers import Command, Observation, Policy, Waypoints
from tests.envs.cases import plain, stored
from tests.support import ROOT, linear, python, scenario, tool_json

SEEN = []


@dataclass(frozen=True)
class Weaver(Policy):
    throttle: float = 3.0

    def controller(self, rng, limits_m):
        def command(seen):
            SEEN.append(seen)
            return Command(0.3 if seen.yaw_rad < 0.1 else -0.3, self.throttle or math.nan, -1)

        return command


def weave(collector="hmmwv", **keys):
    SEEN.clear()
    policy = {"_target_": f"{__name__}.Weaver", "control_step_s": 0.1, **keys}
    return simulate(collector, scenario=scenario(duration_s=5.0, warmup_s=0.2, policy=policy)).table


@pytest.mark.parametrize(("collector", "rows"), [("hmmwv", 10), ("m113", 5)])
def test_a_policy_sees_the_rows_and_its_commands_are_the_rows(collector, rows):
    table = weave(collector)
    columns = np.column_stack([table[name].to_numpy() for name in Observation._fields])
    assert np.array(SEEN) == pytest.approx(columns[::rows], abs=1e-5)
    steering = np.repeat([0.3 if seen.yaw_rad < 0.1 else -0.3 for seen in SEEN], rows)[: len(table)]
    assert len(set(steering)) == 2
    assert table["driver_steering"].to_numpy() == pytest.approx(steering)
    assert (set(table["driver_throttle"].to_pylist()), set(table["driver_braking"].to_pylist())) == ({1}, {0})


def test_the_recorded_commands_give_the_same_drive_in_open_loop():
    closed = weave()
    changes = zip(
        closed["time_s"].to_pylist()[::10],
        (round(each, 1) for each in closed["driver_steering"].to_pylist()[::10]),
        strict=True,
    )
    steering = linear((0.199, 0), *((time_s + late_s, value) for time_s, value in changes for late_s in (0, 0.099)))
    driver = {"steering": steering, "throttle": linear((0.199, 0), (0.2, 1))}
    opened = simulate(
        "hmmwv", "simulation.driver_sample_step_s=0.001", scenario=scenario(duration_s=5.0, warmup_s=0.2, **driver)
    ).table
    assert opened["pos_y_m"].to_numpy() == pytest.approx(closed["pos_y_m"].to_numpy(), abs=1e-4)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"throttle": 0}, "should be three finite numbers"),
        ({"control_step_s": 0.0015}, "no whole multiple"),
        ({"_target_": "pathlib.Path"}, "derived from drivers.Policy"),
        ({"speed": 1}, "does not take these keys"),
    ],
)
def test_a_bad_policy_is_refused(keys, words):
    with pytest.raises(ValueError, match=words):
        weave(**keys)


@example(676, 50.0, 50.0)
@given(st.integers(0, 2**32), st.floats(40, 400), st.floats(40, 400))
def test_a_path_is_smooth_and_stays_inside(seed, half_x_m, half_y_m):
    points_m, speeds_mps = Waypoints(duration_s=100).path(np.random.default_rng(seed), (half_x_m, half_y_m))
    assert np.abs(points_m.real).max() < half_x_m - 3
    assert np.abs(points_m.imag).max() < half_y_m - 3
    curvatures = np.angle(np.diff(points_m)[1:] / np.diff(points_m)[:-1]) / 0.5
    assert np.abs(np.diff(curvatures)).max() < 0.005
    assert (speeds_mps[1:-1] ** 2 * np.abs(curvatures)).max() < 3.001


@pytest.mark.parametrize(("collector", "size_m", "speed_mps"), [("hmmwv", 150, 3), ("m113", 60, 0.7)])
def test_the_follower_stays_on_a_small_map(collector, size_m, speed_mps):
    ground = "terrain=bumpy", f"terrain.length_m={size_m}", f"terrain.width_m={size_m}", "terrain.roughness=0.2"
    for number in range(3):
        table, metadata = simulate(collector, *ground, "+driver=waypoints", number=number)
        assert metadata["end_reason"] == "time_limit"
        assert table["speed_mps"].to_numpy().mean() > speed_mps


@dataclass(frozen=True)
class Watcher(Policy):
    observe: tuple[str, ...] = ("time_s",)
    action: tuple[float, ...] = (0.0, 0.5, 0.0)

    def controller(self, rng, limits_m):
        def command(seen):
            SEEN.append(seen)
            return self.action

        return command


@pytest.mark.parametrize(
    ("command", "observe", "action"),
    [
        ("hmmwv channels=[powertrain,terrain] sensors=consumer", "gear terrain_patch_m gnss_x_m", (0.25, 1, 0)),
        pytest.param(
            "hmmwv cameras=front cameras.views.front.rate_hz=12.5 channels=[depth]",
            "front front_depth",
            (0.25, 1, 0),
            marks=pytest.mark.slow,
        ),
        ("m113 channels=[suspension]", "left_sprocket_speed_radps pitch_rad", (0.25, 1, 0)),
        ("arm sensors=consumer", "q_0 ee_base_y encoder_joint_0_radps", (0.0078125, 0, 0, 0)),
        ("tabletop cameras.size_px=32", "tip_x_m ego objects", (1, 0, 0)),
    ],
)
def test_a_policy_object_sees_the_columns_that_it_names_in_every_scene(command, observe, action):
    SEEN.clear()
    policy = Watcher(tuple(observe.split()), action, duration_s=0.8, control_step_s=0.08)
    table = simulate(*command.split(), driver=policy).table
    every = round(0.08 / np.diff(table["time_s"])[0])
    assert [plain(seen) for seen in SEEN] == [
        {name: stored(table, name, row) for name in policy.observe} for row in range(0, len(table), every)
    ]
    assert plain(SEEN[0]) != plain(SEEN[-1])
    actions = make_env(*command.split()).action_columns
    assert set(zip(*table.select(actions).to_pydict().values(), strict=True)) == {action}


@pytest.mark.slow
def test_a_notebooks_own_classes_drive_and_are_driven_on():
    program = """
from dataclasses import dataclass
import numpy as np
from collectors import collect, make_env, simulate
from drivers import Command, Policy
from terrain import Ground, Terrain

@dataclass(frozen=True)
class Circle(Policy):
    steering: float = 0.5
    def controller(self, rng, limits_m):
        return lambda seen: Command(self.steering, 0.5)

@dataclass(frozen=True)
class Plateau(Terrain):
    height_m: float = 0.0
    def ground(self, episode_id):
        return Ground(np.full((2, 2), self.height_m), 100, 100, 0.9)

named = simulate("hmmwv", "driver._target_=__main__.Circle", "driver.duration_s=1", "driver.steering=0.25").table
ours = simulate("hmmwv", driver=Circle(0.125, duration_s=1), terrain=Plateau(height_m=7)).table
seen, _ = make_env("hmmwv", terrain=Plateau(height_m=3), observe=["pos_z_m"]).reset()
print(named["driver_steering"][-1], ours["driver_steering"][-1], int(ours["pos_z_m"][0].as_py()), int(seen["pos_z_m"]))
try:
    collect("hmmwv", driver=Circle())
except ValueError as error:
    print(error)
"""
    found, refusal = python("-c", program).stdout.splitlines()
    assert found == "0.25 0.125 7 3"
    assert "define it at the top of a module" in refusal


@pytest.mark.slow
@pytest.mark.parametrize(("collector", "action"), [("arm", (0.01, 0, 0, 0)), ("tabletop", (1, 0, 0))])
def test_a_robots_policy_is_collected_and_replayed(collector, action, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    policy = Watcher(action=action, duration_s=0.4, control_step_s=0.04)
    dataset = collect(collector, driver=policy, episodes=2, out=tmp_path)
    assert tool_json("verify", tmp_path)["ok"]
    assert tool_json("replay", tmp_path, dataset.ids[1], "--trust")["rows"] == (20 if collector == "arm" else 10)
