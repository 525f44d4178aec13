"""Machines that lack something."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

from collectors import open_dataset
from scenarios.multibody.installation import native_module
from tests.support import ROOT, collect, environment, error_line, read_json, scenario, tool, write_scenarios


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


@pytest.mark.slow
def test_planning_and_the_tools_need_no_pychrono(dataset, tmp_path):
    env = without(tmp_path, "pychrono", "numba", "_chrono_collect_native")
    assert "1,360" in collect(tmp_path / "none", "+dataset=hmmwv_bumpy", "dry_run=true", env=env).stdout
    tool("verify", dataset, env=env)
    tool("release", dataset, "--out", tmp_path / "release", env=env)
    tool("report", tmp_path / "release", env=env)


@pytest.mark.slow
def test_without_the_extension_only_the_direct_solver_is_missing(tmp_path):
    env = without(tmp_path, "_chrono_collect_native")
    file = write_scenarios(tmp_path / "two.json", scenario("a", 0.2), scenario("b", 0.2))
    assert "warning" not in collect(tmp_path / "out", f"scenario_file={file}", "jobs=2", env=env).stderr
    assert [episode.metadata["solver"] for episode in open_dataset(tmp_path / "out")] == ["compiled"] * 2
    assert "not built" in error_line(collect(tmp_path / "other", "engine.solver=direct", env=env, status=2))


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64" or not native_module(), reason="needs Chrono's headers on x86")
def test_the_extension_does_not_inherit_the_processor_that_chrono_was_built_for(tmp_path):
    """Chrono's own build passes its flags on in just this form."""
    (tmp_path / "ChronoConfig.cmake").write_text(
        f"""include({next(Path(sys.base_prefix, "lib/cmake/Chrono").glob("[Cc]hrono*[Cc]onfig.cmake"))})
        set_property(TARGET Chrono::Chrono_core APPEND PROPERTY INTERFACE_COMPILE_OPTIONS
                     "$<$<COMPILE_LANGUAGE:CXX>:-march=haswell;-mfma>")"""
    )
    (tmp_path / "ChronoConfigVersion.cmake").write_text("set(PACKAGE_VERSION_COMPATIBLE TRUE)")
    options = f"-DChrono_DIR={tmp_path}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DPython_EXECUTABLE={sys.executable}"
    subprocess.run(
        ["cmake", "-GNinja", "-S", ROOT / "scenarios/multibody/native", "-B", tmp_path / "build", *options], check=True
    )
    [command] = (each["command"] for each in read_json(tmp_path / "build/compile_commands.json"))
    assert ("-march=haswell" in command, "-mfma" in command, "EIGEN_MAX_ALIGN_BYTES=32" in command) == (
        False,
        False,
        True,
    )
