"""A tire takes energy out by sliding, holds a vehicle still, and is left with no force that it does not need."""

import math
from collections import namedtuple
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect_base.jit import implements
from collect_base.units import GRAVITY_MPS2
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from scenarios.vehicles.wheeled.tires import law
from scenarios.vehicles.wheeled.tires.tire import new_tire
from scenarios.vehicles.wheeled.tires.tread import grip_of, next_shear_m, shear_force
from tests.scenarios.wheeled_rigs import MASSES_KG, NAMED, drive, loads_n, tires
from tests.support import constant, linear, scenario

every_vehicle = pytest.mark.parametrize("vehicle", NAMED)
speeds = st.floats(-30, 30) | st.floats(-0.1, 0.1)


@given(
    st.sampled_from(NAMED),
    st.floats(0.05, 2),
    st.floats(0, 4),
    st.lists(st.tuples(st.floats(1, 40_000), speeds, speeds, speeds), min_size=1, max_size=30),
)
@pytest.mark.slow
def test_no_history_of_load_and_sliding_gets_work_out_of_a_tire(vehicle, friction, speed_mps, history):
    tread, step_s = new_tire(VehicleFiles(vehicle).parts.corners[0], 1.0, 5000.0, 0.001).tread, 0.001
    shear_m, work_j = (0.0, 0.0), 0.0
    for load_n, *sliding_mps, rim_mps in history:
        grip = grip_of(tread, load_n, friction, speed_mps)
        x_n, y_n, _ = shear_force(grip, tuple(sliding_mps), rim_mps, shear_m, step_s)
        shear_m = next_shear_m(grip, tuple(sliding_mps), rim_mps, shear_m, step_s)
        work_j += (x_n * sliding_mps[0] + y_n * sliding_mps[1]) * step_s
        assert work_j <= 1e-9
        assert math.hypot(x_n, y_n) <= 1.6 * friction * load_n


@every_vehicle
def test_after_a_drive_it_stays_where_it_stops(vehicle):
    rows = drive(vehicle, scenario(duration_s=60.0, throttle=linear((1, 0.3), (2, 0))), "simulation.step_size_s=0.002")
    x_m = rows["pos_x_m"]
    assert x_m[-1] > 1
    assert np.ptp(x_m[-500:]) < 1e-5
    assert x_m.max() - x_m[-1] < 0.002


@pytest.mark.parametrize("vehicle", ["sedan", "gator"])
def test_tires_that_scrub_in_a_tight_turn_give_back_no_more_than_they_hold(vehicle):
    """These steer their front wheels almost alike. At the stop, strained tires and springs push it back a little."""
    rows = drive(vehicle, scenario(duration_s=20.0, steering=constant(1)) | {"start": {"speed_mps": 2.0}})
    stop, tire = np.argmax(rows["speed_mps"] <= 0), new_tire(VehicleFiles(vehicle).parts.corners[0], 1.0, 5000.0, 0.001)
    back_m = -rows["speed_mps"][stop:].clip(max=0).sum() * 0.01
    weight_n = MASSES_KG[vehicle] * GRAVITY_MPS2
    held_j = (tires(rows, "force_wheel_fy_n")[:, stop] ** 2).sum() / (2 * tire.tread.stiffness_npm)
    held_j += weight_n * (rows["pos_z_m"][stop] - rows["pos_z_m"][-1])
    assert 0 < back_m < 0.2
    assert tire.rolling_resistance * weight_n * back_m < held_j


def test_a_braked_stop_leaves_the_tires_only_what_the_rising_nose_scrubs():
    """Chrono's HMMWV is left with 6 kN across each front tire, as much as it carries."""
    chosen = scenario(duration_s=8.0, throttle=linear((3, 0.4), (3.2, 0)), braking=linear((3.2, 0), (3.6, 0.3)))
    rows = drive("hmmwv", chosen)
    assert abs(rows["speed_mps"][-1]) < 1e-3
    assert np.hypot(*(tires(rows, f"force_world_{axis}_n")[:, -1] for axis in "xy")).max() < 1000


@every_vehicle
def test_toe_winds_nothing_up_however_far_it_crawls(vehicle):
    rows = drive(vehicle, scenario(duration_s=20.0) | {"start": {"speed_mps": 0.9}})
    assert rows["pos_x_m"][-1] > 0.5
    across_n = np.abs(tires(rows, "force_world_y_n"))
    assert (across_n.max(axis=1) < 1.1 * across_n[:, 0] + 100).all()


@every_vehicle
@pytest.mark.parametrize("yaw_deg", [0, 90, 180])
def test_it_stands_on_a_slope_whichever_way_it_faces(vehicle, yaw_deg):
    parked = scenario(duration_s=12.0, braking=constant(1)) | {"start": {"yaw_rad": math.radians(yaw_deg)}}
    rows = drive(vehicle, parked, "terrain=slope", "terrain.slope_deg=12")
    assert np.ptp([rows["pos_x_m"][700:], rows["pos_y_m"][700:]], axis=1).max() < 1e-3


@pytest.mark.parametrize("vehicle", ["hmmwv", "sedan"])
def test_it_slides_down_ice_that_cannot_hold_it(vehicle):
    """Its tires grip at between half the ground's friction and a third more than that."""
    slope_rad, friction = math.radians(12), 0.1
    ice = "terrain=slope", "terrain.slope_deg=12", f"terrain.friction={friction}"
    rows = drive(vehicle, scenario(duration_s=3.0, braking=constant(1)), *ice)
    grip = math.tan(slope_rad) + rows["speed_mps"][-1] / 3.0 / (GRAVITY_MPS2 * math.cos(slope_rad))
    assert 0.5 * friction < grip < 1.45 * friction


def test_the_gators_tires_have_their_files_size_and_a_tires_grip():
    assert [corner.tire.radius_m for corner in VehicleFiles("gator").parts.corners[::2]] == [0.28575, 0.3175]
    skid = scenario(duration_s=1.0, steering=linear((0, 0), (0.2, 1)), braking=constant(1))
    rows = drive("gator", skid | {"start": {"speed_mps": 6}}, "terrain.friction=0.9")
    shear_n = np.hypot(*(tires(rows, f"force_world_{axis}_n") for axis in "xy"))
    assert 0.8 < (shear_n / loads_n(rows).clip(MASSES_KG["gator"])).max() < 1.35


class Bilinear(NamedTuple):
    """Another tire model: a slope for each unit of load, up to Coulomb's limit."""

    slope: float
    friction_share: float


class Line(NamedTuple):
    slope_n: float
    peak_n: float


class Lines(NamedTuple):
    longitudinal: Line
    lateral: Line


@implements(law.curves_at, Bilinear)
def _lines(tire, normal_n, friction):
    line = Line(tire.slope * normal_n, tire.friction_share * friction * normal_n)
    return Lines(line, line)


@implements(law.force_per_slip_n, Lines)
def _bilinear(curves, slip, along, across):
    return min(curves.lateral.slope_n, curves.lateral.peak_n / slip)


@pytest.mark.parametrize(("sliding_mps", "expected_n"), [(0.1, -100.0), (5.0, -800.0)])
def test_another_model_needs_only_the_laws_functions(sliding_mps, expected_n):
    tread = namedtuple("Tread", "law stiffness_npm damping_nspm")(Bilinear(10.0, 1.0), 2e5, 5e3)
    grip = grip_of(tread, 1000.0, 0.8, 10.0)
    assert shear_force(grip, (0.0, sliding_mps), 9.99, (0.0, 0.0), 0.001)[:2] == pytest.approx((0, expected_n))
