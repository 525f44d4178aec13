"""The traversal: take the particles eight at a time, and hand each its neighbours in the order of its list.

A block writes only its own particles, so the results do not depend on how blocks are shared among threads.
"""

from typing import Any

import numpy as np
from numba import intp, prange

from collect_base.eights import LANES, ROW, Reals, added, bits, load, read_rows, where, write_rows, zeros
from collect_base.jit import inline, kernel, threaded_kernel
from collect_base.vectors import ZERO, add, cross, scale, store, vector
from terrain.crm.chrono.laws import advanced, marker_state, marker_terms, pair_terms, pair_weights
from terrain.crm.neighbours import Lists, neighbours
from terrain.crm.particles import Particles, Rows, Singles
from terrain.crm.physics import Material


@threaded_kernel
def update_markers(soil: Material, particles: Particles, lists: Lists, states: Singles) -> None:
    """Give the markers the state that the soil around them implies. They stay where the step began."""
    for block in prange(particles.first_wall // LANES, len(lists.lengths)):
        if lists.lengths[block]:
            _update_markers(soil, particles, lists, states, intp(block))


@inline
def _update_markers(soil: Material, particles: Particles, lists: Lists, states: Singles, block: int) -> None:
    motion = read_rows(particles.motion, block * LANES - particles.first_wall)
    position = motion[0], motion[1], motion[2]
    sums = zeros()
    for k in range(lists.lengths[block]):
        sums = added(sums, marker_terms(soil, position, neighbours(states, lists, block, k)))
    write_rows(states, block * LANES, marker_state(soil, position, motion[3:9], sums))


@threaded_kernel
def advance_soil(
    soil: Material, particles: Particles, lists: Lists, now: Singles, result: Singles, step_s: float
) -> None:
    """Move `particles.states` on at the rates of `now`. `result` may be those states, but not `now`."""
    for block in prange(particles.first_frozen // LANES):
        _advance_soil(soil, particles, lists, now, result, step_s, intp(block))


@inline
def _advance_soil(
    soil: Material, particles: Particles, lists: Lists, now: Singles, result: Singles, step_s: float, block: int
) -> None:
    awake = load(particles.awake, block * LANES) > 0.0
    if bits(awake):
        own, start = read_rows(now, block * LANES), read_rows(particles.states, block * LANES)
        moved = advanced(soil, start, own, _pair_sums(soil, now, lists, block, own), step_s)
        write_rows(result, block * LANES, _chosen(awake, moved, start))


@threaded_kernel
def _push_on_markers(soil: Material, particles: Particles, lists: Lists, forces: Singles) -> None:
    for block in prange(particles.first_wheel // LANES, len(lists.lengths)):
        _push_on_block(soil, particles, lists, forces, intp(block))


@inline
def _push_on_block(soil: Material, particles: Particles, lists: Lists, forces: Singles, block: int) -> None:
    sums = _pair_sums(soil, particles.midway, lists, block, read_rows(particles.midway, block * LANES))
    write_rows(forces, block * LANES - particles.first_wheel, sums[:12])


def wheel_loads(soil: Material, particles: Particles, lists: Lists, wheels: int, markers: int) -> Rows:
    """The soil's force on each wheel midway through the step, and its moment about the origin."""
    forces = np.empty((len(particles.real) - particles.first_wheel, ROW), np.float32)
    _push_on_markers(soil, particles, lists, forces)
    return _summed(forces, particles.midway[particles.first_wheel :], wheels, markers) * (
        soil.mass_kg / soil.density_kgpm3
    )


@kernel
def _summed(forces: Singles, states: Singles, wheels: int, markers: int) -> Rows:
    loads = np.zeros((wheels, 6))
    for wheel in range(wheels):
        force = moment = ZERO
        for k in range(wheel * markers, (wheel + 1) * markers):
            push = scale(1.0, vector(forces[k]))  # to double precision
            force, moment = add(force, push), add(moment, cross(vector(states[k]), push))
        store(loads[wheel], force + moment)
    return loads


@inline
def _pair_sums(soil: Material, states: Singles, lists: Lists, block: int, own: Reals) -> Reals:
    sums, length = zeros(), lists.lengths[block]
    if length:
        weights = pair_weights(soil, own, neighbours(states, lists, block, 0))
        for k in range(length):
            # One pair ahead, so that the sums do not wait for the roots.
            upcoming = pair_weights(soil, own, neighbours(states, lists, block, min(k + 1, length - 1)))
            sums, weights = added(sums, pair_terms(own, neighbours(states, lists, block, k), weights)), upcoming
    return sums


@inline
def _chosen(flags: Any, a: Reals, b: Reals) -> Reals:
    return (
        *(where(flags, a[0], b[0]), where(flags, a[1], b[1]), where(flags, a[2], b[2]), where(flags, a[3], b[3])),
        *(where(flags, a[4], b[4]), where(flags, a[5], b[5]), where(flags, a[6], b[6]), where(flags, a[7], b[7])),
        *(where(flags, a[8], b[8]), where(flags, a[9], b[9]), where(flags, a[10], b[10]), where(flags, a[11], b[11])),
    )
