"""Over many seeds, without cameras: how often the robot touches an object, and whether the physics stays sound."""

import argparse
from collections import Counter

from benchmarks.measure import print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose, groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", default=groups("tabletop")["scene"])
    parser.add_argument("--drivers", nargs="+", default=["joystick", "seek"])
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("overrides", nargs="*")
    arguments = parser.parse_args()
    print_header("scene", "driver", "frames with contact", "fastest object (m/s)", "deepest overlap (mm)", "ends")
    for scene in arguments.scenes:
        for driver in arguments.drivers:
            chosen = f"scene={scene}", f"driver={driver}", f"episodes={arguments.episodes}", "cameras=none"
            collection = Collection(compose("tabletop", [*chosen, *arguments.overrides]))
            episodes = [collection.scene.simulate(spec.scenario, lambda _: None) for spec in collection.specs(0)]
            frames = sum(len(episode.columns["time_s"]) for episode in episodes)
            print_row(
                scene,
                driver,
                f"{sum(episode.notes['robot_contact_frames'] for episode in episodes) / frames:.1%}",
                f"{max(episode.notes['fastest_object_mps'] for episode in episodes):.1f}",
                f"{1000 * max(episode.notes['deepest_overlap_m'] for episode in episodes):.0f}",
                dict(Counter(episode.end_reason for episode in episodes)),
            )


if __name__ == "__main__":
    main()
