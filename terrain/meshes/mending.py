"""What a mesh encloses, although its faces may be wound either way, and its parts may overlap."""

from typing import Any, NamedTuple

import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from trimesh.ray.ray_triangle import ray_triangle_id

from collect_base.types import Floats

# Of the surface. Scans have slivers and pinholes, which change no moment noticeably.
_MOST_OPEN = 0.002
# Along each side of the bundle of rays that measures what parts share
_RAYS = 128
# Askew, so that no ray runs along a face or through an edge of a drawn part
_ASKEW = trimesh.transformations.euler_matrix(0.41, 0.29, 0.17)[:3, :3]
_ENCLOSED = 0.99


class _Hits(NamedTuple):
    """Where rays along +z cross triangles, in their order along each ray. `entering` is 1 against the normal, or -1."""

    triangles: Any
    points_m: Floats
    entering: Any
    cell_m: Floats


def mend(surface: Any) -> Any | None:
    """Turn the faces outwards, or into a cavity. Returns the solid's mass properties, or None if it is open."""
    trimesh.repair.fix_winding(surface)
    lids, lid_corners, open_m2 = _lids(surface)
    if open_m2 > _MOST_OPEN * surface.area:
        return None
    triangles = np.concatenate([surface.triangles, lids])
    parts = _components(surface.edges, len(surface.vertices))[np.concatenate([surface.faces[:, 0], lid_corners])]
    parts = np.unique(parts, return_inverse=True)[1]
    hits = _hits(triangles @ _ASKEW.T) if parts.any() else None
    turned = _inside_out(triangles, parts, hits)[parts]
    triangles[turned] = triangles[turned, ::-1]
    surface.faces = np.where(turned[: len(surface.faces), None], surface.faces[:, ::-1], surface.faces)
    if hits:
        hits = hits._replace(entering=np.where(turned[hits.triangles], -hits.entering, hits.entering))
        triangles = np.concatenate([triangles, _counted_twice(hits)[:, ::-1] @ _ASKEW])
    with np.errstate(all="ignore"):
        solid = trimesh.triangles.mass_properties(triangles)
    return solid if solid.volume > 1e-6 * surface.extents.prod() else None


def _inside_out(triangles: Floats, parts: Any, hits: _Hits | None) -> Any:
    """For each part. One that is wound against the largest, and lies within others, is a cavity."""
    volumes_m3 = np.bincount(parts, np.linalg.det(triangles - triangles[0, 0])) / 6
    winding = np.where(volumes_m3 < 0, -1, 1)
    is_cavity = winding != winding[np.abs(volumes_m3).argmax()]
    if hits:
        hit = parts[hits.triangles]
        within = np.cumsum(hits.entering * winding[hit] * ~is_cavity[hit]) > 0
        is_cavity &= np.bincount(hit, within, len(winding)) >= _ENCLOSED * np.bincount(hit, minlength=len(winding))
    return (winding < 0) != is_cavity


def _counted_twice(hits: _Hits) -> Floats:
    """The triangles of thin boxes that fill what parts share, once for each part too many."""
    surplus = np.maximum(np.cumsum(hits.entering)[:-1] - 1, 0)
    lows_m, highs_m = (np.repeat(each, surplus, axis=0) for each in (hits.points_m[:-1], hits.points_m[1:]))
    sides_m = highs_m - lows_m + (*hits.cell_m, 0)
    boxes_m = (lows_m + highs_m)[:, None, None] / 2 + sides_m[:, None, None] * trimesh.creation.box().triangles
    return boxes_m.reshape(-1, 3, 3)


def _hits(triangles: Floats) -> _Hits:
    low_m, high_m = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    cell_m = (high_m - low_m)[:2] / _RAYS
    across_m = low_m[:2] + cell_m * (np.indices((_RAYS, _RAYS)).reshape(2, -1).T + 0.5)
    origins_m = np.column_stack([across_m, np.full(len(across_m), low_m[2] - cell_m[0])])
    # trimesh's tolerances are absolute, and suit sizes of many units.
    units_per_m = 1 / cell_m[0]
    hit, rays, points = ray_triangle_id(
        units_per_m * triangles, units_per_m * origins_m, np.tile((0.0, 0.0, 1.0), (len(origins_m), 1))
    )
    entering = np.where(trimesh.triangles.cross(triangles[hit])[:, 2] < 0, 1, -1)
    order = np.lexsort((points[:, 2], rays))
    order = order[np.bincount(rays, entering)[rays[order]] == 0]  # a ray that grazes an edge counts it twice
    return _Hits(hit[order], points[order] / units_per_m, entering[order], cell_m)


def _lids(surface: Any) -> tuple[Floats, Any, float]:
    """Triangles that close its holes, a vertex of the surface for each, and the holes' area."""
    count, (starts, ends) = len(surface.vertices), surface.edges.T
    walked = coo_array((np.ones(len(starts), int), (starts, ends)), shape=(count, count))
    net = (walked.T - walked).tocoo()  # an edge between two faces is walked both ways, and drops out
    rim = np.repeat(np.column_stack([net.row, net.col]), np.maximum(net.data, 0), axis=0)
    _, firsts, holes = np.unique(_components(rim, count)[rim[:, 0]], return_index=True, return_inverse=True)
    lids = surface.vertices[np.column_stack([rim, rim[firsts[holes], 0]])]
    return lids, rim[:, 0], float(trimesh.triangles.area(lids).sum())


def _components(edges: Any, count: int) -> Any:
    """For each vertex, the number of the part that these edges join it to."""
    return connected_components(coo_array((np.ones(len(edges)), edges.T), shape=(count, count)), directed=False)[1]
