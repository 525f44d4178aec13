"""The soil solver, against closed forms, conservation laws and experiments."""

import io
import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrain import Crm, Slope
from terrain.crm import physics
from terrain.crm.chrono import laws as chrono
from terrain.crm.neighbours import find_neighbours
from terrain.crm.particles import new_particles
from terrain.crm.rigs import roll_wheel, turned
from terrain.crm.ruts import rut_map
from terrain.crm.solver import AXES, CENTRE, SPEED, SPIN, WHEEL_ROW, Tread
from terrain.crm.staggered import laws as staggered
from terrain.crm.staggered.solver import StaggeredSolver
from terrain.rigs import WheelTest
from terrain.scm.rigs import new_field
from tests.support import needs_reference
from tests.terrain import measured_rigs
from tests.terrain import soil_rigs as rigs
from tests.terrain.soil_rigs import coarse


def test_the_published_bed_has_its_particles():
    soil = coarse(method="chrono")
    assert (math.prod(soil.lattice), soil.boundary_markers) == (14_077_504, 10_783_608)
    assert (physics.material_of(soil).mass_kg, soil.largest_step_s) == (pytest.approx(0.87042, abs=1e-5), 0.00108)


def left_alone(soil, steps, place_m=0.0):
    """The bed under a wheel that hangs high above it."""
    bed, wheel = rigs.wheel_bed(soil), np.zeros((1, WHEEL_ROW))
    wheel[0, CENTRE], wheel[0, AXES] = (place_m, 0, 500), np.eye(3).ravel()
    for _ in range(steps):
        bed.step(wheel)
    return bed


@pytest.mark.parametrize(("method", "place_m"), [("staggered", 0.0), ("chrono", 0.0), ("chrono", 74.5)])
def test_a_bed_at_rest_stays_at_rest_with_lithostatic_stress(method, place_m):
    soil = coarse(method=method)
    bed = left_alone(soil, 400, place_m)
    assert np.abs(bed.solver.moving[:, 3:6]).max() < (2e-3 if place_m else 1e-4)
    rows = bed.solver.moving[np.abs(bed.solver.moving[:, :2]).max(axis=1) < 0.2]
    vertical_pa = -soil.density_kgpm3 * rigs.G * (soil.surface_m - rows[:, 2])
    assert rows[:, 8] == pytest.approx(vertical_pa, rel=0.04, abs=60)
    assert rows[:, 6] == pytest.approx(0.3 / 0.7 * rows[:, 8], rel=0.05, abs=60)


@pytest.mark.parametrize("uphill_deg", [0, 55])
@pytest.mark.parametrize(("friction", "slope_deg"), [(0.3, 13.0), (0.55, 25.0), (0.8, 35.0)])
def test_dry_sand_rests_four_degrees_below_its_friction_angle(friction, slope_deg, uphill_deg):
    soil = coarse(**rigs.SAND | {"friction": friction, "under": Slope(slope_deg, uphill_deg)})
    start_m, rows = left_alone(soil, 1).solver.moving[:, :3], left_alone(soil, 1000).solver.moving
    assert np.abs(rows[:, :3] - start_m).max() < 0.002
    assert np.abs(rows[:, 3:6]).max() < 0.002


@pytest.mark.parametrize("surface", ["drucker_prager", "mohr_coulomb"])
def test_sand_slides_down_a_steeper_floor_as_a_block_does(surface):
    soil, slope_rad = coarse(**rigs.SAND | {"friction": 0.4, "yield_surface": surface}), math.radians(30)
    up = np.array([math.sin(slope_rad), 0, math.cos(slope_rad)])
    rows = np.pad(rigs.lattice(soil.spacing_m, 6, range(2)) @ np.reshape(turned(slope_rad), (3, 3)).T, ((0, 0), (0, 9)))
    solver = StaggeredSolver(soil, 1e-3)
    solver.load(rows, rows[:0], np.tile([*up, -soil.spacing_m / 2], (len(rows), 1)))
    speeds_mps = []
    for _ in range(1200):
        solver.step()
        speeds_mps.append(np.linalg.norm(solver.moving[:, 3:6].mean(axis=0)))
    # Friction is whole only once shear has evened out the normal stresses.
    expected_mps2 = rigs.G * (up[0] - soil.simple_shear_strength[0] * up[2])
    assert (speeds_mps[-1] - speeds_mps[-401]) / 0.4 == pytest.approx(expected_mps2, rel=0.1)


