"""The table, the robot and the objects as a Chrono system."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pychrono as chrono
from numpy.typing import ArrayLike

from collect_base.rotations import axes, heading
from collect_base.types import Floats, Json
from scenarios.multibody.assembly import Assembly, ch_quaternion, ch_vector, contact_curvature, frame, wxyz, xyz
from scenarios.tabletop import shapes
from scenarios.tabletop.beams import Beam
from scenarios.tabletop.contact_reader import contact_reader
from scenarios.tabletop.robot import HOME_M, LENGTHS_M, SHOULDER_M, joint_angles_rad, link_poses
from scenarios.tabletop.shapes import FIRST_OBJECT, FLOOR, FOREARM, FRICTION, GRIPPER, SHAPES, TABLE, Shape

_ENVELOPE_M = _MARGIN_M = 0.003
# The slab is drawn 0.05 m thick. What the robot presses into it must come back out at the top.
_SOLID_DEPTH_M = 0.5
# The published table's. A contact's damping depends on both masses, even where one body is fixed.
_FIXED_MASS_KG = 580.0
_ALONG_X = axes((0, 1, 0), (1, 0, 0))
# Chrono damps a face's contact as if it weighed 1 kg. At its default of 0.4, beams chatter, and a light corner node
# that is pinched between gripper and table goes unstable.
_BEAM_RESTITUTION = 0.8
# Below this, a wobble grows by under 0.2% a second.
_SLOW_SPIN_RADPS = 2.0
_FEET, _FOOT_RADIUS_M = 6, 0.003
_ROBOT_FAMILY, _FIRST_BEAM_FAMILY = 1, 2


class State(NamedTuple):
    """`objects` has rows of centre of mass, quaternion, velocity and angular velocity."""

    q: Floats
    qd: Floats
    objects: Floats
    beam_nodes_m: list[Floats]


class Model(Assembly):
    def __init__(self, drawn: list[Json], penalty: bool, step_s: float) -> None:
        super().__init__(chrono.ChSystemSMC() if penalty else chrono.ChSystemNSC())
        if not penalty:
            self.system.SetMinBounceSpeed(0.0)  # Chrono 10 leaves it uninitialised
        self._penalty, self.step_s = penalty, step_s
        self._command_rad, self._motors, self._ramps = joint_angles_rad(HOME_M), list[Any](), list[Any]()
        beams = [each for each in drawn if each["kind"] == "beam"]
        self._has_beams = bool(beams)
        self._curvature_m = 1.0 if beams else 0.1
        chrono.ChCollisionModel.SetDefaultSuggestedEnvelope(0.0 if penalty else _ENVELOPE_M)
        chrono.ChCollisionModel.SetDefaultSuggestedMargin(_MARGIN_M)
        self.system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
        # The floor, and walls for what rolls on and on. Each is a block of the room's size.
        for beside in ((0, 0, -0.5), (1, 0, 0.5), (-1, 0, 0.5), (0, 1, 0.5), (0, -1, 0.5)):
            self._add_block(
                FLOOR, shapes.ROOM_SIZE_M, np.multiply(beside, shapes.ROOM_SIZE_M) + np.array([0, 0, shapes.FLOOR_M])
            )
        table_m = *shapes.TABLE_SIZE_M[:2], _SOLID_DEPTH_M
        self._add_robot(self._add_block(TABLE, table_m, (0, 0, shapes.TABLE_TOP_M - _SOLID_DEPTH_M / 2)))
        self.objects = [
            self._add_object(FIRST_OBJECT + k, each) for k, each in enumerate(drawn) if each["kind"] != "beam"
        ]
        self.beams = [self._add_beam(k, each) for k, each in enumerate(beams)]
        if beams:
            solver = chrono.ChSolverSparseLU()
            solver.LockSparsityPattern(True)
            self.system.SetSolver(solver)
        self.read_contacts = contact_reader(self.system)

    def advance(self, command_rad: Floats, steps: int) -> Floats:
        """Ramp the joints to the command. Returns the contacts of all those steps, with the step in a last column."""
        now_s = self.system.GetChTime()
        for ramp, start_rad, end_rad in zip(self._ramps, self._command_rad, command_rad, strict=True):
            rate_radps = (end_rad - start_rad) / (steps * self.step_s)
            ramp.SetAngularCoeff(rate_radps)
            ramp.SetStartVal(start_rad - rate_radps * now_s)
        self._command_rad, contacts = command_rad, []
        spinning = [body for body in self.objects if abs(body.GetAngVelLocal().z) > _SLOW_SPIN_RADPS]
        with contact_curvature(self._curvature_m):
            for _ in range(steps):
                for body in spinning:
                    _cancel_wobble_growth(body, self.step_s)
                self.system.DoStepDynamics(self.step_s)
                contacts.append(self.read_contacts())
        return np.column_stack([np.concatenate(contacts), np.repeat(np.arange(steps), list(map(len, contacts)))])

    def contacts_now(self) -> Floats:
        """Penalty forces follow from the present state. Constraint forces are those of the step that led to it."""
        if self._penalty and self.system.GetNumSteps():
            with contact_curvature(self._curvature_m):
                self.system.ComputeCollisions()
        return self.read_contacts()

    def joint_gap_m(self, q: Floats) -> float:
        """How far the hand is from where the joints' angles, and so the rows and the cameras, have it."""
        hand = link_poses(q)[-1]
        return math.dist(xyz(self._hand.GetPos()), hand[:3, 3] + LENGTHS_M[2] / 2 * hand[:3, 0])

    def state(self) -> State:
        rows = [
            (*xyz(body.GetPos()), *wxyz(body.GetRot()), *xyz(body.GetPosDt()), *xyz(body.GetAngVelParent()))
            for body in self.objects
        ]
        nodes_m = [beam.nodes_m() for beam in self.beams]
        for beam, each_m in zip(self.beams, nodes_m, strict=True):
            centre_m, rotation, velocity_mps, spin_radps = beam.rigid_motion(each_m)
            rows.append((*centre_m, *wxyz(ch_quaternion(rotation)), *velocity_mps, *spin_radps))
        q, qd = np.array([(motor.GetMotorAngle(), motor.GetMotorAngleDt()) for motor in self._motors]).T
        if not self.system.GetNumSteps():  # until then a motor reports an angle of 0
            q = self._command_rad
        return State(q, qd, np.array(rows).reshape(-1, 13), nodes_m)

    def _material(self, friction: float, rigid_object: bool = False) -> Any:
        material = chrono.ChContactMaterialSMC() if self._penalty else chrono.ChContactMaterialNSC()
        material.SetFriction(friction)
        if self._has_beams and not rigid_object:  # a pair takes the lower value, so the objects bounce as elsewhere
            material.SetRestitution(_BEAM_RESTITUTION)
        return material

    def _add_block(self, tag: int, size_m: tuple[float, float, float], centre_m: ArrayLike) -> Any:
        body = self.body(_FIXED_MASS_KG, np.ones(3), centre_m)
        body.SetFixed(True)
        _collide(body, tag, [(chrono.ChCollisionShapeBox(self._material(FRICTION), *size_m), frame((0, 0, 0)))])
        return body

    def _add_robot(self, base: Any) -> None:
        """Each link's frame is at its middle."""
        links = [base]
        parts = link_poses(self._command_rad), (SHOULDER_M[0], *LENGTHS_M), shapes.LINK_MASSES_KG, self._command_rad
        for pose, length_m, mass_kg, angle_rad in zip(*parts, strict=True):
            rotation, joint_m = pose[:3, :3], pose[:3, 3]
            # Driven by position, a link's inertia changes no motion. A slender one would slow the solver.
            inertia_kgm2 = np.full(3, mass_kg * 0.1)
            link = self.body(mass_kg, inertia_kgm2, joint_m + length_m / 2 * rotation[:, 0], rotation)
            turned = axes(rotation[:, 0], -rotation[:, 1] if self._motors else rotation[:, 2])
            zero = frame(joint_m, turned @ heading(-angle_rad))
            self._motors.append(
                self.join(chrono.ChLinkMotorRotationAngle(), link, links[-1], False, frame(joint_m, turned), zero)
            )
            self._ramps.append(chrono.ChFunctionRamp(angle_rad, 0.0))
            self._motors[-1].SetAngleFunction(self._ramps[-1])
            links.append(link)

        self._hand = links[-1]
        material, middle_m = self._material(FRICTION), np.array([LENGTHS_M[2] / 2, 0, 0])
        forearm = chrono.ChCollisionShapeCapsule(material, shapes.FOREARM_RADIUS_M, LENGTHS_M[1])
        _collide(links[3], FOREARM, [(forearm, frame((0, 0, 0), _ALONG_X))])
        palm = chrono.ChCollisionShapeCylinder(material, shapes.HAND_RADIUS_M, shapes.HAND_LENGTH_M)
        fingers = [
            (chrono.ChCollisionShapeBox(material, *shapes.FINGER_SIZE_M), frame(at_m - middle_m))
            for at_m in shapes.FINGER_CENTRES_M
        ]
        _collide(links[4], GRIPPER, [(palm, frame((shapes.HAND_LENGTH_M / 2, 0, 0) - middle_m, _ALONG_X)), *fingers])
        for link in links[3:]:
            link.GetCollisionModel().SetFamily(_ROBOT_FAMILY)
            link.GetCollisionModel().DisallowCollisionsWith(_ROBOT_FAMILY)

    def _add_object(self, tag: int, drawn: Json) -> Any:
        shape, material = SHAPES[drawn["kind"]], self._material(drawn["friction"], rigid_object=True)
        centre_m = *drawn["position_m"], shapes.TABLE_TOP_M + shape.centre_m
        body = self.body(drawn["mass_kg"], shape.inertia_kgm2(drawn["mass_kg"]), centre_m, heading(drawn["yaw_rad"]))
        body.SetPosDt(ch_vector([*drawn["velocity_mps"], 0]))
        _collide(
            body,
            tag,
            [(solid, frame((x_m, y_m, z_m - shape.centre_m))) for solid, (x_m, y_m, z_m) in _solids(shape, material)],
        )
        return body

    def _add_beam(self, number: int, drawn: Json) -> Beam:
        beam, material = Beam(drawn, shapes.BEAM_SIZE_M), self._material(drawn["friction"])
        material.SetYoungModulus(drawn["contact_modulus_pa"])
        beam.add_contact_surface(material, shapes.BEAM_SWEPT_RADIUS_M, _FIRST_BEAM_FAMILY + number)
        beam.mesh.SetTag(FIRST_OBJECT + len(self.objects) + number)
        self.system.Add(beam.mesh)
        return beam


