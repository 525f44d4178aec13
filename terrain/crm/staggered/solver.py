"""The step: one evaluation of the stress and one of the force, half a step apart."""

import numpy as np

from collect_base.jit import with_fixed_types
from terrain.crm.particles import STRESS, Rows, new_particles
from terrain.crm.solver import NO_WHEELS, Solver
from terrain.crm.staggered.contacts import CONTACT_ROW, find_contacts, release_contacts
from terrain.crm.staggered.dragging import drag
from terrain.crm.staggered.laws import REACH
from terrain.crm.staggered.sweeps import advance

# In spacings. Two particles that both stray so far towards each other may be unlisted at 1.48 spacings, where the
# kernel's slope is a sixth of that at the nearest neighbours. The shortcut table measures what that costs.
_LEEWAY = 0.15
_find_contacts, _release_contacts = with_fixed_types(find_contacts), with_fixed_types(release_contacts)
_drag, _advance = with_fixed_types(drag), with_fixed_types(advance)


class StaggeredSolver(Solver):
    def load(self, moving: Rows, frozen: Rows, boundary: Rows, wheels: int = 0) -> None:
        """`boundary` has the floor's plane under each moving particle: its upward normal, and its offset along that."""
        self._load(new_particles(moving, frozen, np.zeros((0, 3)), 0), len(moving))
        self.particles.midway[:, 3:9] = self.particles.states[:, STRESS]  # the frozen rows of `acting`
        self._walls = np.zeros((11, self.particles.first_frozen), np.float32)
        self._walls[:4, : len(moving)] = boundary.T
        self._contacts = np.empty((len(moving) + 1, CONTACT_ROW))

    def step(self, wheels: Rows = NO_WHEELS) -> Rows:
        soil, particles, walls, spacing_m = self._material, self.particles, self._walls, self._soil.spacing_m
        lists = self._begin_step(REACH * spacing_m, _LEEWAY * spacing_m)
        count = _find_contacts(soil, particles, self._tread, wheels, walls, self._contacts)
        _drag(soil, particles, lists, walls, self._contacts[:count], self.step_s)
        _advance(soil, particles, lists, walls, self.step_s)
        return _release_contacts(soil, particles, lists, walls, self._contacts[:count], len(wheels), self.step_s)
