"""The robot and the objects as Chrono systems, which move under our contact forces."""

import math
from typing import Any, NamedTuple

import numpy as np
import pychrono as chrono

from collect_base.jit import with_fixed_types
from collect_base.quaternions import quaternion_of
from collect_base.records import bytes_of
from collect_base.rotations import axes, heading
from collect_base.types import Floats, Json, Structured
from scenarios.multibody.assembly import Assembly, ch_vector, frame, xyz
from scenarios.multibody.backends import best_for_chrono
from scenarios.multibody.chrono_stepper import ChronoStepper, Motion
from scenarios.multibody.contact.placing import find_points_at
from scenarios.multibody.exchange import of_any_size
from scenarios.multibody.stepper import Exchanged
from scenarios.tabletop.bodies import meshes_of, new_contacts
from scenarios.tabletop.forces import Soft, take_steps
from scenarios.tabletop.objects import shapes
from scenarios.tabletop.objects.beams import add_beam
from scenarios.tabletop.objects.layout import shape_of
from scenarios.tabletop.robot.kinematics import HOME_M, LENGTHS_M, SHOULDER_M, joint_angles_rad, link_poses
from scenarios.tabletop.robot.servo import Servo


class State(NamedTuple):
    """`objects` has rows of centre of mass, quaternion, velocity and angular velocity."""

    q: Floats
    qd: Floats
    objects: Floats
    beam_nodes_m: list[Floats]


class Saved(NamedTuple):
    rigid: Motion
    soft: Motion
    servo: Structured
    points: Structured


