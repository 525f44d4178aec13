"""Kernels that put the solids where their bodies and nodes are."""

from collect_base.jit import inline, kernel, subroutine
from collect_base.types import Floats
from collect_base.vectors import add, cross, norm, rotate, scale, store, subtract, unit, vector
from scenarios.multibody.contact.memory import SOFT, Body, Contacts
from scenarios.multibody.contact.search import find_points
from scenarios.multibody.contact.sleep import note_speed
from scenarios.multibody.contact.solids import Solid

# The room and the table come before the bodies that have a state.
FIRST_MOVING = 2
# Points are found this far ahead, and further for what moves.
_MARGIN_M, _STEPS_AHEAD = 3e-4, 1.5


@subroutine
def place_solids(contacts: Contacts, body_states: Floats, node_states: Floats, step_s: float) -> None:
    """A body's state begins as a row of the `objects` column does, and a node's is its position and velocity."""
    for number in range(FIRST_MOVING, len(contacts.bodies)):
        body, fastest_mps = contacts.bodies[number], 0.0
        for each in range(body.solids[0], body.solids[1]):
            if body.kind == SOFT:
                speed_mps = _place_triangle(contacts.solids[each], node_states)
            else:
                speed_mps = _place_rigid(contacts.solids[each], body, body_states[number - FIRST_MOVING])
            fastest_mps = max(fastest_mps, speed_mps)
        body.margin_m = _MARGIN_M + _STEPS_AHEAD * step_s * fastest_mps
        note_speed(body, fastest_mps)


@kernel
def find_points_at(contacts: Contacts, body_states: Floats, node_states: Floats) -> None:
    place_solids(contacts, body_states, node_states, 0.0)
    find_points(contacts)


@inline
def _place_rigid(solid: Solid, body: Body, state: Floats) -> float:
    attitude = state[3], state[4], state[5], state[6]
    store(body.centre_m, vector(state))
    store(solid.centre_m, add(vector(state), rotate(attitude, vector(solid.own_centre_m))))
    for k in range(3):
        store(solid.axes[k], rotate(attitude, vector(solid.own_axes[k])))
    return norm(vector(state[7:])) + body.reach_m * norm(vector(state[10:]))


@inline
def _place_triangle(solid: Solid, node_states: Floats) -> float:
    fastest_mps = 0.0
    for corner in range(3):
        store(solid.corners_m[corner], vector(node_states[solid.nodes[corner]]))
        fastest_mps = max(fastest_mps, norm(vector(node_states[solid.nodes[corner], 3:])))
    a, b, c = vector(solid.corners_m[0]), vector(solid.corners_m[1]), vector(solid.corners_m[2])
    normal = unit(cross(subtract(b, a), subtract(c, a)))
    store(solid.centre_m, scale(1 / 3, add(add(a, b), c)))
    for k in range(3):
        store(solid.axes[k], normal)
    return fastest_mps
