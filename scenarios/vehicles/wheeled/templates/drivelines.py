"""Drivelines: shafts with open differentials, or a rule that splits the torque."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from scenarios.vehicles.sheet import Sheet


class FinalDrive(NamedTuple):
    """An axle's bevel gear and differential. A driveline that drives one axle has no propeller shaft."""

    axle: int
    ratio: float
    box_kgm2: float
    propeller_kgm2: float | None = None


class Shafts(NamedTuple):
    drives: list[FinalDrive]
    driveshaft_kgm2: float
    # In the chassis
    driveshaft_axis: Floats
    axle_axis: Floats


class DrivelineData(NamedTuple):
    """By axle: its torque for each unit of the driveshaft's, and the driveshaft's speed for each unit of its own.

    Without `shafts`, the slower wheel of an axle gets up to `biases` times the torque of the other, and a torque under
    `least_torque_nm` leaves the last one in place.
    """

    torque_shares: Floats
    speed_shares: Floats
    shafts: Shafts | None = None
    biases: Floats = np.ones(2)
    least_torque_nm: float = 0.0


def driveline_of(sheet: Sheet, mount: Sheet, published: bool) -> DrivelineData:
    """`mount` is the vehicle file's entry for it. Power is conserved where speed and torque have the same shares."""
    counts, read = _DRIVELINES[template := sheet.template(_DRIVELINES)]
    axles = mount.array("Suspension Indexes", (None,), "a list of axles").tolist()
    if len(axles) not in counts or len(set(axles) & {0, 1}) != len(axles):
        count = " or ".join(map(str, counts))
        raise mount.error(
            "Suspension Indexes", f"should name {count} of the axles 0 and 1 for a {template}; correct it"
        )
    data = read(sheet, list(map(int, axles)))
    return data if published else data._replace(speed_shares=data.torque_shares, least_torque_nm=0.0)


def _by_axle(axles: list[int], values: list[float], otherwise: float = 0.0) -> Floats:
    return np.array([values[axles.index(axle)] if axle in axles else otherwise for axle in (0, 1)])


def _of_shafts(sheet: Sheet, drives: list[FinalDrive]) -> DrivelineData:
    directions = sheet.section("Shaft Direction")
    driveshaft_kgm2 = sheet.section("Shaft Inertia").positive("Driveshaft")
    shafts = Shafts(drives, driveshaft_kgm2, directions.direction("Motor Block"), directions.direction("Axle"))
    shares = _by_axle([drive.axle for drive in drives], [1 / drive.ratio / len(drives) for drive in drives])
    return DrivelineData(shares, shares, shafts)


def _shafts_2wd(sheet: Sheet, axles: list[int]) -> DrivelineData:
    ratio = sheet.section("Gear Ratio").positive("Conical Gear")
    return _of_shafts(sheet, [FinalDrive(axles[0], ratio, sheet.section("Shaft Inertia").positive("Differential Box"))])


def _shafts_4wd(sheet: Sheet, axles: list[int]) -> DrivelineData:
    """Chrono gives both differential boxes the rear one's inertia."""
    inertias, ratios = sheet.section("Shaft Inertia"), sheet.section("Gear Ratio")
    box_kgm2 = inertias.positive("Rear Differential Box")
    drives = [
        FinalDrive(axle, ratios.positive(f"{end} Conical Gear"), box_kgm2, inertias.positive(f"{end} Driveshaft"))
        for axle, end in zip(axles, ("Front", "Rear"), strict=True)
    ]
    return _of_shafts(sheet, drives)


def _simple(sheet: Sheet, axles: list[int]) -> DrivelineData:
    """As Chrono has it, which multiplies the speed by the bevel gear's ratio, where a real gear would divide it."""
    if (front := sheet.non_negative("Front Torque Fraction")) > 1:
        raise sheet.error("Front Torque Fraction", f"is {front:g}; make it 1 or less")
    shares = _by_axle(axles, [front, 1 - front])
    ratios = _by_axle(axles, [sheet.positive(f"{end} Conical Gear Ratio") for end in ("Front", "Rear")])
    biases = _by_axle(axles, [sheet.positive(f"{end} Differential Max Bias") for end in ("Front", "Rear")])
    return DrivelineData(shares / ratios, shares * ratios, biases=biases, least_torque_nm=20.0)


def _simple_xwd(sheet: Sheet, axles: list[int]) -> DrivelineData:
    shares = _by_axle(axles, [1 / len(axles)] * len(axles))
    return DrivelineData(shares, shares, biases=np.full(2, sheet.positive("Differential Max Bias")))


# With the numbers of axles that each can drive
_DRIVELINES = {
    "ShaftsDriveline2WD": ((1,), _shafts_2wd),
    "ShaftsDriveline4WD": ((2,), _shafts_4wd),
    "SimpleDriveline": ((2,), _simple),
    "SimpleDrivelineXWD": ((1, 2), _simple_xwd),
}
