"""One tire on the ground: where it touches, how hard, and the load that it puts on its wheel."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import (
    ZERO,
    Vector,
    Y,
    Z,
    across,
    add,
    along,
    clamp,
    cross,
    dot,
    planar_norm,
    rotate,
    scale,
    subtract,
    unit,
)
from scenarios.multibody.exchange import Exchange, acceleration, angular_velocity, position, rotation, velocity
from scenarios.vehicles.columns import STANDSTILL_MPS
from scenarios.vehicles.running.site import Disc, Site, ground_at
from scenarios.vehicles.running.support import Frictions, friction_at
from scenarios.vehicles.wheeled.columns import TireRow
from scenarios.vehicles.wheeled.layout import SPINDLE
from scenarios.vehicles.wheeled.templates.tires import TireData
from scenarios.vehicles.wheeled.tires.tread import BLEND_START_MPS, Grip, Tread, grip_of, trail_share

# The tread's damping over its stiffness
_TREAD_LAG_S = 0.025


class Tire(Parameters):
    radius_m: float
    stiffness_npm: float
    stiffening_npm2: float
    damping_nspm: float
    rim_contact_m: float
    rim_stiffness_npm: float
    overturning_nm_per_rad: float
    overturning_n_per_rad: float
    rolling_resistance: float
    tread: Tread
    width_m: float


def new_tire(data: TireData, stiffness_scale: float) -> Tire:
    rating = data.rating
    stiffness_npm = stiffness_scale * rating.force_n / rating.deflection_m
    stiffening_npm2 = stiffness_scale * rating.stiffening_npm2
    return Tire(
        radius_m=data.radius_m,
        stiffness_npm=stiffness_npm,
        stiffening_npm2=stiffening_npm2,
        # Chrono's rule of thumb is half the critical value.
        damping_nspm=math.sqrt(stiffness_npm * data.mass_kg)
        if rating.damping_nspm is None
        else rating.damping_nspm * math.sqrt(stiffness_scale),
        rim_contact_m=rating.rim_contact_m,
        rim_stiffness_npm=rating.rim_stiffness_npm or 5 * stiffness_npm,
        overturning_nm_per_rad=stiffness_npm * data.width_m**2 / 12,
        overturning_n_per_rad=2 * stiffening_npm2 * data.width_m**2 / 12,
        rolling_resistance=data.rolling_resistance,
        width_m=data.width_m,
        tread=Tread(
            law=rating.law.record(),
            # A tire is about as stiff along and across the ground as against it.
            stiffness_npm=stiffness_npm,
            damping_nspm=_TREAD_LAG_S * stiffness_npm,
        ),
    )


def sag_m(tire: Tire, load_n: float) -> float:
    return (
        2 * load_n / (tire.stiffness_npm + math.sqrt(max(tire.stiffness_npm**2 + 4 * tire.stiffening_npm2 * load_n, 0)))
    )


class Contact(NamedTuple):
    """A wheel's state in the frame (`forward`, `left`, `up`) of its contact. `arm_m` leads from its centre there."""

    axis: Vector
    forward: Vector
    left: Vector
    up: Vector
    arm_m: Vector
    deflection_m: float
    normal_n: float
    rolling_radius_m: float
    spin_radps: float
    forward_mps: float
    lateral_mps: float
    # Of the contact, where those two are of the centre. The first is at the end of the step.
    passing_mps: float
    drifting_mps: float
    camber_rad: float
    friction: float
    grip: Grip


@inline
def wheel_axis(exchange: Exchange, wheel: int) -> Vector:
    return rotate(rotation(exchange, SPINDLE + wheel), Y)


@inline
def wheel_spin_radps(exchange: Exchange, wheel: int) -> float:
    return dot(angular_velocity(exchange, SPINDLE + wheel), wheel_axis(exchange, wheel))


@inline
def find_tire_contacts(
    tires: Sequence[Tire], site: Site, frictions: Frictions, exchange: Exchange
) -> tuple[Contact, ...]:
    """Each disc is a long chain of roots and divisions. Back to back, the processor works on several at once."""
    discs = (
        _disc(tires[0], site, exchange, 0),
        _disc(tires[1], site, exchange, 1),
        _disc(tires[2], site, exchange, 2),
        _disc(tires[3], site, exchange, 3),
    )
    return (
        _contact(tires[0], site, frictions, exchange, discs[0], 0),
        _contact(tires[1], site, frictions, exchange, discs[1], 1),
        _contact(tires[2], site, frictions, exchange, discs[2], 2),
        _contact(tires[3], site, frictions, exchange, discs[3], 3),
    )


@inline
def _disc(tire: Tire, site: Site, exchange: Exchange, wheel: int) -> Disc:
    """The wheel is a disc, and the ground a plane. The triangle under the disc says where about they touch, and the
    triangle there gives the plane. The load is then the gradient of the tire's energy, at any camber and slope.
    """
    centre_m, axis = position(exchange, SPINDLE + wheel), wheel_axis(exchange, wheel)
    x_m, y_m, _ = along(centre_m, -tire.radius_m, unit(across(Z, axis)))
    up = ground_at(site, x_m, y_m)[1]
    x_m, y_m, _ = along(centre_m, -tire.radius_m, unit(across(up, axis)))
    height_m, up = ground_at(site, x_m, y_m)

    forward = unit(cross(axis, up))
    deepest_m = along(centre_m, -tire.radius_m, cross(forward, axis))
    depth_m = dot(subtract((x_m, y_m, height_m), deepest_m), up)
    return along(deepest_m, depth_m, up), forward, cross(up, forward), up, max(depth_m, 0.0)


