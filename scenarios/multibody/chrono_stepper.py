"""A stepper that lets Chrono's own integrator take each step."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pychrono as chrono

from collect_base.types import Floats
from scenarios.multibody.assembly import Assembly, wxyz, xyz
from scenarios.multibody.backends import Solver
from scenarios.multibody.exchange import Exchange, StepCall
from scenarios.multibody.installation import native_module
from scenarios.multibody.stepper import Exchanged, Stepper, set_states, states_of

_PUBLISHED_ITERATIONS = 150
# The columns of `Motion.bodies`
_CENTRE, _ROTATION, _VELOCITY = slice(0, 3), slice(3, 7), slice(7, 10)
_ROTATION_RATE, _ACCELERATION = slice(10, 14), slice(14, 17)


class Motion(NamedTuple):
    """All that Chrono carries from step to step in a system without contacts, for all of its parts.

    It is in Chrono's own terms, such as a quaternion's rate, because converting it and back would change last bits.
    """

    bodies: Floats
    shaft_speeds_radps: Floats
    motor_angles_rad: Floats
    node_states: Floats
    # In its first step, Chrono's joints see the motors' new targets. Later they see the last ones.
    has_stepped: bool


class ChronoStepper(Stepper):
    def __init__(self, assembly: Assembly, parts: Exchanged, step_s: float, solver: Solver) -> None:
        super().__init__(assembly, parts)
        bodies, shafts, motors, base, _ = parts
        stepping: Any
        system = assembly.system
        if native := native_module():
            body_indices, shaft_indices = ([part.GetIndex() for part in each] for each in (bodies, shafts))
            record: Any = self.exchange
            arrays = {name: record[name] for name in record.dtype.names}
            arrays |= {name: record[name][: len(bodies)] for name in ("body_states", "body_loads")}
            stepping = native.Stepper(system, body_indices, shaft_indices, list(motors), arrays, step_s)
        else:
            stepping = _SwigStepper(assembly, bodies, shafts, motors, self.exchange, step_s)

        if solver == "direct":
            stepping.use_direct_solver(-1 if base is None else base.GetIndex())
        elif solver == "sparse_lu":
            sparse_lu = chrono.ChSolverSparseLU()
            sparse_lu.LockSparsityPattern(True)
            system.SetSolver(sparse_lu)
        else:
            iterative = chrono.ChSolverBB()
            iterative.SetMaxIterations(_PUBLISHED_ITERATIONS)
            system.SetSolver(iterative)
        stepping.read()
        function, argument = stepping.entry_point()
        self.call, self._stepping = StepCall(function=function, argument=argument), stepping
        self._bodies = bodies

    def step(self) -> None:
        self._stepping.step()

    def read(self) -> None:
        self._stepping.read()

    def move(self, body_states: Floats) -> None:
        set_states(self._bodies, body_states)
        self.restore(self.save())  # which updates the joints

    def raise_failure(self) -> None:
        self._stepping.raise_failure()

    def save(self) -> Motion:
        return Motion(*self._stepping.save())

    def restore(self, saved: Motion) -> None:
        self._stepping.restore(*saved)


class _SwigStepper:
    """What the native stepper does, one PyChrono call at a time."""

    def __init__(
        self,
        assembly: Assembly,
        bodies: Sequence[Any],
        shafts: Sequence[Any],
        motors: Sequence[Any],
        exchange: Exchange,
        step_s: float,
    ) -> None:
        self._system, self._bodies, self._shafts, self._motors = assembly.system, bodies, shafts, motors
        self._all_shafts, self._nodes = assembly.shafts, assembly.nodes  # PyChrono cannot list a system's shafts
        self._exchange, self._step_s = exchange, step_s
        self._accumulators = [body.AddAccumulator() for body in bodies]
        self._failure: BaseException | None = None
        self._has_stepped = False

    def entry_point(self) -> tuple[int | None, int]:
        this = weakref.proxy(self)  # a cycle would keep each episode's system alive until the next collection

        def try_step(_: int) -> int:
            try:
                this.step()
            except BaseException as error:
                this._failure = error
                return 1
            return 0

        self._callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(try_step)
        return ctypes.cast(self._callback, ctypes.c_void_p).value, 0

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def step(self) -> None:
        exchange = self._exchange
        loads = exchange.body_loads[: len(self._bodies)].tolist()
        for body, accumulator, load in zip(self._bodies, self._accumulators, loads, strict=True):
            body.EmptyAccumulator(accumulator)
            body.AccumulateForce(accumulator, chrono.ChVector3d(*load[:3]), body.GetPos(), False)
            body.AccumulateTorque(accumulator, chrono.ChVector3d(*load[3:]), False)
        for node, force_n in zip(self._nodes, exchange.node_forces_n.tolist(), strict=True):
            node.SetForce(chrono.ChVector3d(*force_n))
        # Accumulators act only after an update, and a motor must not see its new target in that update.
        self._system.Update()
        for shaft, torque_nm in zip(self._shafts, exchange.shaft_torques_nm.tolist(), strict=True):
            shaft.SetAppliedLoad(torque_nm)
        for motor, (angle_rad, rate_radps) in zip(self._motors, exchange.motor_targets.tolist(), strict=True):
            motor.SetSetpointAndDerivatives(angle_rad, rate_radps, 0.0)
        if not self._has_stepped:
            self._system.ForceUpdate()
        self._system.DoStepDynamics(self._step_s)
        self._has_stepped = True
        self.read()

    def save(self) -> Motion:
        bodies = [
            (
                *xyz(body.GetPos()),
                *wxyz(body.GetRot()),
                *xyz(body.GetPosDt()),
                *wxyz(body.GetRotDt()),
                *xyz(body.GetPosDt2()),
            )
            for body in self._system.GetBodies()
        ]
        speeds_radps = [shaft.GetPosDt() for shaft in self._all_shafts]
        angles_rad = [motor.GetSetpoint() for motor in self._motors]
        nodes = self._exchange.node_states.flatten()
        return Motion(np.array(bodies), np.array(speeds_radps), np.array(angles_rad), nodes, self._has_stepped)

    def restore(
        self, bodies: Floats, speeds_radps: Floats, angles_rad: Floats, nodes: Floats, has_stepped: bool
    ) -> None:
        if has_stepped and not self._system.GetNumSteps():
            self.step()
        self._has_stepped = has_stepped
        for body, row in zip(self._system.GetBodies(), bodies.tolist(), strict=True):
            body.SetPos(chrono.ChVector3d(*row[_CENTRE]))
            body.SetRot(chrono.ChQuaterniond(*row[_ROTATION]))
            body.SetPosDt(chrono.ChVector3d(*row[_VELOCITY]))
            body.SetRotDt(chrono.ChQuaterniond(*row[_ROTATION_RATE]))
            body.SetPosDt2(chrono.ChVector3d(*row[_ACCELERATION]))
        for shaft, speed_radps in zip(self._all_shafts, speeds_radps.tolist(), strict=True):
            shaft.SetPosDt(speed_radps)
        for motor, angle_rad in zip(self._motors, angles_rad.tolist(), strict=True):
            motor.SetSetpointAndDerivatives(angle_rad, 0.0, 0.0)
        for node, row in zip(self._nodes, nodes.reshape(-1, 6).tolist(), strict=True):
            node.SetPos(chrono.ChVector3d(*row[:3]))
            node.SetPosDt(chrono.ChVector3d(*row[3:]))
        self.read()

    def read(self) -> None:
        for row, node in zip(self._exchange.node_states, self._nodes, strict=True):
            row[:] = *xyz(node.GetPos()), *xyz(node.GetPosDt())
        self._exchange.body_states[: len(self._bodies)].flat[:] = states_of(self._bodies)
        self._exchange.shaft_speeds_radps[:] = [shaft.GetPosDt() for shaft in self._shafts]
