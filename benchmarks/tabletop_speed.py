"""One published 60 s episode of each tabletop scene on one core: the whole command, with its start-up and writing."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import Cost, command_cost, print_header, print_row
from collectors.run.config_files import groups

_EPISODE_S = 60


def measure(scene: str, overrides: list[str], checkout: Path | None = None) -> tuple[Cost, float]:
    """Also the episode's size in MB."""
    with tempfile.TemporaryDirectory() as out:
        command = "collectors.tabletop", f"dataset={scene}", "shard=0", "limit=1", *overrides
        command_cost(*command, "dataset.frames=1", f"out={out}/compiling", checkout=checkout)
        cost = command_cost(*command, f"out={out}/timed", checkout=checkout)
        return cost, sum(path.stat().st_size for path in Path(out, "timed").rglob("*")) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", default=groups("tabletop")["dataset"])
    parser.add_argument("--baseline", type=Path, help="a checkout of another release, to time beside this one")
    parser.add_argument("overrides", nargs="*", help="such as cameras=none")
    arguments = parser.parse_args()
    print_header("scene", "x real time", "x baseline", "largest process (MB)", "episode (MB)")
    for scene in arguments.scenes:
        cost, size_mb = measure(scene, arguments.overrides)
        gain = ""
        if arguments.baseline:
            gain = f"{measure(scene, arguments.overrides, arguments.baseline)[0].wall_s / cost.wall_s:.2f}"
        print_row(scene, f"{_EPISODE_S / cost.wall_s:.2f}", gain, f"{cost.peak_mb:.0f}", f"{size_mb:.0f}")


if __name__ == "__main__":
    main()
