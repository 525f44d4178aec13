"""The anti-roll bar: two arms on one axis, with a spring and a damper between them, and a rod down to each side."""

from typing import TYPE_CHECKING, Any

import numpy as np

from collect_base.types import Floats
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.templates.bodies import add_body

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.multibody.assembly import Assembly

_ACROSS = np.array([0.0, 1.0, 0.0])


class AntirollBar:
    def __init__(self, sheet: Sheet, location_m: Floats) -> None:
        sheet.template(["AntirollBarRSD"])
        self.arm, self._centre_m = sheet.section("Arm"), location_m
        self._drop_m = sheet.section("Droplink").number("Height")
        self.stiffness_nm_per_rad = sheet.section("RSD").non_negative("Spring Coefficient")
        self.damping_nms_per_rad = sheet.section("RSD").non_negative("Damping Coefficient")

    def least_inertia_kgm2(self, wheel_kg: float) -> float:
        """Against twisting. The rods move the wheels, and those at least as far as themselves."""
        return (self.arm.positives("Inertia")[1] + wheel_kg * self.arm.number("Width") ** 2) / 2

    def build(self, assembly: "Assembly", chassis: Any, suspension_arms: list[Any]) -> list[Any]:
        """Returns its left and right arms."""
        centre_m, length_m, width_m = self._centre_m, self.arm.positive("Length"), self.arm.number("Width")
        arms = [add_body(assembly, self.arm, centre_m + side * length_m / 2 * _ACROSS) for side in (1, -1)]
        assembly.hinge(arms[0], chassis, centre_m + length_m / 2 * _ACROSS, _ACROSS)
        assembly.hinge(arms[0], arms[1], centre_m, _ACROSS)
        for side, arm, linked in zip((1, -1), arms, suspension_arms, strict=True):
            tip_m = centre_m + np.array([width_m, side * length_m, 0])
            assembly.rod(arm, linked, tip_m, tip_m + np.array([0, 0, self._drop_m]))
        return arms
