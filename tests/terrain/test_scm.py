"""Bekker-Wong soil, against its closed forms and against measured wheels."""

import io
import math
import multiprocessing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import minimum_filter
from scipy.optimize import brentq

from collect_base.vectors import ZERO
from terrain import Scm
from terrain.rigs import WheelTest
from terrain.scm.rigs import new_field, roll_wheel, rut_depth_m
from terrain.scm.wheel import Cylinder, press_wheel, rigid_cylinder
from tests.support import needs_reference
from tests.terrain import measured_rigs
from tests.terrain.scm_rigs import CLAYEY, FIRM, PLAIN, SOFT, push_plate, wongs_wheel

# It is so springy that no wheel here makes it yield.
SPRINGY = {"elastic_pa_per_m": 1e5, "hysteresis": 0.6}
each_soil = pytest.mark.parametrize("keys", [FIRM, SOFT, CLAYEY])


@each_soil
def test_a_plate_bears_bekkers_pressure_and_shears_as_janosi_says(keys):
    soil, radius_m, sinkage_m = Scm(**keys | PLAIN, spacing_m=0.02), 0.3, 0.04
    slides_m, (loads_n, shears_n) = np.array([0.003, 0.01, 0.03]), push_plate(soil, radius_m, sinkage_m, 0.03)
    pressure_pa, area_m2 = (soil.k_c / radius_m + soil.k_phi) * sinkage_m**soil.n, math.pi * radius_m**2
    assert loads_n[0] == pytest.approx(pressure_pa * area_m2, rel=0.02)
    expected_n = (
        (soil.cohesion_pa + soil.friction * pressure_pa) * area_m2 * -np.expm1(-slides_m / soil.shear_modulus_m)
    )
    assert np.interp(slides_m, np.linspace(0, 0.03, len(shears_n) + 1)[1:], shears_n) == pytest.approx(
        expected_n, rel=0.05
    )


@each_soil
@pytest.mark.parametrize("slip", [0.1, 0.3, 0.7])
@pytest.mark.parametrize(("grid", "speed_mps"), [({}, 1.5), ({"spacing_m": 0.025}, 0.5)])
def test_a_rigid_wheel_pulls_and_sinks_as_wong_says(keys, slip, grid, speed_mps):
    soil, test = Scm(**keys | PLAIN | grid), WheelTest.at_slip(slip, speed_mps, duration_s=6)
    ours = roll_wheel(soil, test)
    pull_n, *others = wongs_wheel(soil, test)
    assert [ours.sinkage_m, ours.torque_nm] == pytest.approx(others, rel=0.05)
    # In the clay the pull is the small difference between the thrust and the resistance.
    assert ours.pull_n == pytest.approx(pull_n, abs=0.05 * (others[1] / test.radius_m if keys is CLAYEY else pull_n))


@each_soil
def test_a_wheel_without_grip_meets_bekkers_compaction_resistance(keys):
    soil = Scm(**keys | PLAIN | {"cohesion_pa": 0, "friction_angle_deg": 0})
    test = WheelTest.at_slip(0.0, 0.5, duration_s=6)
    ours = roll_wheel(soil, test)
    work_npm = (soil.k_c + soil.k_phi * test.width_m) * ours.sinkage_m ** (soil.n + 1) / (soil.n + 1)
    assert -ours.pull_n == pytest.approx(work_npm, rel=0.05)


def test_a_plate_bears_bekkers_pressure_however_far_the_soil_springs_back():
    soil, radius_m, sinkage_m = Scm(**PLAIN | SPRINGY, spacing_m=0.02), 0.3, 0.04
    loads_n, _ = push_plate(soil, radius_m, sinkage_m, 0.001)
    assert loads_n[0] == pytest.approx(soil.k_phi * sinkage_m**soil.n * math.pi * radius_m**2, rel=0.02)


@pytest.mark.parametrize("speed_mps", [0.5, 5.0])
def test_at_any_speed_a_wheel_loses_the_hysteresis_share_of_its_work_on_soil_that_springs_back(speed_mps):
    soil = Scm(**PLAIN | SPRINGY, friction_angle_deg=0, spacing_m=0.025)
    field, test = new_field(soil), WheelTest.at_slip(0.0, speed_mps, duration_s=4)
    ours = roll_wheel(soil, test, field)
    work_npm = soil.k_phi * test.width_m * ours.sinkage_m ** (soil.n + 1) / (soil.n + 1)
    assert -ours.pull_n == pytest.approx(soil.hysteresis * work_npm, rel=0.1)
    assert abs(rut_depth_m(field, test)) < 1e-4


def test_a_later_wheel_rolls_more_easily_in_the_rut_and_builds_its_own_shear():
    soil, test = Scm(dragged_layer_m=0), WheelTest.at_slip(0.02, 0.5, duration_s=4)
    field = new_field(soil)
    first, second = (roll_wheel(soil, test, field) for _ in range(2))
    assert first.sinkage_m < second.sinkage_m < 1.5 * first.sinkage_m
    resistances_n = [each.torque_nm / test.radius_m - each.pull_n for each in (first, second)]
    assert resistances_n[1] < 0.8 * resistances_n[0]
    assert second.torque_nm / test.radius_m < 0.5 * soil.friction * test.load_n