@inline
def _contact(tire: Tire, site: Site, frictions: Frictions, exchange: Exchange, disc: Disc, wheel: int) -> Contact:
    body = SPINDLE + wheel
    centre_m, axis = position(exchange, body), wheel_axis(exchange, wheel)
    point_m, forward, left, up, deflection_m = disc
    arm_m, velocity_mps = subtract(point_m, centre_m), velocity(exchange, body)
    spin_radps = dot(angular_velocity(exchange, body), axis)
    # The wheel's leaning and steering move its contact too.
    contact_mps = add(velocity_mps, cross(across(angular_velocity(exchange, body), axis), arm_m))
    normal_n = 0.0
    if deflection_m > 0.0:
        normal_n = (tire.stiffness_npm + tire.stiffening_npm2 * deflection_m) * deflection_m
        normal_n -= tire.damping_nspm * dot(contact_mps, up)
        normal_n = max(normal_n + tire.rim_stiffness_npm * max(deflection_m - tire.rim_contact_m, 0.0), 0.0)
    forward_mps, lateral_mps = dot(velocity_mps, forward), dot(velocity_mps, left)
    friction = friction_at(frictions, point_m)
    return Contact(
        axis,
        forward,
        left,
        up,
        arm_m,
        deflection_m,
        normal_n,
        tire.radius_m - deflection_m / 3.0,
        spin_radps,
        forward_mps,
        lateral_mps,
        dot(along(contact_mps, site.clock.step_s, acceleration(exchange, body)), forward),
        dot(contact_mps, left),
        math.atan2(dot(axis, up), dot(axis, left)),
        friction,
        grip_of(tire.tread, normal_n, friction, planar_norm(forward_mps, lateral_mps)),
    )


@inline
def tire_load(tire: Tire, contact: Contact, x_n: float, y_n: float, resisting_nm: float) -> tuple[Vector, Vector]:
    """World force, and moment about the wheel centre, under these shear forces and this rolling resistance."""
    if contact.normal_n == 0.0:
        return ZERO, ZERO
    overturning_nm_per_rad = tire.overturning_nm_per_rad + tire.overturning_n_per_rad * contact.deflection_m
    # The load can move out to the tread's edge, and no further.
    overturning_nm = clamp(-overturning_nm_per_rad * contact.camber_rad, contact.normal_n * tire.width_m / 2)
    aligning_nm = 0.0
    if abs(contact.forward_mps) >= BLEND_START_MPS:
        rim_mps = contact.spin_radps * contact.rolling_radius_m
        trail = math.copysign(1.0, contact.forward_mps) * trail_share(
            tire.tread, contact.grip, contact.drifting_mps, rim_mps
        )
        aligning_nm = -y_n * trail * 2.0 * math.sqrt(tire.radius_m * contact.deflection_m)
    force_n = _in_world(contact, x_n, y_n, contact.normal_n)
    return force_n, add(_in_world(contact, overturning_nm, resisting_nm, aligning_nm), cross(contact.arm_m, force_n))


@inline
def rolling_resistance_nm(tire: Tire, contact: Contact, x_n: float) -> float:
    """The most that it can be. It holds a wheel at rest, as a brake does.

    A tire rolls on a longer radius than the one at which `x_n` acts, so a driven tire gives more power than it gets.
    Where slip does not waste that much, the resistance takes back the rest.
    """
    if contact.normal_n == 0.0:
        return 0.0
    driving_n = x_n if contact.spin_radps > 0.0 else -x_n
    slip = driving_n / contact.grip.curves.longitudinal.slope_n
    gained_nm = driving_n * (2.0 / 3.0 * contact.deflection_m - slip * contact.rolling_radius_m)
    return tire.rolling_resistance * contact.normal_n * tire.radius_m + max(gained_nm, 0.0)


@inline
def tire_energy_j(tire: Tire, contact: Contact, shear_m: Floats) -> float:
    tread_j = (1.0 - contact.grip.rolling) * tire.tread.stiffness_npm * (shear_m[0] ** 2 + shear_m[1] ** 2) / 2
    on_rim_m = max(contact.deflection_m - tire.rim_contact_m, 0.0)
    linear_j = (tire.stiffness_npm * contact.deflection_m**2 + tire.rim_stiffness_npm * on_rim_m**2) / 2
    return tread_j + linear_j + tire.stiffening_npm2 * contact.deflection_m**3 / 3


@inline
def record_contact(row: TireRow, contact: Contact) -> None:
    speed_mps = abs(contact.forward_mps)
    row.longitudinal_slip = row.slip_angle_rad = 0.0
    if speed_mps > STANDSTILL_MPS:
        row.longitudinal_slip = (contact.spin_radps * contact.rolling_radius_m - contact.forward_mps) / speed_mps
        row.slip_angle_rad = math.atan(contact.lateral_mps / speed_mps)
    row.camber_angle_rad, row.deflection_m = contact.camber_rad, contact.deflection_m


@inline
def _in_world(contact: Contact, x: float, y: float, z: float) -> Vector:
    return add(add(scale(x, contact.forward), scale(y, contact.left)), scale(z, contact.up))
