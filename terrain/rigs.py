"""The single-wheel test, which both kinds of soil can take."""

from typing import NamedTuple, Self

from collect_base.types import Floats

# The wheel gets up to speed in this time. A damper on its rise stands in for a suspension.
RAMP_S, DAMPING_PER_S = 0.3, 20.0


class WheelTest(NamedTuple):
    """A rigid wheel that is moved and turned at set speeds, and is free to sink. The defaults are a HMMWV's."""

    speed_mps: float
    rim_mps: float
    load_n: float = 6300.0
    duration_s: float = 2.0
    radius_m: float = 0.467
    width_m: float = 0.275
    # From its heading to its travel, anticlockwise
    slip_angle_rad: float = 0.0

    @classmethod
    def at_slip(cls, slip: float, speed_mps: float = 1.5, **keys: float) -> Self:
        """The slip is 1 - v / (R w)."""
        return cls(speed_mps, speed_mps / (1 - slip), **keys)

    def rut_floor(self) -> tuple[complex, complex, tuple[int, int]]:
        """A grid's corner, step and shape, on the middle half of the rut and clear of its ends."""
        way_m, step_m = self.speed_mps * (self.duration_s - RAMP_S / 2), self.width_m / 4
        count = int((0.75 * way_m - 1.2 * self.radius_m) / step_m)
        return complex(way_m / 4, -step_m), complex(step_m), (max(count, 1), 3)


class WheelResult(NamedTuple):
    """Means over a test's second half. The forces are along the wheel's own axes."""

    pull_n: float
    sinkage_m: float
    support_n: float
    torque_nm: float
    side_n: float

    @classmethod
    def of(cls, records: Floats) -> Self:
        return cls._make(records[len(records) // 2 :].mean(axis=0).tolist())
