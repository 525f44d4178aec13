"""Steering mechanisms. A motor moves each, and the tie rods end on its link."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from collect_base.rotations import axes
from collect_base.types import Floats
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.templates.bodies import add_body

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.multibody.assembly import Assembly

_IDLER_ROD_SPREAD_M = 0.13


class Idler(NamedTuple):
    """An idler arm's pivot, axis and tip."""

    root_m: Floats
    axis: Floats
    tip_m: Floats


class Steering(ABC):
    """Points are in the chassis reference frame. `mount` is the vehicle file's entry for it."""

    # The motor's angle or shift at full steering
    lock: float
    # How far the link then moves to the left
    travel_m: float
    idler: Idler | None = None

    def __init__(self, sheet: Sheet, mount: Sheet) -> None:
        self.sheet, self._origin_m, self._rotation = sheet, mount.vector("Location"), mount.rotation("Orientation")

    @abstractmethod
    def build(self, assembly: "Assembly", chassis: Any, motor: Any, exact_joints: bool) -> Any:
        """`motor` is the function that gives its angle or shift. Returns the link."""

    def _at(self, part: Sheet, key: str) -> Floats:
        return self._origin_m + self._rotation @ part.vector(key)


class PitmanArm(Steering):
    """A driven arm and a massless idler arm carry the link."""

    idler: Idler

    def __init__(self, sheet: Sheet, mount: Sheet) -> None:
        super().__init__(sheet, mount)
        self._pivot, self._cross = sheet.section("Revolute Joint"), sheet.section("Universal Joint")
        self._axis = self._rotation @ self._pivot.direction("Direction")
        self.lock = math.radians(self._pivot.number("Maximum Angle (deg)"))
        arm_m = self._at(self._cross, "Location") - self._at(self._pivot, "Location")
        self.travel_m = -math.sin(self.lock) * np.cross(self._axis, arm_m)[1]
        idler = sheet.section("Revolute-Spherical Joint")
        axis = self._rotation @ idler.direction("Direction")
        self.idler = Idler(self._at(idler, "Location Chassis"), axis, self._at(idler, "Location Link"))

    def build(self, assembly: "Assembly", chassis: Any, motor: Any, exact_joints: bool) -> Any:
        rotation, in_vehicle_frame = self._rotation, self.sheet.flag("Vehicle-Frame Inertia")
        link, arm = (
            add_body(assembly, part, self._at(part, "COM"), rotation, in_vehicle_frame)
            for part in map(self.sheet.section, ("Steering Link", "Pitman Arm"))
        )
        across = rotation[:, np.argmin(np.abs(self._pivot.direction("Direction")))]
        assembly.turn(chassis, arm, self._at(self._pivot, "Location"), axes(across, self._axis), motor)
        on_arm, on_link = (rotation @ self._cross.direction(f"Direction {end}") for end in ("Arm", "Link"))
        assembly.universal(arm, link, self._at(self._cross, "Location"), axes(on_arm, np.cross(on_arm, on_link)))

        root_m, axis, tip_m = self.idler
        if exact_joints:
            # Two rods from the idler's axis hold its tip on the same circle.
            for side_m in (-_IDLER_ROD_SPREAD_M, _IDLER_ROD_SPREAD_M):
                assembly.rod(chassis, link, root_m + side_m * axis, tip_m)
        else:
            assembly.revolute_spherical(chassis, link, root_m, axis, tip_m)
        return link


class RackPinion(Steering):
    def __init__(self, sheet: Sheet, mount: Sheet) -> None:
        super().__init__(sheet, mount)
        pinion = sheet.section("Pinion")
        self.lock = pinion.number("Radius") * math.radians(pinion.number("Maximum Angle (deg)"))
        self.travel_m = -self.lock * self._rotation[1, 1]

    def build(self, assembly: "Assembly", chassis: Any, motor: Any, exact_joints: bool) -> Any:
        part, (ahead, along, _) = self.sheet.section("Steering Link"), self._rotation.T
        centre_m = self._origin_m + part.number("COM") * along
        rack = add_body(assembly, part, centre_m, self._rotation)
        assembly.slide(chassis, rack, centre_m, axes(ahead, along), motor)
        return rack


_STEERINGS: dict[str, type[PitmanArm | RackPinion]] = {"PitmanArm": PitmanArm, "RackPinion": RackPinion}


def steering_of(sheet: Sheet, mount: Sheet) -> Steering:
    return _STEERINGS[sheet.template(_STEERINGS)](sheet, mount)
