"""Automatic transmissions."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from collect_base.units import RADPS_PER_RPM
from scenarios.vehicles.sheet import Sheet

# Forward gears count from 0, and this one follows the last that there can be.
REVERSE = 16
# The gearbox changes direction once no wheel or track runs the other way faster than this.
TURNING_BACK_MPS = 1.0


class Converter(NamedTuple):
    """A torque converter's tables against its speed ratio, and the shafts around it."""

    capacity_factor: Floats
    torque_ratio: Floats
    pump_kgm2: float
    turbine_kgm2: float
    block_kgm2: float


class TransmissionData(NamedTuple):
    """A ratio is the output's speed over the input's. `shifts_radps` has each gear's down and up speeds."""

    forward_ratios: Floats
    reverse_ratio: float
    shifts_radps: Floats
    latency_s: float = 0.0
    converter: Converter | None = None

    @property
    def ratios(self) -> Floats:
        """By the kernel's number of a gear. Those that it lacks repeat the first."""
        lacking = np.full(REVERSE - len(self.forward_ratios), self.forward_ratios[0])
        return np.array([*self.forward_ratios, *lacking, self.reverse_ratio])


def transmission_of(sheet: Sheet) -> TransmissionData:
    return _TRANSMISSIONS[sheet.template(_TRANSMISSIONS)](sheet)


def _ratios(gearbox: Sheet) -> tuple[Floats, float]:
    forward = gearbox.array("Forward Gear Ratios", (None,), "a list of numbers")
    if len(forward) > REVERSE or (forward <= 0).any():
        raise gearbox.error("Forward Gear Ratios", f"should be at most {REVERSE} positive numbers; correct it")
    if not (reverse := gearbox.number("Reverse Gear Ratio")):
        raise gearbox.error("Reverse Gear Ratio", "is 0; make it negative")
    return forward, -abs(reverse)


def _shafts(sheet: Sheet) -> TransmissionData:
    gearbox, converter = sheet.section("Gear Box"), sheet.section("Torque Converter")
    forward, reverse = _ratios(gearbox)
    shifts_rpm = gearbox.number("Downshift RPM"), gearbox.number("Upshift RPM")
    return TransmissionData(
        forward,
        reverse,
        RADPS_PER_RPM * np.tile(shifts_rpm, (len(forward), 1)),
        gearbox.non_negative("Shift Latency", 0.5),
        Converter(
            converter.table("Capacity Factor Map"),
            converter.table("Torque Ratio Map"),
            *(sheet.positive(f"{key} Inertia") for key in ("Motorshaft", "Input Shaft", "Transmission Block")),
        ),
    )


def _simple_map(sheet: Sheet) -> TransmissionData:
    gearbox, key = sheet.section("Gear Box"), "Shift Points Map RPM"
    forward, reverse = _ratios(gearbox)
    shifts_rpm = gearbox.array(key, (None, 2), "a list of [down, up] pairs") if len(forward) > 1 else np.zeros((1, 2))
    if len(shifts_rpm) < len(forward):
        raise gearbox.error(key, f"has {len(shifts_rpm)} pairs; give one for each of the {len(forward)} gears")
    return TransmissionData(forward, reverse, RADPS_PER_RPM * shifts_rpm[: len(forward)])


_TRANSMISSIONS = {"AutomaticTransmissionShafts": _shafts, "AutomaticTransmissionSimpleMap": _simple_map}
