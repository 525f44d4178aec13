"""A stepper that reads Chrono's system once, and then takes its steps without it."""

import functools
from typing import Any, cast

import numpy as np

from collect_base.records import Parameters, State, bytes_of
from collect_base.types import Floats
from scenarios.multibody.assembly import Assembly
from scenarios.multibody.compiled.in_lanes import write_step
from scenarios.multibody.compiled.machine_code import Program, compiled
from scenarios.multibody.compiled.mechanism import Structure, read_mechanism
from scenarios.multibody.compiled.step import traced_step
from scenarios.multibody.exchange import StepCall
from scenarios.multibody.stepper import Exchanged, Stepper, set_states, states_of


class _Hidden(State):
    """As in Chrono, joints see the motors' new targets in the first step, and later the last ones."""

    all_speeds_radps: Floats
    motor_angles_rad: Floats
    has_stepped: Floats = np.zeros(1)


class _Prepared(Parameters):
    prepared: Floats


class CompiledStepper(Stepper):
    """All bodies must be exchanged. It knows nothing of contacts.

    A kernel's lanes get its `records` in place of `call`, and `write_step` in place of `integrate`.
    """

    def __init__(self, assembly: Assembly, parts: Exchanged, step_s: float) -> None:
        super().__init__(assembly, parts)
        self._bodies = parts.bodies
        self._shafts = list({id(shaft): shaft for shaft in [*parts.shafts, *assembly.shafts]}.values())
        self.structure, sizes = read_mechanism(assembly, parts._replace(shafts=self._shafts), len(parts.shafts), step_s)
        self._program = _program(self.structure)
        self._hidden = _Hidden(
            all_speeds_radps=np.zeros(len(self._shafts)), motor_angles_rad=np.zeros(len(parts.motors))
        )
        prepared = _Prepared(prepared=np.zeros(self._program.prepared_size))
        self.records = cast(tuple[Any, ...], (self.exchange, self._hidden, prepared))
        self.write_step = functools.partial(write_step, self._program.plan)
        self._arrays: dict[str, Any] = {"sizes": sizes}
        self._arrays |= {name: record[name] for record in self.records for name in record.dtype.names}
        self._addresses = np.array([self._arrays[name].ctypes.data for name in self._program.arrays], np.uintp)
        self._argument = self._addresses.ctypes.data
        self._carried = self._arrays["body_states"], self._arrays["shaft_speeds_radps"], bytes_of(self._hidden)
        self.call = StepCall(function=self._program.run_address, argument=self._argument)
        self._program.prepare(self._argument)
        self.read()

    def step(self) -> None:
        self._program.run(self._argument)

    def read(self) -> None:
        speeds_radps = [shaft.GetPosDt() for shaft in self._shafts]
        self.body_states[:] = states_of(self._bodies)
        self.exchange.shaft_speeds_radps[:] = speeds_radps[: len(self.exchange.shaft_speeds_radps)]
        self._hidden.all_speeds_radps[:] = speeds_radps

    def move(self, body_states: Floats) -> None:
        self.body_states[:] = body_states

    def save(self) -> list[Any]:
        return [each.copy() for each in self._carried]

    def restore(self, saved: list[Any]) -> None:
        for ours, theirs in zip(self._carried, saved, strict=True):
            ours[:] = theirs

    def write(self) -> None:
        set_states(self._bodies, self.body_states)
        for shaft, speed_radps in zip(self._shafts, self._hidden.all_speeds_radps.tolist(), strict=True):
            shaft.SetPosDt(speed_radps)


@functools.cache
def _program(structure: Structure) -> Program:
    return compiled(traced_step(structure))
