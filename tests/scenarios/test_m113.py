"""The real M113 against public figures, closed forms and the theory of skid steering."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

from benchmarks.mobility import arrives, step, trench
from collectors import simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.vehicles.tracked.model import Model
from scenarios.vehicles.tracked.parameters import load_parts
from scenarios.vehicles.tracked.running_gear import _trace_band
from scenarios.vehicles.tracked.specification import BAND, VARIANTS
from terrain.obstacles.solids import CLASSES
from tests.scenarios.m113_rig import (
    GAUGE_M,
    LENGTH_M,
    MASS_KG,
    SHOE_FRICTION,
    SPROCKET_M,
    WEIGHT_N,
    drive,
    run,
    slope,
    tracks,
)
from tests.support import constant, linear, scenario

both_physics = pytest.mark.parametrize("physics", [f"physics={each}" for each in VARIANTS])


def steady_turn(steering, throttle):
    """The radius of the middle of its tracks, its speed, and the moment of the tracks' unequal thrust."""
    rows = drive(20, throttle=constant(throttle), steering=constant(steering))
    yaw_radps, (left_n, right_n) = rows["yaw_rate_radps"][-1], tracks(rows, "contact_{}_thrust_n")[:, -1]
    speed_mps = math.hypot(rows["vel_body_x_mps"][-1], rows["vel_body_y_mps"][-1] - 2.03 * yaw_radps)
    return speed_mps / yaw_radps, speed_mps, (right_n - left_n) * GAUGE_M / 2


def test_it_weighs_what_chronos_does_with_the_arm():
    assert sum(body.GetMass() for body in Model(load_parts()).bodies) == pytest.approx(MASS_KG, abs=0.1)


def test_a_band_round_equal_pulleys_is_their_polygon_plus_one_circle():
    pulleys_m = np.array([(0, 0), *((-1.0 - k, -0.5) for k in range(5)), (-6, 0)])
    expected_m = 6 + 4 + 2 * np.hypot(1, 0.5) + 2 * np.pi * 0.3
    assert _trace_band(pulleys_m, np.full(7, 0.3), np.zeros((7, 2))) == pytest.approx(expected_m)


@both_physics
def test_it_starts_settled_and_its_tracks_bear_its_weight(physics):
    rows = drive(3, physics)
    assert np.ptp(rows["pos_z_m"]) < 5e-4
    assert np.abs(rows["acc_body_z_mps2"]).max() < 0.01
    assert tracks(rows, "contact_{}_load_n") == pytest.approx(WEIGHT_N / 2, rel=0.002)


@pytest.mark.parametrize("step_s", [0.002, 0.005])
def test_it_drives_straight_with_its_bands_at_the_speed_of_the_ground(step_s):
    rows = drive(20, f"simulation.step_size_s={step_s}", throttle=constant(0.3))
    assert np.abs([rows["pos_y_m"], rows["yaw_rad"]]).max() < 1e-5
    assert rows["left_sprocket_speed_radps"][-1] * SPROCKET_M == pytest.approx(rows["speed_mps"][-1], rel=1e-3)


@pytest.mark.parametrize("skid", ["reference", "coulomb"])
def test_left_and_right_turns_mirror(skid):
    left, right = (
        drive(12, f"scene.skid={skid}", throttle=constant(0.8), steering=linear((8, 0), (8.5, peak)))
        for peak in (1, -1)
    )
    assert left["yaw_rate_radps"].max() > 0.05
    for column in ("yaw_rate_radps", "pos_y_m", "roll_rad"):
        assert right[column] == pytest.approx(-left[column], abs=1e-4)
    assert right["right_sprocket_speed_radps"] == pytest.approx(left["left_sprocket_speed_radps"], abs=1e-3)


