"""Chrono's files and plugins are part of a dataset's identity, and a download cannot choose what we import."""

import shutil

import pytest

from collect_base.plugins import import_problem, source_digests
from collectors import open_dataset
from scenarios.multibody.installation import vehicle_data_file
from tests.support import (
    ROOT,
    collect,
    contents,
    edit_json,
    environment,
    error_line,
    read_json,
    scenario,
    sidecars,
    tool,
    write_scenarios,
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

    released = ROOT / "tests/released/202ab71"
    _, *overrides = read_json(released / "commands.json")["hmmwv"]
    old = shutil.copytree(released / "hmmwv", tmp_path / "old")
    assert f"{TIRE} changed since" in collect(old, *overrides, env=env, status=2).stderr


@pytest.mark.slow
def test_a_changed_plugin_stops_a_resume_unless_that_is_allowed(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "heights.py").write_text("HEIGHT_M = 1.0")
    command, options = ("out", *BRIEF, "terrain._target_=mine.Level"), {"cwd": tmp_path}
    collect(*command, "limit=1", **options)
    (tmp_path / "mine.py").write_text("# a comment\n" + PLUGIN, newline="\r\n")
    collect(*command, "limit=2", **options)
    tool("replay", "out", "hmmwv_flat_ou_seed0_000000", **options)

    (tmp_path / "heights.py").write_text("HEIGHT_M = 1.0\nUNUSED = 2")
    assert "heights changed since out was begun" in error_line(collect(*command, status=2, **options))
    assert "warning: heights changed" in collect(*command, "allow_changed_sources=true", **options).stderr
    first, second, third = (episode.metadata["sources"] for episode in open_dataset(tmp_path / "out"))
    assert first == second != third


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
        "lab/odd.py": "import drivers.policy\nclass P[T](drivers.Policy): ...\nclass G(P[int]): ...\nAlias = G",
        "lab/script.py": "from terrain import Flat\nclass Plain: ...\nclass Table(dict): ...",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    assert not list(tmp_path.rglob("*.ran"))


def test_sources_follow_the_users_imports_only(package):
    assert source_digests("lab.Child").keys() == {"lab", "lab.grounds", "lab.base"}


@pytest.mark.parametrize("target", ["lab.base.Base", "lab.grounds:Child", "lab.Child", "lab.odd.Alias"])
def test_a_plugin_is_recognised_without_running_it(package, target):
    assert import_problem(target) is None
    assert "came with the data" in import_problem(target, untrusted=package)


@pytest.mark.parametrize(
    "target",
    [
        *("lab.script.Plain", "lab.script.Table", "lab.script.Flat", "lab.script.Child", "lab.grounds.Loop", "lab"),
        *("this.s", "collectors.__main__.main", "nowhere.Thing", "", ".", "lab/../lab.Child"),
    ],
)
def test_anything_else_is_not(package, target):
    assert import_problem(target)


@pytest.mark.slow
@pytest.mark.parametrize("where", ["scene", "terrain", "policy"])
def test_no_tool_runs_a_module_that_a_download_names(where, tmp_path):
    (tmp_path / "stranger.py").write_text(LEAVES_A_MARK + "class Thing: ...")
    data = shutil.copytree(ROOT / "tests/released/202ab71/hmmwv_policy", tmp_path / "data")
    for path in sidecars(data):
        spec = read_json(path)["spec"]
        parts = {
            "scene": spec["scene"],
            "terrain": spec["scene"]["terrain"],
            "policy": spec["scenario"]["driver"]["policy"],
        }
        parts[where]["_target_"] = "stranger.Thing"
        edit_json(path, spec=spec)
    tool("report", data, cwd=tmp_path)
    tool("verify", data, cwd=tmp_path, status=1)
    assert "stranger.Thing" in error_line(tool("replay", data, path.stem, cwd=tmp_path, status=2))
    assert not list(tmp_path.glob("*.ran"))
    tool("replay", data, path.stem, "--trust", cwd=tmp_path, status=2)
    assert list(tmp_path.glob("*.ran"))


def test_nor_does_a_scenario_file(tmp_path):
    (tmp_path / "stranger.py").write_text(LEAVES_A_MARK)
    file = write_scenarios(tmp_path / "theirs.json", scenario(policy={"_target_": "stranger.Thing"}))
    assert "stranger.Thing" in error_line(collect("out", f"scenario_file={file}", cwd=tmp_path, status=2))
    assert not list(tmp_path.glob("*.ran"))
