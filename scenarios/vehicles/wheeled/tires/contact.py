"""One tire's tread as a single contact, and the load that the tire puts on its wheel."""

import math
from typing import NamedTuple

from collect_base.elementary import arctan2
from collect_base.jit import inline
from collect_base.types import Floats
from collect_base.vectors import Vector, Y, across, add, along, clamp, cross, dot, norm, planar_norm, rotate, scale
from scenarios.multibody.exchange import Exchange, acceleration, angular_velocity, position, rotation, velocity
from scenarios.vehicles.columns import STANDSTILL_MPS
from scenarios.vehicles.contact.envelope import uprightness, wheel_plane
from scenarios.vehicles.contact.pressure import Pressure
from scenarios.vehicles.contact.wheel import Plane
from scenarios.vehicles.running.support import Frictions, friction_at
from scenarios.vehicles.wheeled.columns import TireRow
from scenarios.vehicles.wheeled.layout import SPINDLE
from scenarios.vehicles.wheeled.tires.tire import Tire
from scenarios.vehicles.wheeled.tires.tread import BLEND_START_MPS, Grip, grip_of, trail_share


class Contact(NamedTuple):
    """A wheel's state in the frame (`forward`, `left`, `up`) of its contact. `arm_m` leads from its centre there.

    Where the tread touches on several sides, only the share `facing` of its shear acts along `forward`. All of it
    turns the wheel.
    """

    pressure: Pressure
    facing: float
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
def tread_contact(
    tire: Tire, pressure: Pressure, plane: Plane, frictions: Frictions, exchange: Exchange, wheel: int, step_s: float
) -> Contact:
    """A tread that touches nothing has the frame of the ground below."""
    body = SPINDLE + wheel
    axis, velocity_mps, swing_radps = (
        wheel_axis(exchange, wheel),
        velocity(exchange, body),
        angular_velocity(exchange, body),
    )
    inwards, sine, friction, facing = pressure.inwards, pressure.sine, pressure.friction, norm(pressure.inwards)
    lever_m, offset_m = pressure.lever_m, pressure.offset_m
    if facing > 0.0:
        inwards = scale(1.0 / facing, inwards)
    else:
        inwards, sine, lever_m, offset_m = plane.inwards, dot(plane.up, axis), tire.radius_m, 0.0
        if not abs(sine) < 0.999:
            inwards, sine = scale(-1.0, wheel_plane(axis)[0]), math.copysign(0.999, sine)
        friction = friction_at(frictions, along(position(exchange, body), -tire.radius_m, inwards))
    cosine = math.sqrt(1.0 - sine * sine)
    forward, up = cross(axis, inwards), along(scale(cosine, inwards), sine, axis)
    left, arm_m = cross(up, forward), along(scale(-lever_m, inwards), offset_m, axis)
    deflection_m = max(tire.radius_m - lever_m, 0.0) / cosine

    swinging_mps = cross(across(swing_radps, axis), arm_m)
    forward_mps, lateral_mps = dot(velocity_mps, forward), dot(velocity_mps, left)
    return Contact(
        pressure,
        facing,
        axis,
        forward,
        left,
        up,
        arm_m,
        deflection_m,
        pressure.tread_n,
        tire.radius_m - deflection_m / 3.0,
        dot(swing_radps, axis),
        forward_mps,
        lateral_mps,
        facing * (forward_mps + step_s * dot(acceleration(exchange, body), forward)) + dot(swinging_mps, forward),
        lateral_mps + dot(swinging_mps, left),
        arctan2(sine, cosine),
        friction,
        grip_of(tire.tread, pressure.tread_n, friction, planar_norm(forward_mps, lateral_mps)),
    )


@inline
def tire_load(tire: Tire, contact: Contact, x_n: float, y_n: float, resisting_nm: float) -> tuple[Vector, Vector]:
    """World force, and moment about the wheel centre, under these shear forces and this rolling resistance."""
    force_n, moment_nm = contact.pressure.force_n, contact.pressure.moment_nm
    if contact.normal_n == 0.0:
        return force_n, moment_nm
    overturning_nm_per_rad = tire.overturning_nm_per_rad + tire.overturning_n_per_rad * contact.deflection_m
    # The load can move out to the tread's edge, and no further. A tire that leans far has it there already.
    overturning_nm = clamp(-overturning_nm_per_rad * contact.camber_rad, contact.normal_n * tire.width_m / 2)
    overturning_nm *= contact.facing * uprightness(contact.pressure.sine)
    aligning_nm = 0.0
    if abs(contact.forward_mps) >= BLEND_START_MPS:
        rim_mps = contact.spin_radps * contact.rolling_radius_m
        trail = math.copysign(1.0, contact.forward_mps) * trail_share(
            tire.tread, contact.grip, contact.drifting_mps, rim_mps
        )
        aligning_nm = -y_n * trail * 2.0 * math.sqrt(tire.radius_m * contact.deflection_m)
    moment_nm = add(moment_nm, _in_world(contact, overturning_nm, resisting_nm, aligning_nm))
    moment_nm = add(moment_nm, cross(contact.arm_m, _in_world(contact, x_n, y_n, 0.0)))
    return add(force_n, _in_world(contact, contact.facing * x_n, y_n, 0.0)), moment_nm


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
    return tread_j + contact.pressure.stored_j


@inline
def record_contact(row: TireRow, contact: Contact) -> None:
    speed_mps = abs(contact.forward_mps)
    row.longitudinal_slip = row.slip_angle_rad = 0.0
    if speed_mps > STANDSTILL_MPS:
        row.longitudinal_slip = (contact.spin_radps * contact.rolling_radius_m - contact.forward_mps) / speed_mps
        row.slip_angle_rad = arctan2(contact.lateral_mps, speed_mps)
    row.camber_angle_rad, row.deflection_m = contact.camber_rad, contact.deflection_m


@inline
def _in_world(contact: Contact, x: float, y: float, z: float) -> Vector:
    return add(add(scale(x, contact.forward), scale(y, contact.left)), scale(z, contact.up))
