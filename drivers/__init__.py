"""Control signals: what the driver does in each episode."""

from drivers.arm import ArmRecipe, UniformTargets
from drivers.arm_coverage import WorkspaceCoverage
from drivers.base import Driver, Recipe
from drivers.hmmwv import HmmwvManeuvers, HmmwvRecipe, HmmwvSoilRecipe
from drivers.joystick import Joystick, TabletopRecipe
from drivers.ou import OrnsteinUhlenbeck
from drivers.tracked import TrackedManeuvers, TrackedRecipe

__all__ = [
    "ArmRecipe",
    "Driver",
    "HmmwvManeuvers",
    "HmmwvRecipe",
    "HmmwvSoilRecipe",
    "Joystick",
    "OrnsteinUhlenbeck",
    "Recipe",
    "TabletopRecipe",
    "TrackedManeuvers",
    "TrackedRecipe",
    "UniformTargets",
    "WorkspaceCoverage",
]
