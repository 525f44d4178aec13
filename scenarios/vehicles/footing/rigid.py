"""Ground that does not give way."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from collect_base.types import Json
from drivers.routes import Lie
from drivers.start import Start
from scenarios.health.endings import OUT_OF_BOUNDS
from scenarios.scene import Episode, Progress
from scenarios.vehicles.footing.footing import Footing
from scenarios.vehicles.vehicle import Vehicle
from terrain import Ground, Terrain
from terrain.obstacles.field import ObstacleField, room_m
from terrain.obstacles.settings import Obstacles
from terrain.patches import Patches

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.core_world import CoreWorld, Design
    from scenarios.vehicles.running.support import Support
    from scenarios.vehicles.running.world import Setup

_POINTS_OF_A_TURN = 33


@dataclass(frozen=True)
class RigidGround(Footing):
    terrain: Terrain
    patches: Patches | None = None
    obstacles: Obstacles | None = None
    # If so, a vehicle has to settle before it starts.
    SINKS_IN: ClassVar[bool] = False
    HAS_LANES: ClassVar[bool] = True

    def only_on_core(self) -> Iterator[str]:
        if self.patches or getattr(self.terrain, "friction_path", None):
            yield "Chrono::Vehicle's terrain has one friction; leave patches and friction maps out"
        if self.obstacles:
            yield "Chrono::Vehicle's tires do not feel obstacles; leave them out"

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return super().assets() | (self.obstacles.assets() if self.obstacles else {})

    def lie(self, ground: Ground) -> Lie:
        lie = super().lie(ground)
        return lie._replace(room_m=functools.partial(room_m, self.obstacles, ground)) if self.obstacles else lie

    def ground(self, episode_id: str) -> Ground:
        ground = self.terrain.ground(episode_id)
        return self.patches.laid_on(ground, episode_id) if self.patches else ground

    def obstacles_on(
        self, ground: Ground, episode_id: str, start: Start, goal_m: complex | None, lead_in_s: float
    ) -> ObstacleField | None:
        if not self.obstacles:
            return None
        times_s = np.linspace(-lead_in_s, 0, _POINTS_OF_A_TURN if start.yaw_rate_radps else 2)
        ways = list(pairwise(start.on_the_way(each)[0] for each in times_s.tolist()))
        return ObstacleField(self.obstacles, ground, episode_id, ways + ([] if goal_m is None else [(goal_m, goal_m)]))

    def start(self, vehicle: Vehicle, design: "Design", setup: "Setup", progress: Progress) -> "CoreWorld":
        from scenarios.vehicles.running.spawn import spawn

        start = setup.start or Start()
        field = self.obstacles_on(setup.ground, setup.episode_id, start, setup.goal_m, design.LEAD_IN_S)
        world = design.world(dataclasses.replace(setup, support=self._support(setup, field)))
        spawn(world, design.poses_at_rest(), start if self.SINKS_IN else setup.start, design.LEAD_IN_S, progress)
        return world

    def _support(self, setup: "Setup", obstacles: ObstacleField | None) -> "Support":
        from scenarios.vehicles.running.support import Support

        return Support(setup.ground, obstacles) if obstacles else setup.support

    def notes(self, scenario: Json, world: Any, episode: Episode) -> Json:
        ground: Ground = world.setup.ground
        left = {"terminated_out_of_bounds": episode.end_reason == OUT_OF_BOUNDS} if ground.bounded else {}
        return ground.notes | left