def changes(field):
    saved = np.load(io.BytesIO(field.rut_map(False)))
    return saved["x_m"], saved["y_m"], np.nan_to_num(saved["height_change_m"].astype(float))


def test_a_spinning_wheel_digs_and_heaps_what_it_dug_behind_it():
    soil, test = Scm(), WheelTest(0.0, 2.0, load_n=4000, duration_s=4)
    still, spinning = (new_field(soil) for _ in range(2))
    dug_m = roll_wheel(soil, test, spinning).sinkage_m - roll_wheel(soil, test._replace(rim_mps=0.0), still).sinkage_m
    assert dug_m > 0.05
    x_m, _, change_m = changes(spinning)
    assert change_m[:, x_m < 0].max() > 0.05
    assert change_m[:, x_m > 0].max() == 0


@pytest.mark.parametrize("rim_mps", [2.0, 8.0])
def test_a_wheel_that_spins_on_the_spot_is_not_wedged_forward_by_its_own_heap(rim_mps):
    """In a hole that is alike at both ends, the pressure adds up to the support, and the shear to the pull."""
    soil = Scm(n=0.7, elastic_pa_per_m=7e6, friction_angle_deg=42, dragged_layer_m=0.004)
    result = roll_wheel(soil, WheelTest(0.0, rim_mps, load_n=2200, duration_s=1.5, radius_m=0.3))
    assert result.pull_n == pytest.approx(soil.friction * result.support_n, rel=0.15)


def test_how_deep_a_wheel_digs_hardly_depends_on_how_its_edges_lie_on_the_grid():
    test = WheelTest(0.0, 3.0, load_n=4000)
    soils = (Scm(n=0.7, dragged_sinkage_share=0.7, spacing_m=spacing_m) for spacing_m in (0.05, 0.046, 0.042))
    sinkages_m = [roll_wheel(soil, test).sinkage_m for soil in soils]
    assert max(sinkages_m) < 1.1 * min(sinkages_m)


@given(st.floats(-2, 2), st.floats(3, 15), st.floats(-0.5, 0.5))
@settings(max_examples=40)
def test_a_spinning_wheel_digs_no_pit_of_a_single_cell(speed_mps, rim_mps, angle_rad):
    soil = Scm(elastic_pa_per_m=5e6, dragged_sinkage_share=1)
    roll_wheel(soil, WheelTest(speed_mps, rim_mps, duration_s=1.0, slip_angle_rad=angle_rad), field := new_field(soil))
    *_, change_m = changes(field)
    lowest_beside_m = minimum_filter(change_m, footprint=[[1, 1, 1], [1, 0, 1], [1, 1, 1]])
    assert (lowest_beside_m - change_m).max() < 0.05


def test_as_a_sunk_wheel_tips_over_its_side_takes_up_load_by_degrees():
    tire, loads_n = Cylinder(**rigid_cylinder(0.47, 0.3, 600, math.inf)), []
    for sine in np.arange(0.4, 0.8, 0.01).tolist():
        axis, bed = (0.0, math.sqrt(1 - sine**2), sine), new_field(Scm(spacing_m=0.025)).bed
        loads_n.append(press_wheel(bed, 0, tire, (0.0, 0.0, 0.1), axis, ZERO, ZERO).force_n[2])
    assert np.abs(np.diff(np.log(loads_n))).max() < 0.06


@pytest.mark.parametrize("sliding_mps", [1.0, 10.0])
def test_a_share_of_the_sinkage_is_dragged_as_a_layer_of_that_depth_would_be(sliding_mps):
    test, n = WheelTest.at_slip(0.7, sliding_mps * 0.3 / 0.7, duration_s=4), Scm().n
    plain_m = roll_wheel(Scm(dragged_layer_m=0), test).sinkage_m
    # The mean depth under a parabola, weighted by Bekker's pressure
    layer_m = 0.2 * plain_m * (2 * n + 2) / (2 * n + 3) / (1 + sliding_mps / 10)
    sharing, layered = Scm(dragged_layer_m=0, dragged_sinkage_share=0.2), Scm(dragged_layer_m=layer_m)
    dug_m, expected_m = (roll_wheel(soil, test).sinkage_m - plain_m for soil in (sharing, layered))
    assert dug_m == pytest.approx(expected_m, rel=0.15)


def test_a_slipping_wheel_sinks_by_what_it_drags_away():
    test = WheelTest.at_slip(0.7, 0.5, duration_s=4)
    dragging_m, plain_m = (roll_wheel(Scm(dragged_layer_m=each), test).sinkage_m for each in (0.01, 0))
    # Bekker's wheel bears as much as zⁿ √z. The dug part of z adds to the arc, and not to the pressure.
    dug_m, n = 0.01 * 0.7 / (1 - 0.7), Scm().n
    sinkage_m = brentq(lambda z_m: (z_m - dug_m) ** n * z_m**0.5 - plain_m ** (n + 0.5), dug_m, 1)
    assert dragging_m - plain_m == pytest.approx(sinkage_m - plain_m, rel=0.15)


