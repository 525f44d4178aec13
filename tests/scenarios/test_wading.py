"""A body that is pulled through Bekker-Wong soil."""

import itertools
import math

import numpy as np
import pytest

from collect_base.jit import kernel
from collect_base.vectors import ZERO
from scenarios.multibody.exchange import BODY_STATE_SIZE, CENTRE, ROTATION, VELOCITY, Exchange
from scenarios.vehicles.contact.body import BodyContact
from scenarios.vehicles.contact.hull import new_hull, shape_of
from scenarios.vehicles.contact.wading import Wading, sink_body
from terrain import Scm
from terrain.scm.moving import begin_soil_step
from terrain.scm.rigs import STEP_S, new_field
from tests.terrain.test_scm import PLAIN

pytestmark = pytest.mark.slow

LENGTH_M, WIDTH_M, SUNK_M = 2.0, 1.0, 0.2
SOIL = Scm(**PLAIN, k_phi=2e5, n=1.0, spacing_m=0.025)
BOX = list(itertools.product((-LENGTH_M / 2, LENGTH_M / 2), (-WIDTH_M / 2, WIDTH_M / 2), (0.0, 0.6)))


@kernel
def _pull(bed, hull, state, exchange, ahead, forces_n):
    """At 1 m/s, once it has pressed its own print."""
    for step in range(len(forces_n)):
        begin_soil_step(bed, step)
        force_n = sink_body(bed, 0, hull, state, BodyContact(ZERO, ZERO, 0.0, 0, True), exchange, 0, step).force_n
        for axis in range(3):
            forces_n[step, axis] = force_n[axis]
            exchange.body_states[0, axis] += STEP_S * ahead[axis]
            exchange.body_states[0, VELOCITY.start + axis] = ahead[axis]


def pulled_n(corners_m, heading_rad=0.0):
    """The resistance and the load of a smooth body, after two lengths straight ahead."""
    hull = new_hull(shape_of(tuple(corners_m)), np.zeros(3), 0.0, (1e5, 1e5), np.full(3, 1e5), STEP_S)
    states, ahead = np.zeros((1, BODY_STATE_SIZE)), np.array([math.cos(heading_rad), math.sin(heading_rad), 0])
    states[0, CENTRE] = 0.003, 0.004, -SUNK_M
    states[0, ROTATION] = math.cos(heading_rad / 2), 0, 0, math.sin(heading_rad / 2)
    unused = dict.fromkeys(
        ["shaft_speeds_radps", "shaft_torques_nm", "motor_targets", "node_states", "node_forces_n"], 0
    )
    exchange, forces_n = (
        Exchange(body_states=states, body_loads=np.zeros((1, 6)), **unused),
        np.zeros((round(2 * LENGTH_M / STEP_S), 3)),
    )
    _pull(new_field(SOIL).bed, hull, Wading(), exchange, ahead, forces_n)
    force_n = forces_n[-200:].mean(axis=0)
    return -force_n @ ahead, force_n[2]


@pytest.mark.parametrize("heading_deg", [0, 30, 135])
def test_a_box_meets_rankines_thrust_and_pays_for_what_it_compacts(heading_deg):
    passive = math.tan(math.radians(45 + SOIL.friction_angle_deg / 2)) ** 2
    resistance_n, load_n = pulled_n(BOX, math.radians(heading_deg))
    # It runs over its own heap, which is half of what it presses.
    wall_m = load_n / (SOIL.k_phi * LENGTH_M * WIDTH_M)
    assert 1.5 * SUNK_M < wall_m < 2 * SUNK_M
    assert resistance_n == pytest.approx(
        WIDTH_M * wall_m**2 / 2 * (passive * SOIL.density_kgpm3 * 9.81 + SOIL.k_phi), rel=0.05
    )


def test_a_nose_that_is_under_the_surface_meets_the_soil_too():
    wedge = [(x_m - (x_m > 0 < z_m), y_m, z_m) for x_m, y_m, z_m in BOX]
    assert pulled_n(wedge) == pytest.approx(pulled_n(BOX), rel=0.05)
