"""Control signals: what the driver does in each episode."""

from drivers.base import Driver, Recipe
from drivers.hmmwv import HmmwvManeuvers, HmmwvRecipe
from drivers.ou import OrnsteinUhlenbeck

__all__ = ["Driver", "HmmwvManeuvers", "HmmwvRecipe", "OrnsteinUhlenbeck", "Recipe"]
