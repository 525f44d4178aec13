"""The scenes. Importing one loads neither PyChrono nor numba: only simulating does."""

from scenarios.base import Episode, Scene, Simulation
from scenarios.engines import ChronoVehicle, Core

__all__ = ["ChronoVehicle", "Core", "Episode", "Scene", "Simulation"]
