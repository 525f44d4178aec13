"""TMeasy tires, from a full set of parameters, a load index or a bearing capacity."""

from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.templates.tires import Rating, TireData

# The standard load indices 80 to 159. Eighty more bear ten times as much, but for Chrono's exceptions.
_LOADS_KG = (
    *(450, 462, 475, 487, 500, 515, 530, 545, 560, 580, 600, 615, 630, 650, 670, 690),
    *(710, 730, 750, 775, 800, 825, 850, 875, 900, 925, 950, 975, 1000, 1030, 1060, 1090),
    *(1120, 1150, 1180, 1215, 1250, 1285, 1320, 1360, 1400, 1450, 1500, 1550, 1600, 1650, 1700, 1750),
    *(1800, 1850, 1900, 1950, 2000, 2060, 2120, 2180, 2240, 2300, 2360, 2430, 2500, 2575, 2650, 2725),
    *(2800, 2900, 3000, 3075, 3150, 3250, 3350, 3450, 3550, 3650, 3750, 3875, 4000, 4125, 4250, 4375),
)
_OTHER_LOADS_KG = {
    1: 46.5,
    35: 121,
    37: 128,
    61: 257,
    63: 272,
    67: 307,
    75: 387,
    77: 412,
    79: 437,
    161: 4625,
    163: 4875,
    169: 5850,
    203: 15550,
    241: 46250,
    243: 48750,
    275: 121000,
}
_LAST_INDEX = 279
# Of the ground on which the patterns below were measured
_PATTERNS_FRICTION = 0.8


class Pattern(NamedTuple):
    """Each has a row for the nominal load, and one for twice that.

    A force's row has its slope, peak and sliding value per unit of load, and the slips of the last two. The trail's has
    its share of the contact's length, and the slips at which it changes sign and vanishes.
    """

    longitudinal: Floats
    lateral: Floats
    trail: Floats


TRUCK = Pattern(
    np.array([(17.7764, 0.89965, 0.46183, 0.10811, 0.66667), (14.5301, 0.77751, 0.42349, 0.12389, 0.66667)]),
    np.array([(7.4013, 0.75876, 0.68276, 0.33167, 1.0296), (6.8505, 0.72628, 0.65319, 0.33216, 1.0296)]),
    np.array([(0.178, 0.36484, 1.0296), (0.19, 0.36538, 1.0296)]),
)
_CAR = Pattern(
    np.array([(18.3741, 1.1292, 0.80149, 0.13913, 0.66667), (19.4669, 1.0896, 0.76917, 0.13913, 0.66667)]),
    np.array([(15.9826, 1.0009, 0.8336, 0.14852, 0.96524), (12.8509, 0.91367, 0.77336, 0.18504, 1.0714)]),
    np.array([(0.178, 0.16337, 0.96524), (0.19, 0.20355, 1.0714)]),
)


class TmeasyLaw(NamedTuple):
    """`test_friction` is that of the ground on which its pattern holds as it is."""

    pattern: Pattern
    nominal_load_n: float
    largest_load_n: float
    test_friction: float

    def peak_grip(self, friction: float) -> float:
        return float(self.pattern.longitudinal[0, 1]) * friction / self.test_friction

    def record(self) -> Any:
        from scenarios.vehicles.wheeled.tires.tmeasy import Tmeasy

        return Tmeasy(
            nominal_load_n=self.nominal_load_n,
            largest_load_n=self.largest_load_n,
            test_friction=self.test_friction,
            **self.pattern._asdict(),
        )


def tmeasy_tire(sheet: Sheet, published: bool) -> TireData:
    design = sheet.section("Design")
    radius_m, rim_m = design.positive("Unloaded Radius [m]"), design.positive("Rim Radius [m]")
    if rim_m >= radius_m:
        raise design.error("Rim Radius [m]", "is not less than the unloaded radius; correct it")
    test_friction = sheet.positive("Coefficient of Friction", _PATTERNS_FRICTION)
    if not (published or sheet.has("Parameters")):
        # A pattern that was measured at one friction, and is said to be of a lower one, would grip more on any ground.
        test_friction = max(test_friction, _PATTERNS_FRICTION)
    if sheet.has("Parameters"):
        rating = _measured(sheet.section("Parameters"), radius_m, rim_m, test_friction)
    elif sheet.has("Load Index"):
        pattern = TRUCK if sheet.text("Vehicle Type") == "Truck" else _CAR
        rating = estimated(pattern, _indexed_load_n(sheet), radius_m - rim_m, _inflation(sheet), test_friction)
    elif sheet.has("Maximum Bearing Capacity [N]"):
        # Here Chrono takes the kind from the name, and the rim's radius for its diameter.
        key, truck = ("Name", "truck") if published else ("Vehicle Type", "Truck")
        pattern = TRUCK if sheet.has(key) and sheet.text(key) == truck else _CAR
        rating = estimated(
            pattern, sheet.positive("Maximum Bearing Capacity [N]"), radius_m - rim_m, _inflation(sheet), test_friction
        )
        if published:
            radius_m, rim_m = radius_m - rim_m / 2, rim_m / 2
    else:
        raise sheet.error("Parameters", 'is missing; add it, a "Load Index" or a "Maximum Bearing Capacity [N]"')
    return TireData(
        mass_kg=design.positive("Mass [kg]"),
        inertia_kgm2=design.positives("Inertia [kg.m2]"),
        radius_m=radius_m,
        rim_radius_m=rim_m,
        width_m=design.positive("Width [m]"),
        rolling_resistance=sheet.non_negative(
            "Rolling Resistance Coefficient", 0.01 if sheet.has("Parameters") else 0.015
        ),
        rating=rating,
    )


