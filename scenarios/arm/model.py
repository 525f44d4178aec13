"""The arm as a Chrono system: seven links on a held base, which has the tracks' shoes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pychrono as chrono

from collect_base.types import Floats
from drivers.arm_geometry import (
    CHASSIS_POSITION_M,
    CHASSIS_ROTATION,
    JOINT_AXES,
    JOINT_POINTS_M,
    JOINTS,
    LINK_BOXES,
    Box,
    joint_motions,
)
from scenarios.arm.parameters import ADJACENT, BASE, COLLISION_FAMILIES, HAND, LINKS, TRACK_FAMILY, Link
from scenarios.arm.tracks import shoes
from scenarios.multibody.assembly import Assembly, frame, move
from scenarios.multibody.backends import Solver
from scenarios.multibody.masses import Masses
from scenarios.multibody.stepper import Exchanged, Stepper
from scenarios.multibody.steppers import new_stepper


class Model(Assembly):
    """Its bodies, which are also the rows of the exchange record, are the base and then the links in order."""

    def __init__(self, q: Floats, qd: Floats) -> None:
        super().__init__()
        self.system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
        base = self._add_link(BASE, shoes(), TRACK_FAMILY, _material(0.8, 1e7))
        base.SetFixed(True)
        material = _material(0.6, 2e7)
        self.links = {
            name: self._add_link(LINKS[name], [(LINK_BOXES[name], np.eye(3))], COLLISION_FAMILIES[name], material)
            for name in LINKS
        }
        for first, second in ADJACENT:
            self.links[first].GetCollisionModel().DisallowCollisionsWith(COLLISION_FAMILIES[second])
        for joint in range(JOINTS):
            self.hinge(self.bodies[joint], self.bodies[joint + 1], JOINT_POINTS_M[joint], JOINT_AXES[joint])
        # Bodies of their own, so that Chrono tells their contact forces apart.
        for name in HAND[1:]:
            self.weld(self.links[HAND[0]], self.links[name])

        _place(base, np.array(BASE.centre_m), np.eye(3))
        motions = [(rotation[0], shift_m[0]) for rotation, shift_m in joint_motions(q[None])]
        spins_radps = np.array([rotation @ JOINT_AXES[j] * qd[j] for j, (rotation, _) in enumerate(motions)])
        pivots_m = np.array([shift_m + rotation @ JOINT_POINTS_M[j] for j, (rotation, shift_m) in enumerate(motions)])
        for name, body in self.links.items():
            rotation, shift_m = motions[joint := LINK_BOXES[name].joint]
            _place(body, centre_m := shift_m + rotation @ LINKS[name].centre_m, rotation)
            velocity_mps = np.cross(spins_radps, centre_m - pivots_m)[: joint + 1].sum(axis=0)
            body.SetPosDt(chrono.ChVector3d(*CHASSIS_ROTATION @ velocity_mps))
            body.SetAngVelParent(chrono.ChVector3d(*CHASSIS_ROTATION @ spins_radps[: joint + 1].sum(axis=0)))

    def stepper(self, step_s: float, solver: Solver) -> Stepper:
        return new_stepper(self, Exchanged(self.bodies), step_s, solver)

    def contact_forces_n(self) -> dict[str, float]:
        """The net force on each link in the last step. Empty if nothing touches."""
        if not self.system.GetNumContacts():
            return {}
        return {name: body.GetContactForce().Length() for name, body in self.links.items()}

    def _add_link(self, link: Link, boxes: Iterable[tuple[Box, Floats]], family: int, material: Any) -> Any:
        body = self.lump(Masses().add(*link))
        for box, rotation in boxes:
            shape = chrono.ChCollisionShapeBox(material, *box.size_m)
            body.AddCollisionShape(shape, frame(np.subtract(box.centre_m, link.centre_m), rotation))
        body.GetCollisionModel().SetFamily(family)
        body.EnableCollision(True)
        return body


def _material(friction: float, young_modulus_pa: float) -> Any:
    material = chrono.ChContactMaterialSMC()
    material.SetFriction(friction)
    material.SetYoungModulus(young_modulus_pa)
    return material


def _place(body: Any, centre_m: Floats, rotation: Floats) -> None:
    """From the chassis frame into the world."""
    move(body, frame(CHASSIS_POSITION_M + CHASSIS_ROTATION @ centre_m, CHASSIS_ROTATION @ rotation))
