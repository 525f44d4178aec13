"""What `Record` costs for each step of a long episode, and for each episode of a growing folder."""

import tempfile
import time

from benchmarks.measure import print_header, print_row
from collectors import make_env
from collectors.envs import Record

_STEPS, _EPISODES, _ROUNDS = (4_000, 40_000), 256, 6


def step_time_s(steps: int) -> float:
    with (
        tempfile.TemporaryDirectory() as out,
        Record(make_env("hmmwv", duration_s=3000, control_step_s=0.01), out) as env,
    ):
        env.reset(seed=0)
        started_s = time.process_time()
        for _ in range(steps):
            env.step([0.1, 0.2, 0])
        return (time.process_time() - started_s) / steps


def main() -> None:
    print_header("steps in the episode", "µs for each")
    for steps in _STEPS:
        print_row(f"{steps:,}", f"{1e6 * step_time_s(steps):.0f}")

    print_header("episodes in the folder", "ms for each of one step, with its reset")
    with tempfile.TemporaryDirectory() as out, Record(make_env("hmmwv", duration_s=0.05), out) as env:
        for done in range(0, _ROUNDS * _EPISODES, _EPISODES):
            started_s = time.process_time()
            for number in range(done, done + _EPISODES):
                env.reset(seed=0)
                env.step([number / (_ROUNDS * _EPISODES), 0.2, 0])
            print_row(f"{done + _EPISODES:,}", f"{1e3 * (time.process_time() - started_s) / _EPISODES:.0f}")


if __name__ == "__main__":
    main()
