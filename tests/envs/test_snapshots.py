"""After a restore, the same actions give the same bits."""

import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors import make_env
from collectors.envs import Record
from scenarios.multibody import chrono_stepper
from terrain import Ground, Terrain
from tests.envs.cases import CASES, every_case, gentle_actions, observable, plain
from tests.support import python


def play(env, actions):
    return [plain(env.observe())] + [plain(env.step(action)[0]) for action in actions], env.rows()


def all_seeing(case):
    return case.env(observe=observable(case.env().collection.scene.schema().empty_table()))


@every_case
@pytest.mark.slow
def test_a_restore_forgets_what_came_after_even_in_another_process(case, tmp_path):
    env = all_seeing(case)
    env.reset(seed=1)
    before, after, other = (gentle_actions(env, 4, seed) for seed in range(3))
    play(env, before)
    saved = env.snapshot()
    expected = play(env, after)
    for detour in (lambda: env.restore(saved) or play(env, other), lambda: env.reset(seed=2)):
        detour()
        env.restore(saved)
        assert play(env, after) == expected

    (tmp_path / "saved").write_bytes(pickle.dumps((case, saved, after, expected)))
    program = f"""
import pathlib, pickle
from {__name__} import all_seeing, play
case, saved, after, expected = pickle.loads(pathlib.Path("saved").read_bytes())
env = all_seeing(case)
env.restore(saved)
print(play(env, after) == expected)
"""
    assert python("-c", program, cwd=tmp_path).stdout == "True\n"


@pytest.mark.parametrize("command", ["hmmwv", "m113", "m113 obstacles=rocks obstacles.rocks.per_hectare=2000"])
@settings(max_examples=7)
@given(st.integers(0, 60), st.sampled_from([None, 0.0, 4.0]), st.integers(0, 9))
@pytest.mark.slow
def test_a_vehicle_is_restored_at_any_moment_gear_shifts_included(command, steps, speed_mps, seed):
    used, fresh = (make_env(*command.split(), channels=["powertrain", "contact"]) for _ in range(2))
    used.reset(seed=0, options={} if speed_mps is None else {"start": {"speed_mps": speed_mps}})
    actions = gentle_actions(used, 90, seed)
    play(used, actions[:steps])
    saved = used.snapshot()
    expected = play(used, actions[steps:])
    for env in (used, fresh):
        env.restore(saved)
        assert play(env, actions[steps:]) == expected


@pytest.mark.parametrize("steps", [0, 2])
@pytest.mark.parametrize("native", [True, False])
def test_chronos_own_solver_is_restored_too(native, steps, monkeypatch):
    if not native:
        monkeypatch.setattr(chrono_stepper, "native_module", lambda: None)
    used, fresh = (make_env("hmmwv", "engine.solver=sparse_lu") for _ in range(2))
    used.reset(seed=0)
    play(used, gentle_actions(used, steps))
    saved, actions = used.snapshot(), gentle_actions(used, 3, seed=1)
    expected = play(used, actions)
    for env in (used, fresh):
        env.restore(saved)
        assert play(env, actions) == expected


def test_a_restore_undoes_the_end():
    env = make_env("hmmwv", duration_s=0.05)
    env.reset(seed=0)
    saved = env.snapshot()
    for _ in range(2):
        assert env.step([0, 1, 0])[4]["end_reason"] == "time_limit"
        assert len(env.rows()) == 6
        env.restore(saved)


def test_a_snapshot_of_other_settings_is_refused():
    env = CASES["profile"].env()
    env.reset(seed=0)
    for other in (make_env("hmmwv"), CASES["profile"].env(terrain="bumpy"), make_env("arm")):
        with pytest.raises(ValueError, match="no snapshot of an environment with these settings"):
            other.restore(env.snapshot())


def test_a_snapshot_of_other_ground_is_refused():
    @dataclass(frozen=True)
    class Own(Terrain):
        heights_m: np.ndarray = field(kw_only=True)

        def ground(self, episode_id):
            return Ground(self.heights_m, 100, 100, 0.9)

    level, raised = (make_env("hmmwv", terrain=Own(heights_m=np.pad(np.full((41, 41), z_m), 30))) for z_m in (0.0, 1.0))
    level.reset(seed=0)
    with pytest.raises(ValueError, match="no snapshot"):
        raised.restore(level.snapshot())


