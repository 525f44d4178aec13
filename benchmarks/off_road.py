"""How vehicles' episodes end off the road: along routes, and under an untrained agent's actions."""

import argparse
from collections import Counter
from itertools import product

from joblib import Parallel, delayed

from benchmarks.measure import print_header, print_row
from benchmarks.wild_driving import VEHICLES, choice_of, wild_scenario
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.health.endings import BREAKDOWNS, counted

WORLDS = {
    "rocks": "obstacles=rocks",
    "forest": "obstacles=forest terrain=bumpy",
    "arena with rocks": "terrain=arena obstacles=rocks",
    "class G road": "terrain=rough terrain.iso_class=G terrain.length_m=200 terrain.width_m=200",
}
_WILD_S = 20.0


def endings(vehicle: str, world: str, episodes: int, overrides: list[str]) -> list[tuple[str, str, float]]:
    """Each episode's name, end and largest gain of energy. Half follow routes. Rolling over ends none."""
    collector, *choice = choice_of(vehicle)
    keys = *choice, "driver=routes", "driver.speed_mps_range=[2,8]", "scene.end_at=[goal,stuck]"
    collection, found = Collection(compose(collector, [*keys, *world.split(), *overrides])), []
    for number in range(episodes):
        scenario = collection.nth_spec(0).scenario | {"name": f"route_{number}"}
        scenario["driver"] = scenario["driver"] | {"seed": number}
        if number % 2:  # without brakes, from rest
            scenario = wild_scenario("normal", 20, 2 * number - 1, 0.0, _WILD_S)
        try:
            episode = collection.scene.simulate(scenario, lambda _: None)
        except ValueError:
            found.append((scenario["name"], "no start", 0.0))
        else:
            found.append((scenario["name"], episode.end_reason, episode.notes["largest_energy_gain_jpkg"]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--episodes", type=int, default=100, help="of each vehicle in each world")
    parser.add_argument("--vehicles", nargs="+", default=VEHICLES)
    parser.add_argument("--world", help="overrides for one world, in place of the usual four")
    arguments = parser.parse_args()
    worlds = {"yours": arguments.world} if arguments.world else WORLDS
    cases = list(product(arguments.vehicles, worlds))
    results = Parallel(-1, return_as="generator")(
        delayed(endings)(vehicle, worlds[world], arguments.episodes, arguments.overrides) for vehicle, world in cases
    )
    print_header("vehicle", "world", "ends", "energy gain (J/kg)", "broke down")
    for (vehicle, world), found in zip(cases, results, strict=True):
        broken = " ".join(name for name, reason, _ in found if reason in (*BREAKDOWNS, "no start"))
        ends, gain_jpkg = counted(Counter(reason for _, reason, _ in found)), max(gain for _, _, gain in found)
        print_row(vehicle, world, ends, f"{gain_jpkg:.2f}", broken)


if __name__ == "__main__":
    main()
