"""A tire's parameters."""

import math

from scenarios.vehicles.contact.carcass import Carcass
from scenarios.vehicles.contact.envelope import BALLS, RIM_BALLS, new_ring
from scenarios.vehicles.contact.rubbing import new_bristle
from scenarios.vehicles.wheeled.files.parts import Corner
from scenarios.vehicles.wheeled.tires.tread import Tread
from terrain.scm.wheel import Cylinder, rigid_cylinder

# The tread's damping over its stiffness
_TREAD_LAG_S = 0.025
# A ball's largest share of its ring's radius, and the rim's width over the tire's
_LARGEST_BALL, _RIM_WIDTH = 0.6, 0.8


class Tire(Carcass):
    width_m: float
    overturning_nm_per_rad: float
    overturning_n_per_rad: float
    rolling_resistance: float
    tread: Tread
    # What soil feels of it
    rigid: Cylinder
    flattening: Cylinder


def new_tire(corner: Corner, stiffness_scale: float, load_n: float, step_s: float) -> Tire:
    """`load_n` is about what it bears at rest."""
    data, rating = corner.tire, corner.tire.rating
    stiffness_npm = stiffness_scale * rating.force_n / rating.deflection_m
    stiffening_npm2 = stiffness_scale * rating.stiffening_npm2
    ball_m = min(data.width_m / 2, _LARGEST_BALL * data.radius_m)
    rim_contact_m = min(rating.rim_contact_m, 0.9 * data.radius_m)
    rim_m = data.radius_m - rim_contact_m
    damping_nspm = math.sqrt(stiffness_npm * data.mass_kg)  # Chrono's rule of thumb: half the critical value
    if rating.damping_nspm is not None:
        damping_nspm = rating.damping_nspm * math.sqrt(stiffness_scale)
    rigid = rigid_cylinder(data.radius_m, data.width_m, corner.spindle_kg, corner.spindle_kgm2[1])
    # A bed of springs that a plane flattens as far as it does the tire
    flattened_m = _sag_m(stiffness_npm, stiffening_npm2, load_n)
    patch_m2 = 2 * data.width_m * math.sqrt(2 * data.radius_m * flattened_m)
    springs = {
        "compliance_m_per_pa": 2 / 3 * flattened_m * patch_m2 / load_n,
        "damping_pa_s_per_m": damping_nspm / patch_m2,
    }
    return Tire(
        radius_m=data.radius_m,
        width_m=data.width_m,
        stiffness_npm=stiffness_npm,
        stiffening_npm2=stiffening_npm2,
        damping_nspm=damping_nspm,
        rim_contact_m=rim_contact_m,
        rim_stiffness_npm=rating.rim_stiffness_npm or 5 * stiffness_npm,
        overturning_nm_per_rad=stiffness_npm * data.width_m**2 / 12,
        overturning_n_per_rad=2 * stiffening_npm2 * data.width_m**2 / 12,
        rolling_resistance=data.rolling_resistance,
        tread=Tread(
            law=rating.law.record(),
            # A tire is about as stiff along and across the ground as against it.
            stiffness_npm=stiffness_npm,
            damping_nspm=_TREAD_LAG_S * stiffness_npm,
        ),
        ring=new_ring(data.radius_m, ball_m, BALLS),
        rim=new_ring(rim_m, min(_RIM_WIDTH * ball_m, _LARGEST_BALL * rim_m), RIM_BALLS),
        bristle=new_bristle(1 / (1 / corner.spindle_kg + data.radius_m**2 / corner.spindle_kgm2[1]), step_s),
        rigid=Cylinder(**rigid),
        flattening=Cylinder(**rigid if data.is_rigid else rigid | springs),
    )


def sag_m(tire: Tire, load_n: float) -> float:
    return _sag_m(tire.stiffness_npm, tire.stiffening_npm2, load_n)


def _sag_m(stiffness_npm: float, stiffening_npm2: float, load_n: float) -> float:
    return 2 * load_n / (stiffness_npm + math.sqrt(max(stiffness_npm**2 + 4 * stiffening_npm2 * load_n, 0)))