def cruising(*overrides, **keys):
    env = make_env("hmmwv", *overrides, **keys)
    env.reset(seed=0, options={"start": {"speed_mps": 8, "yaw_rad": 1}})
    for _ in range(10):
        env.step([0.3, 0.2, 0])
    return env


def test_a_snapshot_goes_on_under_the_friction_of_the_environment_that_restores_it():
    def braking_mps2(env):
        speeds_mps = [np.hypot(*env.step([0, 0, 1])[0].values()) for _ in range(30)]
        return speeds_mps[9] - speeds_mps[29]

    icy = cruising("terrain.friction=0.2", observe=["vel_world_x_mps", "vel_world_y_mps"])
    own_mps2 = braking_mps2(icy)
    icy.restore(cruising().snapshot())
    assert braking_mps2(icy) == pytest.approx(own_mps2, rel=0.05)
    assert own_mps2 < 0.2 * 9.81


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_another_payload_leaves_the_chassis_where_it_was_and_then_weighs_on_it(collector):
    env, loaded = make_env(collector), make_env(collector, "scene.payload_kg=900", "scene.payload_x_m=-1.5")
    env.reset(seed=0, options={"start": {"speed_mps": 5}})
    before = [env.step([0.4, 0.3, 0])[0] for _ in range(20)][-1]
    loaded.restore(env.snapshot())
    assert plain(loaded.observe()) == pytest.approx(plain(before), rel=0.002, abs=1e-5)
    for _ in range(60):
        infos = [each.step([0, 0.2, 0])[4] for each in (env, loaded)]
    assert [each["end_reason"] for each in infos] == [None, None]
    assert loaded.rows()["pos_z_m"][-1].as_py() < env.rows()["pos_z_m"][-1].as_py() - 0.005


def test_a_plain_environment_takes_the_ground_of_a_randomised_one_but_not_its_physics():
    observe, ground = ["terrain_friction_fl", "terrain_patch_m"], ("terrain=bumpy", "channels=[terrain]")
    real, model = cruising(*ground, "randomize=mild", observe=observe), make_env("hmmwv", *ground, observe=observe)
    model.restore(real.snapshot())
    assert model.observe()["terrain_friction_fl"] == np.float32(0.9) != real.observe()["terrain_friction_fl"]
    assert model.observe()["terrain_patch_m"] == pytest.approx(real.observe()["terrain_patch_m"], abs=1e-6)


@pytest.mark.parametrize(
    ("ground", "softer"),
    [("terrain=scm", "terrain.k_phi=2e5"), ("terrain=crm resolution=coarse", "terrain.cohesion_pa=200")],
)
@pytest.mark.slow
def test_a_snapshot_sinks_deeper_into_a_softer_soil(ground, softer):
    keys = {"channels": ["terrain"], "observe": ["terrain_sinkage_fl_m", "terrain_patch_m"]}
    env, other = make_env("hmmwv", *ground.split(), **keys), make_env("hmmwv", *ground.split(), softer, **keys)
    env.reset(seed=0, options={"start": {"speed_mps": 2}})
    other.restore(env.snapshot())
    assert other.observe()["terrain_patch_m"] == pytest.approx(env.observe()["terrain_patch_m"], abs=1e-4)
    firm, soft = ([each.step([0, 0.4, 0]) for _ in range(12)][-1] for each in (env, other))
    assert soft[4]["end_reason"] is None
    assert soft[0]["terrain_sinkage_fl_m"] > firm[0]["terrain_sinkage_fl_m"] + 0.005


def test_an_episode_that_began_under_other_physics_is_not_recorded(tmp_path):
    with Record(make_env("hmmwv", "terrain.friction=0.4"), tmp_path / "out") as env:
        env.unwrapped.restore(cruising().snapshot())
        with pytest.raises(ValueError, match="began under other physics"):
            env.step([0, 0, 0])
    assert not (tmp_path / "out").exists()