def test_its_top_speed_is_an_m113s():
    rows = drive(70, "simulation.step_size_s=0.005", throttle=constant(1))
    assert 15 < rows["speed_mps"][-1] < 19
    assert rows["speed_mps"][-1] - rows["speed_mps"][-100] < 0.01
    assert list(dict.fromkeys(rows["gear"])) == [1, 2, 3, 4]
    assert (np.diff(rows["gear"]) >= 0).all()


def test_it_climbs_a_grade_of_50_percent_with_the_slip_that_janosi_and_hanamoto_give():
    """For an even pressure along a track with one road wheel's spacing for each of the five."""
    rows, length_m = drive(12, *slope(0.5), throttle=constant(1)), LENGTH_M * 5 / 4

    def pull(slip):
        sheared = slip * length_m / BAND.shear_modulus_m
        return SHOE_FRICTION * (1 - (1 - math.exp(-sheared)) / sheared)

    assert rows["speed_mps"][-1] > 1
    slip = 1 - rows["speed_mps"][-1] / (SPROCKET_M * rows["left_sprocket_speed_radps"][-1])
    assert slip == pytest.approx(brentq(lambda each: pull(each) - 0.5, 1e-4, 1), rel=0.25)


@pytest.mark.parametrize(("ground", "braking"), [(slope(math.tan(math.radians(0.5))), 0), (slope(0.5, 40), 1)])
def test_it_stands_unbraked_on_half_a_degree_and_braked_on_a_hillside(ground, braking):
    rows = drive(20, *ground, braking=constant(braking))
    assert np.ptp([rows["pos_x_m"][250:], rows["pos_y_m"][250:]], axis=1).max() < 1e-3
    assert np.abs(tracks(rows, "{}_sprocket_speed_radps")[:, 250:]).max() < 1e-5


@pytest.mark.parametrize("skid", ["coulomb", "reference"])
def test_locked_tracks_slide_down_a_slope_that_is_too_steep_for_their_friction(skid):
    rows, angle_rad = (
        drive(6, f"scene.skid={skid}", *slope(0.2), "terrain.friction=0.1", braking=constant(1)),
        math.atan(0.2),
    )
    gained_mps = rows["speed_mps"][-1] - rows["speed_mps"][100]
    assert gained_mps / 4 == pytest.approx(-9.81 * (math.sin(angle_rad) - 0.1 * math.cos(angle_rad)), rel=0.02)


def test_it_turns_within_its_own_length_against_the_moment_of_full_friction():
    radius_m, speed_mps, moment_nm = steady_turn(1, 0.6)
    assert 0.3 < speed_mps < 1
    assert 2 * radius_m < 4.86
    assert moment_nm == pytest.approx(SHOE_FRICTION * WEIGHT_N * LENGTH_M / 4, rel=0.15)


def test_the_turning_moment_falls_as_the_radius_grows():
    radii_m, _, moments_nm = zip(*(steady_turn(each, 0.25) for each in (0.3, 0.1, 0.05, 0.02)), strict=True)
    assert (np.diff(radii_m) > 0).all()
    assert (np.diff(moments_nm) < 0).all()
    assert moments_nm[-1] < 0.5 * moments_nm[0]


def test_full_steering_slows_it_at_little_throttle_and_does_not_stall_it():
    radius_m, speed_mps, _ = steady_turn(1, 0.3)
    assert (speed_mps > 0.1, radius_m < 6) == (True, True)


def test_in_reverse_it_steers_as_a_car_does():
    rows = drive(8, "scene.reverse=true", throttle=constant(0.5), steering=constant(0.4), reverse=constant(1))
    assert (rows["speed_mps"][-1] < -0.5, rows["yaw_rad"][-1] < -0.3, rows["gear"][-1]) == (True, True, -1)


def test_with_one_track_on_ice_the_other_takes_it_up_a_slope(tmp_path):
    np.save(tmp_path / "hill.npy", np.array([[0, 10.0], [0, 10.0]]))
    np.save(tmp_path / "ice.npy", np.array([[0.05, 0.05], [0.9, 0.9]]))
    ground = f"terrain.path={tmp_path / 'hill.npy'}", f"terrain.friction_path={tmp_path / 'ice.npy'}"
    rows = drive(5, "terrain=heightmap", *ground, "terrain.length_m=100", throttle=constant(0.8))
    assert rows["pos_x_m"][-1] > 4


