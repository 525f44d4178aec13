"""The arm, running from its settled start until it touches something or leaves its joint range."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from collect_base.jit import with_fixed_types
from collect_base.types import Floats, Json
from drivers.arm import FirstRow
from drivers.arm_geometry import JOINT_LIMITS_RAD, JOINTS
from scenarios.arm.collisions import Collision, find_collision
from scenarios.arm.columns import collision_columns, state_columns, step_columns
from scenarios.arm.control import NEAR, Controller, Readings, hold_command
from scenarios.arm.model import Model
from scenarios.arm.parameters import CONTROL_STEP_S, SETTLING_S
from scenarios.channels.sensors import JointSensors
from scenarios.health.endings import check_start
from scenarios.health.statuses import END_REASONS, RUNNING
from scenarios.multibody.assembly import contact_curvature
from scenarios.multibody.backends import Solver, best_for_chrono
from scenarios.multibody.stepper import Stepper
from scenarios.multibody.watch import Ledger, ledger_notes, new_watch
from scenarios.world import End, World

REMEDY = "change start_q, or the gains"


class _Moment(NamedTuple):
    """The arm after settling or after a control step, and what led there."""

    q: Floats
    qd: Floats
    end_effector_m: Floats
    command_rad: Floats
    change_rad: Floats
    contact_force_n: float


class ArmWorld(World):
    """A tick is a control step, and its command is a change of the joints' targets. Its row is the whole transition.

    Bullet's contact points cannot be saved, so a snapshot is the commands so far.
    """

    def __init__(
        self,
        start_q: Floats,
        first_row: FirstRow | None,
        gains: Floats,
        step_s: float,
        solver: Solver,
        sensors: JointSensors | None,
    ) -> None:
        super().__init__(CONTROL_STEP_S, JOINTS)
        start = first_row or FirstRow(q=start_q.tolist(), qd=[0.0] * JOINTS)
        q, qd, jolt_radps = np.array([start.q, start.qd, start.jolt_radps], float)
        self._model, self._readings, self._ledger = Model(q, qd + jolt_radps), Readings(q=q, qd=qd), Ledger()
        self._stepper, self._step_s, self._sensors = self._model.stepper(step_s, solver), step_s, sensors
        self._without_contacts = solver == "compiled"
        controller = Controller(step_s=step_s, stiffness_nm=gains[0], damping_nms=gains[1])
        watch = new_watch(self._model.bodies, self._model.ties)
        self._memory = controller, self._readings, watch, self._ledger
        self._hold_command = with_fixed_types(hold_command)
        self._moments: list[_Moment] = []
        self._present: dict[str, Any] = {}
        self.collision: Collision | None = None
        self._hold(start_q, np.zeros(JOINTS), 0 if first_row else SETTLING_S)
        if self.collision:
            raise ValueError(f"the arm settles into a collision: {self.collision}")
        if self.end:
            check_start(self.end.reason, 0, REMEDY)

    @property
    def command_rad(self) -> Floats:
        return self._moments[-1].command_rad

    def picture(self) -> Any:
        from scenarios.arm.figure import CHASSIS_POSE, ONLOOKER, arm_eyes
        from scenarios.channels.sight.onlooker import watched

        return watched(arm_eyes(), ONLOOKER, np.append(CHASSIS_POSE, self._moments[-1].q))

    def value(self, name: str) -> Any:
        """Of a row's step and the state after it, those of the step just taken."""
        if not self._present:
            moments = self._stacked(max(len(self._moments) - 2, 0))
            columns = self._before(moments, slice(None)) | self._after(moments, slice(None))
            self._present = {key: each[-1] for key, each in columns.items()}
            number = len(self._moments) - 1
            self._present |= {"sample_index": number, "time_s": round(SETTLING_S + CONTROL_STEP_S * number, 10)}
        kind = {"time_s": np.float64, "sample_index": np.int32, "collision": np.int32}.get(name, np.float32)
        return np.array(self._present[name], kind)

    def columns(self, first: int) -> dict[str, Any]:
        """The rows from this tick on."""
        moments = self._stacked(0)
        times_s = (SETTLING_S + CONTROL_STEP_S * np.arange(first, len(self._moments) - 1)).round(10)
        return (
            {"time_s": times_s} | self._before(moments, slice(first, -1)) | self._after(moments, slice(first + 1, None))
        )

    def notes(self, first: int) -> Json:
        start = self._moments[first]
        starts = {"start_q": start.q, "start_qd": start.qd, "start_qcmd": start.command_rad}
        return {key: values.tolist() for key, values in starts.items()}

    def health_notes(self) -> Json:
        return ledger_notes(self._ledger)

    def _stacked(self, first: int) -> Any:
        """A `_Moment` of arrays."""
        return _Moment(*map(np.array, zip(*self._moments[first:], strict=True)))  # type: ignore[arg-type]

    def _before(self, moments: Any, chosen: slice) -> dict[str, Any]:
        columns = state_columns(moments.q, moments.qd, moments.command_rad, moments.end_effector_m)
        columns |= self._sensors.channel(CONTROL_STEP_S).reader("").read(columns, self) if self._sensors else {}
        return {name: values[chosen] for name, values in columns.items()}

    def _after(self, moments: Any, chosen: slice) -> dict[str, Any]:
        columns = collision_columns(moments.contact_force_n, self.collision.kind if self.collision else "")
        columns |= step_columns(moments.change_rad, moments.q, moments.qd, moments.command_rad, moments.end_effector_m)
        return {name: values[chosen] for name, values in columns.items()}

    def _advance(self, commands: Floats) -> None:
        self._present = {}
        for change_rad in commands:
            wanted_rad = self.command_rad + change_rad
            if (beyond := np.abs(wanted_rad) > JOINT_LIMITS_RAD + 1e-9).any():
                allowed_rad = np.copysign(JOINT_LIMITS_RAD, wanted_rad) - self.command_rad
                change_rad = np.where(beyond, allowed_rad.astype(np.float32), change_rad)
            self._hold(self.command_rad + change_rad, change_rad, CONTROL_STEP_S)
            self.tick = len(self._moments) - 1
            if self.end:
                return

    @cached_property
    def _contact_stepper(self) -> Stepper:
        return self._model.stepper(self._step_s, best_for_chrono()) if self._without_contacts else self._stepper

    def _take_steps(self, steps: int, command_rad: Floats) -> tuple[int, dict[str, float]]:
        """Returns a status, and the contact forces of the last step. Near a contact, Chrono takes over."""
        if self._without_contacts:
            free = self._stepper
            steps, status = self._hold_command(steps, True, command_rad, *self._memory, free.exchange, free.call)
            if status != NEAR:
                return status, {}
            self._contact_stepper.move(free.exchange.body_states)
        stepper = self._contact_stepper
        with contact_curvature():
            _, status = self._hold_command(steps, False, command_rad, *self._memory, stepper.exchange, stepper.call)
        stepper.raise_failure()
        if self._without_contacts:
            self._stepper.move(stepper.exchange.body_states)
        return status, self._model.contact_forces_n()

    def _hold(self, command_rad: Floats, change_rad: Floats, duration_s: float) -> None:
        status, forces_n = self._take_steps(round(duration_s / self._step_s), command_rad)
        if status != RUNNING:
            self.end = End(END_REASONS[status], self.tick)
            return
        readings = self._readings
        q, qd, end_effector_m = readings.q.copy(), readings.qd.copy(), readings.end_effector_m.copy()
        self._moments.append(
            _Moment(q, qd, end_effector_m, command_rad, change_rad, max(forces_n.values(), default=0.0))
        )
        if collision := find_collision(forces_n, readings.lowest_m, q):
            self.collision, self.end = collision, End(collision.kind, self.tick)
