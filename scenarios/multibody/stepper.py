"""Step a Chrono system under the loads in an exchange record."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import pychrono as chrono

from scenarios.multibody.assembly import wxyz, xyz
from scenarios.multibody.backends import Solver
from scenarios.multibody.exchange import new_exchange
from scenarios.multibody.installation import native_module

_PUBLISHED_ITERATIONS = 150


class Stepper:
    """`step()`, or `advance(exchange)` in a kernel, applies the loads for one step and refreshes the states.

    The exchange has a row for each of `bodies`, `shafts` and `motors` (setpoint functions), in their order.
    `base` is the free body that most joints end on.
    """

    def __init__(
        self,
        system: Any,
        bodies: Sequence[Any],
        shafts: Sequence[Any],
        motors: Sequence[Any],
        base: Any,
        step_s: float,
        solver: Solver,
    ) -> None:
        self.exchange = new_exchange(len(bodies), len(shafts), len(motors))
        backend: Any
        if native := native_module():
            body_indices, shaft_indices = ([part.GetIndex() for part in parts] for parts in (bodies, shafts))
            backend = native.Stepper(system, body_indices, shaft_indices, list(motors), self.exchange, step_s)
        else:
            backend = _SwigStepper(system, bodies, shafts, motors, self.exchange, step_s)

        if solver == "direct":
            backend.use_direct_solver(-1 if base is None else base.GetIndex())
        elif solver == "sparse_lu":
            sparse_lu = chrono.ChSolverSparseLU()
            sparse_lu.LockSparsityPattern(True)
            system.SetSolver(sparse_lu)
        else:
            iterative = chrono.ChSolverBB()
            iterative.SetMaxIterations(_PUBLISHED_ITERATIONS)
            system.SetSolver(iterative)
        backend.read()
        self.exchange.step_function, self.exchange.step_argument = backend.entry_point()
        self.step: Callable[[], None] = backend.step
        self.raise_failure: Callable[[], None] = backend.raise_failure


class _SwigStepper:
    """What the native stepper does, one PyChrono call at a time."""

    def __init__(
        self,
        system: Any,
        bodies: Sequence[Any],
        shafts: Sequence[Any],
        motors: Sequence[Any],
        exchange: Any,
        step_s: float,
    ) -> None:
        self._system, self._bodies, self._shafts, self._motors = system, bodies, shafts, motors
        self._exchange, self._step_s = exchange, step_s
        self._accumulators = [body.AddAccumulator() for body in bodies]
        self._failure: BaseException | None = None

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
        for body, accumulator, load in zip(self._bodies, self._accumulators, exchange.body_loads.tolist(), strict=True):
            body.EmptyAccumulator(accumulator)
            body.AccumulateForce(accumulator, chrono.ChVector3d(*load[:3]), body.GetPos(), False)
            body.AccumulateTorque(accumulator, chrono.ChVector3d(*load[3:]), False)
        # Accumulators act only after an update, and a motor must not see its new target in that update.
        self._system.Update()
        for shaft, torque_nm in zip(self._shafts, exchange.shaft_torques_nm.tolist(), strict=True):
            shaft.SetAppliedLoad(torque_nm)
        for motor, (angle_rad, rate_radps) in zip(self._motors, exchange.motor_targets.tolist(), strict=True):
            motor.SetSetpointAndDerivatives(angle_rad, rate_radps, 0.0)
        self._system.DoStepDynamics(self._step_s)
        self.read()

    def read(self) -> None:
        self._exchange.body_states[:] = [
            (
                *xyz(body.GetPos()),
                *wxyz(body.GetRot()),
                *xyz(body.GetPosDt()),
                *xyz(body.GetAngVelParent()),
                *xyz(body.GetPosDt2()),
            )
            for body in self._bodies
        ]
        self._exchange.shaft_speeds_radps[:] = [shaft.GetPosDt() for shaft in self._shafts]
