"""`./run` under a stand-in for the conda tool: creating a real environment takes minutes, and CI begins with that."""

import os
import shutil
import subprocess

import pytest

from tests.support import ROOT

# It logs its call, is slow enough for two runs to overlap, and makes an environment whose Python does nothing.
MICROMAMBA = """#!/bin/sh
echo "$@" >> "$(dirname "$0")/calls"
mkdir -p "$4/bin"
test -e "$(dirname "$0")/offline" && exit 1
sleep 1
printf '#!/bin/sh\\n' > "$4/bin/python" && chmod +x "$4/bin/python"
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "checkout"
    for folder in ("scripts", "scenarios/multibody/native"):
        shutil.copytree(ROOT / folder, root / folder)
    for file in ("run", "environment.yml", "pyproject.toml"):
        shutil.copy(ROOT / file, root)
    (root / "micromamba").write_text(MICROMAMBA)
    (root / "micromamba").chmod(0o755)
    return root


def run(root, *command):
    env = os.environ | {"PATH": f"{root}:{os.environ['PATH']}", "CHRONO_COLLECT_ENV": "", "HOME": str(root.parent)}
    return subprocess.Popen(
        [root / "run", *command], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def test_concurrent_first_runs_create_one_environment(checkout):
    runs = [run(checkout, "sh", "-c", 'echo "$CONDA_PREFIX|$0"; exit 7', "a $b") for _ in range(2)]
    for process in runs:
        assert process.communicate()[0] == f"{checkout}/.conda/env|a $b\n"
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
    for calls, addition in ((2, ""), (2, ""), (3, "  - scipy\n")):
        with (checkout / "environment.yml").open("a") as file:
            file.write(addition)
        assert run(checkout, "echo", "ready").communicate()[0] == "ready\n"
        assert len((checkout / "calls").read_text().splitlines()) == calls
