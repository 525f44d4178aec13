"""Chrono's files are part of a dataset's identity, and so are a plugin's code, files and arrays."""

import shutil
import sys
import types

import numpy as np
import pytest

from collect_base.plugins import source_digests
from collectors import open_dataset
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.held import array_digests
from scenarios.multibody.installation import vehicle_data_file
from tests.support import (
    collect,
    contents,
    environment,
    error_line,
    read_json,
    sidecars,
    tool,
)

BRIEF = "driver=ou", "driver.duration_s=2.6", "episodes=3"
TIRE = "hmmwv/tire/HMMWV_TMeasyTire.json"
PLUGIN = """
from dataclasses import dataclass
import numpy as np
from terrain import Ground, Terrain

@dataclass(frozen=True)
class Level(Terrain):
    friction: float = 0.9

    def ground(self, episode_id):
        from heights import HEIGHT_M
        return Ground(np.full((2, 2), HEIGHT_M), 1.0, 1.0, self.friction)
"""
LEAVES_A_MARK = "open(__file__ + '.ran', 'w').close()\n"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def chrono_data(tmp_path):
    source = vehicle_data_file(TIRE).parents[2]
    for file in source.glob("hmmwv/**/*.json"):
        (copied := tmp_path / "chrono/vehicle" / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copied)
    return tmp_path / "chrono"


