"""Machines that lack something."""

import pytest

from collect_base import jit
from collectors import open_dataset
from tests.support import collect, environment, error_line, scenario, tool, write_scenarios


def without(tmp_path, *modules):
    """An environment in which these modules cannot be found."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({modules}))")
    return environment(tmp_path / "site")


def test_a_missing_pychrono_says_how_to_get_it(tmp_path):
    line = error_line(collect(tmp_path / "out", env=without(tmp_path, "pychrono"), status=2))
    assert "conda install -c conda-forge pychrono" in line
    assert not (tmp_path / "out").exists()


def test_the_unrelated_pychrono_is_recognised(tmp_path):
    (tmp_path / "pychrono").mkdir()
    (tmp_path / "pychrono" / "__init__.py").write_text("class Chronometer: ...")
    assert "pip uninstall pychrono" in error_line(collect(tmp_path / "out", env=environment(tmp_path), status=2))


def test_missing_vehicle_files_are_named_before_chrono_sees_them(tmp_path):
    line = error_line(collect(tmp_path / "out", env=environment(CHRONO_DATA_DIR=str(tmp_path)), status=2))
    assert "HMMWV_Vehicle_4WD.json is missing" in line


def test_planning_and_the_tools_need_no_pychrono(dataset, tmp_path):
    env = without(tmp_path, "pychrono", "numba", "_chrono_collect_native")
    assert "1,360" in collect(tmp_path / "none", "+dataset=hmmwv_bumpy", "dry_run=true", env=env).stdout
    tool("verify", dataset, env=env)
    tool("release", dataset, "--out", tmp_path / "release", env=env)
    tool("report", tmp_path / "release", env=env)


def test_without_the_extension_chronos_solver_stands_in_with_one_warning(tmp_path):
    env = without(tmp_path, "_chrono_collect_native")
    file = write_scenarios(tmp_path / "two.json", scenario("a", 0.2), scenario("b", 0.2))
    assert collect(tmp_path / "out", f"scenario_file={file}", "jobs=2", env=env).stderr.count("warning:") == 1
    assert [episode.metadata["solver"] for episode in open_dataset(tmp_path / "out")] == ["sparse_lu"] * 2
    assert "not built" in error_line(collect(tmp_path / "other", "engine.solver=direct", env=env, status=2))


@pytest.fixture
def fresh_cache_choice():
    jit._cache_folder.cache_clear()
    yield
    jit._cache_folder.cache_clear()


@pytest.mark.usefixtures("fresh_cache_choice")
@pytest.mark.parametrize("writable", [True, False])
def test_kernels_are_cached_outside_the_install_or_not_at_all(tmp_path, monkeypatch, writable):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / ("cache" if writable else "file")))

    def double(value):
        return 2 * value

    assert jit.kernel(double)(2.0) == 4
    assert bool(list(tmp_path.rglob("*.nbc"))) == writable


@pytest.mark.usefixtures("fresh_cache_choice")
def test_the_kernel_cache_follows_every_file_that_a_kernel_can_import(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(jit, "_ROOT", tmp_path)
    files = "drivers/arm_geometry.py", "terrain/crm/physics.py", "scenarios/m113/model.py", "collect_base/units.py"
    folders = set()
    for name in files:
        for value in (1, 2):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"CONSTANT = {value}")
            jit._cache_folder.cache_clear()
            folders.add(jit._cache_folder(tmp_path / "scenarios/arm"))
    assert len(folders) == 2 * len(files)