def test_a_wheel_that_spins_its_way_along_is_borne_from_its_entry_to_its_lowest_point():
    """Wong's pressure, on a wheel that has sunk as far, acts less than halfway up that arc."""
    test = WheelTest.at_slip(0.9, 0.5, duration_s=4)
    pull_n, sinkage_m, support_n, _, _ = roll_wheel(Scm(), test)
    pressure_rad = math.atan(Scm().friction) - math.atan2(pull_n, support_n)
    assert 0 < pressure_rad < math.acos(1 - sinkage_m / test.radius_m) / 2


@pytest.mark.parametrize("angle_deg", [0, 90])
def test_a_sliding_wheel_bulldozes(angle_deg):
    soil, test = Scm(), WheelTest(0.5, 0.0, slip_angle_rad=math.radians(angle_deg))
    result = roll_wheel(soil, test, field := new_field(soil))
    assert math.hypot(result.pull_n, result.side_n) > 1.05 * soil.friction * test.load_n
    x_m, _, change_m = changes(field)
    assert change_m[:, x_m > 0.9].max() > 0.02
    assert change_m[:, x_m < -0.5].max(initial=0) == 0


@given(
    st.floats(0.2, 15), st.floats(-15, 15), st.floats(-math.pi, math.pi), st.sampled_from([FIRM, SOFT, CLAYEY, SPRINGY])
)
@settings(max_examples=25)
def test_the_soil_takes_work_and_gives_none(speed_mps, rim_mps, angle_rad, keys):
    test = WheelTest(speed_mps, rim_mps, duration_s=1.0, slip_angle_rad=angle_rad)
    pull_n, _, _, torque_nm, side_n = roll_wheel(Scm(**keys), test)
    assert (
        speed_mps * (pull_n * math.cos(angle_rad) + side_n * math.sin(angle_rad)) < torque_nm * rim_mps / test.radius_m
    )


def test_ruts_outlast_the_cache_and_the_growth_of_the_store():
    soil = Scm(dragged_layer_m=0)
    field, test = new_field(soil), WheelTest.at_slip(0.1, 10.0, duration_s=60)
    room, result = len(field.bed.grid.tiles), roll_wheel(soil, test, field)
    assert len(field.bed.grid.tiles) > room
    field.add_changes(20 + 0j, 5 + 0j, along_m := np.zeros((100, 1)))
    assert along_m == pytest.approx(-result.sinkage_m, rel=0.05)


def test_ruts_in_a_temporary_file_are_those_in_memory_and_so_are_their_snapshots(monkeypatch):
    def passes():
        field, test = new_field(Scm()), WheelTest.at_slip(0.1, 10.0, duration_s=60)
        first, saved = roll_wheel(Scm(), test, field), field.snapshot()
        second = roll_wheel(Scm(), test, field)
        field.restore(saved)
        assert roll_wheel(Scm(), test, field) == second != first
        ruts_m = np.load(io.BytesIO(field.rut_map(False)))["height_change_m"]
        return (first, second, ruts_m.tobytes()), field.bed.grid.tiles.flags.owndata

    in_memory = passes()
    for name in ("terrain.grids._BLOCK_VALUES", "collect_base.spool._MOST_BYTES_IN_MEMORY"):  # as in a long drive
        monkeypatch.setattr(name, 10_000)
    assert (in_memory[1], passes()) == (True, (in_memory[0], False))


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_process_leaves_no_ruts_in_its_parents_temporary_file(monkeypatch):
    monkeypatch.setattr("collect_base.spool._MOST_BYTES_IN_MEMORY", 10_000)
    field, test = new_field(Scm()), WheelTest.at_slip(0.5)
    roll_wheel(Scm(), test, field)
    before_m = rut_depth_m(field, test)
    child = multiprocessing.get_context("fork").Process(target=roll_wheel, args=(Scm(), test, field))
    child.start()
    child.join()
    assert (child.exitcode, rut_depth_m(field, test)) == (0, before_m)


def test_ruts_that_find_no_room_say_where_to_make_it(monkeypatch, tmp_path):
    monkeypatch.setattr("collect_base.spool._MOST_BYTES_IN_MEMORY", 10_000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(ValueError, match=r"ruts needs 1 MB in .*missing .* set TMPDIR"):
        new_field(Scm())


@needs_reference
@pytest.mark.slow
def test_it_pulls_as_dings_wheel_does():
    errors_n = [ours.pull_n - row["pull_n"] for row, ours in measured_rigs.dings_wheels()]
    assert len(errors_n) == 12
    assert np.sqrt(np.mean(np.square(errors_n))) < 0.1 * 80
