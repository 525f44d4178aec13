"""The steps of 64 environments, and a planner's rollouts, for each CPU second. It also runs in release 0.2.0."""

import argparse
import time
from pathlib import Path
from statistics import median

import gymnasium
import numpy as np

from benchmarks.measure import print_header, print_row
from collectors import make_env

_MEMBERS, _SAMPLES, _HORIZON = 64, 64, 40
_SENSORS = ["imu_accel_x_mps2", "gnss_x_m", "encoder_fl_radps"]
CASES = {
    "64 HMMWVs": ("steps", "Hmmwv", [], None),
    "the same, with whole episodes and their resets": ("episodes", "Hmmwv", [], None),
    "64 HMMWVs, bumpy and randomised": ("steps", "Hmmwv", ["terrain=bumpy", "randomize=mild"], None),
    "64 HMMWVs that observe three sensors": ("steps", "Hmmwv", ["sensors=consumer"], _SENSORS),
    "64 M113s": ("steps", "M113", [], None),
    "rollouts of 2 s": ("rollouts", "hmmwv", [], None),
}


def _wandering(rng: np.random.Generator, steps: int, count: int) -> np.ndarray:
    """Each has its own gentle steering and throttle."""
    phases = np.arange(steps)[:, None] * rng.uniform(0.02, 0.1, count) + rng.uniform(0, 7, count)
    return np.stack([0.3 * np.sin(phases), 0.3 + 0.15 * np.cos(0.7 * phases), 0 * phases], axis=-1)


def steps_per_s(name: str, overrides: list[str], observe: list[str] | None, steps: int) -> float:
    envs = gymnasium.make_vec(
        f"collectors.envs:ChronoCollect/{name}-v0", _MEMBERS, overrides=overrides, observe=observe
    )
    actions = _wandering(np.random.default_rng(0), steps, _MEMBERS)
    envs.reset(seed=0)
    envs.step(actions[0])
    started_s = time.process_time()
    for each in actions:
        envs.step(each)
    return steps * _MEMBERS / (time.process_time() - started_s)


def rollouts_per_s(name: str) -> float:
    env, actions = make_env(name), _wandering(np.random.default_rng(0), _HORIZON, _SAMPLES).swapaxes(0, 1)
    env.reset(seed=0, options={"start": {"speed_mps": 8}})
    saved, times_s = env.snapshot(), []
    for _ in range(6):
        started_s = time.process_time()
        if hasattr(env, "rollouts"):
            env.rollouts(saved, actions)
        else:
            for sample in actions:
                env.restore(saved)
                for action in sample:
                    env.step(action)
        times_s.append(time.process_time() - started_s)
    return _SAMPLES / median(times_s[1:])


def rate(case: str) -> float:
    kind, name, overrides, observe = CASES[case]
    if kind == "rollouts":
        return rollouts_per_s(name)
    return steps_per_s(name, overrides, observe, 1500 if kind == "episodes" else 200)


def measured(case: str, checkout: Path | None, avx2: bool) -> float:
    """Another checkout runs this same file."""
    from benchmarks.measure import printed_by  # which another checkout may lack

    return printed_by(f"import runpy; print(runpy.run_path({__file__!r})['rate']({case!r}))", checkout, avx2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES), help="default: all")
    parser.add_argument(
        "--release", type=Path, required=True, help="a checkout of another release, to time beside this one"
    )
    parser.add_argument("--avx2", action="store_true", help="compile both as for a processor without AVX-512")
    parser.add_argument("--rounds", type=int, default=3, help="a figure is the median of so many runs")
    arguments = parser.parse_args()
    print_header("work", "for each CPU second", "the release", "x release")
    for case in arguments.cases or CASES:
        checkouts = None, arguments.release
        pairs = [[measured(case, each, arguments.avx2) for each in checkouts] for _ in range(arguments.rounds)]
        ours, theirs = np.median(pairs, axis=0)
        print_row(case, f"{ours:,.0f}", f"{theirs:,.0f}", f"{median(first / second for first, second in pairs):.1f}")


if __name__ == "__main__":
    main()
