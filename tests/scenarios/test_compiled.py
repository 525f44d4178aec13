"""The compiled stepper against Chrono's own integrator, and the default step against a short one."""

from itertools import islice

import numpy as np
import pychrono as chrono
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.accuracy import LIMITS, WEAVE, worst_errors
from collect_base.rotations import axes
from collectors import open_dataset
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.multibody.assembly import Assembly, ch_vector, frame
from scenarios.multibody.stepper import Exchanged
from scenarios.multibody.steppers import new_stepper
from scenarios.rollout import roll_out
from tests.support import collect, constant, environment, flip_a_bit, linear, scenario, write_scenarios

DRIVE = scenario(
    duration_s=3.0,
    throttle=linear((2.2, 1), (2.3, 0)),
    steering=linear((0, 0.1), (1, 0.5), (1.001, 0.2)),
    braking=linear((2.4, 0), (2.6, 1)),
)
PIVOTS = "hinge", "ball", "universal", "weld", "motor"


@pytest.mark.parametrize(
    "choice",
    [
        "hmmwv",
        "hmmwv physics=published",
        "hmmwv scene.payload_kg=300 scene.payload_y_m=0.3",
        "m113",
        "wheeled vehicle=polaris",
        "wheeled vehicle=gator",
    ],
)
@pytest.mark.slow
def test_a_vehicle_moves_as_under_chronos_integrator(choice):
    def final_states(solver):
        collector, *overrides = choice.split()
        hills = "terrain=bumpy", "terrain.length_m=100", "terrain.width_m=100", f"engine.solver={solver}"
        scene = Collection(compose(collector, [*overrides, *hills])).scene
        world = scene.start(DRIVE, lambda _: None)
        roll_out(world, scene.pilot(DRIVE, world), scene.ticks(DRIVE).stop, lambda _: None)
        assert not world.end
        return world.stepper.body_states[:, :13]

    assert final_states("compiled") == pytest.approx(final_states("sparse_lu"), abs=1e-7)


@pytest.mark.slow
def test_the_arm_meets_the_same_contacts_as_under_chronos_integrator():
    ours, chronos = (Collection(compose("arm", [f"engine.solver={each}"])) for each in ("compiled", "sparse_lu"))
    ends = set()
    for spec in islice(ours.specs(0), 30):
        quick, slow = (each.scene.simulate(spec.scenario, lambda _: None) for each in (ours, chronos))
        assert (quick.end_reason, quick.notes["collision_links"]) == (slow.end_reason, slow.notes["collision_links"])
        for name in ("q_1", "qd_3", "contact_force_n"):
            assert quick.columns[name] == pytest.approx(slow.columns[name], rel=1e-5, abs=1e-7)
        ends.add(quick.end_reason)
    assert "track" in ends


def contraption(seed, chain, limbs, fixed):
    """Like limbs on a base, each a chain of pivots with a rod to the next, and gears that join their tips."""
    rng, assembly, motors, tips = np.random.default_rng(seed), Assembly(), [], []

    def point():
        return rng.normal(size=3)

    def body():
        made = assembly.body(rng.uniform(1, 5), rng.uniform(1, 2, 3), point(), axes(point(), point()))
        made.SetInertiaXY(ch_vector(rng.uniform(-0.1, 0.1, 3)))
        return made

    (base := body()).SetFixed(fixed)
    for _ in range(limbs):
        parent = base
        for kind, flipped in (*chain, ("ball", False)):
            child = body()
            ends, place = (child, parent) if flipped else (parent, child), frame(point(), axes(point(), point()))
            if kind == "motor":
                motors.append(chrono.ChFunctionSetpoint())
                assembly.join(chrono.ChLinkMotorRotationAngle(), *ends, place).SetAngleFunction(motors[-1])
            else:
                kinds = {"hinge": "Revolute", "ball": "MateSpherical", "universal": "Universal", "weld": "MateFix"}
                assembly.join(getattr(chrono, f"ChLink{kinds[kind]}")(), *ends, place)
            parent = child
        tips.append(parent)
    for first, second in zip(tips, [*tips[1:], base], strict=True):
        assembly.rod(first, second, point(), point())
    shafts = [
        assembly.shaft_on(tips[0], (0, 1, 0), 0.3),
        assembly.shaft_on(tips[-1], (1, 0, 0), 0.2),
        assembly.shaft(0.5),
    ]
    assembly.gears(shafts, [1.0, 0.4, -2.0])
    body()  # joined to nothing
    return assembly, Exchanged(assembly.bodies, shafts[::-1][:2], motors, None if fixed else base)


@settings(max_examples=12)
@given(
    st.integers(0, 99),
    st.lists(st.tuples(st.sampled_from(PIVOTS), st.booleans()), max_size=2),
    st.integers(1, 3),
    st.booleans(),
)
@pytest.mark.slow
def test_any_mechanism_moves_as_under_chronos_integrator(seed, chain, limbs, fixed):
    def final_states(solver):
        stepper, rng = new_stepper(*contraption(seed, chain, limbs, fixed), 0.002, solver), np.random.default_rng(seed)
        exchange = stepper.exchange
        exchange.body_loads[:] = rng.normal(0, 5, exchange.body_loads.shape)
        exchange.shaft_torques_nm[:] = 2.0, -1.0
        for step in range(1, 101):
            exchange.motor_targets[:] = 0.5 * 0.002 * step, 0.5
            stepper.step()
        return np.append(exchange.body_states[:, :13], exchange.shaft_speeds_radps)

    assert final_states("compiled") == pytest.approx(final_states("sparse_lu"), abs=1e-7)


def test_a_joint_that_it_does_not_know_is_refused_by_name():
    assembly, parts = contraption(0, [], 1, False)
    assembly.join(chrono.ChLinkLockPrismatic(), *assembly.bodies[:2], frame((0, 0, 0)))
    with pytest.raises(ValueError, match="no ChLinkLockPrismatic"):
        new_stepper(assembly, parts, 0.001, "compiled")


@pytest.mark.slow
def test_any_processor_gives_the_same_rows_and_a_damaged_cache_is_made_anew(tmp_path):
    file = write_scenarios(
        tmp_path / "drive.json", scenario(duration_s=5.0, throttle=constant(0.8), steering=constant(0.3))
    )
    plain = environment(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", NUMBA_CACHE_DIR=str(tmp_path / "cache"))

    def rows(name, env):
        collect(tmp_path / name, f"scenario_file={file}", env=env)
        return open_dataset(tmp_path / name)[0].table()

    assert rows("generic", plain) == (expected := rows("host", environment()))
    [code] = (tmp_path / "cache").rglob("step-*.o")
    flip_a_bit(code)
    assert rows("damaged", plain) == expected


@pytest.mark.parametrize("hills", ["terrain.roughness=1", "terrain.roughness=3"])
def test_unsmoothed_rows_are_near_those_of_a_quarter_millisecond_step(hills):
    [errors] = worst_errors(["terrain=bumpy", hills], WEAVE, [None])
    assert errors.states <= LIMITS.states
    assert errors.forces <= LIMITS.forces
