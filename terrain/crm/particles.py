"""The memory of the particles that are being simulated."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.eights import LANES, ROW

type Singles = NDArray[np.float32]
type Integers = NDArray[np.int32]
type Rows = NDArray[np.float64]

POSITION, VELOCITY, STRESS = slice(0, 3), slice(3, 6), slice(6, 12)
# Where the last row lies. It fills short neighbour lists, and is beyond every kernel's support.
_NOWHERE_M = 1e4


class Particles(NamedTuple):
    """Rows of position, velocity and stress: moving soil, frozen soil, wall markers, then wheel markers.

    Each kind starts at a multiple of eight, and `real` is false in the gaps. `midway` is what a step's last sweep
    reads. `motion` has each marker's position, velocity and acceleration. `awake` is 0 for moving soil that is held.
    """

    states: Singles
    midway: Singles
    motion: Singles
    real: NDArray[np.bool_]
    awake: Singles
    first_frozen: int
    first_wall: int
    first_wheel: int


def new_particles(moving: Rows, frozen: Rows, walls_m: Rows, wheel_markers: int) -> Particles:
    counts = len(moving), len(frozen), len(walls_m), wheel_markers
    firsts = np.cumsum([0, *(-(-count // LANES) * LANES for count in counts)]).tolist()
    states, real = np.zeros((firsts[4] + 1, ROW), np.float32), np.zeros(firsts[4], np.bool_)
    for first, count, rows in zip(
        firsts, counts, (moving, frozen, walls_m, np.zeros((wheel_markers, 0))), strict=False
    ):
        states[first : first + count, : rows.shape[1]], real[first : first + count] = rows, True
    states[-1, POSITION] = _NOWHERE_M
    return Particles(
        states, states.copy(), states[firsts[2] : -1].copy(), real, np.ones(firsts[1], np.float32), *firsts[1:4]
    )
