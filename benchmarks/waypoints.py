"""How many HMMWV episodes end early: on the bumpy maps under each driver, and on rough ground of each class."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.measure import print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--rough", action="store_true", help="on ISO 8608's classes, in place of the bumpy maps")
    arguments = parser.parse_args()
    episodes, cases = arguments.episodes, ["driver=maneuvers", "driver=waypoints", "driver=waypoints randomize=wide"]
    if arguments.rough:
        cases = [f"driver=waypoints terrain=rough terrain.iso_class={each}" for each in "ABCDEF"]
    print_header("settings", "ends", "mean speed (m/s)", "vertical acceleration, RMS (m/s²)")
    for overrides in cases:
        collection = Collection(
            compose("hmmwv", ["terrain=bumpy", f"episodes={episodes}", "shards=1", *overrides.split()])
        )
        ends, speeds_mps, shakes_mps2 = Counter(), [], []
        for spec in collection.specs(0):
            try:
                episode = collection.scene_for(spec).simulate(spec.scenario, lambda _: None)
            except ValueError:
                ends["cannot start"] += 1
                continue
            ends[episode.end_reason] += 1
            speeds_mps.append(episode.columns["speed_mps"].mean())
            shakes_mps2.append(episode.columns["acc_world_z_mps2"].std())
        print_row(overrides, dict(ends), f"{np.mean(speeds_mps):.1f}", f"{np.mean(shakes_mps2):.2f}")


if __name__ == "__main__":
    main()
