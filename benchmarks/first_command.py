"""The README's first command beside another release's, from a cold kernel cache and then from a warm one."""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import command_cost, empty_kernel_cache, print_header, print_row

_WARM_RUNS = 5


def wall_s(checkout: Path | None) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder, empty_kernel_cache():
        cold_s, *warm_s = (
            command_cost(
                "collectors.hmmwv", "+terrain=bumpy", "seed=3", f"out={folder}/{run}", checkout=checkout
            ).wall_s
            for run in range(1 + _WARM_RUNS)
        )
    return cold_s, median(warm_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, required=True, help="a checkout of another release")
    release = parser.parse_args().release
    print_header("version", "cold (s)", "warm (s)")
    for name, checkout in (("this", None), ("the release", release)):
        print_row(name, *(f"{each_s:.1f}" for each_s in wall_s(checkout)))


if __name__ == "__main__":
    main()
