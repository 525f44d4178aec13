"""What builds and steps a model. The config key is `engine`; in the code, that word is the one that burns fuel."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal

from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Positive
from collect_base.types import Json
from scenarios.multibody.installation import has_vehicle_module, native_module, pychrono_folder
from scenarios.scene import Step

type Solver = Literal["auto", "compiled", "direct", "sparse_lu", "barzilai_borwein"]


def best_for_chrono() -> Solver:
    """For steps that Chrono itself must take."""
    return "direct" if native_module() else "sparse_lu"


class Backend(ABC):
    NAME: ClassVar[str]
    # What `physics` is where it is left unset
    PHYSICS: ClassVar[str]
    # Whether a vehicle stands settled at time 0. Otherwise it is dropped, and needs a warm-up to land.
    STARTS_SETTLED: ClassVar[bool]

    @abstractmethod
    def refuse(self, only_on_core: Iterable[str]) -> None:
        """Each text names a setting that only our own assembly has, and how to do without it."""

    @abstractmethod
    def check_installation(self) -> None:
        """Raises ValueError if this machine cannot run it."""

    @abstractmethod
    def notes(self) -> Json:
        """What every sidecar says about it."""


@dataclass(frozen=True, config=CHECKED)
class Core(Backend):
    """Our assembly of Chrono's bodies and joints. `auto` is `compiled`, our stepper; the others are Chrono's."""

    solver: Solver = "auto"
    NAME, PHYSICS, STARTS_SETTLED = "core", "corrected", True

    def refuse(self, only_on_core: Iterable[str]) -> None:
        return

    def pinned(self) -> Json:
        return {"solver": self.chosen_solver}

    @property
    def chosen_solver(self) -> Solver:
        return "compiled" if self.solver == "auto" else self.solver

    def check_installation(self) -> None:
        pychrono_folder()
        if self.solver == "direct" and not native_module():
            raise ValueError(
                "engine.solver=direct is not built here; reinstall with a C++ compiler in the environment, "
                "or leave the key out"
            )

    def notes(self) -> Json:
        return {"engine": self.NAME, "solver": self.chosen_solver}


@dataclass(frozen=True, config=CHECKED)
class ChronoVehicle(Backend):
    """Chrono::Vehicle's own models, with the published settings and their defects."""

    drop_height_m: Positive
    tire_step_size_s: Step | None = None
    NAME, PHYSICS, STARTS_SETTLED = "chrono_vehicle", "published", False

    def refuse(self, only_on_core: Iterable[str]) -> None:
        for problem in only_on_core:
            raise ValueError(f"{problem}, or use engine=core")

    def check_installation(self) -> None:
        if not has_vehicle_module():
            raise ValueError(
                "engine=chrono_vehicle needs pychrono.vehicle, which this PyChrono build lacks (conda-forge's does); "
                "install a full PyChrono 10 build, or use engine=core"
            )

    def notes(self) -> Json:
        return {"engine": self.NAME, "solver": "barzilai_borwein"}
