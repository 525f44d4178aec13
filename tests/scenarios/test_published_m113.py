"""The band model of Chrono's M113, against closed-form motion and against what Chrono's own gave."""

import numpy as np
import pytest
from scipy.integrate import odeint

from benchmarks.fidelity import driven, load_compare
from scenarios.vehicles.tracked.specification import VARIANTS
from tests.scenarios.m113_rig import GAUGE_M, MASS_KG, SPROCKET_M, drive, slope, tracks
from tests.support import REFERENCE, constant, linear, needs_reference, python

# Both sprockets at full throttle, and the mass that they accelerate: the vehicle, its tracks' run, and all that spins.
THRUST_N = 2 * 445 / 0.24 / SPROCKET_M
SPINNING_KG = 10 * 2.16 / 0.335**2 + 2 * 1.12 / 0.285**2 + (2 * 1.283 + 2.6) / SPROCKET_M**2
EFFECTIVE_MASS_KG = MASS_KG + 127 * 18.02 + SPINNING_KG
PUBLISHED, FREE = VARIANTS["published"], ("physics=published", "scene.rolling_resistance=0")


def resistances_n(speeds_mps):
    """Of the left and the right track, without the constant part."""
    sides = 1 + PUBLISHED.left_excess * np.array([1, -1])
    return sides * (PUBLISHED.rolling_resistance_nspm + PUBLISHED.rolling_resistance_ns2pm2 * speeds_mps) * speeds_mps


@pytest.mark.parametrize("step_s", [0.002, 0.005])
def test_it_gathers_speed_as_its_thrust_mass_and_resistance_say(step_s):
    def gain_mps2(speed_mps, _):
        return (THRUST_N / 2 - resistances_n(speed_mps).sum()) / EFFECTIVE_MASS_KG

    rows = drive(30, *FREE, "scene.skid=coulomb", f"simulation.step_size_s={step_s}", throttle=constant(0.5))
    assert rows["speed_mps"] == pytest.approx(odeint(gain_mps2, 0.0, rows["time_s"])[:, 0], abs=0.03)
    assert set(rows["gear"]) == {1}


def test_the_engines_power_limits_its_torque_downhill():
    rows = drive(2, *FREE, *slope(0.4, 180), "scene.skid=coulomb", speed_mps=9, throttle=constant(1))
    assert rows["speed_mps"][-1] > 10.5
    assert rows["engine_torque_nm"][-1] * rows["engine_speed_radps"][-1] == pytest.approx(156_000)


@pytest.mark.parametrize("steering", [0.1, 0.0, -0.1])
def test_a_steady_turn_balances_the_brake_and_the_unequal_tracks_against_the_turning_resistance(steering):
    rows = drive(60, *FREE, "scene.turning_resistance_nms=27500", throttle=constant(0.5), steering=constant(steering))
    left_n, right_n = resistances_n(SPROCKET_M * tracks(rows, "{}_sprocket_speed_radps")[:, -1])
    moment_nm = (steering * 10_000 / SPROCKET_M + left_n - right_n) * GAUGE_M / 2
    assert rows["yaw_rate_radps"][-1] == pytest.approx(moment_nm / 27_500, rel=0.05)


def test_with_full_friction_a_light_brake_hardly_turns_it():
    easy, full = (
        drive(15, "physics=published", f"scene.skid={each}", throttle=constant(0.6), steering=constant(0.1))
        for each in ("reference", "coulomb")
    )
    assert full["speed_mps"][-1] > 1
    assert 0 < full["yaw_rad"][-1] < 0.1 * easy["yaw_rad"][-1]


def test_a_braked_track_slows_and_never_runs_backwards():
    rows = drive(12, "physics=published", throttle=constant(0.8), steering=linear((8, 0), (8.5, 1)))
    assert rows["yaw_rate_radps"].max() > 0.3
    assert -1e-6 < rows["left_sprocket_speed_radps"].min() <= rows["left_sprocket_speed_radps"][-1] < 1


@needs_reference
@pytest.mark.slow
def test_straight_runs_drift_as_the_traces_do():
    """On average, since the drift of one run of the shoes is chaotic."""
    compare, group = load_compare(REFERENCE), REFERENCE / "tracked/flat"
    ours = driven(compare, group, "physics=published")
    straight = "coast_down", "launch_brake", "launch_low"
    ours_rad = np.array([ours[name]["yaw_rad"][-1] for name in straight])
    theirs_rad = np.array([compare.read(group / f"{name}.parquet")["yaw_rad"][-1] for name in straight])
    assert (ours_rad > 0).all()
    assert ours_rad.mean() == pytest.approx(theirs_rad.mean(), rel=1 / 3)


@needs_reference
@pytest.mark.slow
def test_it_covers_the_published_distance():
    assert "FAIL" not in python(REFERENCE / "compare_recorded.py", "tracked", "physics=published").stdout
