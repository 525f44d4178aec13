"""Laboratory experiments on the soil solver, for the tests and for `benchmarks.soil_validation`."""

import math
from itertools import pairwise

import numpy as np

from terrain import Crm
from terrain.crm import rigs
from terrain.crm.chrono.solver import ChronoSolver
from terrain.crm.staggered.solver import StaggeredSolver
from terrain.rigs import WheelTest

G = 9.81
RADIUS_M = 0.467
SAND = {"cohesion_pa": 0.0, "friction": 0.55, "density_kgpm3": 1500.0, "artificial_viscosity": 0.1}


def lattice(spacing_m, half_width, layers):
    k, j, i = np.indices((len(layers), 2 * half_width + 1, 2 * half_width + 1)).reshape(3, -1)
    return spacing_m * np.column_stack([i - half_width, j - half_width, np.array(layers)[k]])


def loose_soil(soil, rows, step_s, floor_reach=None):
    """A solver of these particles: in free fall, or on a floor that reaches at least so many spacings."""
    if soil.method == "staggered":
        plane = 0, 0, 1, -soil.spacing_m / 2 if floor_reach else -1e3
        solver, boundary = StaggeredSolver(soil, step_s), np.tile(plane, (len(rows), 1))
    else:
        solver, boundary = ChronoSolver(soil, step_s), lattice(soil.spacing_m, floor_reach or 0, range(-3, 0))
        boundary = boundary[np.hypot(*boundary.T[:2]) <= (floor_reach or -1) * soil.spacing_m]
    solver.load(rows, rows[:0], boundary)
    return solver


def release(soil, points_m, reach, duration_s, drag_per_s=0.0):
    """Let particles go on a floor. Returns their radii and heights at the end."""
    solver = loose_soil(soil, np.pad(points_m, ((0, 0), (0, 9))), soil.largest_step_s, reach)
    for _ in range(round(duration_s / soil.largest_step_s)):
        solver.step()
        solver.moving[:, 3:6] *= 1 - drag_per_s * soil.largest_step_s
    x_m, y_m, z_m = solver.moving[:, :3].T
    return np.hypot(x_m, y_m), z_m + soil.spacing_m / 2


def collapse(aspect, radius=8, **settings):
    """The deposit of a round column, `radius` spacings wide, in units of that radius.

    The artificial viscosity is low, because it would act as a real one in so fast a flow.
    """
    soil = coarse(spacing_m=0.04, **(SAND | {"young_modulus_pa": 5e5, "artificial_viscosity": 0.02} | settings))
    points_m, radius_m = lattice(soil.spacing_m, radius, range(round(aspect * radius))), radius * soil.spacing_m
    column_m = points_m[np.hypot(*points_m.T[:2]) <= radius_m]
    reach, duration_s = round(radius * (2 + 2 * math.sqrt(aspect))), 5 * math.sqrt(max(aspect, 1) * radius_m / G)
    radii_m, heights_m = release(soil, column_m, reach, duration_s)
    return radii_m / radius_m, heights_m / radius_m


def run_out(radii, radius=8):
    """(R - R0) / R0, out to the far side of all but the last 0.5% of the particles."""
    return float(np.quantile(radii, 0.995)) + 0.5 / radius - 1


def lube_run_out(aspect):
    """Lube et al. (2004), from experiments."""
    return 1.24 * aspect if aspect < 1.7 else 1.6 * math.sqrt(aspect)


def pile(friction, radius=14, duration_s=5.0, drag_per_s=20.0, **settings):
    """A cone 10 degrees steeper than the friction angle, after it has slumped. Drag keeps inertia out of it."""
    soil = coarse(spacing_m=0.04, **(SAND | {"friction": friction, "young_modulus_pa": 5e5} | settings))
    slope, radius_m = math.tan(math.atan(friction) + math.radians(10)), radius * soil.spacing_m
    points_m = lattice(soil.spacing_m, radius, range(2 * radius))
    cone_m = points_m[points_m[:, 2] + soil.spacing_m / 2 <= slope * (radius_m - np.hypot(*points_m.T[:2]))]
    return release(soil, cone_m, 3 * radius // 2, duration_s, drag_per_s)


def flank_deg(radii, heights):
    """The slope of the middle half of a deposit's flank."""
    edges = np.linspace(0.25, 0.75, 6) * np.quantile(radii, 0.995)
    rings = [(radii >= low) & (radii < high) for low, high in pairwise(edges)]
    slope = np.polyfit(
        [radii[ring][heights[ring].argmax()] for ring in rings], [heights[ring].max() for ring in rings], 1
    )[0]
    return math.degrees(math.atan(-slope))


def coarse(**settings):
    """At the published spacing, which is quick."""
    keys = {"spacing_m": 0.08, "depth_m": 0.25, "artificial_viscosity": 0.5, "active_length_m": 1.3}
    return Crm(**keys | ({} if settings.get("method") == "chrono" else {"contact_onset": 0.6}) | settings)


def wheel_bed(soil):
    return rigs.wheel_bed(soil, WheelTest(0, 0))


def roll_wheel(soil, slip, bed=None, start_m=0.0, **keys):
    return rigs.roll_wheel(soil, WheelTest.at_slip(slip, **keys), bed, start_m)
