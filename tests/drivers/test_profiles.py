import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers import OrnsteinUhlenbeck
from drivers.profiles import OuProcess
from drivers.scenario import DrivingScenario
from tests.support import constant, linear, scenario


def steering(profile, *times_s):
    return DrivingScenario(**scenario(duration_s=10, steering=profile)).driver.steering.at(np.array(times_s, float))


def test_piecewise_linear_holds_its_ends_and_takes_the_first_of_a_repeated_time():
    profile = linear((1, 0.2), (3, 0.6), (3, -1), (5, 0))
    assert steering(profile, 0, 1, 2, 3, 4, 5, 9) == pytest.approx([0.2, 0.2, 0.4, 0.6, -0.5, 0, 0])


@given(st.dictionaries(st.integers(0, 1000), st.floats(-1, 1), min_size=1), st.floats(-1, 11))
def test_piecewise_linear_agrees_with_numpy(points, time_s):
    knots = sorted((tick / 100, value) for tick, value in points.items())
    assert steering(linear(*knots), time_s) == pytest.approx(np.interp(time_s, *zip(*knots, strict=True)), abs=1e-9)


def test_sine_runs_between_its_start_and_end():
    sine = {"kind": "sine", "amplitude": 0.5, "offset": 0.1, "frequency_hz": 0.25, "start_s": 1, "end_s": 4}
    assert steering(sine, 0.9, 1, 2, 4, 4.01) == pytest.approx([0.1, 0.1, 0.6, -0.4, 0.1])
    endless = {"kind": "sine", "amplitude": 1, "frequency_hz": 1, "phase_rad": math.pi / 2}
    assert steering(endless, 0, 1000) == pytest.approx([1, 1])


def test_chirp_makes_as_many_cycles_as_its_mean_frequency_says():
    chirp = {"kind": "chirp", "amplitude": 1, "start_frequency_hz": 0.5, "end_frequency_hz": 2.5, "end_s": 8}
    values = steering(chirp, *np.linspace(0.001, 7.999, 8000))
    assert np.count_nonzero(np.diff(np.sign(values))) == 2 * 12 - 1


def test_commands_come_from_the_clamped_table():
    driving = DrivingScenario(
        **scenario(steering=linear((0, 0), (0.01, 3)), throttle=constant(-1), braking=constant(2))
    )
    assert driving.commands(np.array([0.005, 0.5]), 0.01).tolist() == [[0.5, 0, 1], [1, 0, 1]]


@pytest.mark.parametrize(("duration_s", "entries"), [(1.0, 101), (1.005, 102), (0.004, 2)])
def test_the_table_ends_at_the_duration(duration_s, entries):
    times_s = DrivingScenario(**scenario(duration_s=duration_s)).table_times_s(0.01)
    assert (len(times_s), times_s[-1]) == (entries, pytest.approx(duration_s))


@pytest.mark.parametrize("step_s", [0.02, 0.25, 1.0])
def test_ou_statistics_do_not_depend_on_the_step(step_s):
    # At a step of one time constant, Euler's method would give a standard deviation of 0.42 and no correlation.
    process = OuProcess(kind="ou", seed=5, mean=0.2, std=0.3, time_constant_s=1.0, step_s=step_s)
    values = process.at(np.arange(10.0, 20_000.0))
    assert values.mean() == pytest.approx(0.2, abs=0.01)
    assert values.std() == pytest.approx(0.3, rel=0.02)
    assert np.corrcoef(values[1:], values[:-1])[0, 1] == pytest.approx(math.exp(-1), abs=0.02)


@given(st.integers(0, 2**32))
def test_ou_never_presses_both_pedals(seed):
    process = {"mean": 0.0, "std": 0.7, "time_constant_s": 0.2}
    driver = OrnsteinUhlenbeck(process, process, duration_s=20, warmup_s=1, step_s=0.05)
    driving = DrivingScenario(**driver.scenario("ou", np.random.SeedSequence(seed)))
    steer, throttle, braking = driving.commands(np.arange(20_000) / 1000, 0.01).T
    assert throttle.any()
    assert braking.any()
    assert not (throttle * braking).any()
    assert np.abs([steer, throttle, braking]).max() <= 1
    assert not np.any([steer[:1000], throttle[:1000], braking[:1000]])
    assert abs(np.corrcoef(steer, throttle - braking)[0, 1]) < 0.5
