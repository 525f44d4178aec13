"""What builds and steps a model. The config key is `engine`; in the code, that word is the one that burns fuel."""

from abc import ABC, abstractmethod
from typing import Literal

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
    @abstractmethod
    def check_installation(self) -> None:
        """Raises ValueError if this machine cannot run it."""

    @abstractmethod
    def notes(self) -> Json:
        """What every sidecar says about it."""


@dataclass(frozen=True, config=CHECKED)
class Core(Backend):
    """Our assembly on Chrono's core library. `auto` is `compiled`; with the others Chrono takes the steps."""

    solver: Solver = "auto"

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
        return {"engine": "core", "solver": self.chosen_solver}


@dataclass(frozen=True, config=CHECKED)
class ChronoVehicle(Backend):
    """Chrono::Vehicle's own models, with the published settings and their defects."""

    drop_height_m: Positive
    tire_step_size_s: Step | None = None

    def check_installation(self) -> None:
        if not has_vehicle_module():
            raise ValueError(
                "engine=chrono_vehicle needs pychrono.vehicle, which this PyChrono build lacks (conda-forge's does); "
                "install a full PyChrono 10 build, or use engine=core"
            )

    def notes(self) -> Json:
        return {"engine": "chrono_vehicle", "solver": "barzilai_borwein"}
