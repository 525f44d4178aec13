import numpy as np
import pytest

from drivers.joystick import Stick


def states(stick, frames=40_000):
    state, found = np.zeros(3), []
    for noise in np.random.default_rng(0).standard_normal((frames, 3)):
        found.append(state := stick.next_state(state, noise))
    return np.array(found)


def correlation(values, lag):
    return (values[lag:] * values[:-lag]).sum() / (values**2).sum()


def test_one_step_matches_the_published_generator():
    state = Stick().next_state(np.array([0.8, 0, 0]), np.array([0, 1, 0.5]))
    assert state == pytest.approx([0.78807, 0.12314, 0.06157], abs=1e-5)
    assert Stick().action(state) == pytest.approx([0.78807, 0.12314, 0], abs=1e-5)


def test_a_long_run_has_the_published_statistics():
    run = states(Stick())
    assert np.isclose(np.linalg.norm(run, axis=1), 0.8).mean() == pytest.approx(0.92, abs=0.01)
    assert correlation(run, 25) == pytest.approx(0.55, abs=0.04)


def test_the_ablation_has_no_memory():
    assert abs(correlation(states(Stick(noise="iid")), 1)) < 0.02
