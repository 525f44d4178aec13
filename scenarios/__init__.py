"""The scenes. Importing one loads neither PyChrono nor numba: only simulating does."""

from scenarios.base import Episode, Scene, Simulation, declared_schema
from scenarios.engines import ChronoVehicle, Core

__all__ = ["ChronoVehicle", "Core", "Episode", "Scene", "Simulation", "declared_schema"]
