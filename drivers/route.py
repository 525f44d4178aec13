"""A route: waypoints with speeds, which the vehicle's own follower drives along."""

from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from collect_base.fields import CHECKED, Number
from collect_base.types import Floats, Places
from drivers.start import Start

_Place = Annotated[Number, Field(ge=-1e6, le=1e6)]
_Speed = Annotated[Number, Field(ge=0, le=100)]
_LONGEST_M = 100_000.0
_KNOT_GAP_M = 2.0
# The follower reads its speed off the nearest waypoint, and so needs them about this far apart.
_GAPS_M = 0.2, 1.0


class Route(BaseModel):
    """A waypoint is x, y and the speed there. The last is the goal."""

    model_config = CHECKED
    waypoints: Annotated[list[tuple[_Place, _Place, _Speed]], Field(min_length=2, max_length=200_000)]
    goal_radius_m: Annotated[Number, Field(ge=1, le=100)] = 2.5
    look_ahead_m: Annotated[Number, Field(ge=0.5, le=100)] = 5.0

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        points_m, speeds_mps = self.places_m, np.array(self.waypoints)[:, 2]
        if not np.abs(points_m - points_m[-1]).max() > self.goal_radius_m:
            raise ValueError(f"all waypoints are within goal_radius_m={self.goal_radius_m:g} of the last; spread them")
        if np.abs(np.diff(points_m)).sum() > _LONGEST_M:
            raise ValueError(f"it is over {_LONGEST_M / 1000:g} km long; give x and y in metres from the map's middle")
        left_m = np.append(np.abs(np.diff(points_m))[::-1].cumsum()[::-1], 0.0)
        moving = np.flatnonzero(speeds_mps)
        stops = np.flatnonzero((speeds_mps == 0) & (left_m > self.goal_radius_m))
        if not moving.size or (stops := stops[stops > moving[0]]).size:
            raise ValueError(f"waypoint {stops[0]} has a speed of 0, where the vehicle would stay for ever; raise it")
        return self

    @property
    def places_m(self) -> Places:
        """As x + iy."""
        return np.array(self.waypoints)[:, :2] @ np.array([1, 1j])

    def start(self) -> Start:
        """At rest on the first waypoint, facing along the route."""
        first_m, second_m = self.places_m[self.knots()[:2]]
        return Start(x_m=first_m.real, y_m=first_m.imag, yaw_rad=float(np.angle(second_m - first_m)))

    def knots(self) -> list[int]:
        """The waypoints that its path goes through."""
        return _apart(self.places_m, _KNOT_GAP_M)

    def speed_table(self) -> Floats:
        """Its waypoints, with more between those that are far apart. There the acceleration is even."""
        table = np.array(self.waypoints)
        first = np.flatnonzero(table[:, 2])[0]
        table[:first, 2] = table[first, 2]  # it would never leave a start of speed 0
        table = table[_apart(self.places_m, _GAPS_M[0])] ** (1, 1, 2)
        counts = np.ceil(np.hypot(*np.diff(table[:, :2], axis=0).T) / _GAPS_M[1]).astype(int).clip(1)
        places = np.interp(np.arange(counts.sum() + 1), np.append(0, counts.cumsum()), np.arange(len(table)))
        return np.column_stack([np.interp(places, np.arange(len(table)), each) for each in table.T]) ** (1, 1, 0.5)


def _apart(places_m: Places, gap_m: float) -> list[int]:
    """The first, each that is at least so far from the one taken before, and the last."""
    taken, points_m = [0], places_m.tolist()
    for number, point_m in enumerate(points_m):
        if abs(point_m - points_m[taken[-1]]) >= gap_m:
            taken.append(number)
    return taken + [len(points_m) - 1] * (points_m[-1] != points_m[taken[-1]])
