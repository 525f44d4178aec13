"""The scenes. Importing one loads neither PyChrono nor numba: only simulating does."""

from scenarios.multibody.backends import ChronoVehicle, Core
from scenarios.scene import Episode, Scene, Simulation, declared_schema

__all__ = ["ChronoVehicle", "Core", "Episode", "Scene", "Simulation", "declared_schema"]
