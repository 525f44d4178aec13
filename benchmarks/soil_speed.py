"""The soil solver's speed and memory, on a 6 s drive that accelerates into a turn."""

import argparse
import json
import statistics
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
_ROUNDS = 3
# Overrides, threads and seconds
_CASES = {
    "default": ("", 1, 6.0),
    "default, 2 threads": ("", 2, 6.0),
    "default, a bed of 100 x 100 km": ("terrain.length_m=1e5 terrain.width_m=1e5", 1, 6.0),
    "a 2 ms step": ("simulation.step_size_s=0.002", 1, 6.0),
    "under=slope": ("under=slope", 1, 6.0),
    "physics=published": ("physics=published", 1, 3.0),
    "resolution=fine": ("resolution=fine", 1, 1.5),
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


def _default_speed(checkout: Path) -> float:
    """Another checkout measures with its own copy of this module."""
    code = "from benchmarks.soil_speed import _speed; print(_speed('', 1)[0])"
    return float(subprocess.check_output([checkout.resolve() / "run", "python", "-c", code], cwd=checkout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, help="a checkout of another release, to time beside this one")
    if release := parser.parse_args().release:
        pairs = [(_speed(*_CASES["default"])[0], _default_speed(release)) for _ in range(_ROUNDS)]
        print("The default against that release:", ", ".join(f"{ours:.2f} / {theirs:.2f}" for ours, theirs in pairs))
        print(f"The median ratio is {statistics.median(ours / theirs for ours, theirs in pairs):.1f}")
    print_header("settings", "x real time", "million particle steps / s")
    for name, case in _CASES.items():
        factor, rate = _speed(*case)
        print_row(name, f"{factor:.2g}", f"{rate / 1e6:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "long.json")
        file.write_text(json.dumps({"scenarios": [_DRIVE | {"duration_s": 18.0}]}))
        cost = command_cost(
            "collectors.hmmwv", "terrain=crm", "terrain.rut_map=true", f"scenario_file={file}", f"out={folder}/out"
        )
    print(f"\nAn 18 s episode with its rut map: {cost.wall_s:.0f} s, {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
