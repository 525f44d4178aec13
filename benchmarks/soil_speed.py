"""The soil solver's speed and memory, on a 6 s drive that accelerates into a turn."""

import json
import statistics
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
_PUBLISHED = "simulation.step_size_s=0.0005 terrain.active_length_m=2 terrain.active_width_m=2"
# Overrides and threads
_CASES = {
    "published step and boxes": (_PUBLISHED, 1),
    "published step and boxes, 2 threads": (_PUBLISHED, 2),
    "default": ("", 1),
    "default, 2 threads": ("", 2),
    "default, a bed of 60 x 60 m": ("terrain.length_m=60 terrain.width_m=60", 1),
    "default, a bed of 100 x 100 km": ("terrain.length_m=1e5 terrain.width_m=1e5", 1),
}


def _speed(overrides: str, threads: int) -> tuple[float, float]:
    """Simulated seconds and particle steps, for each second."""
    numba.set_num_threads(threads)
    scene = Collection(compose("hmmwv", ["terrain=crm", *overrides.split()])).scene
    scene.simulate(_DRIVE | {"duration_s": 0.01}, lambda _: None)  # a worker settles the vehicle only once
    started_s = time.perf_counter()
    episode = scene.simulate(_DRIVE, lambda _: None)
    elapsed_s = time.perf_counter() - started_s
    return episode.simulated_s / elapsed_s, episode.notes["crm_particle_steps"] / elapsed_s


def main() -> None:
    rounds = [{name: _speed(*case) for name, case in _CASES.items()} for _ in range(_ROUNDS)]
    print_header("settings", "x real time", "million particle steps / s")
    for name in _CASES:
        factor, rate = (statistics.median(values) for values in zip(*(each[name] for each in rounds), strict=True))
        print_row(name, f"{factor:.2f}", f"{rate / 1e6:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "long.json")
        file.write_text(json.dumps({"scenarios": [_DRIVE | {"duration_s": 18.0}]}))
        cost = command_cost(
            "collectors.hmmwv", "terrain=crm", "terrain.rut_map=true", f"scenario_file={file}", f"out={folder}/out"
        )
    print(f"\nAn 18 s episode with its rut map: {cost.wall_s:.0f} s, {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
