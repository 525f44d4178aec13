"""What `./run` does: bring the conda environment up to date, then run a command in it.

This file runs on the system's Python, so it keeps to the syntax and the standard library of Python 3.6.
"""

import contextlib
import errno
import fcntl
import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, List

ROOT = Path(__file__).resolve().parent.parent
# conda's compiler does not work from a path with spaces.
AWAY = Path.home() / ".cache" / "chrono-collect" / f"conda-{hashlib.sha256(bytes(ROOT)).hexdigest()[:12]}"
HOME = Path(os.environ.get("CHRONO_COLLECT_ENV") or (AWAY if " " in str(ROOT) else ROOT / ".conda")).resolve()
# What a file system answers if it has no locks, as Lustre without its flock option
NO_FLOCK = errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP
# The commands that use environment-checks.yml
CHECKS = re.compile(r"(\S+ -m )?(pytest|ruff|mypy|benchmarks\.\w+|collectors tokenize)( |$)")


class SetupError(Exception):
    pass


def packages_of(name: str) -> List[str]:
    """The file's packages for this platform. It is a flat list, and no YAML parser is installed yet."""
    platform = "osx" if sys.platform == "darwin" else sys.platform
    listed = (ROOT / name).read_text(encoding="utf-8").partition("dependencies:")[2]
    found = re.findall(r"^ *- *([^#\n]*[^#\s]) *(?:# *\[(\w+)\])?", listed, re.MULTILINE)
    return [package for package, only_on in found if only_on in ("", platform)]


def digest(place: Path, *parts: bytes) -> str:
    """Changes with the parts, and with the place: neither an environment nor an editable install can be moved."""
    return hashlib.sha256(b"\0".join([bytes(place), *parts])).hexdigest()


def activated(prefix: Path, command: List[str]) -> List[str]:
    """The command line that runs `command` as `conda activate` would."""
    script = """
        export CONDA_PREFIX="$0" PATH="$0/bin:$PATH" PYTHONNOUSERSITE=1
        activate() { for hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$hook"; done; }
        activate >/dev/null 2>&1
        export PROJ_NETWORK=OFF  # its hook lets PROJ download grids
        exec "$@"
    """
    return ["bash", "-c", script, str(prefix), *command]


@contextlib.contextmanager
def locked() -> Iterator[int]:
    """Keeps other set-ups out, and gives the descriptor that holds the lock."""
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / "setup.lock").open("w") as lock, contextlib.ExitStack() as release:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno not in NO_FLOCK:
                raise
            busy = HOME / "setup.busy"
            try:
                busy.mkdir()
            except FileExistsError:
                raise SetupError(f"another ./run is setting up; wait for it, or if none is, delete {busy}") from None
            release.callback(busy.rmdir)
        yield lock.fileno()


def call(command: List[str], purpose: str, lock: int) -> None:
    # The child shares the lock, so an installer that outlives a killed ./run still keeps the next one out.
    with (HOME / "setup.log").open("a") as log:
        print("$", *map(shlex.quote, command), file=log, flush=True)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[lock], check=False)
    if done.returncode:
        raise SetupError(f"could not {purpose}; see {log.name}, then run the command again")


