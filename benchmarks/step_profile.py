"""Where one step of the HMMWV goes, while it circles in first gear."""

import time

import numba
import numpy as np

from benchmarks.measure import print_header, print_row
from scenarios.multibody.backends import Solver, best_for_chrono
from scenarios.multibody.exchange import StepCall, integrate
from scenarios.vehicles.running.spawn import spawn
from scenarios.vehicles.running.support import Support
from scenarios.vehicles.running.world import Setup
from scenarios.vehicles.wheeled.files.hmmwv_overlay import hmmwv_parts
from scenarios.vehicles.wheeled.files.parts import Build
from scenarios.vehicles.wheeled.world import WheeledDesign
from terrain import Flat

STEP_S, STEPS, BATCH = 0.001, 100_000, 500


@numba.njit
def _only_step(call: StepCall) -> None:
    for _ in range(BATCH):
        integrate(call)


def step_times_s(solver: Solver) -> tuple[float, float]:
    """The whole step's, and the stepper's."""
    setup = Setup(Support(Flat().ground("any")), STEP_S, range(0, STEPS, 10))
    design = WheeledDesign(solver, hmmwv_parts(published=False), Build())
    spawn(world := design.world(setup), design.poses_at_rest(), None, 0.0, lambda _: None)
    commands = np.tile([0.2, 0.15, 0.0], (BATCH, 1))

    def batch_s() -> tuple[float, float]:
        saved = world.stepper.save()
        world.stepper.exchange.body_loads[:] = 0
        started_s = time.perf_counter()
        _only_step(world.stepper.call)
        stepper_s = time.perf_counter() - started_s
        world.stepper.restore(saved)
        started_s = time.perf_counter()
        world.advance(commands)
        assert not world.end
        return time.perf_counter() - started_s, stepper_s

    return np.median([batch_s() for _ in range(STEPS // BATCH)], axis=0) / BATCH


def main() -> None:
    print_header("solver", "stepper (µs)", "forces, checks and rows (µs)", "whole step (µs)")
    for solver in (best_for_chrono(), "compiled"):
        whole_s, stepper_s = step_times_s(solver)
        print_row(solver, *(f"{each_s * 1e6:.1f}" for each_s in (stepper_s, whole_s - stepper_s, whole_s)))


if __name__ == "__main__":
    main()
