"""The robot and the objects, which move under our contact forces. The beams are a Chrono system."""

from typing import NamedTuple

import numpy as np

from collect_base.jit import with_fixed_types
from collect_base.quaternions import quaternion_of
from collect_base.records import bytes_of, with_handles
from collect_base.types import Floats, Json, Structured
from scenarios.multibody.assembly import Assembly
from scenarios.multibody.chrono_stepper import ChronoStepper, Motion
from scenarios.multibody.exchange import of_any_size
from scenarios.multibody.stepper import Exchanged
from scenarios.tabletop.bodies import at_start, meshes_of
from scenarios.tabletop.forces import Soft, take_steps
from scenarios.tabletop.objects.beams import add_beam
from scenarios.tabletop.rig import Rig
from scenarios.tabletop.robot.kinematics import WIDEST_OPENING_M, Posture, joint_angles_rad
from scenarios.tabletop.robot.servo import FINGERS, YAW

_SLEEP = "still_steps", "sleeps"


class State(NamedTuple):
    """`objects` has rows of centre of mass, quaternion, velocity and angular velocity."""

    posture: Posture
    qd: Floats
    objects: Floats
    beam_nodes_m: list[Floats]


class Saved(NamedTuple):
    states: Floats
    sleep: list[Structured]
    soft: Motion
    servo: Structured
    points: Structured


class Model:
    """`states` has a row for each of `drawn`, as `State.objects` does."""

    def __init__(self, drawn: list[Json], states: Floats, step_s: float, rig: Rig) -> None:
        self.step_s, self._meshes, self._is_gripper = step_s, meshes_of(drawn), rig.hand.is_gripper
        self.contacts, self.rigid = at_start(drawn, states, rig)
        self.servo, count, beams = self.rigid.servo, len(drawn) - len(self._meshes), Assembly()
        for each, mesh, state in zip(drawn[count:], self._meshes, states[count:], strict=True):
            add_beam(beams, each, mesh, mesh.node_states(state))
        self._beam_stepper = ChronoStepper(beams, Exchanged([]), step_s, "sparse_lu")
        self._memory = [with_handles(each) for each in (self.contacts, self.rigid, self._soft(drawn[count:]))]
        self._take_steps = with_fixed_types(take_steps)
        # As springs, the overlaps of a given start would throw the objects apart.
        self.contacts.counts.earlier = self.contacts.counts.points
        self.points[:] = np.asarray(self.contacts.points)[: self.contacts.counts.points]
        self.points["excused_m"] = -self.points["gap_m"].clip(max=0)

    @property
    def points(self) -> Structured:
        """Of the last step, as `contact.memory.Point`s."""
        return np.asarray(self.contacts.earlier)[: self.contacts.counts.earlier]

    def advance(self, target_m: Floats, steps: int, turn_rad: float = 0.0, opening_m: float = WIDEST_OPENING_M) -> None:
        """Move the tip evenly towards the target. The sums of the points, the pairs and the servo start anew."""
        pairs, servo, span_s = np.asarray(self.contacts.pairs), self.servo, steps * self.step_s
        pairs.view(np.uint8).fill(0)
        pairs["last_loaded_step"] = -1
        self.points["load_n"] = self.points["slipping_w"] = servo.wrench_sum[:] = 0.0
        servo.yielded, servo.work_j, servo.squeeze_sum_n = False, 0.0, 0.0
        wanted = tuple(((target_m - servo.tip_m) / span_s).tolist()), (float(turn_rad / span_s), float(opening_m))
        if self._take_steps(steps, self.step_s, *wanted, *self._memory) < steps:
            self._beam_stepper.raise_failure()
            raise RuntimeError("the objects touch at too many points; use fewer objects or coarser beams")
        if not servo.yielded:
            servo.tip_m = target_m

    def save(self) -> Saved:
        sleep = [np.asarray(self.contacts.bodies)[name].copy() for name in _SLEEP]
        servo = bytes_of(self.servo).copy()
        return Saved(self.rigid.states.copy(), sleep, self._beam_stepper.save(), servo, self.points.copy())

    def restore(self, saved: Saved) -> None:
        self._beam_stepper.restore(saved.soft)
        for name, values in zip(_SLEEP, saved.sleep, strict=True):
            np.asarray(self.contacts.bodies)[name] = values
        bytes_of(self.servo)[:], self.contacts.counts.earlier = saved.servo, len(saved.points)
        self.points[:], self.rigid.states[:] = saved.points, saved.states

    def state(self) -> State:
        rows, nodes_m, servo = [self.rigid.states[2:]], [], self.servo
        all_nodes = self._beam_stepper.exchange.node_states
        for mesh, nodes in zip(
            self._meshes, np.split(all_nodes, len(self._meshes)) if self._meshes else (), strict=True
        ):
            centre_m, rotation, velocity_mps, spin_radps = mesh.rigid_motion(nodes)
            rows.append(np.concatenate([centre_m, quaternion_of(rotation), velocity_mps, spin_radps]))
            nodes_m.append(nodes[:, :3].reshape(*mesh.shape, 3).copy())
        q = joint_angles_rad(servo.tip_m, self._is_gripper)
        qd = (q - joint_angles_rad(servo.tip_m - self.step_s * servo.velocity_mps, self._is_gripper)) / self.step_s
        posture = Posture(q, self._is_gripper, float(servo.places[YAW]), 2 * float(servo.places[FINGERS]))
        return State(posture, qd, np.vstack(rows), nodes_m)

    def _soft(self, beams: list[Json]) -> Soft:
        masses_kg, tetrahedra, volumes_m3 = np.empty(0), np.empty((0, 4), np.int64), np.empty(0)
        for each, mesh in zip(beams, self._meshes, strict=True):
            tetrahedra = np.vstack([tetrahedra, len(masses_kg) + mesh.tetrahedra])
            masses_kg = np.append(masses_kg, each["mass_kg"] * mesh.shares)
            volumes_m3 = np.append(volumes_m3, np.full(len(mesh.tetrahedra), mesh.volume_m3))
        stepper = self._beam_stepper
        return Soft(of_any_size(stepper.exchange), stepper.call, masses_kg, tetrahedra, volumes_m3)
