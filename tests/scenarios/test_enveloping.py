"""One tire against planes, steps, posts and rough ground."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrain import Ground, Slope
from tests.scenarios.tire_rig import Rig
from tests.scenarios.wheeled_rigs import NAMED

LOAD_N = 6000.0


def box(x_m, size_m, **keys):
    return {"kind": "box", "x_m": x_m, "size_m": size_m, **keys}


def mapped_step(height_m, cell_m):
    """It rises just before x = 0."""
    x_m = cell_m * np.arange(-round(2 / cell_m), round(2 / cell_m) + 1)
    return Ground(np.tile(height_m * (x_m >= 0), (3, 1)), 4.0, 4.0, 0.9)


def rough(seed, cell_m, slope):
    heights_m = np.random.default_rng(seed).normal(0, slope * cell_m, (41, 41))
    return Ground(heights_m, 40 * cell_m, 40 * cell_m, 0.9)


def axis_of(yaw_rad, camber_rad):
    return np.array([-math.sin(yaw_rad), math.cos(yaw_rad), math.tan(camber_rad)])


@pytest.mark.parametrize("vehicle", NAMED)
@pytest.mark.parametrize(("slope_deg", "camber_rad"), [(0, 0), (20, 0), (8, 0.05), (0, -0.1)])
@pytest.mark.parametrize("depth_m", [0.01, 0.03, 0.06])
def test_on_a_plane_the_balls_give_the_tires_own_law(vehicle, slope_deg, camber_rad, depth_m):
    rig, axis = Rig(Slope(slope_deg).ground("any"), vehicle=vehicle), axis_of(0.1, camber_rad)
    up = np.array([-math.sin(math.radians(slope_deg)), 0, math.cos(math.radians(slope_deg))])
    centre_m = up * (rig.tire.radius_m * np.linalg.norm(np.cross(up, axis)) / np.linalg.norm(axis) - depth_m)
    disc, balls = rig.at(centre_m, axis), rig.at(centre_m, axis, every_ball=True)
    law_n = rig.tire.stiffness_npm * depth_m + rig.tire.stiffening_npm2 * depth_m**2
    np.testing.assert_allclose(disc.force_n, law_n * up, rtol=1e-9, atol=1e-6)
    np.testing.assert_allclose(balls.force_n, law_n * up, rtol=0.025, atol=1e-6)
    np.testing.assert_allclose(balls.moment_nm, disc.moment_nm, atol=0.001 * law_n)
    assert balls.lever_m == pytest.approx(disc.lever_m, abs=0.005)


@pytest.mark.parametrize("height_m", [0.03, 0.1, 0.2, 0.3])
@pytest.mark.parametrize("as_a_map", [False, True], ids=["box", "map"])
def test_the_pull_over_a_step_is_a_rigid_wheels(height_m, as_a_map):
    """The ground lets go of it when the pull's moment about the edge is the load's."""
    step = {"ground": mapped_step(height_m, 0.005)} if as_a_map else {"placed": [box(1, (2, 2, height_m))]}
    rig = Rig(**step, stiffness_scale=20)
    radius_m = rig.tire.radius_m
    reach_m = math.sqrt(height_m * (2 * radius_m - height_m))
    places_m = -reach_m + np.linspace(-0.002, 0.02, 45)
    pulls_n = [-rig.at((x_m, 0, rig.height_bearing_m(LOAD_N, x_m))).force_n[0] for x_m in places_m]
    assert pulls_n[0] == pytest.approx(0, abs=0.1 * max(pulls_n))
    assert max(pulls_n) == pytest.approx(LOAD_N * reach_m / (radius_m - height_m), rel=0.1)


def test_the_work_of_pulling_it_up_a_step_is_that_of_lifting_its_load():
    rig, places_m = Rig(placed=[box(1, (2, 2, 0.15))]), np.linspace(-0.5, 0.3, 401)
    pulls_n = [-rig.at((x_m, 0, rig.height_bearing_m(LOAD_N, x_m))).force_n[0] for x_m in places_m]
    assert np.trapezoid(pulls_n, places_m) == pytest.approx(0.15 * LOAD_N, rel=0.01)


def test_it_swallows_part_of_a_cleat_and_feels_it_long_before():
    level, rig = Rig(), Rig(placed=[box(0, (0.02, 2, 0.02))])
    rise_m = [rig.height_bearing_m(LOAD_N, x_m) - level.height_bearing_m(LOAD_N, 0) for x_m in (-0.25, -0.1, 0)]
    assert rise_m[0] == pytest.approx(0, abs=1e-4)
    assert 0.002 < rise_m[1] < rise_m[2] < 0.018


def test_it_bridges_a_ditch_that_is_narrower_than_itself():
    rig = Rig(placed=[box(side * 1.2, (2, 2, 0.6)) for side in (-1, 1)], stiffness_scale=20)
    assert rig.height_bearing_m(LOAD_N, 0) == pytest.approx(0.6 + math.sqrt(rig.tire.radius_m**2 - 0.2**2), abs=0.003)


def test_a_flush_seam_between_two_boxes_is_no_bump():
    rig = Rig(placed=[box(side * 0.9, (2, 2, 0.3)) for side in (-1, 1)])
    assert np.ptp([rig.height_bearing_m(LOAD_N, x_m) for x_m in np.linspace(-0.5, 0.5, 21)]) < 2e-4


def test_it_bottoms_on_its_rim():
    rig = Rig()
    tire, loads = (
        rig.tire,
        [rig.at((0, 0, rig.tire.radius_m - rig.tire.rim_contact_m - each)) for each in (-0.01, 0.02)],
    )
    assert loads[0].rim_n == 0
    assert loads[1].rim_n == pytest.approx(0.02 * tire.rim_stiffness_npm, rel=0.05)


@pytest.mark.parametrize("height_m", [0.1, 0.3, 0.47, 0.7])
def test_a_rod_meets_the_side_of_the_wheel_wherever_it_points(height_m):
    rod = {
        "kind": "cylinder",
        "x_m": 0,
        "y_m": 0.55,
        "z_m": height_m,
        "diameter_m": 0.02,
        "length_m": 1,
        "roll_deg": 90,
    }
    pressure = Rig(placed=[rod]).at((0, 0, 0.48))
    assert pressure.force_n[1] < -1000


def test_a_kerb_beside_it_pushes_it_away_and_the_ground_still_bears_it():
    rig = Rig(placed=[box(0, (4, 1, 0.3), y_m=0.649)])
    beside, alone = rig.at((0, 0, 0.455)), Rig().at((0, 0, 0.455))
    assert beside.force_n[1] < -2000
    assert beside.force_n[2] > 0.5 * alone.force_n[2]
    assert beside.tread_n < 1.2 * alone.tread_n


poses = st.tuples(st.integers(0, 2**32), st.floats(-3.2, 3.2), st.floats(-1.5, 1.5) | st.floats(-0.2, 0.2))


@given(poses, st.sampled_from([0.05, 0.16, 0.5, 2.0]), st.sampled_from([0.01, 0.1, 0.6]), st.floats(-0.02, 0.12))
def test_no_shortcut_of_the_search_changes_the_load(pose, cell_m, slope, depth_m):
    seed, *angles_rad = pose
    rig, axis = Rig(rough(seed, cell_m, slope)), axis_of(*angles_rad)
    x_m, y_m = np.random.default_rng(seed).uniform(-1, 1, 2)
    z_m = rig.ground.heights_m.max() + 0.5
    while not rig.at((x_m, y_m, z_m), axis, every_ball=True).stored_j:
        z_m -= 0.02
    quick, whole = (rig.at((x_m, y_m, z_m - depth_m), axis, every_ball) for every_ball in (False, True))
    assert np.linalg.norm(np.subtract(quick.force_n, whole.force_n)) <= 0.03 * np.linalg.norm(whole.force_n) + 150


@given(poses, st.floats(0.01, 0.3))
def test_no_round_trip_among_obstacles_gets_work_out_of_it(pose, radius_m):
    seed, *angles_rad = pose
    rng, axis = np.random.default_rng(seed), axis_of(*angles_rad)
    placed = [
        box(x_m, (0.3, 0.4, 0.3), y_m=y_m, yaw_deg=100 * x_m, roll_deg=30)
        for x_m, y_m in rng.uniform(-0.5, 0.5, (2, 2))
    ]
    rig, plane = Rig(rough(seed, 0.3, 0.1), placed), np.linalg.qr(rng.normal(size=(3, 2)))[0].T
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    path_m = radius_m * np.column_stack([np.cos(angles), np.sin(angles)]) @ plane + (0, 0, 0.55 + radius_m)
    pressures = [rig.at(point_m, axis) for point_m in path_m]
    works_j = (
        np.array([each.force_n for each in pressures]) * (np.roll(path_m, -1, 0) - np.roll(path_m, 1, 0)) / 2
    ).sum(1)
    assert abs(works_j.sum()) <= 0.05 * np.abs(works_j).sum() + 20
