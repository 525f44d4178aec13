"""What a vehicle can do, estimated from its parts alone."""

import numpy as np

from collect_base.units import AIR_KGPM3, GRAVITY_MPS2
from drivers.suiting import Performance
from scenarios.health.audit import Gearing, Propulsion
from scenarios.vehicles.wheeled.columns import SPINS
from scenarios.vehicles.wheeled.files.parts import Parts

# Wheels with a fifth of the vehicle's mass
SPIN_INERTIA_M2 = 0.05
_SPEEDS = 200


def least_mass_kg(parts: Parts) -> float:
    """Without the links of suspension and steering."""
    return parts.chassis_masses.combined()[0] + sum(corner.spindle_kg for corner in parts.corners)


def propulsion_of(parts: Parts) -> Propulsion:
    transmission, top_mps, shares = parts.transmission, parts.handling.top_speed_mps, parts.driveline.torque_shares
    reverse_mps = -top_mps * transmission.reverse_ratio / transmission.forward_ratios.max()
    front_m, rear_m = (shares / parts.driveshaft_rad_per_m).tolist()
    gearing = Gearing(top_mps, float(reverse_mps), (front_m / 2, front_m / 2, rear_m / 2, rear_m / 2))
    return Propulsion(parts.engine.peak_power_w / least_mass_kg(parts), SPINS, SPIN_INERTIA_M2, gearing)


def performance_of(parts: Parts, drag_area_m2: float) -> Performance:
    """It errs on the fast side: it pulls in the lowest gear that the gearbox would hold, and coasts in the highest."""
    engine, transmission, mass_kg = parts.engine, parts.transmission, least_mass_kg(parts)
    speeds_mps = np.linspace(0.0, parts.handling.top_speed_mps, _SPEEDS)
    engine_rad_per_m = parts.driveshaft_rad_per_m / transmission.forward_ratios
    by_gear_radps, (down_radps, up_radps) = np.outer(speeds_mps, engine_rad_per_m), transmission.shifts_radps.T
    lowest, highest = (by_gear_radps > up_radps)[:, :-1].sum(axis=1), (by_gear_radps > down_radps)[:, 1:].sum(axis=1)
    rolling_n = GRAVITY_MPS2 * mass_kg * min(corner.tire.rolling_resistance for corner in parts.corners)
    pulling_n, coasting_n = (
        engine_rad_per_m[gears] * engine.torque_nm(speeds_mps * engine_rad_per_m[gears], throttle)
        - rolling_n
        - AIR_KGPM3 * drag_area_m2 * speeds_mps**2 / 2
        for gears, throttle in ((lowest, 1.0), (highest, 0.0))
    )
    pulling_n[-1] = coasting_n[-1]  # the rev limit
    height_m = parts.chassis_masses.combined()[1][2] - parts.lowest_m
    return Performance(
        handling=parts.handling,
        tipping_mps2=GRAVITY_MPS2 * np.abs(parts.wheel_centres_m[:, 1]).min() / height_m,
        braking_mps2=sum(corner.brake.capacity_nm / corner.tire.radius_m for corner in parts.corners) / mass_kg,
        speeds_mps=speeds_mps,
        pulling_mps2=pulling_n / mass_kg,
        coasting_mps2=coasting_n / mass_kg,
    )
