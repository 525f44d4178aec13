"""Chrono's `RigidTire`: a cylinder that soil does not flatten."""

import numpy as np

from collect_base.units import GRAVITY_MPS2
from scenarios.vehicles.sheet import Sheet
from scenarios.vehicles.wheeled.templates.tires import Rating, TireData
from scenarios.vehicles.wheeled.templates.tmeasy import Pattern, TmeasyLaw

# On rigid ground it is as stiff as the largest step allows, and has Coulomb's friction from a slip of 5% on.
_BOUNCE_RADPS = 200.0
_COULOMB = np.array([(40.0, 1.0, 1.0, 0.05, 0.5)] * 2)
_PATTERN = Pattern(_COULOMB, _COULOMB, np.array([(0.0, 0.05, 0.5)] * 2))
# As for the HMMWV's. Its law is the same at any load.
_LOAD_OVER_WEIGHT = 20.0


def rigid_tire(sheet: Sheet, published: bool) -> TireData:
    radius_m, mass_kg = sheet.positive("Radius"), sheet.positive("Mass")
    law = TmeasyLaw(_PATTERN, _LOAD_OVER_WEIGHT * GRAVITY_MPS2 * mass_kg, np.inf, 1.0)
    return TireData(
        mass_kg=mass_kg,
        inertia_kgm2=sheet.positives("Inertia"),
        radius_m=radius_m,
        rim_radius_m=radius_m / 2,
        width_m=sheet.positive("Width"),
        rolling_resistance=0.0,
        rating=Rating(law, mass_kg * _BOUNCE_RADPS**2, 1.0, radius_m / 2),
        is_rigid=True,
    )
