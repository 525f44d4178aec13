"""A beam's mesh, as plain arrays."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from collect_base.quaternions import rotated
from collect_base.types import Floats, Integers
from scenarios.channels.rendering.meshes import sides


class Mesh:
    """Nodes are numbered along, across and up, with the last running fastest."""

    def __init__(self, cells: Sequence[int], size_m: ArrayLike) -> None:
        self.shape = tuple(count + 1 for count in cells)
        self._numbers: Any = np.arange(math.prod(self.shape)).reshape(self.shape)
        self.rest_m = (np.indices(self.shape).reshape(3, -1).T / cells - 0.5) * np.asarray(size_m)
        self.tetrahedra: Integers = np.array([each for cell in np.ndindex(*cells) for each in self._split(cell)])
        self.volume_m3 = float(np.prod(np.asarray(size_m))) / len(self.tetrahedra)
        # Of the mass, as Chrono lumps it
        self.shares = np.bincount(self.tetrahedra.ravel()) / self.tetrahedra.size

    def triangles(self) -> Iterator[tuple[int, Integers]]:
        """Of the surface, each with the number of its cell along the beam."""
        for side in sides(self._numbers):
            for i, j in np.ndindex(side.shape[0] - 1, side.shape[1] - 1):
                for corners in ((side[i + 1, j], side[i + 1, j + 1]), (side[i + 1, j + 1], side[i, j + 1])):
                    nodes = np.array([side[i, j], *corners])
                    yield min(int(nodes.min()) // self._numbers[0].size, self.shape[0] - 2), nodes

    def node_states(self, state: Floats) -> Floats:
        """Positions and velocities when it is unbent, and moves as this row of the `objects` column says."""
        arms_m = rotated(state[3:7], self.rest_m)
        return np.hstack([state[:3] + arms_m, state[7:10] + np.cross(state[10:], arms_m)])

    def rigid_motion(self, node_states: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The centre of mass, rotation, velocity and angular velocity that fit the nodes best."""
        centre_m, velocity_mps = np.split(self.shares @ node_states, 2)
        arms_m = node_states[:, :3] - centre_m
        weighted_m = self.shares[:, None] * arms_m
        left, _, right = np.linalg.svd(weighted_m.T @ self.rest_m)
        rotation = left * [1, 1, np.linalg.det(left @ right)] @ right
        inertia_m2 = (weighted_m * arms_m).sum() * np.eye(3) - weighted_m.T @ arms_m
        spin_radps = np.linalg.solve(inertia_m2, np.cross(weighted_m, node_states[:, 3:]).sum(axis=0))
        return centre_m, rotation, velocity_mps, spin_radps

    def _split(self, cell: tuple[int, ...]) -> Iterator[list[int]]:
        """Six of equal, positive volume: one for each order in which to step from its lowest corner to its highest."""
        for steps in map(np.array, permutations(np.eye(3, dtype=int))):
            corners = [self._numbers[tuple(corner)] for corner in np.cumsum([cell, *steps], axis=0)]
            yield corners if np.linalg.det(steps) > 0 else [*corners[1::-1], *corners[2:]]
