"""Where one step of the core HMMWV goes, while it circles in first gear."""

import ctypes
import time

import numpy as np

from benchmarks.measure import print_header, print_row
from scenarios import Core
from scenarios.hmmwv.columns import SAMPLE
from scenarios.hmmwv.forces import new_vehicle, take_steps
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.parameters import BODY, Build, load_parts
from scenarios.vehicles.course import new_course
from terrain import Ground

STEP_S, STEPS, BATCH = 0.001, 100_000, 500


def main() -> None:
    model = Model(load_parts(), Build())
    vehicle, stepper = new_vehicle(model), model.stepper(STEP_S, Core().chosen_solver)
    ground = Ground(np.full((2, 2), -0.5), 1.0, 1.0, friction=0.9)
    recorded = range(0, STEPS, 10)
    memory = new_course(ground, STEP_S, recorded, BODY), stepper.exchange, ground.heights_m
    commands, samples = np.tile([0.2, 0.15, 0.0], (STEPS, 1)), np.zeros(len(recorded), SAMPLE)

    timings_s = []
    for first in range(0, STEPS, BATCH):
        model.system.ResetTimers()
        started_s = time.perf_counter()
        assert take_steps(first, first + BATCH, vehicle, *memory, commands, samples)[0] == first + BATCH
        whole_s, solver_s = (time.perf_counter() - started_s) / BATCH, model.system.GetTimerLSsolve() / BATCH
        timings_s.append((whole_s, solver_s))
    whole_s, solver_s = np.median(timings_s, axis=0)

    # The kernels alone: abs(0) stands in for the stepper, and reports success.
    stepper.exchange.step_function = ctypes.cast(ctypes.CDLL(None).abs, ctypes.c_void_p).value
    stepper.exchange.step_argument = 0
    started_s = time.perf_counter()
    assert take_steps(0, STEPS, vehicle, *memory, commands, samples)[0] == STEPS
    chrono_s = whole_s - (time.perf_counter() - started_s) / STEPS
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
