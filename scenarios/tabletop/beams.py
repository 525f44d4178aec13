"""A beam of corotational tetrahedra."""

from itertools import permutations
from typing import Any

import numpy as np
import pychrono.fea as fea
from numpy.typing import ArrayLike

from collect_base.rotations import heading
from collect_base.types import Floats, Json
from scenarios.channels.rendering.meshes import sides
from scenarios.multibody.assembly import ch_vector, xyz

_RAYLEIGH_BETA_S = 0.1


class Beam:
    """`drawn` is as `draw_objects` gives it. `nodes` is indexed along, across and up."""

    def __init__(self, drawn: Json, size_m: ArrayLike) -> None:
        material = fea.ChContinuumElastic()
        material.SetYoungModulus(drawn["young_modulus_pa"])
        material.SetPoissonRatio(drawn["poisson_ratio"])
        material.SetDensity(drawn["density_kgpm3"])
        material.SetRayleighDampingBeta(_RAYLEIGH_BETA_S)
        cells = np.array(drawn["cells"])
        self._rest_m = (np.moveaxis(np.indices(tuple(cells + 1)), 0, -1) / cells - 0.5) * np.asarray(size_m)
        self.mesh, self.nodes = fea.ChMesh(), np.empty(cells + 1, object)
        for index in np.ndindex(self.nodes.shape):
            self.nodes[index] = fea.ChNodeFEAxyz(
                ch_vector(heading(drawn["yaw_rad"]) @ self._rest_m[index] + drawn["position_m"])
            )
            self.mesh.AddNode(self.nodes[index])
        # Six to a cell: one for each order in which to step from its lowest corner to its highest.
        for cell in np.ndindex(*cells):
            for steps in map(np.array, permutations(np.eye(3, dtype=int))):
                corners = [self.nodes[tuple(corner)] for corner in np.cumsum([cell, *steps], axis=0)]
                if np.linalg.det(steps) > 0:  # the order that Chrono expects
                    corners[:2] = corners[1::-1]
                element = fea.ChElementTetraCorot_4()
                element.SetNodes(*corners)
                element.SetMaterial(material)
                self.mesh.AddElement(element)

    def add_contact_surface(self, material: Any, swept_radius_m: float, family: int) -> None:
        surface = fea.ChContactSurfaceMesh(material)
        self.mesh.AddContactSurface(surface)
        # Face by face, so that each has edges of its own. In a closed surface, Chrono loses the contact between two
        # flat faces every few steps, and a stack shakes itself apart in seconds. A shell is the way to hand it one.
        for side in sides(self.nodes):
            for i, j in np.ndindex(side.shape[0] - 1, side.shape[1] - 1):
                for corners in ((side[i + 1, j], side[i + 1, j + 1]), (side[i + 1, j + 1], side[i, j + 1])):
                    shell, holder = fea.ChElementShellBST(), fea.ChMesh()
                    shell.SetNodes(side[i, j], *corners, None, None, None)
                    holder.AddElement(shell)
                    surface.AddFacesFromBoundary(holder, swept_radius_m)
        surface.DisableSelfCollisions(family)

    def nodes_m(self) -> Floats:
        return np.array([xyz(node.GetPos()) for node in self.nodes.flat]).reshape(self._rest_m.shape)

    def rigid_motion(self, nodes_m: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The centre, rotation, velocity and angular velocity that fit the nodes best."""
        centre_m = nodes_m.reshape(-1, 3).mean(axis=0)
        arms_m = nodes_m.reshape(-1, 3) - centre_m
        left, _, right = np.linalg.svd(arms_m.T @ self._rest_m.reshape(-1, 3))
        rotation = left * [1, 1, np.linalg.det(left @ right)] @ right
        velocities_mps = np.array([xyz(node.GetPosDt()) for node in self.nodes.flat])
        inertia = (arms_m**2).sum() * np.eye(3) - arms_m.T @ arms_m
        spin_radps = np.linalg.solve(inertia, np.cross(arms_m, velocities_mps).sum(axis=0))
        return centre_m, rotation, velocities_mps.mean(axis=0), spin_radps
