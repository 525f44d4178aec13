"""Brakes."""

from typing import NamedTuple

from scenarios.vehicles.sheet import Sheet


class Brake(NamedTuple):
    """One with a shaft acts between the wheel and the chassis, and one without between the wheel and its carrier."""

    capacity_nm: float = 0.0
    shaft_kgm2: float = 0.0


def brake_of(sheet: Sheet) -> Brake:
    has_shaft = sheet.template(["BrakeShafts", "BrakeSimple"]) == "BrakeShafts"
    return Brake(sheet.non_negative("Maximum Torque"), sheet.positive("Shaft Inertia") if has_shaft else 0.0)
