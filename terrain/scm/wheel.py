"""A wheel in the soil: a cylinder, which may give way."""

import math
from typing import NamedTuple

from collect_base.jit import inline, subroutine
from collect_base.records import Parameters
from collect_base.vectors import ZERO, Vector, across, add, along, cross, dot, norm, planar_norm, scale
from terrain.scm.grid import node_at
from terrain.scm.law import LEAST_UPWARDS, Bed, Point, Presser, press, throw
from terrain.surface import surface

# A wheel whose axle is steeper than the first sine bears on its side, and in full from the second. In a deep rut, a
# side that bore all at once would kick it.
_LYING, _LYING_FULLY = 0.5, 0.7


class Cylinder(Parameters):
    """The masses are as a `Presser` has them."""

    radius_m: float
    width_m: float
    normal_kgpm2: float
    shear_kgpm2: float
    compliance_m_per_pa: float = 0.0
    damping_pa_s_per_m: float = 0.0


class WheelLoad(NamedTuple):
    """The moment is about the wheel's centre. `load_n` is the sum of the pressure."""

    force_n: Vector
    moment_nm: Vector
    load_n: float
    deflection_m: float


def rigid_cylinder(radius_m: float, width_m: float, mass_kg: float, inertia_kgm2: float) -> dict[str, float]:
    """As `Cylinder` takes them."""
    area_m2, rim_kg = radius_m * width_m, 1 / (1 / mass_kg + radius_m**2 / inertia_kgm2)
    return {
        "radius_m": radius_m,
        "width_m": width_m,
        "normal_kgpm2": mass_kg / area_m2,
        "shear_kgpm2": rim_kg / area_m2,
    }


@subroutine
def press_wheel(
    bed: Bed, body: int, tire: Cylinder, centre_m: Vector, axis: Vector, velocity_mps: Vector, spin_radps: Vector
) -> WheelLoad:
    grid, spacing_m, radius_m, half_m = bed.grid, bed.grid.spacing_m, tire.radius_m, tire.width_m / 2
    top_m, up = surface(grid.top[0], grid.top[1], grid.top[2], centre_m[0], centre_m[1])
    travel_mps = across(velocity_mps, up)
    rolling_mps, damping_pa = norm(travel_mps), -tire.damping_pa_s_per_m * dot(velocity_mps, up)
    presser = Presser(body, tire.width_m, up, math.inf, tire.normal_kgpm2, tire.shear_kgpm2, rolling_mps, damping_pa)
    edge_m, per_m, level = half_m + spacing_m / 2, 1.0 / spacing_m, max(1.0 - axis[2] * axis[2], 1e-9)
    force_n = moment_nm = ZERO
    most_upwards, lying = norm(across(up, axis)), min((abs(axis[2]) - _LYING) / (_LYING_FULLY - _LYING), 1.0)
    load_n = deflection_m = 0.0
    reach_m = radius_m * planar_norm(axis[1], axis[2]) + edge_m * abs(axis[0])
    for j in nodes_within(centre_m[1], radius_m * planar_norm(axis[0], axis[2]) + edge_m * abs(axis[1]), per_m):
        y_m = j * spacing_m - centre_m[1]
        for i in nodes_across(centre_m[0], reach_m, axis[0], y_m * axis[1], edge_m + radius_m * abs(axis[2]), per_m):
            x_m = i * spacing_m - centre_m[0]
            aside_m = x_m * axis[0] + y_m * axis[1]
            # The node's upright line is in the endless cylinder where level z² - 2 lean z + outside is negative.
            node, lean_m = node_at(grid, i, j), axis[2] * aside_m
            outside_m2 = x_m * x_m + y_m * y_m - aside_m * aside_m - radius_m * radius_m
            square_m2, below_m = lean_m * lean_m - level * outside_m2, lean_m - level * (node.surface_m - centre_m[2])
            if not (square_m2 > 0.0 and (below_m < 0.0 or below_m * below_m < square_m2)):
                continue
            z_m = (lean_m - math.sqrt(square_m2)) / level
            offset_m = aside_m + axis[2] * z_m
            normal = scale(-1.0 / radius_m, along((x_m, y_m, z_m), -offset_m, axis))
            covered, outwards = min((edge_m - abs(offset_m)) * per_m, 1.0), scale(math.copysign(1.0, offset_m), axis)
            if lying > 0.0 and outwards[2] < 0.0 and abs(offset_m) > half_m:
                z_m, normal = (math.copysign(half_m, offset_m) - aside_m) / axis[2], scale(-1.0, outwards)
                covered = max(covered, lying) if (level * z_m - 2.0 * lean_m) * z_m + outside_m2 < 0.0 else 0.0
            arm_m, depth_m = (x_m, y_m, z_m), node.surface_m - centre_m[2] - z_m
            if covered > 0.0 and depth_m > 0.0 and normal[2] > LEAST_UPWARDS:
                passing_mps = -dot(travel_mps, normal) / normal[2]
                bearing, point_mps = up if bed.upright else normal, add(velocity_mps, cross(spin_radps, arm_m))
                point = Point(depth_m, bearing, point_mps, covered, outwards, tire.compliance_m_per_pa, passing_mps)
                push = press(bed, presser, i, j, node, point)
                push_n = along(push.rubbing_n, push.load_n, bearing)
                force_n, moment_nm = add(force_n, push_n), add(moment_nm, cross(arm_m, push_n))
                load_n += push.load_n
                if push.given_m:
                    # The lowest point may lie between two nodes, and gives way in the same proportion.
                    short_m = radius_m * max(most_upwards - dot(normal, up), 0.0)
                    between_m = min(short_m, spacing_m * spacing_m / (8.0 * radius_m))
                    deflection_m = max(deflection_m, push.given_m * (1.0 + between_m / depth_m))
    sunk_m = min(max(radius_m - (centre_m[2] - top_m) * up[2], spacing_m), radius_m)
    throw(bed, body, centre_m, velocity_mps, axis, (math.sqrt(sunk_m * (2.0 * radius_m - sunk_m)), half_m))
    return WheelLoad(force_n, moment_nm, load_n, deflection_m)


@inline
def nodes_within(middle_m: float, reach_m: float, per_m: float) -> range:
    return range(math.ceil((middle_m - reach_m) * per_m), math.floor((middle_m + reach_m) * per_m) + 1)


@inline
def nodes_across(middle_m: float, reach_m: float, slope: float, offset_m: float, half_m: float, per_m: float) -> range:
    """Of those within reach in one row, the ones in a strip: where |slope (x - middle) + offset| is below its half."""
    per_slope = 1.0 / math.copysign(max(abs(slope), 1e-12), slope)
    low_m = max(-offset_m * per_slope - half_m * abs(per_slope), -reach_m)
    high_m = min(-offset_m * per_slope + half_m * abs(per_slope), reach_m)
    return range(math.ceil((middle_m + low_m) * per_m), math.floor((middle_m + high_m) * per_m) + 1)
