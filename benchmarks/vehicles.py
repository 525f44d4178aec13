"""Each wheeled vehicle's speed beside the HMMWV's, how its drawn episodes end, and which of Chrono's files load."""

import argparse
import re
from collections import Counter
from statistics import median

from benchmarks.measure import print_header, print_row
from benchmarks.speed import real_time_factor
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.health.endings import TIME_LIMIT
from scenarios.multibody.installation import vehicle_data_file
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from scenarios.vehicles.wheeled.files.hmmwv_overlay import FILES

VEHICLES = "patrol", "sedan", "polaris", "gator"
# The HMMWV's simple engine and transmission, and its tires, which go with any vehicle file
SIMPLE_PARTS = (
    *(f"hmmwv/powertrain/HMMWV_{name}SimpleMap.json" for name in ("Engine", "AutomaticTransmission")),
    FILES[-1],
)
_ROUNDS = 3


def speeds() -> None:
    """In turns, so that a busy machine slows all alike."""
    common = ["terrain=bumpy", "terrain.map_count=2", "driver=waypoints", "episodes=4"]
    cases = {"hmmwv": ("hmmwv", common)} | {name: ("wheeled", [f"vehicle={name}", *common]) for name in VEHICLES}
    rounds = [{name: real_time_factor(*case) for name, case in cases.items()} for _ in range(_ROUNDS)]
    factors = {name: median(each[name] for each in rounds) for name in cases}
    print_header("vehicle", "simulated s per CPU s", "time, the HMMWV's being 1")
    for name, factor in factors.items():
        print_row(name, f"{factor:.0f}", f"{factors['hmmwv'] / factor:.2f}")


def endings(episodes: int, overrides: list[str]) -> None:
    print_header("vehicle", "ended early", "why")
    for name in VEHICLES:
        collection = Collection(
            compose("wheeled", [f"vehicle={name}", "terrain=bumpy", f"episodes={episodes}", *overrides])
        )
        specs = (spec for shard in collection.shards for spec in collection.specs(shard))
        reasons = Counter(
            collection.scene_for(spec).simulate(spec.scenario, lambda _: None).end_reason for spec in specs
        )
        del reasons[TIME_LIMIT]
        print_row(name, f"{reasons.total()} of {episodes}", ", ".join(f"{n} {why}" for why, n in reasons.items()))


def chrono_files(*templates: str) -> list[str]:
    """Those of Chrono's vehicle data that have one of these templates."""
    folder = vehicle_data_file(FILES[0]).parents[2]
    pattern = re.compile(rf'"Template"\s*:\s*"({"|".join(templates)})"'.encode())
    found = (path for path in sorted(folder.rglob("*.json")) if pattern.search(path.read_bytes()))
    return [path.relative_to(folder).as_posix() for path in found]


def files() -> None:
    print_header("file", "result")
    for name in chrono_files("WheeledVehicle"):
        try:
            print_row(name, f"wheelbase {VehicleFiles('custom', name, *SIMPLE_PARTS).parts.handling.wheelbase_m:.2f} m")
        except ValueError as error:
            print_row(name, error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "endings", "files"])
    parser.add_argument("overrides", nargs="*", help="for endings, such as driver=maneuvers")
    parser.add_argument("--episodes", type=int, default=100)
    arguments = parser.parse_args()
    if arguments.what == "endings":
        endings(arguments.episodes, arguments.overrides)
    else:
        speeds() if arguments.what == "speed" else files()


if __name__ == "__main__":
    main()