def create(prefix: Path, packages: List[str], lock: int) -> None:
    # Only an unfinished environment is here, and nothing runs in one.
    shutil.rmtree(prefix, ignore_errors=True)
    tool = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if tool:
        options = ["--yes", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
        call([tool, "create", *options, *packages], "create the environment", lock)
        return
    if sys.version_info < (3, 8):
        raise SetupError("./run needs micromamba, mamba, conda, or Python 3.8 or later, on the PATH; load one of them")
    with tempfile.TemporaryDirectory() as site:
        pip = [sys.executable, "-m", "pip", "install", "--only-binary=:all:", "--target", site, "py-rattler"]
        call(pip, "install py-rattler with pip (installing micromamba also works)", lock)
        installer = [sys.executable, str(Path(__file__).with_name("rattler_install.py")), site, str(prefix), *packages]
        call(installer, "create the environment", lock)


def install_project(prefix: Path, lock: int) -> None:
    print("Installing chrono-collect and compiling its solver...", file=sys.stderr)
    pip = ["python", "-m", "pip", "install", "-v", "--no-index", "--no-deps", "--no-build-isolation", "-e", str(ROOT)]
    call(activated(prefix, pip), "install chrono-collect", lock)
    # Where Python may not write byte code, every worker would spend a second compiling these.
    folders = [
        *prefix.glob("lib/python3.??/site-packages/pychrono"),
        *(path.parent for path in ROOT.glob("*/__init__.py")),
    ]
    compile_all = ["python", "-m", "compileall", "-q", "-x", "demos", *map(str, folders)]
    call(activated(prefix, compile_all), "compile byte code", lock)


def prefix_of(packages: List[str]) -> Path:
    """Each list of packages has a folder of its own, so that jobs keep the one that they started in."""
    return HOME / f"env-{digest(HOME, *sorted(map(str.encode, packages)))[:10]}"


def switch_to(prefix: Path) -> None:
    """Point `env` at the environment in use, for editors."""
    link = HOME / "env"
    with contextlib.suppress(OSError):
        link.unlink()
    with contextlib.suppress(OSError):  # no command needs it
        link.symlink_to(prefix.name)
    if others(prefix):
        print("Older environments are kept for the jobs that use them; ./run --clean deletes them.", file=sys.stderr)


def others(prefix: Path) -> List[Path]:
    return [stamp.parent for stamp in HOME.glob("env-*/.created") if stamp.parent != prefix]


def prepare(with_checks: bool) -> Path:
    packages = packages_of("environment.yml")
    everything = packages + packages_of("environment-checks.yml")
    if with_checks or (prefix_of(everything) / ".installed").exists():
        packages = everything
    prefix = prefix_of(packages)
    sources = sorted(path for path in (ROOT / "scenarios" / "multibody" / "native").iterdir() if path.is_file())
    # A stamp is written after its stage and lives inside the environment, so an interrupted stage is redone.
    created, installed = prefix / ".created", prefix / ".installed"
    wanted = digest(ROOT, *map(Path.read_bytes, [ROOT / "pyproject.toml", *sources]))
    if installed.exists() and installed.read_text() == wanted:
        return prefix
    with locked() as lock:
        if not created.exists():
            size = "5.4 GB, with the checks' packages" if packages is everything else "4.2 GB"
            print(f"Creating the environment in {prefix} (once; {size})...", file=sys.stderr)
            create(prefix, packages, lock)
            created.touch()
        if not (installed.exists() and installed.read_text() == wanted):
            if installed.exists():
                installed.write_text("")
            install_project(prefix, lock)
            installed.write_text(wanted)
            switch_to(prefix)
    return prefix


def clean() -> None:
    prefix = prepare(with_checks=False)
    with locked():
        for folder in others(prefix):
            print(f"Deleting {folder}", file=sys.stderr)
            for stamp in (".installed", ".created"):
                with contextlib.suppress(FileNotFoundError):
                    (folder / stamp).unlink()
            shutil.rmtree(folder)
        switch_to(prefix)


def main(words: List[str]) -> None:
    if words == ["--clean"]:
        clean()
        return
    asked = words[:1] == ["--checks"]
    command = words[1:] if asked else words
    if not command:
        raise SetupError("give a command, such as: ./run python -m collectors.hmmwv +terrain=bumpy seed=3")
    prefix = prepare(with_checks=asked or bool(CHECKS.match(" ".join(command))))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp("bash", activated(prefix, command))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except SetupError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        fix = "set CHRONO_COLLECT_ENV to a folder that you can write to, with room"
        sys.exit(f"error: cannot set up {HOME} ({error.strerror}); {fix}")
    except KeyboardInterrupt:
        sys.exit("error: interrupted; run the command again to finish the set-up")
