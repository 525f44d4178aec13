"""What any tire's template gives."""

from typing import Any, NamedTuple, Protocol

from collect_base.types import Floats


class SlipLaw(Protocol):
    """A tire model's values."""

    @property
    def nominal_load_n(self) -> float: ...

    def peak_grip(self, friction: float) -> float:
        """Its largest pull over its load, at the nominal load."""

    def record(self) -> Any:
        """For the kernels of `tires/law.py`."""


class Rating(NamedTuple):
    """How a tire bears load. Its stiffness at no load is `force_n` over `deflection_m`."""

    law: SlipLaw
    force_n: float
    deflection_m: float
    # The deflection at which the rim touches
    rim_contact_m: float
    stiffening_npm2: float = 0.0
    # Unset, they follow from the stiffness.
    damping_nspm: float | None = None
    rim_stiffness_npm: float | None = None


class TireData(NamedTuple):
    mass_kg: float
    inertia_kgm2: Floats
    radius_m: float
    rim_radius_m: float
    width_m: float
    rolling_resistance: float
    rating: Rating
    is_rigid: bool = False
