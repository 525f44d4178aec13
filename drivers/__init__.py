"""Control signals: what the driver does in each episode."""

from drivers.arm import ArmRecipe, UniformTargets
from drivers.arm_coverage import WorkspaceCoverage
from drivers.base import Driver, Recipe
from drivers.hmmwv import HmmwvManeuvers, HmmwvRecipe, HmmwvSoilRecipe
from drivers.joystick import Demonstrations, Joystick, TabletopRecipe
from drivers.ou import OrnsteinUhlenbeck
from drivers.policy import Command, Observation, Outcome, Policy
from drivers.routes import Routes
from drivers.toss import Toss
from drivers.tracked import TrackedManeuvers, TrackedRecipe
from drivers.waypoints import Waypoints

__all__ = [
    "ArmRecipe",
    "Command",
    "Demonstrations",
    "Driver",
    "HmmwvManeuvers",
    "HmmwvRecipe",
    "HmmwvSoilRecipe",
    "Joystick",
    "Observation",
    "OrnsteinUhlenbeck",
    "Outcome",
    "Policy",
    "Recipe",
    "Routes",
    "TabletopRecipe",
    "Toss",
    "TrackedManeuvers",
    "TrackedRecipe",
    "UniformTargets",
    "Waypoints",
    "WorkspaceCoverage",
]
