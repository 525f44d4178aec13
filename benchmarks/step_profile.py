"""Where one step of the core HMMWV goes, while it circles in first gear."""

import ctypes
import time
from typing import Any

import numpy as np

from benchmarks.measure import print_header, print_row
from scenarios import Core
from scenarios.hmmwv.parameters import Build
from scenarios.hmmwv.world import start_world
from scenarios.vehicles.world import Setup
from terrain import Flat

STEP_S, STEPS, BATCH = 0.001, 100_000, 500


def main() -> None:
    setup = Setup(Flat().ground("any"), STEP_S, range(0, STEPS, 10))
    world = start_world(setup, Core().chosen_solver, Build(exact_joints=True), None, lambda _: None)
    system, commands = world.model.system, np.tile([0.2, 0.15, 0.0], (BATCH, 1))

    def batch_s() -> tuple[float, float]:
        system.ResetTimers()
        started_s = time.perf_counter()
        world.advance(commands)
        assert not world.end
        return (time.perf_counter() - started_s) / BATCH, system.GetTimerLSsolve() / BATCH

    whole_s, solver_s = np.median([batch_s() for _ in range(STEPS // BATCH)], axis=0)
    # The kernels alone: abs(0) stands in for the stepper, and reports success.
    call: Any = world.stepper.call
    call.function, call.argument = ctypes.cast(ctypes.CDLL(None).abs, ctypes.c_void_p).value, 0
    chrono_s = whole_s - np.median([batch_s()[0] for _ in range(STEPS // BATCH)])
    parts_s = {
        "Chrono: updating bodies and joints, gathering and scattering state": chrono_s - solver_s,
        "the linear solver": solver_s,
        "force kernels and recording": whole_s - chrono_s,
        "whole step": whole_s,
    }
    print_header("part", "µs", "share")
    for name, part_s in parts_s.items():
        print_row(name, f"{part_s * 1e6:.1f}", f"{part_s / whole_s:.0%}")


if __name__ == "__main__":
    main()
