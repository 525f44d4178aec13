"""A running vehicle of our own assembly, whose whole state can be saved."""

import functools
import math
import zlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from collect_base.jit import with_fixed_types
from collect_base.quaternions import rotate
from collect_base.records import Row, bytes_of, with_handles
from collect_base.types import Floats, Json, Structured
from drivers.route import Route
from scenarios.health.statuses import RUNNING, WAS_PIERCED
from scenarios.multibody.assembly import Assembly, Pose, ch_vector, frame, xyz
from scenarios.multibody.exchange import ANGULAR_VELOCITY, CENTRE, ROTATION, VELOCITY, Exchange, StepCall
from scenarios.multibody.watch import Ledger, ledger_notes
from scenarios.vehicles.body import Body, Corners
from scenarios.vehicles.contact.hull import new_hull, shape_of
from scenarios.vehicles.running.checks import Margins, margin_notes
from scenarios.vehicles.running.history import History
from scenarios.vehicles.running.site import new_bounds
from scenarios.vehicles.running.spares import Built, give_back
from scenarios.vehicles.running.world import Setup, VehicleWorld
from scenarios.world import End

# At the start a load may be so many times the usual. To get there, the vehicle is lifted by at most this at once.
MOST_LOADS, _LARGEST_LIFT_M = 3.0, 0.03


class Machine[P, S, W](NamedTuple):
    """A vehicle as its kernel has it: its `Parameters`, `State` and `Scratch`, and the way to its stepper."""

    vehicle: P
    state: S
    work: W
    exchange: Exchange
    call: StepCall


class Snapshot(NamedTuple):
    tick: int
    end: End | None
    last_command: Floats
    motion: Any
    kernel_state: bytes
    support: object
    history: History
    # For a world with other physics: where the chassis has its reference point, and the heights' checksum
    origin_m: Floats
    ground: int


