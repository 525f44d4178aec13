"""The thin layer of soil that a sliding tread takes along.

It is thinner than a particle. So a particle that slides on a wheel is shifted by that layer's share of the sliding, on
top of its own motion. Where the shift packs particles together it raises their pressure, and the wheel bears its share
of that. The one is the adjoint of the other, so dragging makes no energy.
"""

from collect_base.eights import LANES, ROW
from collect_base.jit import inline, kernel
from collect_base.vectors import ZERO, Vector, across, along, dot, scale, store, subtract, unit, vector
from terrain.crm.neighbours import Lists
from terrain.crm.particles import Particles, Rows, Singles
from terrain.crm.physics import Material, pressure_of, shear_of
from terrain.crm.staggered.laws import GRADIENT_SCALE, SHARE_AT_A_WALL, TOUCH, pair_gradient

# In a contact's row: the layer's share of its particle, and the shift
SHARE, SHIFT = 5, 6


@kernel
def drag(soil: Material, particles: Particles, lists: Lists, walls: Singles, contacts: Rows, step_s: float) -> None:
    """Before the step: find the shifts, and raise the pressures."""
    states = particles.states
    for contact in contacts:
        state, touch = states[int(contact[0])], walls[TOUCH:, int(contact[0])]
        stress = vector(state[6:]) + vector(state[9:])
        strength_pa = soil.cohesion_pa + soil.friction * max(pressure_of(stress), 0.0)
        mobilised = min(shear_of(stress) / (strength_pa + 1.0), 1.0)
        contact[SHARE] = touch[6] * mobilised * soil.dragged_share
        sliding_mps = across(subtract(vector(touch[3:]), vector(state[3:])), unit(scale(1.0, vector(touch))))
        store(contact[SHIFT:], scale(step_s * contact[SHARE], sliding_mps))
    for contact in contacts:
        own = int(contact[0])
        for k in range(lists.lengths[own // LANES]):
            other, gradient_per_m = _neighbour(soil, states, lists, own, k)
            packed_pa = soil.bulk_modulus_pa * dot(gradient_per_m, vector(contact[SHIFT:]))
            for axis in range(3):
                states[own, 6 + axis] -= packed_pa
                if other < particles.first_frozen:
                    states[other, 6 + axis] -= packed_pa


@inline
def finish_dragging(
    soil: Material, particles: Particles, lists: Lists, touch: Singles, contact: Rows, step_s: float
) -> Vector:
    """After the step: shift one contact's particle. Returns the force that the wheel takes off it."""
    own, acting, push_npm3 = int(contact[0]), particles.midway, ZERO
    for k in range(lists.lengths[own // LANES]):
        other, gradient_per_m = _neighbour(soil, acting, lists, own, k)
        both_pa = pressure_of(vector(acting[own, 3:])) + pressure_of(vector(acting[other, 3:]))
        push_npm3 = along(push_npm3, -both_pa, gradient_per_m)
    borne_npm3 = scale(contact[SHARE], across(push_npm3, unit(scale(1.0, vector(touch)))))
    for axis in range(3):
        lost_mps = step_s / soil.density_kgpm3 * borne_npm3[axis]
        particles.states[own, axis] += contact[SHIFT + axis] - step_s * lost_mps
        particles.states[own, 3 + axis] -= lost_mps
    return scale(soil.mass_kg / soil.density_kgpm3, borne_npm3)


@inline
def _neighbour(soil: Material, rows: Singles, lists: Lists, own: int, k: int) -> tuple[int, Vector]:
    """Its row, and its volume times the kernel's gradient."""
    other = lists.numbers[own // LANES, k, own % LANES] // ROW
    x, y, z, factor = pair_gradient(soil, vector(rows[own]), vector(rows[other]))
    return other, scale(factor * GRADIENT_SCALE / SHARE_AT_A_WALL / soil.spacing_m**2, (x, y, z))