def strained(soil, stress, gradient, step_s, steps):
    """The stress of a particle under a steady velocity gradient, by rows."""
    material, stress, gradient = physics.material_of(soil), tuple(map(float, stress)), tuple(map(float, gradient))
    for _ in range(steps):
        if soil.method == "staggered":
            stress = staggered.yielded(
                material, stress, physics.trial_stress(material, stress, stress, gradient, step_s), 1.0, step_s
            )
        else:
            state = (0.0,) * 6 + stress
            stress = chrono.advanced(material, state, state, (0.0,) * 3 + gradient + (-3.0,), step_s)[6:]
        stress = tuple(map(float, stress))
    return stress


@pytest.mark.parametrize("method", ["staggered", "chrono"])
@pytest.mark.parametrize(("limiting", "friction"), [(None, 0.8), (1.2, 1.0)])
def test_simple_shear_levels_off_at_the_strength(method, limiting, friction):
    soil, pressure_pa = coarse(limiting_friction=limiting, method=method), 20_000.0
    # The shear rate at which the inertial number is I0, where mu is halfway between its limits.
    rate = soil.inertial_number / soil.grain_diameter_m * math.sqrt(pressure_pa / soil.density_kgpm3)
    stress = strained(soil, [-pressure_pa] * 3 + [0] * 3, [0, 0, rate] + [0] * 6, 1e-4, 300)
    assert stress[4] == pytest.approx(friction * pressure_pa + 5000, rel=0.01)


@given(st.floats(-1, 1), st.floats(0.1, 1.2), st.floats(0, math.pi))
def test_mohr_coulombs_soil_yields_at_its_friction_angle_in_any_direction(middle, friction, turn_rad):
    soil = coarse(friction=friction, cohesion_pa=2000.0, yield_surface="mohr_coulomb")
    axes = np.reshape(turned(turn_rad), (3, 3)) @ np.reshape(turned(1.0), (3, 3))[[1, 0, 2]]
    deviator = axes @ np.diag(np.array([1, middle, -1]) - middle / 3) @ axes.T
    trial = (1e6 * deviator - 30_000 * np.eye(3))[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    stress = np.array(strained(soil, trial, [0] * 9, 1e-3, 1))
    least_pa, _, most_pa = np.linalg.eigvalsh(-stress[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]])
    angle_rad = math.atan(friction)
    strength_pa = (most_pa + least_pa) * math.sin(angle_rad) + 4000 * math.cos(angle_rad)
    assert most_pa - least_pa == pytest.approx(strength_pa, rel=0.005)


@pytest.mark.parametrize(
    ("method", "expected_pa"),
    [("staggered", (0, 5000)), ("chrono", (3000, 9000))],
)
def test_each_methods_soil_in_tension(method, expected_pa):
    stress = strained(coarse(method=method), [3000] * 3 + [9000, 0, 0], [0] * 9, 1e-3, 1)
    assert (stress[0], stress[3]) == pytest.approx(expected_pa, abs=1)


def test_a_rigid_spin_turns_the_stress_with_it():
    stress = strained(coarse(), [-3000, -1000, -2000, 0, 0, 0], [0, -1, 0, 1] + [0] * 5, math.pi / 4000, 1000)
    assert stress == pytest.approx((-2000, -2000, -2000, -1000, 0, 0), abs=5)


@pytest.mark.parametrize(
    ("method", "poisson_ratio", "viscosity"),
    [
        *(("staggered", *each) for each in [(0.0, 0.05), (0.3, 0.02), (0.45, 0.05), (0.45, 1.0)]),
        *(("chrono", *each) for each in [(0.0, 0.5), (0.3, 0.5), (0.45, 0.5), (0.45, 1.0)]),
    ],
)
def test_the_largest_step_is_stable(method, poisson_ratio, viscosity):
    soil = coarse(method=method, poisson_ratio=poisson_ratio, artificial_viscosity=viscosity, cohesion_pa=1e6)
    rows = np.pad(rigs.lattice(soil.spacing_m, 4, range(4)), ((0, 0), (0, 9)))
    rows[:, 3:6] = np.random.default_rng(0).normal(0, 0.05, (len(rows), 3))
    solver = rigs.loose_soil(soil, rows, soil.largest_step_s, 10)
    for _ in range(1500):
        solver.step()
    assert solver.moving[:, 3:6].std() < 0.05


