"""What a tire model is: its steady force against slip, and its pneumatic trail.

A model implements these three functions for records of its own, as `tmeasy` does. Its template gives the first record.
The tire's contact, its tread at low speed and the wheels' spin are the same for all models.
"""

from typing import Any, Protocol


class Curve(Protocol):
    """Of the force against pure slip in one direction."""

    @property
    def slope_n(self) -> float: ...

    @property
    def peak_n(self) -> float: ...


class Curves(Protocol):
    """A named tuple."""

    @property
    def longitudinal(self) -> Curve: ...

    @property
    def lateral(self) -> Curve: ...


def curves_at(law: Any, normal_n: float, friction: float, /) -> Curves:
    """The law under this load, on ground of this friction."""
    raise NotImplementedError


def force_per_slip_n(curves: Any, slip: float, along: float, across: float, /) -> float:
    """The force over the slip, for a combined slip in the direction of the unit vector (`along`, `across`)."""
    raise NotImplementedError


def trail_per_length(law: Any, curves: Any, lateral_slip: float, /) -> float:
    """How far behind the middle of the contact patch the lateral force acts, as a share of its length."""
    raise NotImplementedError
