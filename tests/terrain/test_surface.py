import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.tri import LinearTriInterpolator, Triangulation

from terrain.surface import surface

HEIGHTS_M = np.random.default_rng(0).normal(size=(4, 6))


def triangle_mesh():
    x_m, y_m = np.meshgrid(np.linspace(-10, 10, 6), np.linspace(-3, 3, 4))
    corners = [6 * row + column for row in range(3) for column in range(5)]
    triangles = [each for first in corners for each in ([first, first + 1, first + 7], [first, first + 7, first + 6])]
    return LinearTriInterpolator(Triangulation(x_m.ravel(), y_m.ravel(), triangles), HEIGHTS_M.ravel())


@given(st.integers(0, 2**32))
def test_height_and_normal_are_those_of_the_triangle_mesh(seed):
    x_m, y_m = np.random.default_rng(seed).uniform((-10, -3), (10, 3))
    height_m, normal = surface(HEIGHTS_M, 20.0, 6.0, x_m, y_m)
    mesh = triangle_mesh()
    upward = np.array([*(-float(slope) for slope in mesh.gradient(x_m, y_m)), 1])
    assert height_m == pytest.approx(float(mesh(x_m, y_m)), abs=1e-12)
    assert normal == pytest.approx(upward / np.linalg.norm(upward), abs=1e-12)


@pytest.mark.parametrize(("place_m", "corner"), [(1e9, -1), (np.inf, -1), (-50.0, 0), (np.nan, 0)])
def test_the_edge_continues_level_beyond_the_mesh(place_m, corner):
    height_m, normal = surface(HEIGHTS_M, 20.0, 6.0, place_m, place_m)
    assert (height_m, *normal) == pytest.approx((HEIGHTS_M[corner, corner], 0, 0, 1))