def _cancel_wobble_growth(body: Any, step_s: float) -> None:
    """Chrono's explicit gyroscopic torque turns a symmetric body's wobble by a small angle, and lengthens it too.
    Left alone, a flashlight that rolls off the table tumbles faster and faster until it overflows.
    """
    spin, inertia = body.GetAngVelLocal(), body.GetInertiaXX()
    angle_rad = (1 - inertia.z / inertia.x) * spin.z * step_s
    kept = math.sqrt(max(1 - angle_rad**2, 0))
    body.SetAngVelLocal(chrono.ChVector3d(kept * spin.x, kept * spin.y, spin.z))


def _solids(shape: Shape, material: Any) -> Iterator[tuple[Any, tuple[float, float, float]]]:
    for number, (part, middle_m) in enumerate(zip(shape.parts, shape.middles_m, strict=True)):
        if part.square:
            yield (
                chrono.ChCollisionShapeBox(material, 2 * part.radius_m, 2 * part.radius_m, part.height_m),
                (0, 0, middle_m),
            )
            continue
        lift_m = 0.0 if number else _FOOT_RADIUS_M
        yield (
            chrono.ChCollisionShapeCylinder(material, part.radius_m, part.height_m - lift_m),
            (0, 0, middle_m + lift_m / 2),
        )
        # Bullet finds one point of a cylinder's flat end at a time. On those, a flashlight rocks until it falls.
        for foot in range(0 if number else _FEET):
            x_m, y_m, _ = (part.radius_m - _FOOT_RADIUS_M) * heading(math.tau * foot / _FEET)[:, 0]
            yield chrono.ChCollisionShapeSphere(material, _FOOT_RADIUS_M), (x_m, y_m, _FOOT_RADIUS_M)


def _collide(body: Any, tag: int, solids: list[tuple[Any, Any]]) -> None:
    for solid, pose in solids:
        body.AddCollisionShape(solid, pose)
    body.SetTag(tag)
    body.EnableCollision(True)
