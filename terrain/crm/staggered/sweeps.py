"""The traversal: the stress follows the velocities, and then the velocities follow the stress.

A block writes only its own particles, so the results do not depend on how blocks are shared among threads.
"""

from numba import intp, prange

from collect_base.eights import LANES, added, load, read_rows, spread, write_rows, zeros
from collect_base.jit import inline, threaded_kernel
from terrain.crm.neighbours import Lists, neighbours
from terrain.crm.particles import Particles, Singles
from terrain.crm.physics import Material
from terrain.crm.staggered.laws import force_terms, moved, strain_terms, stressed


@threaded_kernel
def advance(soil: Material, particles: Particles, lists: Lists, walls: Singles, step_s: float) -> None:
    """`walls` has a row for each number of a particle's `plane` and `touch`. `particles.midway` gets `acting`."""
    for block in prange(particles.first_frozen // LANES):
        _stress(soil, particles.states, particles.midway, lists, walls, step_s, intp(block))
    for block in prange(particles.first_frozen // LANES):
        _move(soil, particles.states, particles.midway, lists, step_s, intp(block))


@inline
def _stress(
    soil: Material, states: Singles, acting: Singles, lists: Lists, walls: Singles, step_s: float, block: int
) -> None:
    first, stride, sums = block * LANES, walls.shape[1], zeros()
    own = read_rows(states, first)
    for k in range(lists.lengths[block]):
        sums = added(sums, strain_terms(soil, own, neighbours(states, lists, block, k)))
    plane = (
        load(walls, first),
        load(walls, stride + first),
        load(walls, 2 * stride + first),
        load(walls, 3 * stride + first),
    )
    touch = (
        *(load(walls, 4 * stride + first), load(walls, 5 * stride + first), load(walls, 6 * stride + first)),
        *(load(walls, 7 * stride + first), load(walls, 8 * stride + first), load(walls, 9 * stride + first)),
        load(walls, 10 * stride + first),
    )
    write_rows(acting, first, stressed(soil, own, sums, plane, touch, step_s))


@inline
def _move(soil: Material, states: Singles, acting: Singles, lists: Lists, step_s: float, block: int) -> None:
    first, zero = block * LANES, spread(0.0)
    row, sums = read_rows(acting, first), (zero, zero, zero, zero, zero, zero)
    for k in range(lists.lengths[block]):
        a, b = sums, force_terms(soil, row, neighbours(acting, lists, block, k))
        sums = a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5]
    write_rows(states, first, moved(soil, read_rows(states, first), row, sums, step_s))
