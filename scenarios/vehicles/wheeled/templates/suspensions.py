"""Suspensions. A file gives the left side, and an object here is one side."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from collect_base.rotations import axes
from collect_base.types import Floats
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.templates.bodies import add_body
from scenarios.vehicles.wheeled.templates.struts import Law, law_of

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.multibody.assembly import Assembly

_X, _, _Z = np.eye(3)
_BUSHINGS = "Bushing Data", "Bushing Data Arm", "Bushing Data Chassis"


class StrutData(NamedTuple):
    """Its ends on the chassis and on the arm."""

    top_m: Floats
    bottom_m: Floats
    law: Law


class Links(NamedTuple):
    """The wheel turns on the carrier. Struts and an anti-roll bar act on the arm."""

    carrier: Any
    arm: Any


class Suspension(ABC):
    """Points are in the chassis reference frame. `side` is 1 on the left, and -1 on the right.

    `published` is as in `Parts`.
    """

    STRUTS: ClassVar[tuple[str, ...]] = "Spring", "Shock"

    def __init__(self, sheet: Sheet, location_m: Floats, side: int, published: bool) -> None:
        self.sheet, self._location_m, self._side, self._published = sheet, location_m, side, published
        for key in (key for key, value in sheet.values.items() if isinstance(value, dict)):
            sheet.section(key).refuse(*_BUSHINGS)
        self.centre_m = self._at("Spindle", "COM")
        self.struts = [
            StrutData(
                self._at(name, "Location Chassis"),
                self._at(name, "Location Arm"),
                law_of(sheet.section(name), published),
            )
            for name in self.STRUTS
        ]

    @property
    def wheel_rotation(self) -> Floats:
        toe, camber = (
            -self._side * math.radians(self.sheet.number(f"{key} Angle (deg)", 0)) for key in ("Toe", "Camber")
        )
        ahead, left = np.array([math.cos(toe), math.sin(toe), 0]), np.array([-math.sin(toe), math.cos(toe), 0])
        return axes(ahead, math.cos(camber) * _Z - math.sin(camber) * left)

    @property
    def steering_arm_m(self) -> float | None:
        """How far ahead of the kingpin the tie rod ends. None if it cannot be steered."""
        return None

    @abstractmethod
    def build(self, assembly: "Assembly", chassis: Any, spindle: Any, tie_rod_anchor: Any) -> Links: ...

    def _at(self, part: str, key: str) -> Floats:
        return self.sheet.section(part).vector(key) * (1, self._side, 1) + self._location_m

    def _body(
        self, assembly: "Assembly", part: str, rotation: Floats | None = None, in_vehicle_frame: bool = False
    ) -> Any:
        return add_body(assembly, self.sheet.section(part), self._at(part, "COM"), rotation, in_vehicle_frame)

    def _mount_wheel(self, assembly: "Assembly", spindle: Any, carrier: Any) -> None:
        assembly.hinge(spindle, carrier, self.centre_m, self.wheel_rotation[:, 1])

    def _add_tie_rod(self, assembly: "Assembly", anchor: Any, upright: Any) -> None:
        inner_m, outer_m = self._at("Tierod", "Location Chassis"), self._at("Tierod", "Location Upright")
        if not self.sheet.section("Tierod").has("Mass"):
            assembly.rod(anchor, upright, inner_m, outer_m)
            return
        rotation = axes(_X, outer_m - inner_m)
        rod = add_body(assembly, self.sheet.section("Tierod"), (inner_m + outer_m) / 2, rotation)
        assembly.ball_joint(upright, rod, outer_m)
        assembly.universal(anchor, rod, inner_m, rotation)


class DoubleWishbone(Suspension):
    @property
    def steering_arm_m(self) -> float:
        top_m, bottom_m = (self._at(f"{name} Control Arm", "Location Upright") for name in ("Upper", "Lower"))
        kingpin = (top_m - bottom_m) / np.linalg.norm(top_m - bottom_m)
        return float(np.cross(kingpin, self._at("Tierod", "Location Upright") - bottom_m)[1])

    def build(self, assembly: "Assembly", chassis: Any, spindle: Any, tie_rod_anchor: Any) -> Links:
        upright = self._body(assembly, "Upright")
        self._mount_wheel(assembly, spindle, upright)

        def wishbone(name: str) -> Any:
            ends = "Chassis Front", "Chassis Back", "Upright"
            front_m, back_m, ball_m = (self._at(name, f"Location {end}") for end in ends)
            rotation = axes(front_m - back_m, np.cross(back_m - ball_m, front_m - ball_m))
            arm = self._body(assembly, name, rotation, self.sheet.flag("Vehicle-Frame Inertia"))
            assembly.hinge(chassis, arm, (front_m + back_m) / 2, front_m - back_m)
            assembly.ball_joint(arm, upright, ball_m)
            return arm

        wishbone("Upper Control Arm")
        lower_arm = wishbone("Lower Control Arm")
        self._add_tie_rod(assembly, tie_rod_anchor, upright)
        return Links(upright, lower_arm)


class SingleWishbone(Suspension):
    STRUTS = ("Shock",)

    @property
    def steering_arm_m(self) -> float:
        return float((self._at("Tierod", "Location Upright") - self._at("Control Arm", "Location Upright"))[0])

    def build(self, assembly: "Assembly", chassis: Any, spindle: Any, tie_rod_anchor: Any) -> Links:
        inner_m, outer_m = self._at("Control Arm", "Location Chassis"), self._at("Control Arm", "Location Upright")
        span_m, upright = outer_m - inner_m, self._body(assembly, "Upright")
        out = span_m / np.linalg.norm(span_m)
        ahead = np.cross(out, _Z)
        arm = self._body(assembly, "Control Arm", axes(ahead, np.cross(ahead, out)))
        self._mount_wheel(assembly, spindle, upright)
        assembly.hinge(chassis, arm, inner_m, _X)
        if self._published:
            # Chrono leaves these axes unnormalised, which shortens a sloping arm on the left: the Gator's by 1 mm.
            built_m = assembly.distortion(np.column_stack([ahead, out, np.cross(ahead, out)])) @ span_m
            assembly.open_hinge(arm, upright, outer_m, _Z, built_m - span_m)
        else:
            assembly.hinge(arm, upright, outer_m, _Z)
        self._add_tie_rod(assembly, tie_rod_anchor, upright)
        return Links(upright, arm)


class ThreeLinkIRS(Suspension):
    """A trailing arm on a ball joint, which two links hold from the side."""

    def build(self, assembly: "Assembly", chassis: Any, spindle: Any, tie_rod_anchor: Any) -> Links:
        def along(name: str, way_m: Floats) -> Any:
            return self._body(assembly, name, axes(way_m, np.cross(way_m, np.cross(_Z, way_m))))

        pivot_m = self._at("Trailing Arm", "Location Chassis")
        arm = along("Trailing Arm", pivot_m - self._at("Trailing Arm", "Location Spindle"))
        self._mount_wheel(assembly, spindle, arm)
        assembly.ball_joint(chassis, arm, pivot_m)
        for name in ("Upper Link", "Lower Link"):
            inner_m, outer_m = self._at(name, "Location Chassis"), self._at(name, "Location Arm")
            link = along(name, outer_m - inner_m)
            axis = self.sheet.section(name).direction("Universal Joint Axis") * (1, self._side, 1)
            assembly.ball_joint(link, arm, outer_m)
            assembly.universal(link, chassis, inner_m, axes(axis, np.cross(axis, _Z)))
        return Links(arm, arm)


class RigidSuspension(Suspension):
    STRUTS = ()

    @property
    def wheel_rotation(self) -> Floats:
        return np.eye(3)

    def build(self, assembly: "Assembly", chassis: Any, spindle: Any, tie_rod_anchor: Any) -> Links:
        self._mount_wheel(assembly, spindle, chassis)
        return Links(chassis, chassis)


_SUSPENSIONS: dict[str, type[DoubleWishbone | RigidSuspension | SingleWishbone | ThreeLinkIRS]] = {
    kind.__name__: kind for kind in (DoubleWishbone, RigidSuspension, SingleWishbone, ThreeLinkIRS)
}


def suspension_of(sheet: Sheet, location_m: Floats, side: int, published: bool) -> Suspension:
    return _SUSPENSIONS[sheet.template(_SUSPENSIONS)](sheet, location_m, side, published)
