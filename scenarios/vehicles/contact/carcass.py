"""How a wheel gives way: a pneumatic tire, or the rubber of a road wheel and of the band round it."""

from collect_base.jit import inline
from collect_base.records import Parameters
from scenarios.vehicles.contact.envelope import Ring
from scenarios.vehicles.contact.rubbing import Bristle


class Carcass(Parameters):
    """The rim touches from a deflection of `rim_contact_m` on. The bristle is the sidewall's."""

    radius_m: float
    stiffness_npm: float
    stiffening_npm2: float
    damping_nspm: float
    rim_contact_m: float
    rim_stiffness_npm: float
    ring: Ring
    rim: Ring
    bristle: Bristle


@inline
def elastic_n(tire: Carcass, deflection_m: float) -> float:
    return (tire.stiffness_npm + tire.stiffening_npm2 * deflection_m) * deflection_m


@inline
def elastic_j(tire: Carcass, deflection_m: float) -> float:
    return (tire.stiffness_npm / 2 + tire.stiffening_npm2 * deflection_m / 3) * deflection_m**2
