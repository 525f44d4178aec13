"""The soil solver, against closed forms, conservation laws and experiments."""

import io
import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrain import Crm
from terrain.crm import physics
from terrain.crm.neighbours import find_neighbours
from terrain.crm.particles import new_particles
from terrain.crm.ruts import rut_map
from terrain.crm.solver import AXES, CENTRE, WHEEL_ROW, Solver
from tests.terrain import soil_rigs as rigs

SMALL_BOX = {"active_length_m": 1.2, "active_width_m": 0.7}


def test_the_default_bed_is_the_published_one():
    soil = Crm()
    assert (math.prod(soil.lattice), soil.boundary_markers) == (14_077_504, 10_783_608)
    assert (physics.material_of(soil).mass_kg, soil.largest_step_s) == (pytest.approx(0.87042, abs=1e-5), 0.00108)


@pytest.mark.parametrize("place_m", [0.0, 74.5], ids=["middle", "at the wall"])
def test_a_bed_at_rest_stays_at_rest_with_lithostatic_stress(place_m):
    soil, wheel = Crm(), np.zeros((1, WHEEL_ROW))
    bed = rigs.wheel_bed(soil)
    wheel[0, CENTRE], wheel[0, AXES] = (place_m, 0, 5), np.eye(3).ravel()
    for _ in range(400):
        bed.step(wheel)
    assert np.abs(bed.solver.moving[:, 3:6]).max() < (2e-3 if place_m else 1e-4)
    rows = bed.solver.moving[np.abs(bed.solver.moving[:, :2]).max(axis=1) < 0.2]
    vertical_pa = -soil.density_kgpm3 * rigs.G * (soil.surface_m - rows[:, 2])
    assert rows[:, 8] == pytest.approx(vertical_pa, rel=0.04, abs=60)
    assert rows[:, 6] == pytest.approx(0.3 / 0.7 * rows[:, 8], rel=0.05, abs=60)


@pytest.mark.parametrize(("limiting", "friction"), [(None, 0.8), (1.2, 1.0)])
def test_simple_shear_levels_off_at_the_strength(limiting, friction):
    soil, pressure_pa, step_s = Crm(limiting_friction=limiting), 20_000.0, 1e-4
    # The shear rate at which the inertial number is I0, where mu is halfway between its limits.
    rate = soil.inertial_number / soil.grain_diameter_m * math.sqrt(pressure_pa / soil.density_kgpm3)
    state, sums = (0.0,) * 6 + (-pressure_pa,) * 3 + (0.0,) * 3, (0.0,) * 5 + (rate,) + (0.0,) * 6 + (-3.0,)
    for _ in range(300):
        state = tuple(map(float, physics.advanced(physics.material_of(soil), state, state, sums, step_s)))
    assert state[10] == pytest.approx(friction * pressure_pa + 5000, rel=0.01)


def test_a_rigid_spin_turns_the_stress_with_it():
    material, state = physics.material_of(Crm()), (0.0,) * 6 + (-3000.0, -1000.0, -2000.0, 0.0, 0.0, 0.0)
    spin = (0.0,) * 3 + (0.0, -1.0, 0.0, 1.0) + (0.0,) * 5 + (-3.0,)
    for _ in range(1000):
        state = tuple(map(float, physics.advanced(material, state, state, spin, math.pi / 4000)))
    assert state[6:] == pytest.approx((-2000, -2000, -2000, -1000, 0, 0), abs=5)


@pytest.mark.parametrize(("poisson_ratio", "viscosity"), [(0.0, 0.05), (0.3, 0.02), (0.45, 0.05), (0.45, 1.0)])
def test_the_largest_step_is_stable(poisson_ratio, viscosity):
    soil = Crm(poisson_ratio=poisson_ratio, artificial_viscosity=viscosity, cohesion_pa=1e6)
    rows = np.pad(rigs.lattice(soil.spacing_m, 4, range(4)), ((0, 0), (0, 9)))
    rows[:, 3:6] = np.random.default_rng(0).normal(0, 0.05, (len(rows), 3))
    solver = Solver(soil, soil.largest_step_s)
    solver.load(rows, rows[:0], rigs.lattice(soil.spacing_m, 7, range(-3, 0)))
    for _ in range(1500):
        solver.step()
    assert solver.moving[:, 3:6].std() < 0.05


def test_colliding_clods_conserve_momentum():
    rng, soil = np.random.default_rng(0), Crm()
    rows = np.pad(rigs.lattice(soil.spacing_m, 3, range(6)), ((0, 0), (0, 9)))
    rows[:, :3] += rng.normal(0, 0.005, (len(rows), 3))
    rows[:, 3:6] = rng.normal(0, 1, (len(rows), 3))
    solver = Solver(soil, 5e-4)
    solver.load(rows, rows[:0], np.zeros((0, 3)))
    for _ in range(200):
        solver.step()
    assert solver.moving[:, 3:6].mean(axis=0) == pytest.approx(rows[:, 3:6].mean(axis=0) - (0, 0, 0.981), abs=1e-4)
    assert solver.moving[:, 3:6].std(axis=0).max() < 0.5