def test_colliding_clods_conserve_momentum():
    rng, soil = np.random.default_rng(0), coarse()
    rows = np.pad(rigs.lattice(soil.spacing_m, 3, range(6)), ((0, 0), (0, 9)))
    rows[:, :3] += rng.normal(0, 0.005, (len(rows), 3))
    rows[:, 3:6] = rng.normal(0, 1, (len(rows), 3))
    solver = rigs.loose_soil(soil, rows, 5e-4)
    for _ in range(200):
        solver.step()
    assert solver.moving[:, 3:6].mean(axis=0) == pytest.approx(rows[:, 3:6].mean(axis=0) - (0, 0, 0.981), abs=1e-4)
    assert solver.moving[:, 3:6].std(axis=0).max() < 0.5


def test_what_a_wheel_gives_the_soil_it_takes_and_no_energy_comes_of_it():
    soil, rng = coarse(), np.random.default_rng(0)
    rows = np.pad(rigs.lattice(soil.spacing_m, 3, range(3)) + rng.normal(0, 0.004, (147, 3)), ((0, 0), (0, 9)))
    solver, wheel = StaggeredSolver(soil, 5e-4, Tread(0.467, 0.275)), np.zeros((1, WHEEL_ROW))
    solver.load(rows, rows[:0], np.tile([0, 0, 1, -1e3], (len(rows), 1)))
    wheel[0, CENTRE], wheel[0, SPEED], wheel[0, SPIN] = (0, 0, 0.72), (0, 0, -3), (0, 8, 0)
    impulse_ns, work_j = np.zeros(3), 0.0
    for step in range(200):
        wheel[0, AXES] = turned(8 * 5e-4 * step)
        [load] = solver.step(wheel)
        solver.moving[:, 5] += 5e-4 * rigs.G  # weightless
        wheel[0, CENTRE] += 5e-4 * wheel[0, SPEED]
        impulse_ns, work_j = impulse_ns - 5e-4 * load[:3], work_j - 5e-4 * load @ wheel[0, SPEED.start : SPIN.stop]
    momenta_ns = physics.material_of(soil).mass_kg * solver.moving[:, 3:6]
    assert impulse_ns[2] < -100
    assert momenta_ns.sum(axis=0) == pytest.approx(impulse_ns, abs=0.05)
    assert (momenta_ns * solver.moving[:, 3:6]).sum() / 2 < work_j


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
        listed = [other for other in lists.numbers[own // 8, : lists.lengths[own // 8], own % 8] // 12 if other < count]
        assert len(listed) == len(set(listed))
        assert set(np.flatnonzero(gaps_m < -1e-5)) - {own} <= set(listed) <= set(np.flatnonzero(gaps_m < 1e-5)) - {own}


@pytest.mark.parametrize("aspect", [0.5, 1, 2])
def test_a_column_runs_out_as_in_experiments(aspect):
    assert rigs.run_out(rigs.collapse(aspect)[0]) == pytest.approx(rigs.lube_run_out(aspect), rel=0.2)


@pytest.mark.parametrize("friction", [0.3, 0.6])
@pytest.mark.slow
def test_a_pile_rests_at_the_friction_angle(friction):
    flank_deg = rigs.flank_deg(*rigs.pile(friction))
    assert flank_deg == pytest.approx(math.degrees(math.atan(friction)), abs=4)


@pytest.mark.slow
def test_pull_rises_with_slip_and_saturates():
    results = [rigs.roll_wheel(Crm(), slip, duration_s=1.2) for slip in (0.1, 0.3, 0.5, 0.7)]
    gains_n = np.diff([result.pull_n for result in results])
    assert np.abs(gains_n[1:]).max() < gains_n[0] / 3
    for result, slip in zip(results, (0.1, 0.3, 0.5, 0.7), strict=True):
        assert result.support_n == pytest.approx(6300, rel=0.02)
        assert result.pull_n < result.torque_nm / rigs.RADIUS_M / (1 - slip)  # the soil only dissipates


def test_sinkage_grows_with_load():
    sinkages_m = [rigs.roll_wheel(coarse(), 0.2, load_n=load_n).sinkage_m for load_n in (4000, 8000, 12_000)]
    assert all(deeper > shallower + 0.005 for shallower, deeper in pairwise(sinkages_m))


@pytest.mark.slow
def test_the_default_pulls_and_sinks_nearly_as_finer_soil_does_and_coarse_soil_does_not():
    """At the slip where they differ most. `benchmarks.soil_validation` goes on to 16 mm."""
    soils = coarse(), Crm(), Crm(spacing_m=0.32 / 12, depth_m=0.32 * 11 / 12)
    rough, usual, fine = (rigs.roll_wheel(soil, 0.1, duration_s=1.2)[:2] for soil in soils)
    assert usual == pytest.approx(fine, rel=0.1)
    assert rough[0] < 0.5 * fine[0]


@pytest.mark.slow
def test_a_spinning_wheel_digs_calmly_even_at_the_largest_step(monkeypatch):
    def dug(step_share):
        monkeypatch.setattr("terrain.crm.rigs._STEP_SHARE", step_share)
        result = roll_wheel(Crm(), WheelTest(0, 3, load_n=4000, duration_s=2.5), bed := rigs.wheel_bed(Crm()))
        return result.sinkage_m, result.support_n, np.median(np.abs(bed.solver.moving[:, 3:6]).max(axis=1))

    sinkage_m, support_n, _ = largest = dug(1.0)
    assert sinkage_m > 0.1
    assert support_n == pytest.approx(4000, rel=0.1)
    assert largest == pytest.approx(dug(0.6), rel=0.1)


def test_a_box_follows_a_wheel_that_speeds_up():
    bed, wheel = rigs.wheel_bed(coarse()), np.zeros((1, WHEEL_ROW))
    wheel[0, CENTRE], wheel[0, AXES] = (0, 0, 0.72), np.eye(3).ravel()
    for step in range(150):
        wheel[0, SPEED.start] = 0.1 * step
        wheel[0, CENTRE] += bed.step_s * wheel[0, SPEED]
        assert bed.step(wheel)[0, 2] > 0


@pytest.mark.slow
@needs_reference
def test_a_coarse_grousered_wheel_slips_as_nasas_on_a_gentle_slope():
    slope_deg, slip = measured_rigs.measured("mgru3_slip_vs_slope.csv", "measured")[:, 2]
    assert measured_rigs.slip_on_slope(slope_deg, 0.02, (2, 2)) == pytest.approx(slip, abs=0.1)


@pytest.mark.slow
@needs_reference
def test_a_coarse_cylinder_carries_what_bendixs_does_at_half_its_diameter():
    [load_n] = measured_rigs.press_cylinder(0.0254, [0.05])
    measured_n = np.interp(0.05, *measured_rigs.measured("bendix_plate_sinkage.csv", "b68-lpt-095"))
    assert load_n == pytest.approx(measured_n, rel=0.25)


def test_chronos_boxes_hold_all_soil_below_them():
    soil = coarse(method="chrono", active_height_m=1.0)
    untouched, bed = left_alone(coarse(method="chrono"), 1), rigs.wheel_bed(soil)
    result = rigs.roll_wheel(soil, 0.3, duration_s=1.0, bed=bed)
    rows = np.concatenate(list(bed.tiles.all_soil()))
    heights_m = rows[rows[:, 0] > 0.8, 2]  # beyond what moved before the boxes had a bottom
    assert result.sinkage_m < 0.06
    assert set(heights_m[heights_m < 0.1].round(6)) == set(untouched.tiles.soil[:128, 2].round(6))
    assert len(set(heights_m[heights_m > 0.1].round(6))) > 20


def test_a_second_pass_finds_the_first_ones_rut():
    soil = coarse(cohesion_pa=500.0)
    bed = rigs.wheel_bed(soil)

    def rut_depth_m():
        saved = np.load(io.BytesIO(rut_map(bed, new_field(soil.for_bodies()))))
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
    soil = coarse(length_m=1e5)
    near, far = (rigs.roll_wheel(soil, 0.3, start_m=x_m, duration_s=0.6) for x_m in (0.0, 40_000.0))
    assert far == pytest.approx(near, rel=0.01)
