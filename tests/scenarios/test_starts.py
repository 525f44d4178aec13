"""A vehicle starts anywhere, already rolling."""

import math

import numpy as np
import pytest

from collectors import make_env, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from tests.support import constant, scenario

PLACE = "pos_x_m", "pos_y_m", "yaw_rad", "speed_mps"


def cruise(collector, start, *overrides, steps=20):
    """The rows after a start, under the pedals that led up to it."""
    env = make_env(collector, "channels=[powertrain]", *overrides, observe=["driver_throttle", "driver_braking"])
    seen, _ = env.reset(seed=0, options={"start": start})
    for _ in range(steps):
        assert not env.step([0, *seen.values()])[4]["end_reason"]
    return {name: env.rows()[name].to_numpy() for name in env.rows().column_names[5:]}


@pytest.mark.parametrize(
    ("collector", "speed_mps"), [*(("hmmwv", each) for each in (0, 0.5, 4.6, 4.9, 9.5, 20)), ("m113", 0.5), ("m113", 8)]
)
def test_on_level_ground_it_rolls_on_as_it_is(collector, speed_mps):
    rows = cruise(collector, {"x_m": -30, "y_m": 12, "yaw_rad": 2.5, "speed_mps": speed_mps})
    assert [rows[name][0] for name in PLACE] == pytest.approx([-30, 12, 2.5, speed_mps], abs=1e-4)
    assert np.abs([rows[f"acc_body_{axis}_mps2"] for axis in "xyz"]).max() < 0.1
    assert np.ptp(rows["gear"]) == 0


def test_it_is_as_if_it_had_driven_there():
    driven = simulate("hmmwv", "channels=[powertrain]", scenario=scenario(duration_s=90, throttle=constant(0.2))).table
    started = cruise("hmmwv", {"speed_mps": driven["speed_mps"][-1].as_py()}, steps=1)
    for name in ("gear", "engine_speed_radps", "tire_fl_spindle_omega_radps", "tire_rr_force_wheel_fz_n", "pos_z_m"):
        assert started[name][0] == pytest.approx(driven[name][-1].as_py(), rel=0.005), name


@pytest.mark.parametrize(("collector", "speed_mps"), [("hmmwv", 12), ("m113", 4)])
@pytest.mark.slow
def test_on_bumpy_ground_the_first_rows_are_no_rougher_than_later_ones(collector, speed_mps):
    starts = [{"x_m": 40.0 * k, "y_m": -90, "yaw_rad": k, "speed_mps": speed_mps} for k in range(-2, 3)]
    steps = round(36 / speed_mps / 0.05)  # both cover as much ground
    runs = [cruise(collector, start, "terrain=bumpy", "terrain.map_count=1", steps=steps) for start in starts]
    for start, rows in zip(starts, runs, strict=True):
        assert [rows[name][0] for name in PLACE] == pytest.approx(list(start.values()), abs=1e-3)
    jolts_mps2 = np.abs([rows["acc_body_z_mps2"] for rows in runs])
    assert jolts_mps2[:, :10].max() < jolts_mps2[:, 50:].max()


@pytest.mark.slow
def test_on_soil_it_starts_in_its_own_ruts():
    rows = cruise(
        "hmmwv", {"x_m": -10, "y_m": 5, "yaw_rad": 0.7, "speed_mps": 3}, "terrain=crm", "resolution=coarse", steps=10
    )
    assert [rows[name][0] for name in PLACE] == pytest.approx([-10, 5, 0.7, 3], abs=1e-3)
    assert np.ptp(rows["pos_z_m"]) < 0.02
    assert np.ptp(rows["speed_mps"]) < 0.2


