"""The band-track M113 against statics, closed-form motion and its own symmetry."""

import numpy as np
import pytest

from scenarios import Core, Simulation
from scenarios.vehicles.tracked.model import Model
from scenarios.vehicles.tracked.parameters import load_parts
from scenarios.vehicles.tracked.running_gear import _trace_band
from scenarios.vehicles.tracked.settings import M113
from terrain import Bumpy, Flat, Heightmap
from tests.support import constant, linear, scenario

# Both sprockets at full throttle, and the mass that they accelerate: the vehicle, its tracks' run, and all that spins.
THRUST_N = 2 * 445 / 0.24 / 0.245
EFFECTIVE_MASS_KG = 11_395 + 127 * 18.02 + 10 * 2.16 / 0.335**2 + 2 * 1.12 / 0.285**2 + (2 * 1.283 + 2.6) / 0.245**2


def drive(duration_s, terrain=None, step_s=0.002, settings=None, **driver):
    scene = M113(terrain or Flat(), Core(), Simulation(step_s, 0.02, 0.02), **(settings or {})).composed()
    episode = scene.simulate(scenario(duration_s=duration_s, **driver), lambda _: None)
    assert (episode.end_reason, episode.notes["diverged"]) == ("time_limit", False)
    return episode.columns


def hillside(tmp_path, grade_x, grade_y):
    np.save(tmp_path / "hill.npy", 100 * np.array([[grade_y, grade_x + grade_y], [0, grade_x]]))
    return Heightmap(str(tmp_path / "hill.npy"), 100.0)


def test_it_weighs_what_chronos_does_with_the_arm():
    assert sum(body.GetMass() for body in Model(load_parts()).bodies) == pytest.approx(11_395.3, abs=0.1)


def test_a_band_round_equal_pulleys_is_their_polygon_plus_one_circle():
    pulleys_m = np.array([(0, 0), *((-1.0 - k, -0.5) for k in range(5)), (-6, 0)])
    expected_m = 6 + 4 + 2 * np.hypot(1, 0.5) + 2 * np.pi * 0.3
    assert _trace_band(pulleys_m, np.full(7, 0.3), np.zeros((7, 2))) == pytest.approx(expected_m)


def test_it_starts_settled():
    rows = drive(5)
    assert np.ptp(rows["pos_z_m"]) < 5e-4
    assert np.abs(rows["acc_body_z_mps2"]).max() < 0.01


@pytest.mark.parametrize("step_s", [0.002, 0.005])
def test_it_drives_straight_and_gathers_speed_as_its_thrust_mass_and_resistance_say(step_s):
    rows = drive(20, step_s=step_s, throttle=constant(0.5))
    top_mps = 0.5 * THRUST_N / 1600
    expected_mps = top_mps * (1 - np.exp(-rows["time_s"] * 1600 / EFFECTIVE_MASS_KG))
    assert rows["speed_mps"] == pytest.approx(expected_mps, abs=0.03)
    assert rows["left_sprocket_speed_radps"][-1] * 0.245 == pytest.approx(rows["speed_mps"][-1], rel=1e-3)
    assert np.abs([rows["pos_y_m"], rows["yaw_rad"]]).max() < 1e-5


def test_the_engines_power_limits_the_top_speed():
    rows = drive(80, step_s=0.005, settings={"rolling_resistance_nspm": 400.0}, throttle=constant(1))
    assert rows["speed_mps"][-1] == pytest.approx((156_000 / 800) ** 0.5, rel=0.01)


@pytest.mark.parametrize("skid", ["reference", "coulomb"])
def test_left_and_right_turns_mirror(skid):
    left, right = (
        drive(12, settings={"skid": skid}, throttle=constant(0.8), steering=linear((8, 0), (8.5, peak)))
        for peak in (1, -1)
    )
    assert left["yaw_rate_radps"].max() > 0.05
    for column in ("yaw_rate_radps", "pos_y_m", "roll_rad"):
        assert right[column] == pytest.approx(-left[column], abs=1e-4)
    assert right["right_sprocket_speed_radps"] == pytest.approx(left["left_sprocket_speed_radps"], abs=1e-3)
    assert left["left_sprocket_speed_radps"].min() > -1e-6  # a braked track stops, and never runs backwards


def test_a_steady_turn_balances_the_brake_against_the_turning_resistance():
    """The brake's moment about the middle meets the turning resistance and the tracks' unequal rolling resistance."""
    rows = drive(60, throttle=constant(0.4), steering=constant(0.1))
    moment_nm = 0.1 * 10_000 / 0.245 * 1.0795
    assert rows["yaw_rate_radps"][-1] == pytest.approx(moment_nm / (27_500 + 2 * 800 * 1.0795**2), rel=0.05)


def test_coulomb_skid_does_not_turn_under_a_light_brake():
    # 4.4 kN m against a friction moment of about 60.
    rows = drive(15, settings={"skid": "coulomb"}, throttle=constant(0.6), steering=constant(0.1))
    assert rows["speed_mps"][-1] > 1
    assert abs(rows["yaw_rad"][-1]) < 0.005


@pytest.mark.parametrize("grades", [(0.0, 0.0), (0.1, 0.1)])
def test_a_braked_vehicle_stands_still(tmp_path, grades):
    rows = drive(30, hillside(tmp_path, *grades), braking=constant(1))
    assert np.ptp([rows["pos_x_m"][1000:], rows["pos_y_m"][1000:]], axis=1).max() < 1e-3
    assert np.abs([rows["left_sprocket_speed_radps"], rows["right_sprocket_speed_radps"]]).max() < 1e-6


def test_locked_tracks_slide_down_a_slope_that_is_too_steep_for_their_friction(tmp_path):
    icy = Heightmap(hillside(tmp_path, 0.2, 0).path, 100.0, friction=0.1)
    rows, angle_rad = drive(6, icy, braking=constant(1)), np.arctan(0.2)
    gained_mps = rows["speed_mps"][-1] - rows["speed_mps"][100]
    assert gained_mps / 4 == pytest.approx(-9.81 * (np.sin(angle_rad) - 0.1 * np.cos(angle_rad)), rel=0.02)


def test_it_follows_bumpy_ground_smoothly():
    rows = drive(30, Bumpy(), throttle=constant(0.7))
    assert np.ptp(rows["pos_z_m"]) > 0.1
    assert np.abs(rows["acc_body_z_mps2"]).max() < 1


def test_commands_are_held_between_ticks():
    scene = M113(Flat(), Core(), Simulation(0.002, 0.01, 0.02)).composed()
    rows = scene.simulate(scenario(duration_s=0.05, throttle=linear((0, 0), (1, 1))), lambda _: None).columns
    assert rows["driver_throttle"] == pytest.approx([0, 0, 0.02, 0.02, 0.04, 0.04])
