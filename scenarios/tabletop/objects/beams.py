"""Beams of corotational tetrahedra, as a Chrono system of their own."""

import pychrono.fea as fea

from collect_base.types import Floats, Json
from scenarios.multibody.assembly import Assembly, ch_vector
from scenarios.tabletop.objects.beam_mesh import Mesh

_RAYLEIGH_BETA_S = 0.1


def add_beam(assembly: Assembly, drawn: Json, mesh: Mesh, node_states: Floats) -> None:
    """`drawn` is as `draw_objects` gives it. It is at rest in the shape of `node_states`."""
    material, body = fea.ChContinuumElastic(), fea.ChMesh()
    material.SetYoungModulus(drawn["young_modulus_pa"])
    material.SetPoissonRatio(drawn["poisson_ratio"])
    material.SetDensity(drawn["density_kgpm3"])
    material.SetRayleighDampingBeta(_RAYLEIGH_BETA_S)
    nodes = [fea.ChNodeFEAxyz(ch_vector(state[:3])) for state in node_states]
    for node, state in zip(nodes, node_states, strict=True):
        node.SetPosDt(ch_vector(state[3:]))
        body.AddNode(node)
    for first, second, *others in mesh.tetrahedra:
        element = fea.ChElementTetraCorot_4()
        element.SetNodes(*(nodes[each] for each in (second, first, *others)))  # Chrono's order is left-handed
        element.SetMaterial(material)
        body.AddElement(element)
    assembly.system.Add(body)
    assembly.nodes += nodes
