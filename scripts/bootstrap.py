"""What `./run` does: bring the conda environment up to date, then run a command in it.

This file runs on the system's Python, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
# conda's compiler does not work from a path with spaces.
AWAY = Path.home() / ".cache" / "chrono-collect" / f"conda-{hashlib.sha256(bytes(ROOT)).hexdigest()[:12]}"
HOME = Path(os.environ.get("CHRONO_COLLECT_ENV") or (AWAY if " " in str(ROOT) else ROOT / ".conda")).resolve()
PREFIX = HOME / "env"
SPECIFICATION = ROOT / "environment.yml"


def fail(message: str) -> NoReturn:
    sys.exit(f"error: {message}")


def digest(place: Path, *files: Path) -> str:
    """Changes with the files, and with the place: neither an environment nor an editable install can be moved."""
    return hashlib.sha256(b"\0".join([bytes(place), *map(Path.read_bytes, files)])).hexdigest()


def activated(command: list[str]) -> list[str]:
    """The command line that runs `command` as `conda activate` would."""
    script = """
        export CONDA_PREFIX="$0" PATH="$0/bin:$PATH" PYTHONNOUSERSITE=1
        activate() { for hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$hook"; done; }
        activate >/dev/null 2>&1
        exec "$@"
    """
    return ["bash", "-c", script, str(PREFIX), *command]


def call(command: list[str], purpose: str, lock: int) -> None:
    # The child shares the lock, so an installer that outlives a killed ./run still keeps the next one out.
    with (HOME / "setup.log").open("a") as log:
        print(f"$ {shlex.join(command)}", file=log, flush=True)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[lock], check=False)
    if done.returncode:
        fail(f"could not {purpose}; see {log.name}, then run the command again")


def create_environment(lock: int) -> None:
    print(f"Creating the environment in {PREFIX} (once; about 5 GB)...", file=sys.stderr)
    shutil.rmtree(PREFIX, ignore_errors=True)
    # environment.yml is a flat list, and no YAML parser is installed yet.
    lines = SPECIFICATION.read_text().partition("dependencies:")[2].splitlines()
    packages = [line.strip()[2:] for line in lines if line.strip().startswith("- ")]
    tool = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if tool:
        options = ["--yes", "--prefix", str(PREFIX), "--override-channels", "--channel", "conda-forge"]
        call([tool, "create", *options, *packages], "create the environment", lock)
        return
    with tempfile.TemporaryDirectory() as site:
        pip = [sys.executable, "-m", "pip", "install", "--only-binary=:all:", "--target", site, "py-rattler"]
        call(pip, "install py-rattler with pip (installing micromamba also works)", lock)
        installer = [sys.executable, str(Path(__file__).with_name("rattler_install.py")), site, str(PREFIX), *packages]
        call(installer, "create the environment", lock)


def install_project(lock: int) -> None:
    print("Installing chrono-collect and compiling its solver...", file=sys.stderr)
    pip = ["python", "-m", "pip", "install", "-v", "--no-index", "--no-deps", "--no-build-isolation", "-e", str(ROOT)]
    call(activated(pip), "install chrono-collect", lock)
    # Where Python may not write byte code, every worker would spend a second compiling these.
    folders = [
        *PREFIX.glob("lib/python3.??/site-packages/pychrono"),
        *(path.parent for path in ROOT.glob("*/__init__.py")),
    ]
    call(activated(["python", "-m", "compileall", "-q", "-x", "demos", *map(str, folders)]), "compile byte code", lock)


def prepare() -> None:
    sources = sorted(path for path in (ROOT / "scenarios" / "multibody" / "native").iterdir() if path.is_file())
    # A stamp is written after its stage and lives inside the environment, so an interrupted stage is redone.
    stages = [
        (PREFIX / ".created", digest(PREFIX, SPECIFICATION), create_environment),
        (PREFIX / ".installed", digest(ROOT, ROOT / "pyproject.toml", *sources), install_project),
    ]
    for stamp, wanted, build in stages:
        if stamp.exists() and stamp.read_text() == wanted:
            continue
        HOME.mkdir(parents=True, exist_ok=True)
        if PREFIX.exists() and not (HOME / "setup.lock").exists():
            fail(f"{PREFIX} was not made by ./run; set CHRONO_COLLECT_ENV to an empty folder")
        with (HOME / "setup.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (stamp.exists() and stamp.read_text() == wanted):
                stamp.unlink(missing_ok=True)
                build(lock.fileno())
                stamp.write_text(wanted)


def main() -> None:
    if len(sys.argv) < 2:
        fail("give a command, such as: ./run python -m collectors.hmmwv +terrain=bumpy seed=3")
    try:
        prepare()
    except OSError as error:
        fail(f"cannot set up {HOME} ({error.strerror}); set CHRONO_COLLECT_ENV to a folder that you can write to")
    except KeyboardInterrupt:
        fail("interrupted; run the command again to finish the set-up")
    command = activated(sys.argv[1:])
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
