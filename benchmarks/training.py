"""Train Stable-Baselines3's PPO on each ready task, with its default settings, and count its successes."""

import argparse
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO

from benchmarks.measure import print_header, print_row
from collectors.envs.tasks import TASKS

_TRIALS, _TRIAL_SEED = 50, 10_000


def tried(model: PPO, name: str) -> tuple[float, float]:
    """Its share of successes and its mean return, on goals that it has not trained on."""
    env, outcomes = gymnasium.make(name), []
    for trial in range(_TRIALS):
        (seen, info), total = env.reset(seed=_TRIAL_SEED + trial), 0.0
        while not info["end_reason"]:
            seen, reward, _, _, info = env.step(model.predict(seen, deterministic=True)[0])
            total += float(reward)
        outcomes.append((info["is_success"], total))
    successes, total = np.mean(outcomes, axis=0)
    return successes, total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", choices=list(TASKS), help="default: all")
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print_header("task", "steps", "CPU seconds", "successes", "return, of 20")
    for task in arguments.tasks or TASKS:
        name, started_s = f"ChronoCollect/{task}-v0", time.process_time()
        model = PPO("MlpPolicy", name, seed=arguments.seed).learn(arguments.steps)
        spent_s, (successes, total) = time.process_time() - started_s, tried(model, name)
        print_row(task, f"{model.num_timesteps:,}", f"{spent_s:.0f}", f"{successes:.0%}", f"{total:.1f}")


if __name__ == "__main__":
    main()
