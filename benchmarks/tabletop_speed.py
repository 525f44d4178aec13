"""One published 60 s episode of each tabletop scene on one core: the whole command, with its start-up and writing."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import command_cost, print_header, print_row
from collectors.run.config import groups

_EPISODE_S = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", default=groups("tabletop")["scene"])
    parser.add_argument("overrides", nargs="*", help="such as cameras=none")
    arguments = parser.parse_args()
    print_header("scene", "x real time", "largest process (MB)", "episode (MB)")
    for scene in arguments.scenes:
        with tempfile.TemporaryDirectory() as out:
            cost = command_cost(
                "collectors.tabletop", f"dataset={scene}", "shard=0", "limit=1", f"out={out}", *arguments.overrides
            )
            size_mb = sum(path.stat().st_size for path in Path(out).rglob("*")) / 1e6
        print_row(scene, f"{_EPISODE_S / cost.wall_s:.2f}", f"{cost.peak_mb:.0f}", f"{size_mb:.0f}")


if __name__ == "__main__":
    main()
