"""An environment goes on with the files that it was made with, or says that it cannot."""

import numpy as np
import pytest

from collectors import make_env, open_dataset
from collectors.envs import Record
from tests.scenarios.wheeled_rigs import TIRE, edited
from tests.support import in_process


@pytest.mark.parametrize("keys", [["randomize=mild"], ["physics=published"]])
@pytest.mark.slow
def test_an_edited_vehicle_file_changes_no_later_episode(keys, tmp_path):
    def made():
        return make_env("wheeled", "vehicle=sedan", f"vehicle.tire={tmp_path / TIRE}", *keys, observe=["pos_z_m"])

    edited(tmp_path, TIRE)
    first_m, late = made().reset(seed=0)[0], made()
    with Record(made(), tmp_path / "data") as env:
        env.reset(seed=0)
        saved = env.unwrapped.snapshot()
        edited(tmp_path, TIRE, {"Design / Unloaded Radius [m]": 0.4})
        assert env.reset(seed=0)[0] == late.reset(seed=0)[0] == first_m != made().reset(seed=0)[0]
        env.step([0, 1, 0])
    assert in_process("replay", tmp_path / "data", open_dataset(tmp_path / "data").ids[0]) == 0
    with pytest.raises(ValueError, match="no snapshot of an environment with these settings"):
        made().restore(saved)


def test_an_edited_map_is_refused_and_spoils_no_recording(tmp_path, caplog):
    np.save(path := tmp_path / "map.npy", np.zeros((2, 2)))
    with Record(
        make_env("hmmwv", "terrain=heightmap", f"terrain.path={path}", "terrain.length_m=50"), tmp_path / "data"
    ) as env:
        path.touch()
        env.reset(seed=0)
        env.step([0, 1, 0])
        np.save(path, np.ones((3, 3)))
        with pytest.raises(ValueError, match=r"map\.npy has changed since this environment was made"):
            env.reset(seed=0)
    assert ("is not recorded" in caplog.text, (tmp_path / "data").exists()) == (True, False)
