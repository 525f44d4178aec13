"""What the owner of a vehicle's files should see of them before a run."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from collect_base.units import GRAVITY_MPS2
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.files.parts import Parts
from scenarios.vehicles.wheeled.files.performance import performance_of

# For drawing, or about the vehicle and not of it
_INERT = "Name", "Type", "Visualization", "Contact", "Contact Material", "Driver Position", "Radius", "Width"
_OF_CHRONO_8 = {"Rolling Resistance Coefficients": "Rolling Resistance Coefficient"}
_USUAL_FRICTION = 0.9
NO_SHAPE = "The chassis file leads to no shape, so the body is a box on the wheels' centres; scene.body sets another."


def mass_kg(parts: Parts) -> float:
    sheets = [parts.steering.sheet, *(corner.suspension.sheet for corner in parts.corners)]
    links = [sheet.section(key) for sheet in sheets for key, value in sheet.values.items() if isinstance(value, dict)]
    links += [bar.arm for bar in parts.bars.values()] * 2
    wheels_kg = sum(corner.wheel.non_negative("Mass") + corner.tire.mass_kg for corner in parts.corners)
    masses_kg = (each.values.get("Mass") for each in links)  # looking is not reading
    return (
        parts.chassis_masses.combined()[0]
        + wheels_kg
        + sum(each for each in masses_kg if isinstance(each, int | float))
    )


def peak_grips(parts: Parts, friction: float) -> list[float]:
    """Of the front and the rear tires: their largest pull over their nominal load."""
    return [corner.tire.rating.law.peak_grip(friction) for corner in parts.corners[::2]]


def summary(parts: Parts, friction: float) -> str:
    def both(values: list[float], form: str) -> str:
        return " and ".join(dict.fromkeys(format(each, form) for each in values))

    return (
        f"{mass_kg(parts):,.0f} kg, {parts.engine.peak_power_w / 1000:,.0f} kW, "
        f"top speed {parts.handling.top_speed_mps:.1f} m/s by its gearing, "
        f"tire radius {both([corner.tire.radius_m for corner in parts.corners], '.3f')} m, "
        f"peak grip {both(peak_grips(parts, friction), '.2f')} on ground of {friction:g}"
    )


def origins(parts: Parts) -> list[str]:
    """A line for the user's files, and one for Chrono's."""
    own = [sheet.file for sheet in parts.files.own_sheets]
    groups = {"Your files": own, "Chrono's files": sorted(parts.files.of_chrono)}
    return [*(f"{whose}: {', '.join(files)}" for whose, files in groups.items() if files), *parts.notes]


def doubts(parts: Parts) -> Iterator[str]:
    sheets, ratios, weight_n = parts.sheets, parts.transmission.forward_ratios, GRAVITY_MPS2 * mass_kg(parts)
    upside_down = "Chrono's ratios are output over input, so give the inverses of a datasheet's"
    if ratios[0] > ratios[-1]:
        yield f"{sheets.transmission.file} has ratios that fall from {ratios[0]:g} to {ratios[-1]:g}; {upside_down}"
    if parts.driveline.torque_shares.sum() < 1:
        yield f"the driveline turns the wheels faster than the driveshaft; {upside_down}"
    performance = performance_of(parts, 0.0)
    radii_m, grips = [corner.tire.radius_m for corner in parts.corners], peak_grips(parts, _USUAL_FRICTION)
    figures = (
        ("mass", [mass_kg(parts)], " kg", 50, 50_000, "the masses, which are in kg"),
        ("power", [parts.engine.peak_power_w / mass_kg(parts)], " W/kg", 2, 1000, "the engine's units and the masses"),
        ("top speed", [parts.handling.top_speed_mps], " m/s", 3, 130, "the engine's speed and the gear ratios"),
        ("best pull", [performance.pulling_mps2.max() / GRAVITY_MPS2], " g", 0.05, 5, "the torques and gear ratios"),
        ("tire radius", radii_m, " m", 0.1, 1.5, "the tires, whose sizes are radii in metres"),
        ("peak grip", grips, f" on ground of {_USUAL_FRICTION}", 0.4, 1.8, "the tires' Coefficient of Friction"),
        ("tipping point", [performance.tipping_mps2 / GRAVITY_MPS2], " g", 0.4, 10, "the height of its centre of mass"),
        (
            "load",
            [weight_n / sum(each.tire.rating.law.nominal_load_n for each in parts.corners)],
            " times its tires' nominal one",
            0.1,
            3.5,
            "their Load Index",
        ),
    )
    for what, values, unit, least, most, cause in figures:
        for value in (each for each in np.unique(values) if not least <= each <= most):
            yield f"the vehicle's {what} is {value:,.3g}{unit}; check {cause}"


def unread_keys(parts: Parts) -> Iterator[str]:
    """Of the user's files. Some keys are read only when the vehicle is assembled, so ask after that."""
    for sheet in parts.files.own_sheets:
        if unread := [" / ".join(path) for path in unread_in(sheet)]:
            renamed = "".join(
                f'; "{old}" is Chrono 8\'s name for "{new}"' for old, new in _OF_CHRONO_8.items() if old in unread
            )
            yield f"{sheet.file}: nothing reads {', '.join(f'"{each}"' for each in unread)}{renamed}"


def unread_in(sheet: Sheet) -> list[tuple[str, ...]]:
    return [path for path in _leaves(sheet.values, ()) if path not in sheet.read]


def _leaves(values: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """As `Sheet.keys` has them."""
    for key, value in values.items():
        if key in _INERT:
            continue
        if isinstance(value, dict):
            yield from _leaves(value, (*path, key))
        elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            for place, each in enumerate(value):
                yield from _leaves(each, (*path, f"{key}[{place}]"))
        else:
            yield (*path, key)