@given(st.integers(0, 2**32), st.integers(1, 300), st.floats(0.1, 1.5), st.floats(0, 60))
def test_lists_hold_exactly_the_pairs_that_can_meet(seed, count, size_m, speed_mps):
    rng = np.random.default_rng(seed)
    rows = np.zeros((count, 12))
    rows[:, :3], rows[:, 3:6] = rng.uniform(0, size_m, (count, 3)), speed_mps * rng.normal(size=(count, 3)) ** 3
    particles = new_particles(rows, rows[:0], np.zeros((0, 3)), 0)
    lists = find_neighbours(particles, 0.08, 0.01, np.empty((0, 4, 8), np.int32))
    centres_m, radii_m = lists.spheres[:3, :count].T, lists.spheres[3, :count]
    for own in range(count):
        gaps_m = np.linalg.norm(centres_m - centres_m[own], axis=1) - radii_m - radii_m[own] - 0.16
        listed = [other for other in lists.numbers[own // 8, : lists.lengths[own // 8], own % 8] if other < count]
        assert len(listed) == len(set(listed))
        assert set(np.flatnonzero(gaps_m < -1e-5)) - {own} <= set(listed) <= set(np.flatnonzero(gaps_m < 1e-5)) - {own}


@pytest.mark.parametrize("aspect", [0.5, 1, 2])
def test_a_column_runs_out_as_in_experiments(aspect):
    assert rigs.run_out(rigs.collapse(aspect)[0]) == pytest.approx(rigs.lube_run_out(aspect), rel=0.2)


@pytest.mark.parametrize("friction", [0.3, 0.6])
def test_a_pile_rests_at_the_friction_angle(friction):
    flank_deg = rigs.flank_deg(*rigs.pile(friction, free_surface_threshold=0.0))
    assert flank_deg == pytest.approx(math.degrees(math.atan(friction)), abs=4)


def test_pull_rises_with_slip_and_saturates():
    results = [rigs.roll_wheel(Crm(**SMALL_BOX), slip) for slip in (0.1, 0.3, 0.5, 0.7)]
    gains_n = np.diff([result.pull_n for result in results])
    assert gains_n[0] > gains_n[1] > gains_n[2] > 0
    assert gains_n[2] < gains_n[0] / 3
    for result, slip in zip(results, (0.1, 0.3, 0.5, 0.7), strict=True):
        assert result.support_n == pytest.approx(6300, rel=0.02)
        assert result.pull_n < result.torque_nm / rigs.RADIUS_M / (1 - slip)  # the soil only dissipates


def test_sinkage_grows_with_load():
    sinkages_m = [rigs.roll_wheel(Crm(**SMALL_BOX), 0.2, load_n).sinkage_m for load_n in (4000, 8000, 12_000)]
    assert all(deeper > shallower + 0.005 for shallower, deeper in pairwise(sinkages_m))


def test_the_saturated_pull_converges_as_the_spacing_shrinks():
    soils = [rigs.deep_as_published(spacing_m, **SMALL_BOX) for spacing_m in (0.08, 0.32 / 6, 0.04)]
    coarse, middle, fine = (rigs.roll_wheel(soil, 0.85, duration_s=1.2).pull_n for soil in soils)
    assert abs(fine - middle) < 0.7 * abs(middle - coarse)


def test_a_second_pass_finds_the_first_ones_rut():
    soil = Crm(cohesion_pa=2000.0, **SMALL_BOX)
    bed = rigs.wheel_bed(soil)

    def rut_depth_m():
        saved = np.load(io.BytesIO(rut_map(soil, bed.tiles)))
        inside = np.ix_(np.abs(saved["y_m"]) < 0.1, (saved["x_m"] > 1) & (saved["x_m"] < 2.5))
        assert np.nanmax(np.abs(saved["height_change_m"][np.abs(saved["y_m"]) > 0.6])) == 0
        return -saved["height_change_m"][inside].astype(float).mean()

    first = rigs.roll_wheel(soil, 0.3, bed=bed)
    depth_m = rut_depth_m()
    rigs.roll_wheel(soil, 0.3, bed=bed, start_m=-40, duration_s=0.1)
    assert not (bed.tiles.soil[:, 0] > -30).any()
    assert rut_depth_m() == depth_m > 0.02
    assert rigs.roll_wheel(soil, 0.3, bed=bed).sinkage_m > first.sinkage_m + 0.005
    assert sum(map(len, bed.tiles.all_soil())) % (8 * 8 * 4) == 0  # whole tiles: none lost, none made twice


def test_a_wheel_far_from_the_origin_does_the_same():
    soil = Crm(length_m=1e5, **SMALL_BOX)
    near, far = (rigs.roll_wheel(soil, 0.3, start_m=x_m, duration_s=0.6) for x_m in (0.0, 40_000.0))
    assert far == pytest.approx(near, rel=0.01)