@pytest.mark.slow
def test_a_changed_data_file_stops_a_resume_and_a_resaved_one_does_not(chrono_data, tmp_path):
    out, tire, env = tmp_path / "out", chrono_data / "vehicle" / TIRE, environment(CHRONO_DATA_DIR=str(chrono_data))
    collect(out, *BRIEF, "limit=1")
    tire.write_text("// ours\n" + tire.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert "warning" not in collect(out, *BRIEF, "limit=2", env=env).stderr

    edit(tire, "0.4699", "0.48")
    before = contents(out)
    assert f"{TIRE} changed since" in error_line(collect(out, *BRIEF, env=env, status=2))
    assert contents(out) == before
    assert f"{TIRE} changed since" in tool("replay", out, sidecars(out)[0].stem, env=env, status=1).stderr
    collect(tmp_path / "other", *BRIEF, "limit=1", env=env)
    assert read_json(out / "dataset.json")["fingerprint"] != read_json(tmp_path / "other/dataset.json")["fingerprint"]


@pytest.mark.slow
def test_a_changed_plugin_stops_a_resume_unless_that_is_allowed(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "heights.py").write_text("HEIGHT_M = 1.0")
    command, options = ("out", *BRIEF, "terrain._target_=mine.Level"), {"cwd": tmp_path}
    collect(*command, "limit=1", **options)
    (tmp_path / "mine.py").write_text("# a comment\n" + PLUGIN, newline="\r\n")
    collect(*command, "limit=2", **options)
    tool("replay", "out", "hmmwv_flat_ou_seed0_000000", "--trust", **options)

    (tmp_path / "heights.py").write_text("HEIGHT_M = 1.0\nUNUSED = 2")
    assert "heights changed since out was begun" in error_line(collect(*command, status=2, **options))
    assert "warning: heights changed" in collect(*command, "allow_changed_sources=true", **options).stderr
    first, second, third = (episode.metadata["sources"] for episode in open_dataset(tmp_path / "out"))
    assert first == second != third
    assert "made with different versions of heights" in tool("verify", "out", **options).stdout


@pytest.mark.slow
def test_a_plugin_that_is_edited_during_a_run_writes_no_row(tmp_path):
    (tmp_path / "heights.py").write_text("HEIGHT_M = 1.0")
    in_a_worker = (
        "import multiprocessing\nif multiprocessing.parent_process(): open('heights.py', 'w').write('HEIGHT_M = 2')"
    )
    (tmp_path / "mine.py").write_text(PLUGIN + in_a_worker)
    result = collect("out", *BRIEF, "limit=1", "terrain._target_=mine.Level", cwd=tmp_path, status=1)
    assert "heights changed during the run" in result.stderr
    assert not sidecars(tmp_path / "out")


@pytest.fixture
def package(tmp_path, monkeypatch):
    files = {
        "lab/__init__.py": LEAVES_A_MARK + "from .grounds import Child",
        "lab/base.py": "import terrain as t, json, numpy\nclass Base(t.Terrain): ...",
        "lab/grounds.py": "from .base import *\nclass Own(Base): ...\nclass Child(Own): ...\nclass Loop(Loop): ...",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    assert not list(tmp_path.rglob("*.ran"))


def test_sources_follow_the_users_imports_only(package):
    assert source_digests("lab.Child").keys() == {"lab", "lab.grounds", "lab.base"}


POLICIES = """
from dataclasses import dataclass
import numpy as np
from drivers import Command, Policy

GLOBAL = np.load("global.npy")

@dataclass(frozen=True)
class Named(Policy):
    weights: str = "weights.npy"

    def controller(self, rng, limits_m):
        return lambda seen: Command(throttle=GLOBAL[0])

@dataclass(frozen=True)
class Holding(Named):
    def __post_init__(self):
        object.__setattr__(self, "layers", {"first": [np.load("held.npy")]})
        object.__setattr__(self, "unseeded", np.random.default_rng().random(3))

@dataclass(frozen=True)
class Trained(Named):
    def controller(self, rng, limits_m):
        np.save(self.weights, np.random.default_rng().random(3))
        return super().controller(rng, limits_m)

SCRATCH = np.zeros(3)

@dataclass(frozen=True)
class Logging(Holding):
    unwatched = ("weights",)

    def controller(self, rng, limits_m):
        SCRATCH[:] = rng.random(3)
        np.save(self.weights, SCRATCH)
        return super().controller(rng, limits_m)
"""
DRIVEN = "driver=waypoints", "driver.duration_s=0.1", "episodes=3"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A folder with policies. `weights` is a file, `model` a folder, and `ppo` as Stable-Baselines3 saves it."""
    (tmp_path / "model").mkdir()
    for name in ("weights", "held", "global", "model/layer"):
        np.save(tmp_path / name, np.zeros(2000))
    (tmp_path / "ppo.zip").write_bytes(b"first")
    (tmp_path / "policies.py").write_text(POLICIES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("policies", None)


@pytest.mark.parametrize(
    ("keys", "file", "named"),
    [
        ("driver._target_=policies.Named", "weights.npy", "the file weights.npy"),
        ("driver._target_=policies.Named driver.weights=model", "model/layer.npy", "the file model"),
        ("driver._target_=policies.Named driver.weights=ppo", "ppo.zip", "the file ppo"),
        ("driver._target_=policies.Named", "global.npy", "policies.Named.GLOBAL"),
        ("driver._target_=policies.Holding", "held.npy", "policies.Holding.layers"),
    ],
)
def test_changed_weights_stop_a_resume(lab, keys, file, named):
    def begin():
        sys.modules.pop("policies", None)
        return Collection(compose("hmmwv", [*DRIVEN, *keys.split(), "out=out"]))

    begin().open_folder()
    (lab / file).touch()
    begin().check_runnable()
    with (lab / file).open("wb") as changed:
        np.save(changed, np.arange(2000) == 1000)  # where a printed array has its dots
    with pytest.raises(ValueError, match=f"{named}.* changed since out was begun"):
        begin().check_runnable()


def test_a_networks_weights_count(lab):
    torch = pytest.importorskip("torch")
    holder = types.SimpleNamespace(agent=types.SimpleNamespace(net=torch.nn.Linear(2, 2).bfloat16()))
    holder.agent.odd = torch.eye(3).to_sparse(), torch.ones(1, 3)[:, 0], torch.nn.LazyLinear(2)
    before = array_digests(holder)
    holder.agent.net.bias.data += 1
    assert len(before) == 1
    assert array_digests(holder) != before


@pytest.mark.slow
def test_weights_that_change_during_a_run_write_no_row_and_scratch_space_does_no_harm(lab):
    result = collect("out", *DRIVEN, "limit=1", "driver._target_=policies.Trained", status=1)
    assert "the file weights.npy changed during the run" in result.stderr
    assert not sidecars(lab / "out")
    assert "Wrote 3 episodes" in collect("other", *DRIVEN, "driver._target_=policies.Logging", "jobs=1").stdout
