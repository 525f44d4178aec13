"""What a driving scene needs from a vehicle."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from collect_base.types import Floats, Json
from drivers.policy import Policy
from drivers.scenario import DrivingScenario
from scenarios.channels.sight.figure import Figure
from scenarios.health.audit import Propulsion
from scenarios.multibody.backends import Backend, ChronoVehicle, Solver
from scenarios.scene import Episode, Progress, Simulation
from scenarios.vehicles.body import Body, RigidWheels
from scenarios.vehicles.columns import VehicleColumns
from terrain import Crm, Terrain

if TYPE_CHECKING:  # they load numba
    from scenarios.vehicles.running.core_world import Design
    from scenarios.vehicles.running.world import Setup, VehicleWorld

_NOT_ON_SOIL = "SPH soil bears wheeled vehicles only; use terrain=scm"


class Vehicle(ABC):
    """A frozen dataclass. Planning must do without Chrono's files, so it reads none until they are needed."""

    COLUMNS: ClassVar[VehicleColumns]
    # The sidecar keys that a shard's index repeats, beside every scene's
    INDEX_KEYS: ClassVar[tuple[str, ...]] = ()
    # Whether it takes a fourth command
    reverse: bool = False

    @property
    @abstractmethod
    def largest_steps_s(self) -> Mapping[str, float]:
        """By the backend's name."""

    @property
    @abstractmethod
    def fastest_start_mps(self) -> float: ...

    @property
    @abstractmethod
    def audit_bounds(self) -> tuple[Body | None, Propulsion]:
        """Those that `verify` will hold its rows to."""

    @abstractmethod
    def only_on_core(self, terrain: Terrain) -> Iterable[str]:
        """As `Backend.refuse` takes them."""

    @abstractmethod
    def check_installation(self, backend: Backend) -> None: ...

    @abstractmethod
    def data_files(self) -> Iterable[str]: ...

    @abstractmethod
    def commands(self, driving: DrivingScenario, times_s: Floats, sample_step_s: float) -> Floats: ...

    @abstractmethod
    def figure(self) -> Figure:
        """What it looks like."""

    @abstractmethod
    def design(self, solver: Solver) -> "Design":
        """Our own assembly of it."""

    @abstractmethod
    def chronos_world(self, backend: ChronoVehicle, setup: "Setup", progress: Progress) -> "VehicleWorld":
        """Chrono::Vehicle's model of it, at time 0."""

    @abstractmethod
    def notes(self, driving: DrivingScenario, simulation: Simulation, episode: Episode) -> Json:
        """The published sidecar's keys that follow `warmup_s`."""

    @abstractmethod
    def published_config(self) -> Json: ...

    @abstractmethod
    def check_clock(self, simulation: Simulation) -> None: ...

    def check_soil(self, soil: Crm) -> None:
        """As far as that needs no files."""
        raise ValueError(_NOT_ON_SOIL)

    def rigid_wheels(self, soil: Crm) -> RigidWheels:
        """What the soil feels of it. Raises ValueError if they do not suit that soil."""
        raise ValueError(_NOT_ON_SOIL)

    def suited_policy(self, policy: Policy) -> Policy:
        return policy

    def suited_commands(self, commands: Floats, step_s: float, speed_mps: float) -> Floats:
        """For open-loop commands that were drawn for another vehicle."""
        return commands

    def assets(self) -> dict[str, Callable[[], bytes]]:
        return {}

    def survey_lines(self, terrain: Terrain, only_planning: bool) -> list[str]:
        return []
