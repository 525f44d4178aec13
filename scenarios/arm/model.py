"""The arm as a Chrono system: seven links on a held base, and two boxes for the tracks."""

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
    TRACK_BOXES,
    Box,
    joint_motions,
)
from scenarios.arm.parameters import ADJACENT, BASE, COLLISION_FAMILIES, HAND, LINKS, TRACK_FAMILY, Link
from scenarios.multibody.assembly import Assembly, frame, move
from scenarios.multibody.backends import Solver
from scenarios.multibody.masses import Masses
from scenarios.multibody.stepper import Exchanged, Stepper
from scenarios.multibody.steppers import new_stepper


class Model(Assembly):
    """Its bodies, which are also the rows of the exchange record, are the base and then the links in order."""

    def __init__(self, start_q: Floats) -> None:
        super().__init__()
        self.system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
        base = self._add_link(BASE, TRACK_BOXES, TRACK_FAMILY, _material(0.8, 1e7))
        base.SetFixed(True)
        material = _material(0.6, 2e7)
        self.links = {
            name: self._add_link(LINKS[name], [LINK_BOXES[name]], COLLISION_FAMILIES[name], material) for name in LINKS
        }
        for first, second in ADJACENT:
            self.links[first].GetCollisionModel().DisallowCollisionsWith(COLLISION_FAMILIES[second])
        for joint in range(JOINTS):
            self.hinge(self.bodies[joint], self.bodies[joint + 1], JOINT_POINTS_M[joint], JOINT_AXES[joint])
        # Bodies of their own, so that Chrono tells their contact forces apart.
        for name in HAND[1:]:
            self.weld(self.links[HAND[0]], self.links[name])

        _place(base, np.array(BASE.centre_m), np.eye(3))
        motions = joint_motions(start_q[None])
        for name, body in self.links.items():
            [rotation], [shift_m] = motions[LINK_BOXES[name].joint]
            _place(body, shift_m + rotation @ LINKS[name].centre_m, rotation)

    def stepper(self, step_s: float, solver: Solver) -> Stepper:
        return new_stepper(self, Exchanged(self.bodies), step_s, solver)

    def contact_forces_n(self) -> dict[str, float]:
        """The net force on each link in the last step. Empty if nothing touches."""
        if not self.system.GetNumContacts():
            return {}
        return {name: body.GetContactForce().Length() for name, body in self.links.items()}

    def _add_link(self, link: Link, boxes: list[Box], family: int, material: Any) -> Any:
        body = self.lump(Masses().add(*link))
        for box in boxes:
            shape = chrono.ChCollisionShapeBox(material, *box.size_m)
            body.AddCollisionShape(shape, frame(np.subtract(box.centre_m, link.centre_m)))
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
