"""The M113 as a Chrono system: a hull, and ten road wheels on trailing arms."""

from typing import Any

import numpy as np

from collect_base.rotations import axes
from collect_base.types import Floats
from scenarios.multibody.assembly import Assembly, local_point
from scenarios.multibody.backends import Solver
from scenarios.multibody.masses import NO_PAYLOAD, Masses, Payload
from scenarios.multibody.stepper import Exchanged, Stepper
from scenarios.multibody.steppers import new_stepper
from scenarios.vehicles.tracked.layout import STATIONS
from scenarios.vehicles.tracked.parameters import Parts, add_arm


class Model(Assembly):
    """A wheel's spin and a track's run are left to the kernel, as inertia of the sprocket."""

    def __init__(self, parts: Parts, payload: Payload = NO_PAYLOAD) -> None:
        super().__init__()
        self.parts = parts
        self.hull = self.lump(self._hull_masses().add(*payload) if payload.mass_kg else self._hull_masses())
        self.wheel_centres_m = np.array(
            [self._at(station_m, side) for side in (1, -1) for station_m in parts.stations_m]
        )
        self.arms = [self._add_road_wheel(centre_m) for centre_m in self.wheel_centres_m]
        self.local_centres_m = [local_point(*each) for each in zip(self.arms, self.wheel_centres_m, strict=True)]
        self.origin_m = np.array(local_point(self.hull, (0, 0, 0)))

    def stepper(self, step_s: float, solver: Solver) -> Stepper:
        return new_stepper(self, Exchanged(self.bodies, base=self.hull), step_s, solver)

    def _at(self, place_m: Floats, side: int) -> Floats:
        return np.array([place_m[0], side * self.parts.half_gauge_m, place_m[1]])

    def _hull_masses(self) -> Masses:
        """With all that is fixed to it, and the shoes that no road wheel carries."""
        parts, hull = self.parts, self.parts.hull
        masses = add_arm(Masses().add(hull["Mass"], hull["Centroidal Frame"]["Location"], hull["Moments of Inertia"]))
        carried_kg = parts.shoes * parts.shoe["Mass"] - STATIONS * parts.shoes_per_wheel_kg
        radius_m = parts.sprocket_radius_m
        # Round the sprocket, along the top and round the idler, as evenly spaced points.
        run_m = [(0, -radius_m), *np.linspace((radius_m, radius_m), parts.idler_m + np.array([-1, 1]) * radius_m, 7)]
        run_m.append(parts.idler_m - (0, radius_m))
        for side in (1, -1):
            masses.add(parts.sprocket["Gear Mass"], self._at(np.zeros(2), side))
            masses.add(parts.idler_wheel["Mass"] + parts.idler["Carrier"]["Mass"], self._at(parts.idler_m, side))
            for place_m in run_m:
                masses.add(carried_kg / len(run_m), self._at(np.asarray(place_m), side))
        return masses

    def _add_road_wheel(self, centre_m: Floats) -> Any:
        arm, wheel = self.parts.suspension["Suspension Arm"], self.parts.road_wheel
        mirror = np.array([1, np.sign(centre_m[1]), 1])
        pivot_m = centre_m + mirror * arm["Location Chassis"]
        tilt = axes(np.subtract(arm["Location Chassis"], arm["Location Wheel"]), (0, 1, 0))[:, [0, 2, 1]]
        masses = Masses().add(arm["Mass"], centre_m + mirror * arm["COM"], tilt @ np.diag(arm["Inertia"]) @ tilt.T)
        masses.add(wheel["Mass"] + self.parts.shoes_per_wheel_kg, centre_m, np.multiply(wheel["Inertia"], (1, 0, 1)))
        body = self.lump(masses)
        self.hinge(self.hull, body, pivot_m, (0, 1, 0))
        return body