def estimated(
    pattern: Pattern,
    rated_load_n: float,
    section_height_m: float,
    inflation: float = 1.0,
    test_friction: float = _PATTERNS_FRICTION,
) -> Rating:
    """Chrono's rules of thumb: the rated load flattens 16% of the section, and is twice the nominal one."""
    nominal_n = rated_load_n / 2 * inflation**0.8
    law = TmeasyLaw(pattern, nominal_n, 3.5 * nominal_n, test_friction)
    return Rating(law, rated_load_n, 0.16 * section_height_m, section_height_m - 0.01)


def _indexed_load_n(sheet: Sheet) -> float:
    index = min(round(sheet.non_negative("Load Index")), _LAST_INDEX)
    decade, place = divmod(index, len(_LOADS_KG))
    return GRAVITY_MPS2 * _OTHER_LOADS_KG.get(index, _LOADS_KG[place] * 10.0 ** (decade - 1))


def _inflation(sheet: Sheet) -> float:
    """One of the two says nothing."""
    keys = [f"Inflation Pressure {which} [Pa]" for which in ("Design", "Use")]
    design_pa, use_pa = map(sheet.number, keys) if sheet.has(*keys) else (0.0, 0.0)
    return use_pa / design_pa if min(design_pa, use_pa) > 0 else 1.0


def _measured(sheet: Sheet, radius_m: float, rim_m: float, test_friction: float) -> Rating:
    if sheet.has("Tire Load") and not sheet.has("Vertical"):
        raise sheet.error("Tire Load", "is Chrono 8's; lay the tire out as Chrono 10's HMMWV_TMeasy_converted.json is")
    vertical, aligning = sheet.section("Vertical"), sheet.section("Aligning")
    nominal_n = vertical.positive("Nominal Vertical Force [N]")
    if vertical.has("Vertical Tire Stiffness [N/m]") or not vertical.has("Tire Spring Curve Data"):
        stiffness_npm, stiffening_npm2 = vertical.positive("Vertical Tire Stiffness [N/m]"), 0.0
    else:
        at_m, forces_n = vertical.array("Tire Spring Curve Data", (None, 2), "a list of [x, y] pairs").T
        stiffness_npm, stiffening_npm2 = np.linalg.lstsq(np.column_stack([at_m, at_m**2]), forces_n)[0].tolist()
        if stiffness_npm <= 0:
            raise vertical.error("Tire Spring Curve Data", "fits no parabola that rises from 0; correct it")

    def curves(section: Sheet, axis: str) -> Floats:
        forces = f"Initial Slopes dF{axis}/ds{axis} [N]", f"Maximum F{axis} Load [N]", f"Sliding F{axis} Load [N]"
        slips = f"Slip s{axis} at Maximum F{axis}", f"Slip s{axis} where sliding begins"
        per_load = [section.positives(key, 2) / (nominal_n, 2 * nominal_n) for key in forces]
        return np.column_stack([*per_load, *(section.positives(key, 2) for key in slips)])

    if (bottoming_m := vertical.non_negative("Tire Bottoming Radius [m]", 0.0) or rim_m + 0.01) >= radius_m:
        raise vertical.error("Tire Bottoming Radius [m]", "is not less than the unloaded radius; correct it")
    trail_slips = (aligning.positives(f"Slip sy where Trail {does}", 2) for does in ("Changes Sign", "Tends to Zero"))
    pattern = Pattern(
        curves(sheet.section("Longitudinal"), "x"),
        curves(sheet.section("Lateral"), "y"),
        np.column_stack([aligning.vector("Normalized Trail at Zero Slip sy", 2), *trail_slips]),
    )
    largest_n = vertical.positive("Maximum Vertical Force [N]", 3.5 * nominal_n)
    return Rating(
        law=TmeasyLaw(pattern, nominal_n, largest_n, test_friction),
        force_n=stiffness_npm,
        deflection_m=1.0,
        rim_contact_m=radius_m - bottoming_m,
        stiffening_npm2=stiffening_npm2,
        damping_nspm=vertical.non_negative("Tire Vertical Damping [Ns/m]"),
        rim_stiffness_npm=vertical.non_negative("Tire Bottoming Stiffness [N/m]", 0.0) or None,
    )