class Model(Assembly):
    """`states` has a row for each of `drawn`, as `State.objects` does."""

    def __init__(
        self, drawn: list[Json], states: Floats, step_s: float, force_limit_n: float, stiffness_scale: float = 1.0
    ) -> None:
        super().__init__()
        self.step_s, self._meshes, self._motors = step_s, meshes_of(drawn), list[Any]()
        self.contacts, self.servo = new_contacts(drawn, stiffness_scale), Servo(limit_n=force_limit_n, tip_m=HOME_M)
        rigid = len(drawn) - len(self._meshes)
        links, angles = self._add_robot()
        self._hand, self.objects = links[-1], list(map(self._add_object, drawn[:rigid], states))
        self.stepper = ChronoStepper(
            self, Exchanged([*links[-2:], *self.objects], motors=angles), step_s, best_for_chrono()
        )
        # Until a step, motors report no angle, and in the first they would make their move twice.
        self.stepper.exchange.motor_targets[:, 0] = joint_angles_rad(HOME_M)
        self.stepper.restore(self.stepper.save()._replace(has_stepped=True))

        beams = Assembly()
        for each, mesh, state in zip(drawn[rigid:], self._meshes, states[rigid:], strict=True):
            add_beam(beams, each, mesh, mesh.node_states(state))
        self._beam_stepper = ChronoStepper(beams, Exchanged([]), step_s, "sparse_lu")
        self._memory = (
            self.servo,
            self.contacts,
            of_any_size(self.stepper.exchange),
            self.stepper.call,
            self._soft(drawn[rigid:]),
        )
        self._take_steps = with_fixed_types(take_steps)
        self._excuse_overlaps()

    @property
    def points(self) -> Structured:
        """Of the last step, as `contact.memory.Point`s."""
        return np.asarray(self.contacts.earlier)[: self.contacts.counts.earlier]

    def advance(self, target_m: Floats, steps: int) -> None:
        """Move the tip evenly towards the target. The sums of the points, the pairs and the servo start anew."""
        pairs, servo = np.asarray(self.contacts.pairs), self.servo
        pairs.view(np.uint8).fill(0)
        pairs["last_loaded_step"] = -1
        self.points["load_n"] = self.points["slipping_w"] = 0.0
        servo.yielded, servo.work_j = False, 0.0
        wanted_mps = tuple(((target_m - servo.tip_m) / (steps * self.step_s)).tolist())
        if self._take_steps(steps, self.step_s, wanted_mps, *self._memory) < steps:
            self.stepper.raise_failure()
            self._beam_stepper.raise_failure()
            raise RuntimeError("the objects touch at too many points; use fewer objects or coarser beams")
        if not servo.yielded:
            servo.tip_m = target_m

    def save(self) -> Saved:
        return Saved(self.stepper.save(), self._beam_stepper.save(), bytes_of(self.servo).copy(), self.points.copy())

    def restore(self, saved: Saved) -> None:
        self.stepper.restore(saved.rigid)
        self._beam_stepper.restore(saved.soft)
        bytes_of(self.servo)[:], self.contacts.counts.earlier = saved.servo, len(saved.points)
        self.points[:] = saved.points

    def joint_gap_m(self, q: Floats) -> float:
        """How far the hand is from where the joints' angles, and so the rows and the cameras, have it."""
        hand = link_poses(q)[-1]
        return math.dist(xyz(self._hand.GetPos()), hand[:3, 3] + LENGTHS_M[2] / 2 * hand[:3, 0])

    def state(self) -> State:
        rows, nodes_m = list(self.stepper.exchange.body_states[2:, :13]), []
        all_nodes = self._beam_stepper.exchange.node_states
        for mesh, nodes in zip(self._meshes, np.array_split(all_nodes, max(len(self._meshes), 1)), strict=False):
            centre_m, rotation, velocity_mps, spin_radps = mesh.rigid_motion(nodes)
            rows.append(np.concatenate([centre_m, quaternion_of(rotation), velocity_mps, spin_radps]))
            nodes_m.append(nodes[:, :3].reshape(*mesh.shape, 3).copy())
        q, qd = np.array([(motor.GetMotorAngle(), motor.GetMotorAngleDt()) for motor in self._motors]).T
        return State(q, qd, np.array(rows), nodes_m)

    def _excuse_overlaps(self) -> None:
        """As springs, those of a given start would throw the objects apart."""
        find_points_at(self.contacts, self.stepper.exchange.body_states, self._beam_stepper.exchange.node_states)
        self.contacts.counts.earlier = count = self.contacts.counts.points
        self.points[:] = np.asarray(self.contacts.points)[:count]
        self.points["excused_m"] = -self.points["gap_m"].clip(max=0)

    def _soft(self, beams: list[Json]) -> Soft:
        masses_kg, tetrahedra, volumes_m3 = np.empty(0), np.empty((0, 4), np.int64), np.empty(0)
        for each, mesh in zip(beams, self._meshes, strict=True):
            tetrahedra = np.vstack([tetrahedra, len(masses_kg) + mesh.tetrahedra])
            masses_kg = np.append(masses_kg, each["mass_kg"] * mesh.shares)
            volumes_m3 = np.append(volumes_m3, np.full(len(mesh.tetrahedra), mesh.volume_m3))
        stepper = self._beam_stepper
        return Soft(of_any_size(stepper.exchange), stepper.call, masses_kg, tetrahedra, volumes_m3)

    def _add_robot(self) -> tuple[list[Any], list[Any]]:
        """Its links, whose frames are at their middles, and its motors' setpoints."""
        links, angles, home_rad = [self.body(1.0, np.ones(3), np.zeros(3))], list[Any](), joint_angles_rad(HOME_M)
        links[0].SetFixed(True)
        parts = link_poses(home_rad), (SHOULDER_M[0], *LENGTHS_M), shapes.LINK_MASSES_KG, home_rad
        for pose, length_m, mass_kg, angle_rad in zip(*parts, strict=True):
            rotation, joint_m = pose[:3, :3], pose[:3, 3]
            # Driven by position, a link's inertia changes no motion.
            link = self.body(mass_kg, np.full(3, mass_kg * 0.1), joint_m + length_m / 2 * rotation[:, 0], rotation)
            turned = axes(rotation[:, 0], -rotation[:, 1] if self._motors else rotation[:, 2])
            zero = frame(joint_m, turned @ heading(-angle_rad))
            self._motors.append(
                self.join(chrono.ChLinkMotorRotationAngle(), link, links[-1], False, frame(joint_m, turned), zero)
            )
            angles.append(chrono.ChFunctionSetpoint())
            angles[-1].SetSetpointAndDerivatives(angle_rad, 0.0, 0.0)
            self._motors[-1].SetAngleFunction(angles[-1])
            links.append(link)
        return links, angles

    def _add_object(self, drawn: Json, state: Floats) -> Any:
        body = self.body(drawn["mass_kg"], shape_of(drawn).inertia_kgm2(drawn["mass_kg"]), state[:3])
        body.SetRot(chrono.ChQuaterniond(*state[3:7].tolist()))
        body.SetPosDt(ch_vector(state[7:10]))
        body.SetAngVelParent(ch_vector(state[10:]))
        body.SetUseGyroTorque(False)
        return body
