"""How many HMMWV episodes on the bumpy maps end early, under the published manoeuvres and under the path follower."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.measure import print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100)
    episodes = parser.parse_args().episodes
    print_header("settings", "ends", "mean speed (m/s)")
    for overrides in ("driver=maneuvers", "driver=waypoints", "driver=waypoints randomize=wide"):
        collection = Collection(
            compose("hmmwv", ["terrain=bumpy", f"episodes={episodes}", "shards=1", *overrides.split()])
        )
        ends, speeds_mps = Counter(), []
        for spec in collection.specs(0):
            episode = collection.scene_for(spec).simulate(spec.scenario, lambda _: None)
            ends[episode.end_reason] += 1
            speeds_mps.append(episode.columns["speed_mps"].mean())
        print_row(overrides, dict(ends), f"{np.mean(speeds_mps):.1f}")


if __name__ == "__main__":
    main()