@pytest.mark.slow
def test_it_meets_the_wall_and_the_trench_of_its_public_figures_and_no_more_than_it_can():
    """The trench's figure has a margin. The limit is the 2.3 m from its centre of mass to the front of its tracks."""
    assert [arrives("m113", False, step(each_m)) for each_m in (0.75 * 0.61, 1.25 * 0.61)] == [True, False]
    assert [arrives("m113", False, trench(each_m)) for each_m in (1.68, 2.4)] == [True, False]


def test_the_band_bears_it_on_a_rail_between_two_road_wheels():
    """The wheels reach the rail only once it has pressed the band in by 0.22 m, so the band alone lifts them."""
    rail = {"kind": "box", "x_m": -1.7, "size_m": [0.02, 4, 0.16]}
    level, (rows, _) = drive(4, braking=constant(1)), run(scenario(duration_s=4, braking=constant(1)), placed=[rail])
    assert CLASSES[int(rows["contact_left_class_id"][-1])] == "box"
    assert rows["suspension_l3_travel_m"][-1] > level["suspension_l3_travel_m"][-1] + 0.01
    assert tracks(rows, "contact_{}_load_n")[:, -1] == pytest.approx(WEIGHT_N / 2, rel=0.02)


@pytest.mark.parametrize(("height_m", "x_m"), [(0.3, -1.7), (0.45, -1.7), (0.3, 3), (0.45, 3)])
def test_a_thin_wall_does_not_get_between_its_road_wheels(height_m, x_m):
    """Whether it starts on top of it or drives up to it."""
    wall = {"kind": "box", "x_m": x_m, "y_m": 1.08, "size_m": [0.02, 0.6, height_m]}
    rows, notes = run(scenario(duration_s=12, throttle=constant(0.5)), placed=[wall])
    assert (notes["end_reason"], rows["pos_x_m"][-1] > 10) == ("time_limit", True)


def test_a_longer_body_of_the_users_stops_it_sooner():
    wall, chosen = {"kind": "box", "x_m": 6, "size_m": [1, 8, 3]}, scenario(duration_s=8, throttle=constant(0.3))
    body = "scene.body={box_m:[6,2,1],centre_m:[-1,0,0.6]}"
    rows, notes = run(chosen, body, placed=[wall])
    assert rows["pos_x_m"][-1] == pytest.approx(5.5 - 2, abs=0.06)
    assert notes["first_body_touch_x_m"] == pytest.approx(5.5 - 2, abs=0.06)


def test_on_a_block_under_its_belly_the_hull_bears_all_its_weight():
    block = {"kind": "box", "x_m": -2.0, "size_m": [2.5, 1.4, 1.0]}
    rows, notes = run(scenario(duration_s=5, throttle=constant(0.5)), placed=[block])
    assert not tracks(rows, "contact_{}_load_n")[:, -1].any()
    assert rows["contact_body_force_world_z_n"][-1] == pytest.approx(WEIGHT_N, rel=0.015)
    assert notes["first_body_touch_time_s"] < 0.1


