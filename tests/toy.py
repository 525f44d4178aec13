"""A scene without physics and with columns of its own, for tests of the runner, the store and the tools.

With TOY_FAULTS set to a folder, a file there named after an episode says how it misbehaves, a line for each attempt.
Attempts are logged there, and every episode waits while a file named `hold` exists.
"""

import ctypes
import os
import signal
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic.dataclasses import dataclass

from collect_base import compiling
from collect_base.kernel_cache import KernelCache
from drivers.scenario import DrivingScenario
from scenarios import Episode, Scene, Simulation
from scenarios.scene import declared_schema

COLUMNS = ["action_push", "pos_x_m", "pos_y_m", "level_m"]


@dataclass(frozen=True)
class Toy(Scene):
    terrain: Any
    engine: Any
    simulation: Simulation
    exact_joints: bool

    def schema(self):
        return declared_schema(["episode_id", "scenario_family", "split"], COLUMNS)

    def checked_scenario(self, scenario):
        return DrivingScenario.model_validate(scenario).model_dump(mode="json", exclude_none=True)

    def planned_rows(self, scenario):
        return len(self.simulation.recorded_steps(scenario["warmup_s"], scenario["duration_s"]))

    def assets(self):
        return self.terrain.assets()

    def ground(self, episode_id):
        return self.terrain.ground(episode_id)

    def simulate(self, scenario, progress):
        steps = self.simulation.recorded_steps(scenario["warmup_s"], scenario["duration_s"])
        noise = np.random.default_rng(zlib.crc32(scenario["name"].encode())).normal(size=(len(COLUMNS), len(steps)))
        columns = {"time_s": np.array(steps) * self.simulation.step_size_s}
        columns |= dict(zip(COLUMNS, noise.cumsum(axis=1), strict=True))
        if "TOY_FAULTS" in os.environ:
            _misbehave(Path(os.environ["TOY_FAULTS"]), scenario["name"], columns, progress)
        notes = {key: scenario[key] for key in ("duration_s", "warmup_s")} | self.ground(scenario["name"]).notes
        return Episode(columns, "time_limit", scenario["duration_s"], notes)


def _misbehave(folder, name, columns, progress):
    with (folder / "attempts").open("a") as log:
        log.write(f"{name}\n")
    while (folder / "hold").exists():
        progress(0.0)
        time.sleep(0.05)
    faults = (folder / name).read_text().split() if (folder / name).exists() else []
    if faults:
        (folder / name).write_text("\n".join(faults[1:]))
    match faults[:1]:
        case ["segfault"]:
            ctypes.string_at(0)
        case ["kill"]:
            os.kill(os.getpid(), signal.SIGKILL)
        case ["hang"]:
            ctypes.PyDLL(None).sleep(600)  # holds the GIL, as Chrono would
        case ["raise"]:
            raise RuntimeError("the toy broke")
        case ["compile" | "compile_in_vain" as fault]:
            KernelCache("", (folder if fault == "compile" else folder / "missing",)).write("kernel", bytes(2**22))
            progress(0.0)
            compiling._QUIET_S = 0.0
            with suppress(BaseException):  # as a user's scene may
                progress(0.0)
        case ["nan"]:
            columns["level_m"][7] = np.nan
        case ["overflow"]:
            columns["level_m"][7] = 1e300
        case ["spike"]:
            columns["level_m"][7] = 1e6
        case ["other_processor"]:
            columns["level_m"] += 1e-3
