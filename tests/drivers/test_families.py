import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers import HmmwvManeuvers, TrackedManeuvers
from drivers.hmmwv_families import BANDS, FAMILY_NAMES, PUBLISHED_SHARES, family
from drivers.scenario import DrivingScenario
from drivers.templates import LATEST_START_S
from drivers.tracked_families import PUBLISHED


@pytest.mark.parametrize("name", FAMILY_NAMES)
@given(seed=st.integers(0), band=st.sampled_from(list(BANDS)), warmup_s=st.floats(0, 5), spare_s=st.floats(0, 60))
def test_every_draw_is_a_valid_scenario_that_idles_through_its_warm_up(name, seed, band, warmup_s, spare_s):
    duration_s = warmup_s + LATEST_START_S + spare_s
    drawn = family(name, band, (duration_s, duration_s)).scenario("a", warmup_s, random.Random(seed))
    commands = DrivingScenario(**drawn).commands(np.array([0, warmup_s]), 0.01)
    assert drawn["family"] == name
    assert not commands.any()


@pytest.mark.parametrize("name", [family.name for family, _ in PUBLISHED])
@given(seed=st.integers(0), spare_s=st.floats(0, 40))
def test_every_tracked_draw_is_a_valid_scenario_of_its_family(name, seed, spare_s):
    driver = TrackedManeuvers({name: 1}, duration_s_range=(3.5, 3.5 + spare_s))
    assert DrivingScenario(**driver.scenario("a", np.random.SeedSequence(seed))).family == name


def test_launch_brake_brakes_after_it_lets_go_of_the_throttle():
    drawn = DrivingScenario(**family("launch_brake", "low", (14, 14)).scenario("a", 2.5, random.Random(0)))
    steering, throttle, braking = drawn.commands(np.arange(1400) / 100, 0.01).T
    assert not steering.any()
    assert 0.18 <= throttle.max() <= 0.65
    assert 0.25 <= braking.max() <= 0.7
    assert np.flatnonzero(throttle).max() < np.flatnonzero(braking).min()


def test_families_are_drawn_by_their_weights():
    driver = HmmwvManeuvers(PUBLISHED_SHARES, list(BANDS))
    counts = Counter(driver.scenario("a", seeds)["family"] for seeds in np.random.SeedSequence(0).spawn(2000))
    assert {name: count / 2000 for name, count in counts.items()} == pytest.approx(PUBLISHED_SHARES, abs=0.03)