@pytest.mark.parametrize("y_m", [0.0, 1.08])
def test_a_thin_post_stops_its_hull_and_its_track(y_m):
    post = {"kind": "cylinder", "x_m": 6, "y_m": y_m, "diameter_m": 0.05, "length_m": 3}
    rows, notes = run(scenario(duration_s=6, throttle=constant(0.4)), placed=[post])
    assert (notes["end_reason"], 5 < rows["pos_x_m"].max() < 6) == ("time_limit", True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("height_m", "step_s"), [(0.15, 0.002), (0.3, 0.002), (0.3, 0.005), (0.45, 0.002), (2.0, 0.002)]
)
def test_a_step_at_speed_gives_back_no_more_than_it_took(height_m, step_s):
    wall = {"kind": "box", "x_m": 10, "y_m": 5, "size_m": [1.0, 12, height_m], "yaw_deg": 10}
    chosen, overrides = scenario(duration_s=5) | {"start": {"speed_mps": 14}}, f"simulation.step_size_s={step_s}"
    (free, _), (rows, notes) = run(chosen, overrides), run(chosen, overrides, "scene.end_at=[]", placed=[wall])
    assert (notes["end_reason"], notes["largest_energy_gain_jpkg"] < 1) == ("time_limit", True)
    assert rows["speed_mps"][-1] < free["speed_mps"][-1]


@pytest.mark.slow
def test_half_the_step_changes_little():
    def figures(step_s):
        log = {"kind": "cylinder", "x_m": 12, "diameter_m": 0.3, "length_m": 8, "roll_deg": 90}
        chosen = scenario(duration_s=12, throttle=constant(0.5), steering=linear((7, 0), (8, 0.5)))
        rows, _ = run(chosen, f"simulation.step_size_s={step_s}", placed=[log])
        return [rows["pos_x_m"][-1], rows["yaw_rad"][-1], np.ptp(rows["pitch_rad"]), rows["acc_body_z_mps2"].std()]

    assert figures(0.002) == pytest.approx(figures(0.001), rel=0.05)


@both_physics
def test_it_follows_bumpy_ground_smoothly(physics):
    rows = drive(30, physics, "terrain=bumpy", throttle=constant(0.35))
    assert np.ptp(rows["pos_z_m"]) > 0.1
    assert np.abs(rows["acc_body_z_mps2"]).max() < 1


def test_commands_are_held_between_ticks():
    chosen = scenario(duration_s=0.05, throttle=linear((0, 0), (1, 1)))
    table, _ = simulate("m113", "simulation.record_step_s=0.01", scenario=chosen)
    assert table["driver_throttle"].to_numpy() == pytest.approx([0, 0, 0.02, 0.02, 0.04, 0.04])


@pytest.mark.parametrize(
    ("key", "column"),
    [
        ("rolling_resistance_nspm=2000", "pos_x_m"),
        ("rolling_resistance=0.05", "pos_x_m"),
        ("drag_area_m2=20", "speed_mps"),
        ("steering_lag_s=2", "yaw_rad"),
        ("command_delay_s=0.5", "pos_x_m"),
    ],
)
def test_each_key_holds_it_back(key, column):
    usual, changed = (drive(6, *each, throttle=constant(1), steering=constant(0.1)) for each in ([], [f"scene.{key}"]))
    assert 0 < changed[column][-1] < 0.995 * usual[column][-1]


def test_the_reference_skid_turns_it_more_easily():
    full, easy = (
        drive(10, f"scene.skid={each}", throttle=constant(0.3), steering=constant(1))
        for each in ("coulomb", "reference")
    )
    assert np.unwrap(easy["yaw_rad"])[-1] > 2 * full["yaw_rad"][-1] > 0


def test_a_recipe_has_the_published_vehicle_unless_the_user_chooses_otherwise():
    plain, chosen = (Collection(compose("m113", ["+dataset=tracked", *each])) for each in ([], ["physics=corrected"]))
    assert [each.scene.vehicle.build.published for each in (plain, chosen)] == [True, False]
    assert [each.out.name for each in (plain, chosen)] == ["tracked_published", "tracked_published_corrected_physics"]


@pytest.mark.parametrize(
    ("overrides", "skid"),
    [("", "coulomb"), ("randomize=wide", "coulomb"), ("scene.turning_resistance_nms=20000", "reference")],
)
def test_a_turning_resistance_chooses_its_skid_and_no_preset_does(overrides, skid):
    collection = Collection(compose("m113", overrides.split()))
    assert collection.scene_for(collection.nth_spec(0)).vehicle.build.variant.skid == skid
