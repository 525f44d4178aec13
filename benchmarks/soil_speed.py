"""The SPH solver's speed and memory, on a drive that accelerates into a turn."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numba

from benchmarks.measure import command_cost, print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose
from tests.support import linear, scenario

_DRIVE = scenario(duration_s=6.0, throttle=linear((0.3, 0), (1, 0.5)), steering=linear((1, 0), (2, 0.2)))
# Overrides, threads, seconds, and what to set against it in another release
_CASES = {
    "default": ("", 1, 3.0, "resolution=fine"),
    "default, 2 threads": ("", 2, 3.0, None),
    "resolution=coarse": ("resolution=coarse", 1, 6.0, None),
    "resolution=fine": ("resolution=fine", 1, 0.5, None),
    "resolution=published": ("resolution=published", 1, 3.0, "physics=published"),
}


def _speed(overrides: str, threads: int, duration_s: float = 6.0) -> tuple[float, float]:
    """Simulated seconds and particle steps, for each second."""
    numba.set_num_threads(threads)
    scene = Collection(compose("hmmwv", ["terrain=crm", *overrides.split()])).scene
    scene.simulate(_DRIVE | {"duration_s": 0.01}, lambda _: None)  # on a level floor, a worker settles only once
    started_s = time.perf_counter()
    episode = scene.simulate(_DRIVE | {"duration_s": duration_s}, lambda _: None)
    elapsed_s = time.perf_counter() - started_s
    return episode.simulated_s / elapsed_s, episode.notes["crm_particle_steps"] / elapsed_s


def _speed_in(checkout: Path, overrides: str) -> float:
    """Another checkout measures with its own copy of this module."""
    duration_s = 0.5 if "fine" in overrides else 3.0
    code = f"from benchmarks.soil_speed import _speed; print(_speed({overrides!r}, 1, {duration_s})[0])"
    return float(subprocess.check_output([checkout.resolve() / "run", "python", "-c", code], cwd=checkout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, help="a checkout of another release, to time beside this one")
    release = parser.parse_args().release
    print_header("settings", "x real time", "million particle steps / s", "x release")
    for name, (overrides, threads, duration_s, theirs) in _CASES.items():
        factor, rate = _speed(overrides, min(threads, numba.config.NUMBA_NUM_THREADS), duration_s)
        gain = f"{factor / _speed_in(release, theirs):.1f} of its {theirs}" if release and theirs else ""
        print_row(name, f"{factor:.2g}", f"{rate / 1e6:.1f}", gain)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "long.json")
        file.write_text(json.dumps({"scenarios": [_DRIVE | {"duration_s": 12.0}]}))
        cost = command_cost(
            "collectors.hmmwv", "terrain=crm", "terrain.rut_map=true", f"scenario_file={file}", f"out={folder}/out"
        )
    print(f"\nA 12 s episode with its rut map: {cost.wall_s:.0f} s, {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
