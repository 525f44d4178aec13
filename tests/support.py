"""Run our commands as a user does, and look at what they leave."""

import argparse
import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from scenarios.multibody.installation import has_vehicle_module
from tests import forked

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT.parent / "shared" / "reference"
INPUTS = ROOT / "tests" / "inputs"
SHORT = ["driver.duration_s_range=[5,6]"]
TOY = ["scene._target_=tests.toy.Toy", *SHORT]
# The overrides of the `pristine` fixture.
PRISTINE = [*TOY, "terrain=bumpy", "terrain.map_count=3", "episodes=18", "shards=3", "seed=1"]

needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="needs the Chrono traces in ../shared/reference")
needs_vehicle_module = pytest.mark.skipif(not has_vehicle_module(), reason="this PyChrono has no vehicle module")


def environment(*first_on_path, **variables):
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*first_on_path, ROOT]))} | variables


def start(*arguments, prefix=(), **options):
    options = {"env": environment(), "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([*prefix, sys.executable, *map(str, arguments)], text=True, **options)


def python(*arguments, status=0, **options):
    """With any options for `Popen`, a command of ours gets a new Python, as any other program does."""
    if arguments[0] == "-m" and arguments[1].startswith("collectors") and not options:
        returncode, stdout, stderr = forked.run(arguments[1], list(map(str, arguments[2:])), environment(), 600)
    else:
        with start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=600)
            finally:
                process.kill()
        returncode = process.returncode
    assert "Traceback" not in stderr, stderr
    assert returncode == status, stdout + stderr
    return subprocess.CompletedProcess(arguments, status, stdout, stderr)


def collect(out, *overrides, collector="hmmwv", **options):
    return python("-m", f"collectors.{collector}", f"out={out}", *overrides, **options)


def tool(*arguments, **options):
    return python("-m", "collectors", *arguments, **options)


def tool_json(*arguments, **options):
    return json.loads(tool(*arguments, "--json", **options).stdout)


def error_line(result):
    [line] = result.stderr.splitlines()
    assert line.startswith("error: ")
    return line


def read_json(path):
    return json.loads(path.read_text())


def edit_json(path, **changes):
    path.write_text(json.dumps(read_json(path) | changes))


def flip_a_bit(path, share=0.3):
    content = bytearray(path.read_bytes())
    content[int(len(content) * share)] ^= 1
    path.write_bytes(content)


def contents(folder, *ignored):
    """Every file under the folder, with the one value that differs between equal runs taken out."""
    found = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder)
        if name.parts[0] not in ignored:
            is_index = path.name == "dataset_index.json"
            found[str(name)] = read_json(path) | {"generated_at_utc": None} if is_index else path.read_bytes()
    return found


def sidecars(folder):
    return sorted(folder.glob("shard_*/episodes/[!.]*.json"))


def wait_for(condition, timeout_s=120, every_s=0.02):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(every_s)
    return result


def constant(value):
    return {"kind": "constant", "value": value}


def linear(*points):
    return {"kind": "piecewise_linear", "points": [list(point) for point in points]}


def held(*points):
    return linear(*points) | {"kind": "hold"}


def scenario(name="episode", duration_s=1.0, warmup_s=0.0, **driver):
    return {"name": name, "duration_s": duration_s, "warmup_s": warmup_s, "driver": driver}


def write_scenarios(path, *scenarios):
    path.write_text(json.dumps({"scenarios": scenarios}))
    return path


def in_process(*arguments):
    """A tool without a new Python's start. It raises what the command would print."""
    module = importlib.import_module(f"collectors.tools.{arguments[0]}")
    module.add_arguments(parser := argparse.ArgumentParser())
    return module.run(parser.parse_intermixed_args(list(map(str, arguments[1:]))))
