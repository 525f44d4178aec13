"""What steps an assembled system under the loads in an exchange record."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pychrono as chrono

from collect_base.types import Floats
from scenarios.multibody.assembly import Assembly, wxyz, xyz
from scenarios.multibody.exchange import (
    ACCELERATION,
    ANGULAR_VELOCITY,
    BODY_STATE_SIZE,
    CENTRE,
    ROTATION,
    VELOCITY,
    Exchange,
    StepCall,
)


class Exchanged(NamedTuple):
    """The parts that have a row in the exchange. `motors` are setpoint functions, in the order of their joints.

    `base` is the free body that most joints end on. With `body_rows`, one compiled kernel serves any fewer bodies.
    """

    bodies: Sequence[Any]
    shafts: Sequence[Any] = ()
    motors: Sequence[Any] = ()
    base: Any = None
    body_rows: int = 0


class Stepper(ABC):
    """`step()`, or `integrate(call)` in a kernel, applies the loads for one step and refreshes the states."""

    call: StepCall

    def __init__(self, assembly: Assembly, parts: Exchanged) -> None:
        rows = max(len(parts.bodies), parts.body_rows)
        self.exchange = Exchange(
            body_states=np.zeros((rows, BODY_STATE_SIZE)),
            shaft_speeds_radps=np.zeros(len(parts.shafts)),
            body_loads=np.zeros((rows, 6)),
            shaft_torques_nm=np.zeros(len(parts.shafts)),
            motor_targets=np.zeros((len(parts.motors), 2)),
            node_states=np.zeros((len(assembly.nodes), 6)),
            node_forces_n=np.zeros((len(assembly.nodes), 3)),
        )
        # The rows that have a body
        self.body_states = self.exchange.body_states[: len(parts.bodies)]

    @abstractmethod
    def step(self) -> None: ...

    @abstractmethod
    def read(self) -> None:
        """Go on from the poses and speeds that Chrono's objects have been given."""

    @abstractmethod
    def move(self, body_states: Floats) -> None:
        """Go on from these."""

    @abstractmethod
    def save(self) -> Any: ...

    @abstractmethod
    def restore(self, saved: Any) -> None: ...

    def write(self) -> None:
        """Bring Chrono's objects up to date, if Chrono does not take the steps."""
        return

    def raise_failure(self) -> None:
        """That of the last step which a kernel asked for."""
        return


def states_of(bodies: Sequence[Any]) -> list[tuple[float, ...]]:
    return [
        (
            *xyz(body.GetPos()),
            *wxyz(body.GetRot()),
            *xyz(body.GetPosDt()),
            *xyz(body.GetAngVelParent()),
            *xyz(body.GetPosDt2()),
        )
        for body in bodies
    ]


def set_states(bodies: Sequence[Any], states: Floats) -> None:
    for body, row in zip(bodies, states.tolist(), strict=True):
        body.SetPos(chrono.ChVector3d(*row[CENTRE]))
        body.SetRot(chrono.ChQuaterniond(*row[ROTATION]))
        body.SetPosDt(chrono.ChVector3d(*row[VELOCITY]))
        body.SetAngVelParent(chrono.ChVector3d(*row[ANGULAR_VELOCITY]))
        body.SetPosDt2(chrono.ChVector3d(*row[ACCELERATION]))
