"""What builds and steps a model. The config key is `engine`; in the code, that word is the one that burns fuel."""

import logging
from abc import ABC, abstractmethod
from typing import Literal

from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Positive
from collect_base.types import Json
from scenarios.multibody.installation import has_vehicle_module, native_module, pychrono_folder
from scenarios.scene import Step

type Solver = Literal["auto", "direct", "sparse_lu", "barzilai_borwein"]


class Backend(ABC):
    @abstractmethod
    def check_installation(self) -> None:
        """Raises ValueError if this machine cannot run it."""

    @abstractmethod
    def notes(self) -> Json:
        """What every sidecar says about it."""


@dataclass(frozen=True, config=CHECKED)
class Core(Backend):
    """Our assembly on Chrono's core library. `auto` is our direct solver where it is built, and else sparse LU."""

    solver: Solver = "auto"

    def pinned(self) -> Json:
        return {"solver": self.chosen_solver}

    @property
    def chosen_solver(self) -> Solver:
        if self.solver == "auto":
            return "direct" if native_module() else "sparse_lu"
        return self.solver

    def check_installation(self) -> None:
        pychrono_folder()
        if self.solver == "auto" and not native_module():
            logging.getLogger(__name__).warning(
                "the direct solver is not built, so Chrono's much slower sparse LU stands in; "
                "reinstall with a C++ compiler in the environment, or set engine.solver=sparse_lu to accept it"
            )
        if self.solver == "direct" and not native_module():
            raise ValueError(
                "engine.solver=direct is not built here; reinstall with a C++ compiler in the environment, "
                "or set engine.solver=sparse_lu"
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