def test_a_start_behind_a_wall_is_refused(tmp_path):
    np.save(tmp_path / "map.npy", np.tile(3.0 * (np.abs(np.linspace(-100, 100, 401) + 20) < 0.6), (2, 1)))
    ground = "terrain=heightmap", f"terrain.path={tmp_path / 'map.npy'}", "terrain.length_m=200", "terrain.width_m=200"
    assert cruise("hmmwv", {"speed_mps": 5}, *ground)["pos_x_m"][0] == pytest.approx(0, abs=1e-4)
    with pytest.raises(ValueError, match="free of obstacles, under it and for 40 m behind it"):
        cruise("hmmwv", {"speed_mps": 20}, *ground)


def test_a_rolling_start_that_ends_in_an_obstacle_is_refused():
    wall = "obstacles.placed=[{kind:box,x_m:3,size_m:[2,9,3]}]"
    with pytest.raises(ValueError, match=r"in the vehicle's way at x = 0\.0"):
        cruise("hmmwv", {"speed_mps": 2}, wall)


def test_drawn_starts_differ_and_repeat():
    def starts(*overrides):
        plan = Collection(compose("hmmwv", ["start.x_m={uniform:[-50,50]}", "start.speed_mps=3", *overrides])).plan
        return [each["start"] for each in plan.scenarios(0)]

    places_m = [start["x_m"] for start in starts()]
    assert (len(set(places_m)), {start["speed_mps"] for start in starts()}) == (24, {3})
    assert -50 < min(places_m) < -25 < 25 < max(places_m) < 50
    assert [start["x_m"] for start in starts("start.yaw_rad={uniform:[-3,3]}", "episodes=30")][:24] == places_m


def test_the_follower_drives_the_same_path_from_wherever_it_starts():
    def yaw_rates_radps(**start):
        overrides = "driver=waypoints", "driver.duration_s=4"
        return simulate("hmmwv", *overrides, start=start | {"speed_mps": 6}).table["yaw_rate_radps"].to_numpy()

    moved_radps = yaw_rates_radps(x_m=-50, y_m=30, yaw_rad=-1)
    assert np.ptp(moved_radps) > 0.05
    assert moved_radps == pytest.approx(yaw_rates_radps(), abs=0.005)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("hmmwv start.speed_mps={uniform:[0,40]}", "20 or less"),
        ("hmmwv terrain=bumpy start.y_m={uniform:[-300,0]}", "off the map"),
        ("hmmwv start.heading=1", "heading"),
        ("hmmwv dataset=hmmwv_flat start.x_m=1", "does not go with"),
        ("hmmwv engine=chrono_vehicle start.x_m=1", "engine=core"),
        ("arm start.x_m=1", "start"),
    ],
)
def test_a_start_that_cannot_be_is_refused_at_once(command, words):
    collector, *overrides = command.split()
    with pytest.raises(ValueError, match=words):
        Collection(compose(collector, overrides))


@pytest.mark.parametrize("knows_steering", [True, False])
@pytest.mark.parametrize(("collector", "action"), [("hmmwv", [0.5, 0.3, 0]), ("m113", [0.5, 0.5, 0])])
def test_a_start_with_a_turning_rows_velocities_goes_on_as_that_drive_did(collector, action, knows_steering):
    keys = ["speed_mps", "yaw_rad", "vel_body_y_mps", "yaw_rate_radps", *["applied_steering"] * knows_steering]
    env = make_env(collector, "channels=[actuators]", observe=["pos_x_m", "pos_y_m", *keys], duration_s=20)
    env.reset(seed=0, options={"start": {"speed_mps": 7}})
    row, *later = [env.step(action)[0] for _ in range(220)][199:]

    def missed_m(names):
        own = {"x_m": float(row["pos_x_m"]), "y_m": float(row["pos_y_m"])} | {key: float(row[key]) for key in names}
        first = env.reset(seed=0, options={"start": own})[0]
        assert [first[key] for key in names] == pytest.approx([row[key] for key in names], abs=1e-4)
        last = [env.step(action)[0] for _ in later][-1]
        return math.hypot(*(last[key] - later[-1][key] for key in ("pos_x_m", "pos_y_m")))

    turning_m, straight_m = missed_m(keys), missed_m(keys[:2])
    assert turning_m < min(0.05, straight_m / 3)
