"""Vectors, rotations and rigid motion, of numbers that may be traced.

A twist is a velocity and then an angular velocity. A wrench, or a momentum, is likewise linear and then angular. These
are Featherstone's spatial vectors, with their halves in the other order.
"""

from typing import NamedTuple, Self

import numpy as np

from collect_base.quaternions import matrix_rows
from scenarios.multibody.compiled.values import Number, Numbers, numbers

AXES = np.eye(3).astype(object)
NOTHING = np.zeros(3).astype(object)


def cross(a: Numbers, b: Numbers) -> Numbers:
    return numbers(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def solved(rows: list[Numbers], given: list[Number]) -> Numbers:
    """The vector whose products with three rows are these, by Cramer's rule."""
    first, second, third = rows
    inverse = 1 / (first @ cross(second, third))
    weights = [each * inverse for each in given]
    return weights[0] * cross(second, third) + weights[1] * cross(third, first) + weights[2] * cross(first, second)


def matrix_of(quaternion: Numbers) -> Numbers:
    return numbers(*matrix_rows(quaternion))


def symmetric(matrix: Numbers) -> Numbers:
    """Its upper triangle mirrored, so that the lower one is never computed."""
    return numbers(*([matrix[min(i, j), max(i, j)] for j in range(3)] for i in range(3)))


def twist_about(point_m: Numbers, velocity: Numbers, spin: Numbers) -> Numbers:
    """At the origin, of the motion that has this velocity at the point."""
    return numbers(*velocity + cross(point_m, spin), *spin)


def wrench_at(point_m: Numbers, force: Numbers, torque: Numbers) -> Numbers:
    """About the origin."""
    return numbers(*force, *torque + cross(point_m, force))


class Inertia(NamedTuple):
    """A spatial inertia about the origin: m, m c, and by the parallel axis theorem I + m (c.c 1 - c c')."""

    mass_kg: Number
    moment_kgm: Numbers
    tensor_kgm2: Numbers

    @classmethod
    def of(cls, mass_kg: Number, centre_m: Numbers, own_kgm2: Numbers) -> Self:
        moment_kgm = mass_kg * centre_m
        spread_kgm2 = np.outer(moment_kgm, centre_m)
        tensor_kgm2 = own_kgm2 - spread_kgm2
        for k in range(3):
            tensor_kgm2[k, k] = own_kgm2[k, k] + spread_kgm2[k - 1, k - 1] + spread_kgm2[k - 2, k - 2]
        return cls(mass_kg, moment_kgm, symmetric(tensor_kgm2))

    def plus(self, other: Self) -> "Inertia":
        return Inertia._make(mine + theirs for mine, theirs in zip(self, other, strict=True))

    def momentum(self, twist: Numbers) -> Numbers:
        velocity, spin = twist[:3], twist[3:]
        linear = self.mass_kg * velocity + cross(spin, self.moment_kgm)
        return numbers(*linear, *self.tensor_kgm2 @ spin + cross(self.moment_kgm, velocity))
