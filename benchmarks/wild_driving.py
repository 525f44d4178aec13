"""How vehicles' episodes end under an untrained agent's actions, and under steering from lock to lock."""

import argparse
from collections import Counter
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from benchmarks.measure import print_header, print_row
from collect_base.types import Json
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.health.endings import TIME_LIMIT, counted
from scenarios.vehicles.wheeled.files.choice import VehicleFiles

VEHICLES = "hmmwv", "patrol", "sedan", "polaris", "gator", "m113"
KINDS, RATES_HZ, TERRAINS = ("normal", "lock_to_lock"), (20, 100), ("flat", "bumpy")


def choice_of(vehicle: str) -> list[str]:
    """Its collector, and the overrides that choose it there."""
    return ["m113"] if vehicle == "m113" else ["wheeled", f"vehicle={vehicle}"]


def wild_scenario(kind: str, rate_hz: int, number: int, fastest_mps: float, duration_s: float) -> Json:
    """Drawn brakes keep a vehicle slow, so every other episode starts at speed, and of those half never brake."""
    rng, count = np.random.default_rng([KINDS.index(kind), rate_hz, number]), round(duration_s * rate_hz)
    steering, throttle, braking = rng.standard_normal((3, count))
    if kind == "lock_to_lock":
        steering = (-1.0) ** np.arange(count) if number % 3 else np.sign(steering)
    controls = {"steering": steering, "throttle": throttle, "braking": braking * (number % 4 != 1)}
    driver = {
        name: {"kind": "hold", "points": np.column_stack([np.arange(count) / rate_hz, values]).tolist()}
        for name, values in controls.items()
    }
    start = {"start": {"speed_mps": rng.uniform(0, fastest_mps)}} if number % 2 else {}
    return {"name": f"{kind}_{number}", "duration_s": duration_s, "warmup_s": 0.0, "driver": driver, **start}


def _top_speed_mps(vehicle: str) -> float:
    return 17.6 if vehicle == "m113" else VehicleFiles(vehicle).parts.handling.top_speed_mps


def endings(
    vehicle: str, terrain: str, kind: str, rate_hz: int, episodes: int, duration_s: float, overrides: list[str]
) -> list[tuple[str, float, float]]:
    """Each episode's end, and its largest gain of energy and gap in a joint."""
    collector, *choice = choice_of(vehicle)
    scene = Collection(compose(collector, [*choice, f"terrain={terrain}", *overrides])).scene
    fastest_mps = min(0.85 * _top_speed_mps(vehicle), 20.0)
    scenarios = (wild_scenario(kind, rate_hz, number, fastest_mps, duration_s) for number in range(episodes))
    return [
        (each.end_reason, each.notes["largest_energy_gain_jpkg"], each.notes["largest_joint_gap_m"])
        for each in (scene.simulate(scenario, lambda _: None) for scenario in scenarios)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--episodes", type=int, default=200, help="of each vehicle, terrain, kind and rate")
    parser.add_argument("--duration", type=float, default=15.0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--vehicles", nargs="+", default=VEHICLES)
    parser.add_argument("--terrains", nargs="+", default=TERRAINS)
    arguments = parser.parse_args()
    print_header("vehicle", "episodes", "ended early", "energy gain (J/kg)", "joint gap (mm)")
    for vehicle in arguments.vehicles:
        cases = Parallel(arguments.jobs)(
            delayed(endings)(vehicle, *case, arguments.episodes, arguments.duration, arguments.overrides)
            for case in product(arguments.terrains, KINDS, RATES_HZ)
        )
        reasons, gains_jpkg, gaps_m = zip(*(each for case in cases for each in case), strict=True)
        early = counted(Counter(reason for reason in reasons if reason != TIME_LIMIT)) or "none"
        print_row(vehicle, f"{len(reasons):,}", early, f"{max(gains_jpkg):.2f}", f"{1000 * max(gaps_m):.2f}")


if __name__ == "__main__":
    main()
