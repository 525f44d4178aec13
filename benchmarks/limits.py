"""Time and memory at the edges of what the docs allow, beside a plain episode."""

import tempfile
from pathlib import Path

import imagecodecs
import numpy as np

from benchmarks.measure import command_cost, print_header, print_row
from terrain.maps.geography import MAX_PIXELS

_GREY = "terrain.height_min_m=0", "terrain.height_max_m=1"


def largest_maps(folder: Path) -> dict[str, tuple[str, ...]]:
    wave = (np.sin(np.arange(round(MAX_PIXELS**0.5)) / 200) + 1) / 4
    shares = wave + wave[:, None]
    np.save(folder / "doubles.npy", shares)
    imagecodecs.imwrite(folder / "floats.tif", shares.astype(np.float32))
    imagecodecs.imwrite(folder / "deep.png", (65535 * shares).astype(np.uint16))
    imagecodecs.imwrite(folder / "colour.png", np.dstack([(255 * shares).astype(np.uint8)] * 3))
    common = "terrain=heightmap", "terrain.length_m=8000", *_GREY, "episodes=2", "randomize=mild"
    return {f"largest map, {path.name}": (*common, f"terrain.path={path}") for path in sorted(folder.iterdir())}


def main() -> None:
    with tempfile.TemporaryDirectory() as maps:
        hour = "episodes=1", "driver=ou", "driver.duration_s=3600", "driver.steering.std=0.02"
        cases = {
            "a plain episode": ("episodes=1",),
            "an hour's episode": hour,
            "the same, with sensors and hidden state": (*hour, "sensors=survey", "channels=[powertrain,suspension]"),
            **largest_maps(Path(maps)),
            "`episodes=1000000 dry_run=true`": ("episodes=1000000", "dry_run=true"),
        }
        print_header("run", "wall (s)", "largest process (MB)")
        for name, overrides in cases.items():
            with tempfile.TemporaryDirectory() as out:
                cost = command_cost("collectors.hmmwv", "jobs=1", f"out={out}", *overrides)
                print_row(name, f"{cost.wall_s:.1f}", f"{cost.peak_mb:.0f}")


if __name__ == "__main__":
    main()
