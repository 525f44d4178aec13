"""The air's drag."""

from collect_base.jit import inline
from collect_base.units import AIR_KGPM3
from collect_base.vectors import ZERO, norm, scale
from scenarios.multibody.exchange import Exchange, add_load, velocity


@inline
def apply_drag(area_m2: float, exchange: Exchange, body: int) -> None:
    """The air is still, and drags at the centre of mass."""
    velocity_mps = velocity(exchange, body)
    add_load(exchange, body, scale(-AIR_KGPM3 * area_m2 * norm(velocity_mps) / 2, velocity_mps), ZERO)
