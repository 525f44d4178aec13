"""The whole HMMWV command: start-up, the default run, scaling with `jobs`, and memory."""

import statistics
import tempfile

from benchmarks.measure import Cost, command_cost, print_header, print_row
from collectors.run.workers import usable_cpus


def collect(*overrides: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return command_cost("collectors.hmmwv", f"out={out}", *overrides)


def main() -> None:
    shortest = "episodes=1", "+driver=ou", "driver.warmup_s=0", "driver.duration_s=0.01"
    collect(*shortest)  # fills the kernel cache
    print_header("run", "wall (s)", "largest process (MB)", "speed-up")
    for terrain in ("flat", "bumpy"):
        costs = [collect(f"terrain={terrain}", *shortest) for _ in range(5)]
        wall_s, peak_mb = map(statistics.median, zip(*costs, strict=True))
        print_row(f"start-up on {terrain} (one step, median of 5)", f"{wall_s:.1f}", f"{peak_mb:.0f}", "")
    default = collect("+terrain=bumpy", "seed=3")
    print_row("`+terrain=bumpy seed=3`", f"{default.wall_s:.0f}", f"{default.peak_mb:.0f}", "")
    single_s = 0.0
    for jobs in sorted({1, 2, usable_cpus()}):
        cost = collect("episodes=768", f"jobs={jobs}")
        single_s = single_s or cost.wall_s
        print_row(
            f"`episodes=768 jobs={jobs}`", f"{cost.wall_s:.0f}", f"{cost.peak_mb:.0f}", f"{single_s / cost.wall_s:.2f}"
        )


if __name__ == "__main__":
    main()
