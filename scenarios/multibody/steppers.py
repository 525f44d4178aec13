"""The stepper for each choice of `engine.solver`."""

from scenarios.multibody.assembly import Assembly
from scenarios.multibody.backends import Solver
from scenarios.multibody.chrono_stepper import ChronoStepper
from scenarios.multibody.compiled.stepper import CompiledStepper
from scenarios.multibody.stepper import Exchanged, Stepper


def new_stepper(assembly: Assembly, parts: Exchanged, step_s: float, solver: Solver) -> Stepper:
    if solver == "compiled":
        return CompiledStepper(assembly, parts, step_s)
    return ChronoStepper(assembly, parts, step_s, solver)
