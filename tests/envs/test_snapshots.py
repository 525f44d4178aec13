"""After a restore, the same actions give the same bits."""

import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors import make_env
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
    for other in (make_env("hmmwv"), CASES["profile"].env(terrain={"friction": 0.5}), make_env("arm")):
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
