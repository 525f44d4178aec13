"""What a driving scene needs from its footing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Json
from drivers.routes import Lie
from drivers.start import Start
from scenarios.scene import Episode, Progress, Simulation
from scenarios.vehicles.vehicle import Vehicle
from terrain import Ground, Terrain
from terrain.obstacles.field import ObstacleField

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.core_world import CoreWorld, Design
    from scenarios.vehicles.running.world import Setup

SOIL_NEEDS_CORE = "our soil is coupled to our own vehicle only; choose rigid ground"


class Footing(ABC):
    """A frozen dataclass of settings. Under a running vehicle it is a `Support`."""

    terrain: Terrain
    # The sidecar keys that a shard's index repeats, beside every scene's
    INDEX_KEYS: ClassVar[tuple[str, ...]] = ()
    # Whether episodes on it can share a kernel's lanes
    HAS_LANES: ClassVar[bool] = False

    @abstractmethod
    def only_on_core(self) -> Iterable[str]:
        """As `Backend.refuse` takes them."""

    @abstractmethod
    def start(self, vehicle: Vehicle, design: "Design", setup: "Setup", progress: Progress) -> "CoreWorld":
        """The vehicle on it, at time 0. `setup` comes with the rigid support of `ground`."""

    @abstractmethod
    def notes(self, scenario: Json, world: Any, episode: Episode) -> Json:
        """The published sidecar's keys."""

    def ground(self, episode_id: str) -> Ground:
        """Its untouched surface."""
        return self.terrain.ground(episode_id)

    def soils(self, ground: Ground) -> NDArray[np.int8] | None:
        """The numbers of a `SoilMap`, unless all is rigid."""
        return None

    def obstacles_on(
        self, ground: Ground, episode_id: str, start: Start, goal_m: complex | None, lead_in_s: float
    ) -> ObstacleField | None:
        """None lie on the way to the start, or at the goal."""
        return None

    def lie(self, ground: Ground) -> Lie:
        return Lie(
            ground.limits_m,
            lambda at_m: ground.heights_at(at_m.real, at_m.imag),
            lambda at_m: np.full(at_m.shape, np.inf),
        )

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return self.terrain.assets()

    def check(self, vehicle: Vehicle, simulation: Simulation) -> None:
        """Raises ValueError if they do not go together. It reads no files."""
        return

    def data_files(self, vehicle: Vehicle) -> Iterable[str]:
        """Raises ValueError if what the vehicle's files say does not suit it."""
        return ()

    def published_config(self, of_vehicle: Json) -> Json:
        return of_vehicle | {"terrain": self.terrain.published_config()}
