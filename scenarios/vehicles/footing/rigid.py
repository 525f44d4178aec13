"""Ground that does not give way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from collect_base.types import Json
from drivers.start import Start
from scenarios.health.endings import OUT_OF_BOUNDS
from scenarios.scene import Episode, Progress
from scenarios.vehicles.footing.footing import Footing
from scenarios.vehicles.vehicle import Vehicle
from terrain import Ground, Terrain
from terrain.patches import Patches

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.core_world import CoreWorld, Design
    from scenarios.vehicles.running.world import Setup


@dataclass(frozen=True)
class RigidGround(Footing):
    terrain: Terrain
    patches: Patches | None = None

    def only_on_core(self) -> Iterator[str]:
        if self.patches or getattr(self.terrain, "friction_path", None):
            yield "Chrono::Vehicle's terrain has one friction; leave patches and friction maps out"

    def ground(self, episode_id: str) -> Ground:
        ground = self.terrain.ground(episode_id)
        return self.patches.laid_on(ground, episode_id) if self.patches else ground

    def start(
        self, vehicle: Vehicle, design: "Design", setup: "Setup", start: Start | None, progress: Progress
    ) -> "CoreWorld":
        from scenarios.vehicles.running.spawn import spawn

        world = design.world(setup)
        spawn(world, design.poses_at_rest(), start, design.LEAD_IN_S, progress)
        return world

    def notes(self, scenario: Json, world: Any, episode: Episode) -> Json:
        ground: Ground = world.setup.ground
        left = {"terminated_out_of_bounds": episode.end_reason == OUT_OF_BOUNDS} if ground.bounded else {}
        return ground.notes | left