class CoreWorld(VehicleWorld):
    """`kernel` does the work of `_take_steps`. It takes the first step and that method's arguments, and then the
    machine, the site and the support's record. The machine's state is `Watched`, and its parameters have a `hull` and a
    `watch`.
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
        own: Built[Any],
        kernel: Callable[..., tuple[int, int, int]],
        state: Any,
        work: Any,
    ) -> None:
        super().__init__(setup, row, body)
        self.assembly: Assembly = own.model
        self.stepper, self._kernel, self._own = own.stepper, with_fixed_types(kernel), [own]
        machine = Machine(own.vehicle, state, work, own.stepper.exchange, own.stepper.call)
        self._state, self.state_bytes = machine.state, bytes_of(machine.state)
        self._machine, self._site = with_handles(machine), with_handles(self.site)
        self.kernel, self.machine = kernel, machine
        self._vehicle, self.journey = machine.vehicle, machine.state.journey

    def take_route(self, route: Route) -> None:
        super().take_route(route)
        self._site = with_handles(self.site)

    def close(self) -> None:
        """It must not be used again."""
        super().close()
        while self._own:
            give_back(self._own.pop())

    @abstractmethod
    def spin_up(self, speed_mps: float) -> None:
        """Turn all that turns when the vehicle cruises at this speed."""

    def place(self, poses: Sequence[Pose], reference: Any) -> None:
        self.assembly.place(poses, reference)
        self.stepper.read()

    def rest_in(self, poses: Sequence[Pose]) -> None:
        """Poses in which it stands settled."""
        self.place(poses, frame((0, 0, 0)))

    def lift_for_rigid_wheels_m(self, radius_m: float) -> float:
        """How much higher it stands on them than in its poses at rest."""
        return 0.0

    def overlap_m(self) -> float:
        """How far it is pressed into anything, beyond what it may be when it is set down."""
        if not self.setup.support.CAN_BE_PROBED:
            return 0.0
        _, taken, status = self._take_steps(self.last_command[None], True, self.rows)
        if not taken:
            return _LARGEST_LIFT_M * (status == WAS_PIERCED)
        body_m = load_n(self.rows[0]["contact_body"]) / self._vehicle.hull.stiffness_npm
        return min(max(self._running_gears_overlap_m(self.rows[0]), body_m, 0.0), _LARGEST_LIFT_M)

    def is_crushed(self) -> bool:
        """Whether the way to a rolling start has pushed its body into something."""
        self._take_steps(self.last_command[None], True, self.rows)
        return load_n(self.rows[0]["contact_body"]) > MOST_LOADS * self.assembly.weight_n

    def position_m(self) -> tuple[float, float, float]:
        """Of its reference point, even where the present moment has no row."""
        self.stepper.write()
        return xyz(self.assembly.bodies[0].TransformPointLocalToParent(ch_vector(self.origin_m)))

    def clear_health(self) -> None:
        """After a push from outside."""
        self._state.ledger, self._state.margins = Ledger(), Margins()

    def notes(self) -> Json:
        return margin_notes(self._state.margins) | ledger_notes(self._state.ledger) | self.setup.support.notes()

    def snapshot(self) -> Snapshot:
        motion, state, support = self.stepper.save(), self.state_bytes.tobytes(), self.setup.support.snapshot()
        history, moment = self._history.snapshot(), (self.tick, self.end, self.last_command)
        return Snapshot(*moment, motion, state, support, history, self.origin_m.copy(), self._ground_checksum)

    def restore(self, saved: Snapshot) -> bool:
        self._restore_vehicle(saved)
        self.setup.support.restore(saved.support)
        return True

    def adopt(self, saved: Snapshot) -> None:
        """Another payload moves the centre of mass within the chassis, which stays where it is."""
        if saved.ground != self._ground_checksum:
            raise ValueError("its ground has other heights")
        self._restore_vehicle(saved)
        self.setup.support.adopt(saved.support)
        bodies = self.stepper.body_states.copy()
        shift_m = np.array(rotate(bodies[0, ROTATION], saved.origin_m - self.origin_m))
        bodies[0, CENTRE] += shift_m
        bodies[0, VELOCITY] += np.cross(bodies[0, ANGULAR_VELOCITY], shift_m)
        self.stepper.move(bodies)
        self._state.ledger = Ledger()

    def _restore_vehicle(self, saved: Snapshot) -> None:
        self.tick, self.end, self.last_command = saved.tick, saved.end, saved.last_command
        self.state_bytes[:] = np.frombuffer(saved.kernel_state, np.uint8)
        self.stepper.restore(saved.motion)
        self._history = saved.history.snapshot()
        self._forget_present()

    @functools.cached_property
    def _ground_checksum(self) -> int:
        return zlib.crc32(self.setup.ground.heights_m.ravel().data)

    @abstractmethod
    def _running_gears_overlap_m(self, row: Any) -> float:
        """How far its tires or tracks are pressed in beyond `MOST_LOADS`."""

    def _take_hull(self, body: Body, corners_m: Corners, friction: float) -> None:
        shape, watch = shape_of(corners_m), self._vehicle.watch
        masses_kg = watch.mass_kg, watch.masses_kg[0]
        self._vehicle.hull = new_hull(shape, self.origin_m, friction, masses_kg, watch.moments_kgm2[0], self.tick_s)
        body = body._replace(outline_m=shape.underside_m(len(body.outline_m)), feels=True)
        self.site = self.site._replace(bounds=new_bounds(self.setup.ground, body, self.setup.end_at))
        self._site = with_handles(self.site)

    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        support = self.setup.support
        if (status := support.prepare_step(self.tick, self.stepper.exchange)) != RUNNING:
            return self.tick, 0, status
        commands, recorded = commands[: support.steps_at_once(self.tick_s)], self.setup.recorded
        if self.setup.reads_rows_at_once:
            commands = commands[: 1 + (recorded.start - self.tick) % recorded.step]
        before = self.state_bytes.copy() if only_look else None
        step, taken, status = self._kernel(
            self.tick, commands, only_look, rows, self._machine, self._site, support.record
        )
        if before is not None:
            self.state_bytes[:] = before
        elif status == RUNNING and step < self.tick + len(commands):
            self.stepper.raise_failure()
        return step, taken, status


def load_n(part: Any) -> float:
    """Of a part of a row."""
    return math.hypot(*(part[f"force_world_{axis}_n"] for axis in "xyz"))


class Design(Protocol):
    """All that decides our assembly of a vehicle. It is hashable, so that episodes can share what follows from it."""

    # How long it drives up to a rolling start on rigid ground
    LEAD_IN_S: ClassVar[float]

    def world(self, setup: Setup) -> CoreWorld:
        """In its design pose."""

    def poses_at_rest(self) -> list[Pose]:
        """On level ground, in the frame on the ground under its reference point."""

    def for_settling(self) -> Self:
        """Without what makes no difference at rest."""
