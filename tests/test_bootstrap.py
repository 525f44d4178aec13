"""`./run` under a stand-in for the conda tool: creating a real environment takes minutes, and CI begins with that."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT, python

# It logs its call, can be slow enough for two runs to overlap, and makes an environment whose Python does nothing.
MICROMAMBA = """#!/bin/sh
echo "$@" >> "$(dirname "$0")/calls"
mkdir -p "$4/bin"
test -e "$(dirname "$0")/offline" && exit 1
test -e "$(dirname "$0")/slow" && sleep 1
printf '#!/bin/sh\\n' > "$4/bin/python" && chmod +x "$4/bin/python"
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "checkout"
    for folder in ("scripts", "scenarios/multibody/native"):
        shutil.copytree(ROOT / folder, root / folder)
    for file in ("run", "environment.yml", "environment-checks.yml", "pyproject.toml"):
        shutil.copy(ROOT / file, root)
    (root / "micromamba").write_text(MICROMAMBA)
    (root / "micromamba").chmod(0o755)
    return root


def variables(root):
    return os.environ | {"PATH": f"{root}:{os.environ['PATH']}", "CHRONO_COLLECT_ENV": "", "HOME": str(root.parent)}


def run(root, *command):
    env = variables(root)
    return subprocess.Popen(
        [root / "run", *command], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def test_concurrent_first_runs_create_one_environment(checkout):
    (checkout / "slow").touch()
    runs = [run(checkout, "sh", "-c", 'echo "$CONDA_PREFIX|$0"; exit 7', "a $b") for _ in range(2)]
    for process in runs:
        assert process.communicate()[0] == f"{(checkout / '.conda' / 'env').resolve()}|a $b\n"
        assert process.returncode == 7
    [call] = (checkout / "calls").read_text().splitlines()
    assert "pychrono=10.0.0" in call.split()


def test_a_checkout_with_a_space_in_its_path_gets_its_environment_elsewhere(checkout, tmp_path):
    prefix = run(checkout.rename(tmp_path / "my checkout"), "sh", "-c", "echo $CONDA_PREFIX").communicate()[0]
    assert prefix.startswith(f"{tmp_path}/.cache/chrono-collect/conda-")


def test_a_failed_or_outdated_environment_is_made_again(checkout):
    (checkout / "offline").touch()
    assert "could not create the environment" in run(checkout, "true").communicate()[1]
    (checkout / "offline").unlink()
    for calls, addition in ((2, ""), (2, "# a comment\n"), (3, "  - scipy\n")):
        with (checkout / "environment.yml").open("a") as file:
            file.write(addition)
        assert run(checkout, "echo", "ready").communicate()[0] == "ready\n"
        assert len((checkout / "calls").read_text().splitlines()) == calls


def prefix_of(checkout, *first):
    return Path(run(checkout, *first, "sh", "-c", "echo $CONDA_PREFIX").communicate()[0].strip())


def test_a_new_environment_is_built_beside_the_one_in_use(checkout):
    old = prefix_of(checkout)
    (checkout / "environment.yml").write_text("dependencies:\n  - python=3.12\n  - windows-only  # [win]\n")
    (checkout / "offline").touch()
    assert "could not create" in run(checkout, "true").communicate()[1]
    (checkout / "offline").unlink()
    new = prefix_of(checkout)
    assert (old / "bin" / "python").exists()
    assert old != new == (checkout / ".conda" / "env").resolve()
    assert (checkout / "calls").read_text().endswith(" python=3.12\n")
    run(checkout, "--clean").communicate()
    assert (old.exists(), new.exists()) == (False, True)


def test_the_checks_packages_come_with_the_first_check_and_stay(checkout):
    small = prefix_of(checkout)
    run(checkout, "python", "-m", "pytest").communicate()
    assert ["pytorch-cpu" in call for call in (checkout / "calls").read_text().splitlines()] == [False, True]
    assert small != prefix_of(checkout) == prefix_of(checkout, "--checks")


def test_a_file_system_without_locks_is_usable(checkout):
    script = """if True:
        import errno, fcntl, runpy, sys
        def no_locks(*_): raise OSError(errno.ENOSYS, "Function not implemented")
        fcntl.flock, sys.argv = no_locks, ["run", "echo", "ready"]
        runpy.run_path("scripts/bootstrap.py", run_name="__main__")"""
    options = {"cwd": checkout, "env": variables(checkout)}
    (checkout / ".conda" / "setup.busy").mkdir(parents=True)
    assert "another ./run is setting up" in python("-c", script, status=1, **options).stderr
    (checkout / ".conda" / "setup.busy").rmdir()
    assert python("-c", script, **options).stdout == "ready\n"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="it gets Python 3.6 with micromamba")
def test_it_runs_on_python_3_6(checkout, tmp_path):
    create = "micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge"
    subprocess.run([*create, "--prefix", tmp_path / "old", "python=3.6"], check=True, capture_output=True)
    (checkout / "python3").symlink_to(tmp_path / "old" / "bin" / "python3.6")
    assert run(checkout, "echo", "ready").communicate()[0] == "ready\n"


def test_a_datasets_folder_does_not_change_the_order_of_imports(tmp_path):
    for folder in ("datasets", "collectors"):
        (tmp_path / folder).mkdir()
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "a.py").write_text("import datasets\nimport numpy\n\nimport collectors\n")
    python("-m", "ruff", "check", "--select=I", "a.py", cwd=tmp_path)
