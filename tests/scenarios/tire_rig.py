"""Hold one tire anywhere among ground and obstacles, and read its load."""

import numpy as np
from scipy.optimize import brentq

from collect_base.jit import kernel, with_fixed_types
from collect_base.records import with_handles
from collect_base.vectors import ZERO
from scenarios.vehicles.contact.envelope import place_balls, touch_ground, touch_obstacles
from scenarios.vehicles.contact.pressure import Sidewall, pressure_on
from scenarios.vehicles.contact.wheel import find_pressure, new_tire_work, plane_under
from scenarios.vehicles.running.support import Support
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from scenarios.vehicles.wheeled.tires.tire import new_tire
from terrain import Flat
from terrain.nearest import Relief
from terrain.obstacles.field import ObstacleField
from terrain.obstacles.search import grown, next_facet
from terrain.obstacles.settings import Obstacles

UPRIGHT = 0.0, 1.0, 0.0


@kernel
def _pressure(tire, work, sidewall, wheel, mesh, surfaces, knows_nothing, every_ball):
    if not every_ball:
        plane = plane_under(tire, mesh, wheel)
        return find_pressure(tire, work, sidewall, 0, wheel, plane, (ZERO, ZERO), mesh, surfaces, 0.001)
    box_m = grown((wheel[0], wheel[0]), tire.radius_m)
    place_balls(work.envelope, tire.ring, tire.rim, wheel, ZERO, np.pi, True)
    touch_ground(work.envelope, tire.ring, tire.rim, wheel[1], mesh, knows_nothing, surfaces)
    first = next_facet(surfaces.obstacles, box_m, 0)
    touch_obstacles(work.envelope, tire.ring, tire.rim, wheel[1], box_m, first, surfaces)
    return pressure_on(tire, work.envelope, work.pressure, sidewall, wheel, (ZERO, ZERO), 0.001)


class Rig:
    def __init__(self, ground=None, placed=(), vehicle="hmmwv", stiffness_scale=1.0):
        self.ground = ground or Flat().ground("any")
        self.tire = new_tire(VehicleFiles(vehicle).parts.corners[0], stiffness_scale, 5000.0, 0.001)
        obstacles = ObstacleField(Obstacles(placed=placed), self.ground, "any").near(0j, 1.0)
        self._surfaces = Support(self.ground).record._replace(obstacles=obstacles)
        unbounded = Relief(shifts=np.array([[-1e9, 1e9]] * 2), steepest_cosine=0.0)
        *self._memory, self._unbounded = map(with_handles, (self.tire, new_tire_work(1), Sidewall(), unbounded))
        self._kernel = with_fixed_types(_pressure)

    def at(self, centre_m, axis=UPRIGHT, every_ball=False):
        """With `every_ball`, none of the search's shortcuts is taken."""
        wheel = tuple(map(float, centre_m)), tuple((axis / np.linalg.norm(axis)).tolist())
        return self._kernel(*self._memory, wheel, self.ground.mesh, self._surfaces, self._unbounded, every_ball)

    def height_bearing_m(self, load_n, x_m, y_m=0.0):
        """Of its centre, as it is lowered."""
        z_m = 2.0
        while self.at((x_m, y_m, z_m)).force_n[2] < load_n:
            z_m -= 0.01
        return brentq(lambda z_m: self.at((x_m, y_m, z_m)).force_n[2] - load_n, z_m, z_m + 0.01, xtol=1e-9)
