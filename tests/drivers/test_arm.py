import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers import ArmRecipe, UniformTargets, WorkspaceCoverage
from drivers.arm import START_CLEARANCE_M, ArmScenario
from drivers.arm_geometry import JOINT_LIMITS_RAD, JOINT_POINTS_M, LARGEST_STEPS_RAD, clearances_m, end_effector_m


def test_the_recipe_starts_with_the_published_target():
    first = ArmRecipe().scenarios(0, None)[0]
    assert first["targets"][0] == pytest.approx([-1.737969, -0.419654, 0.284700, -0.182828], abs=1e-6)


@given(st.integers(0, 2**32), st.integers(1, 70), st.integers(1, 200))
def test_commands_step_towards_each_target_in_turn(seed, target_steps, max_steps):
    scenario = ArmScenario(**UniformTargets(target_steps, max_steps).scenario("a", np.random.SeedSequence(seed)))
    expected = [np.zeros(4)]
    for step in range(max_steps):
        wanted = scenario.targets[step // target_steps] - expected[-1]
        expected.append(expected[-1] + wanted.clip(-LARGEST_STEPS_RAD, LARGEST_STEPS_RAD))
    assert scenario.commands_rad() == pytest.approx(np.array(expected), abs=1e-12)
    assert (np.abs(scenario.commands_rad()) <= JOINT_LIMITS_RAD).all()


@pytest.mark.parametrize(
    ("pose", "free"), [((0, 0, 0, 0), True), ((0, -0.4, 0, 0), False), ((-0.45, -0.4, -1.5, 0), False)]
)
def test_clearance_sees_the_ground_and_the_tracks(pose, free):
    assert (clearances_m(np.array([pose], float))[0] > 0) == free


@pytest.mark.slow
def test_coverage_is_free_of_collisions_and_even_in_space():
    drawn = [ArmScenario(**WorkspaceCoverage().scenario("a", seeds)) for seeds in np.random.SeedSequence(0).spawn(300)]
    targets = np.concatenate([each.targets for each in drawn])
    assert clearances_m(np.array([each.start_q for each in drawn])).min() >= START_CLEARANCE_M
    assert clearances_m(targets).min() > 0
    assert (np.abs([each.start_q for each in drawn]) < JOINT_LIMITS_RAD - 0.05).all()

    # Well inside the workspace, a region's share of the targets is its share of the volume.
    x_m, y_m, z_m = (end_effector_m(targets) - JOINT_POINTS_M[1]).T
    radius_m = np.linalg.norm([x_m, y_m, z_m], axis=0)
    inside = (radius_m > 3.6) & (radius_m < 5.2) & (z_m > 0)
    assert (radius_m[inside] < 4.4).mean() == pytest.approx((4.4**3 - 3.6**3) / (5.2**3 - 3.6**3), abs=0.04)
    for half in (x_m < 0, y_m < 0, z_m < radius_m / 2):
        assert half[inside].mean() == pytest.approx(0.5, abs=0.04)
