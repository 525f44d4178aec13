"""An environment's speed beside the collector's, on the same episodes, and what a snapshot and a restore take."""

import argparse
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import print_header, print_row
from collectors import make_env
from collectors.envs.env import ChronoEnv
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.episode import EpisodeWriter


class Case(NamedTuple):
    """The drivers are open loop, under which a collector is fastest."""

    command: str
    episodes: int
    control_step_s: float = 0.05
    observe: list[str] | None = None


_TABLE = "tabletop driver.frames_range=[100,100]"
CASES = {
    "HMMWV": Case("hmmwv driver=ou", 3),
    "HMMWV, bumpy, patch": Case("hmmwv driver=ou terrain=bumpy channels=[terrain]", 3, observe=["terrain_patch_m"]),
    "HMMWV, sensors": Case("hmmwv driver=ou sensors=consumer", 3, observe=["imu_accel_x_mps2", "gnss_x_m"]),
    "HMMWV, SCM soil": Case("hmmwv terrain=scm driver=ou driver.duration_s=20 driver.warmup_s=0", 1),
    "HMMWV, SPH soil": Case("hmmwv terrain=crm driver=ou driver.duration_s=3 driver.warmup_s=0", 1),
    "M113": Case("m113 driver=ou", 6),
    "arm": Case("arm driver=coverage", 6, 0.04),
    "tabletop": Case(f"{_TABLE} cameras=none", 2, 0.04),
    "tabletop, pictures": Case(_TABLE, 1, 0.04, ["ego", "side_1", "side_2", "contact_splat"]),
}


def measure(name: str, case: Case, out: str) -> None:
    collector, *overrides = case.command.split()
    overrides += [f"episodes={case.episodes + 1}", f"out={out}"]
    collection = Collection(compose(collector, overrides))
    env = make_env(collector, *overrides, observe=case.observe, control_step_s=case.control_step_s)
    write, factors = EpisodeWriter(collection.open_folder(), {}), []
    for number, spec in enumerate(collection.specs(0)):
        started_s = time.process_time()
        collected = write(spec, lambda _: None)["simulated_s"], time.process_time() - started_s
        table = pq.read_table(next(Path(out).rglob(f"{spec.episode_id}.parquet")))
        factors.append((collected, _stepped(env, number, table)))
    # The first episode pays for imports and for loading kernels.
    collecting, stepping = np.divide(*np.sum(factors[1:], axis=0).T)

    env.reset(seed=0)
    still = np.zeros(len(env.action_columns))
    for _ in range(round(1 / case.control_step_s)):
        env.step(still)
    saved = env.snapshot()
    snapshot_s = np.median(timeit.repeat(env.snapshot, number=1, repeat=9))
    restore_s = np.median(timeit.repeat(lambda: env.restore(saved), lambda: env.step(still), number=1, repeat=9))
    speeds = f"{collecting:.3g}", f"{stepping:.3g}", f"{stepping / collecting:.2f}"
    print_row(name, f"{1 / case.control_step_s:g}", *speeds, f"{snapshot_s * 1e3:.2g}", f"{restore_s * 1e3:.3g}")


def _stepped(env: ChronoEnv, number: int, table: pa.Table) -> tuple[float, float]:
    """The seconds simulated, and those taken, from the reset on."""
    times_s = table["time_s"].to_numpy()
    rows = np.searchsorted(times_s, np.arange(times_s[0], times_s[-1], env.control_step_s) - 1e-9)
    actions = np.column_stack([table[name] for name in env.action_columns])[rows]
    started_s = time.process_time()
    env.reset(options={"episode": number})
    for action in actions:
        if env.step(action)[4]["end_reason"]:
            break
    attempt = env.attempt
    warm_up_s = attempt.ticks.start * env.collection.scene.tick_s
    return warm_up_s + len(attempt.steps) * env.control_step_s, time.process_time() - started_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES), help="default: all")
    print_header("scene", "Hz", "collector, x real time", "environment", "share", "snapshot (ms)", "restore (ms)")
    for name in parser.parse_args().cases or CASES:
        with tempfile.TemporaryDirectory() as out:
            measure(name, CASES[name], out)


if __name__ == "__main__":
    main()
