"""Time and memory of the runner and the tools, on synthetic datasets of two sizes."""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.measure import Cost, command_cost, print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose

# The tests' scene: 9 columns and no physics, so that the costs for each episode and file show.
_SYNTHETIC = "scene._target_=tests.toy.Toy", "driver.duration_s_range=[5,6]"
_COLUMNS = "--state", "level_m", "--action", "action_push", "--rollout", "pos_x_m,pos_y_m"


def costs(episodes: int, folder: Path) -> dict[str, Cost]:
    data, release = folder / "data", folder / "release"
    collect = "collectors.hmmwv", *_SYNTHETIC, f"episodes={episodes}", f"out={data}"
    tools = {
        "status": ("status", data),
        "verify": ("verify", data),
        "report": ("report", data),
        "cache": ("cache", data, "--out", folder / "cache", *_COLUMNS),
        "release": ("release", data, "--out", release),
        "verify the release": ("verify", release),
        "rehydrate": ("rehydrate", release, "--out", folder / "tree"),
    }
    found = {"collect": command_cost(*collect), "no-op resume": command_cost(*collect)}
    return found | {name: command_cost("collectors", *arguments) for name, arguments in tools.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[3000, 30_000])
    sizes, results = parser.parse_args().sizes, []
    for episodes in sizes:
        with tempfile.TemporaryDirectory() as folder:
            results.append(costs(episodes, Path(folder)))
    print_header("command", *(f"{episodes:,} episodes" for episodes in sizes))
    for name in results[0]:
        print_row(name, *(f"{result[name].wall_s:.1f} s, {result[name].peak_mb:.0f} MB" for result in results))

    started_s = time.perf_counter()
    specs = list(Collection(compose("hmmwv", ["+dataset=hmmwv_flat"])).specs(127))
    print(f"\nComposing and planning one flat shard ({len(specs)} episodes): {time.perf_counter() - started_s:.2f} s")


if __name__ == "__main__":
    main()
