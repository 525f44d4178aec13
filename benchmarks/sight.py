"""Cameras and lidars on one core, among rocks and trees, and their rays beside Embree's."""

import argparse
import importlib.util
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.measure import command_cost, print_header, print_row
from benchmarks.speed import measured
from collectors import open_dataset
from scenarios.channels.sight.classes import GROUND
from scenarios.channels.sight.ground_rays import cast_at_ground, relief_of
from scenarios.channels.sight.rays import Rays, carried, no_hits, packets_of
from scenarios.channels.sight.scan import azimuths_rad, beam_directions
from scenarios.channels.sight.scenery import Scenery
from scenarios.channels.sight.solid_rays import cast_at_solid, solid_of
from terrain import Arena, Ground
from terrain.obstacles.field import ObstacleField
from terrain.obstacles.scattered import Logs, Rocks, Trees
from terrain.obstacles.settings import Obstacles
from terrain.ruts import NO_RUTS

_SENSORS = {
    "256 x 256 colour and depth": "cameras=front channels=[depth]",
    "the same, anti-aliased": "cameras=front channels=[depth] +cameras.views.front.antialias=true",
    "VLP-16": "lidar=vlp16",
    "HDL-32E": "lidar=hdl32e",
}
_RANGE_M = 100.0


def episodes(release: Path | None) -> None:
    print_header("sensor at 10 Hz", "flat forest, x real time", "the arena's forest", "the release's flat plan")
    for name, keys in _SENSORS.items():
        world = ["driver=routes", "driver.duration_s=20", "obstacles=forest", "episodes=2", *keys.split()]
        factors = [f"{measured('hmmwv', [*world, f'terrain={each}']):.3g}" for each in ("flat", "arena")]
        flat = f"{measured('hmmwv', ['+dataset=hmmwv_flat', 'limit=16'], release):.3g}" if release else ""
        print_row(name, *factors, flat)


def memory() -> None:
    print_header("seconds of colour, depth, classes and a VLP-16", "largest process (MB)", "on disk (MB)")
    world = "terrain=rough obstacles=rocks driver=ou episodes=1 cameras=front lidar=vlp16 channels=[depth,segmentation]"
    for duration_s in (20, 300):
        with tempfile.TemporaryDirectory() as out:
            keys = f"driver.duration_s={duration_s}", "scene.end_at=[]", f"out={out}"
            peak_mb = command_cost("collectors.hmmwv", *world.split(), *keys).peak_mb
            stored_mb = sum(each.stat().st_size for each in Path(out).rglob("*.parquet")) / 1e6
            print_row(f"{open_dataset(out).rows / 100:.0f}", f"{peak_mb:.0f}", f"{stored_mb:.0f}")


def _triangles_m(ground: Ground) -> Any:
    rows, columns = ground.heights_m.shape
    x_m, y_m = np.meshgrid(
        np.linspace(-0.5, 0.5, columns) * ground.length_m, np.linspace(-0.5, 0.5, rows) * ground.width_m
    )
    points_m = np.stack([x_m, y_m, ground.heights_m], axis=-1)
    near, far = points_m[:-1, :-1], points_m[1:, 1:]
    halves = np.stack([near, points_m[:-1, 1:], far], axis=2), np.stack([near, far, points_m[1:, :-1]], axis=2)
    return np.concatenate(halves).reshape(-1, 3, 3)


def _cpu_s(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(15):
        started_s = time.process_time()
        work()
        times_s.append(time.process_time() - started_s)
    return median(times_s)


def rays() -> None:
    """Embree gets the ground as triangles, so it has none beyond the map. Depths are compared on the map."""
    from embreex import mesh_construction, rtcore_scene

    ground, forest = Arena().ground("any"), Obstacles(trees=Trees(), logs=Logs(), rocks=Rocks(60.0))
    scenery = Scenery(ground, None, ObstacleField(forest, ground, "any", [(0j, 0j)]))
    tiles = [scenery.facets(tile) for tile in scenery.tiles_around(0j, _RANGE_M)[1:]]
    solids = [solid_of(each.corners_m, each.classes, each.owners) for each in tiles]
    relief = relief_of(ground.mesh, np.full((1, 1), GROUND, np.int16), (1.0, 1.0), False)
    triangles_m = np.concatenate([_triangles_m(ground), *(each.corners_m for each in tiles)])
    mesh_construction.TriangleMesh(embree := rtcore_scene.EmbreeScene(), triangles_m.astype(np.float32))

    def ours(seeing: Rays, count: int) -> Any:
        hits = no_hits(count)
        cast_at_ground(relief, NO_RUTS, seeing, _RANGE_M, 0.0, hits, np.zeros((count, 4), np.float32))
        for solid in solids:
            cast_at_solid(solid, None, seeing, hits)
        return hits.distances

    pose, across = np.eye(4), np.linspace(0.84, -0.84, 256)
    pose[2, 3] = ground.heights_at(np.zeros(1), np.zeros(1))[0] + 2.2
    patterns = {
        "camera": (np.stack(np.broadcast_arrays(1.0, across, across[:, None] - 0.14), axis=-1), 8),
        "VLP-16": (beam_directions(np.radians(np.linspace(15, -15, 16)), azimuths_rad(2 * np.pi, 900)), 2),
    }
    print_header(f"rays at {len(triangles_m):,} triangles", "ours, million a second", "Embree", "within 1 mm of Embree")
    for name, (directions, packet_rows) in patterns.items():
        seeing, flat = carried(packets_of(directions, packet_rows), pose), directions.reshape(-1, 3)
        lines = np.tile(pose[:3, 3], (len(flat), 1)).astype(np.float32), flat.astype(np.float32)
        distances, theirs = ours(seeing, len(flat)), embree.run(*lines, query="DISTANCE")
        on_map = (np.abs(flat[:, :2] * distances[:, None]) < min(ground.length_m, ground.width_m) / 2).all(axis=1)
        ours_s = _cpu_s(lambda: ours(seeing, len(flat)))  # noqa: B023 (it is called at once)
        theirs_s = _cpu_s(lambda: embree.run(*lines, query="DISTANCE"))  # noqa: B023
        agreeing = np.mean(np.abs(distances - theirs)[on_map] < 1e-3)
        print_row(name, f"{len(flat) / ours_s / 1e6:.1f}", f"{len(flat) / theirs_s / 1e6:.1f}", f"{agreeing:.3%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["episodes", "rays", "memory"])
    parser.add_argument("--release", type=Path, help="a checkout of another release, to time beside this one")
    arguments = parser.parse_args()
    if arguments.part == "episodes":
        episodes(arguments.release)
    elif arguments.part == "memory":
        memory()
    elif importlib.util.find_spec("embreex"):
        rays()
    else:
        parser.error("the rays are timed beside Embree; run ./run pip install embreex")


if __name__ == "__main__":
    main()
