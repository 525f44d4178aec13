"""A running vehicle of our own assembly, whose whole state can be saved."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from collect_base.jit import with_fixed_types
from collect_base.records import Row, bytes_of, plain
from collect_base.types import Floats, Json, Structured
from scenarios.health.statuses import RUNNING
from scenarios.multibody.assembly import Assembly, Pose
from scenarios.multibody.stepper import Stepper
from scenarios.multibody.watch import Ledger, ledger_notes
from scenarios.vehicles.body import Body
from scenarios.vehicles.checks import Margins, margin_notes
from scenarios.vehicles.world import History, Setup, VehicleWorld
from scenarios.world import End


class _State(Protocol):
    ledger: Ledger
    margins: Margins


class Snapshot(NamedTuple):
    tick: int
    end: End | None
    last_command: Floats
    motion: Any
    kernel_state: bytes
    history: History


class CoreWorld(VehicleWorld):
    """`kernel` does the work of `_take_steps`. It takes the first step, that method's arguments, the `records` of
    parameters, state and scratch, the course, the ground's heights and frictions, the exchange and the step call.
    """

    SAVES_STATE = True
    # The chassis is the model's first body. Its reference point is given from its centre of mass.
    origin_m: Floats
    wheel_centres_m: Floats

    def __init__(
        self,
        setup: Setup,
        row: type[Row],
        body: Body,
        model: Assembly,
        stepper: Stepper,
        kernel: Callable[..., tuple[int, int, int]],
        records: tuple[Any, Any, Any],
    ) -> None:
        super().__init__(setup, row, body)
        self.assembly, self.stepper, self._kernel = model, stepper, with_fixed_types(kernel)
        self._state: _State = records[1]
        self._state_bytes = bytes_of(records[1])
        self._memory = (
            *map(plain, (*records, self.course)),
            setup.ground.heights_m,
            np.ascontiguousarray(setup.ground.frictions.values, float),
            plain(stepper.exchange),
            plain(stepper.call),
        )

    @abstractmethod
    def spin_up(self, speed_mps: float) -> None:
        """Turn all that turns when the vehicle cruises at this speed."""

    def place(self, poses: Sequence[Pose], reference: Any) -> None:
        self.assembly.place(poses, reference)
        self.stepper.read()

    def clear_health(self) -> None:
        """After a push from outside."""
        self._state.ledger, self._state.margins = Ledger(), Margins()

    def notes(self) -> Json:
        return margin_notes(self._state.margins) | ledger_notes(self._state.ledger)

    def snapshot(self) -> Any:
        motion, state = self.stepper.save(), self._state_bytes.tobytes()
        return Snapshot(self.tick, self.end, self.last_command, motion, state, self._history())

    def restore(self, saved: Any) -> bool:
        self.tick, self.end, self.last_command = saved.tick, saved.end, saved.last_command
        self._state_bytes[:] = np.frombuffer(saved.kernel_state, np.uint8)
        self.stepper.restore(saved.motion)
        self._recall(saved.history)
        return True

    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        before = self._state_bytes.copy() if only_look else None
        step, taken, status = self._kernel(self.tick, commands, only_look, rows, *self._memory)
        if before is not None:
            self._state_bytes[:] = before
        elif status == RUNNING and step < self.tick + len(commands):
            self.stepper.raise_failure()
        return step, taken, status
