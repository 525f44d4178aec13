"""What cameras and lidars measure, against the ground's own heights, closed forms and each other."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import KDTree

from collectors import collect, simulate
from collectors.health import Inspector
from collectors.read.frames import decoded
from collectors.run.records import rebuild
from scenarios.channels.sight.classes import CLASSES, GROUND, ICE, SKY, SOIL, VEHICLE
from scenarios.channels.sight.ground_rays import cast_at_ground, relief_of
from scenarios.channels.sight.rays import carried, no_hits, packets_of
from scenarios.channels.sight.scan import beam_directions
from scenarios.channels.sight.solid_rays import cast_at_solid, solid_of
from terrain import Ground
from terrain.ruts import NO_RUTS, ruts_of_grid
from tests.support import constant, scenario, write_scenarios

SEEING = "cameras=front", "lidar=vlp16", "channels=[depth,segmentation]"
EXACT = "lidar.noise_m=0", "lidar.dropout_share=0"
REAR = "+cameras.views.rear={position_m:[-2.5,0,2.5],look_at_m:[-5,0,0],width_px:160,height_px:120,rate_hz:2}"
WALL = "obstacles.placed=[{kind:box,x_m:30,size_m:[1,40,12],z_m:-2}]"
SWERVE = scenario("swerve", 1.5, throttle=constant(0.8), steering=constant(0.6)) | {"start": {"speed_mps": 12.0}}


def drive(folder, course, *overrides, collector="hmmwv"):
    plan = write_scenarios(folder / "plan.json", course)
    return collect(collector, *overrides, scenario_file=str(plan), out=str(folder / "data"), jobs=1)


def pixels(episode, view, row):
    """In the world, with their classes."""
    depth_m, camera = episode.picture(f"{view}_depth", row), episode.camera(view)
    down, across = np.nonzero(depth_m)
    own_m = np.linalg.solve(camera.intrinsics, [across, down, np.ones(len(down))]) * depth_m[down, across]
    pose = camera.camera_to_world[row]
    return own_m.T @ pose[:3, :3].T + pose[:3, 3], episode.picture(f"{view}_segmentation", row)[down, across]


def sensed(episode, view, row):
    cloud = episode.points(row)
    return pixels(episode, view, row), (cloud.xyz_m, cloud.classes)


@pytest.fixture(scope="module")
def swerving(tmp_path_factory):
    world = "terrain=arena", "obstacles=forest", "obstacles.rocks.per_hectare=200", "patches=ice"
    return drive(tmp_path_factory.mktemp("swerving"), SWERVE, *SEEING, *EXACT, *world)


def test_pixels_and_points_lie_on_the_ground_while_the_vehicle_pitches_and_turns(swerving):
    [episode], spec = swerving, swerving[0].metadata["spec"]
    ground = rebuild(spec["scene"], "scene", swerving.path).composed().ground("swerve")
    assert np.abs(episode.numpy(["ang_vel_body_y_radps", "yaw_rate_radps"])).max(axis=0).min() > 0.3
    for row in range(0, episode.rows, 10):
        for points_m, classes in sensed(episode, "front", row):
            (x_m, y_m, z_m), own = points_m[np.isin(classes, (GROUND, ICE))].T, classes[np.isin(classes, (GROUND, ICE))]
            assert len(x_m) > 1000
            assert np.abs(z_m - ground.heights_at(x_m, y_m)).max() < 0.003
            assert np.mean((ground.frictions.at(x_m, y_m) < 0.25) == (own == ICE)) > 0.995


def test_labels_match_the_obstacles_records(swerving):
    [episode], found = swerving, set()
    records = list(csv.DictReader(io.StringIO(episode.file("obstacles.csv").decode())))
    for row in range(0, episode.rows, 30):
        for points_m, classes in sensed(episode, "front", row):
            is_near = np.linalg.norm(points_m[:, :2] - episode.numpy(["pos_x_m", "pos_y_m"])[row], axis=1) < 15
            for name in ("rock", "log", "tree"):
                own_m = points_m[is_near & (classes == CLASSES.index(name))]
                boxes = np.array([list(each.values())[1:] for each in records if each["class"] == name], float)
                apart_m = own_m[:, None] - boxes[:, :3]
                plan_m = (apart_m[..., 0] + 1j * apart_m[..., 1]) * np.exp(-1j * boxes[:, 3])
                beyond_m = np.abs(np.stack([plan_m.real, plan_m.imag, apart_m[..., 2]], -1)) - boxes[:, 4:] / 2
                assert (beyond_m.max(axis=2).min(axis=1) < 0.005).all()
                found |= {name} if len(own_m) > 20 else set()
    assert found == {"rock", "log", "tree"}


def test_colours_go_with_the_labels(swerving):
    picture, classes = (swerving[0].picture(name, 50).astype(int) for name in ("front", "front_segmentation"))
    red, green, blue = picture.transpose(2, 0, 1)
    assert np.mean((blue >= red)[classes == SKY]) > 0.99
    assert np.mean((green > blue)[np.isin(classes, (GROUND, VEHICLE))]) > 0.97
    assert (swerving[0].picture("front_depth", 50)[classes == SKY] == 0).all()


@pytest.mark.slow
def test_a_moving_scan_of_a_wall_is_skewed_and_agrees_with_the_depth(tmp_path):
    course = scenario("up", 1.0, throttle=constant(0.5)) | {"start": {"speed_mps": 15.0}}
    [episode] = drive(tmp_path, course, *SEEING, *EXACT, WALL)
    for points_m, classes in sensed(episode, "front", 50):
        assert np.abs(points_m[classes == CLASSES.index("box"), 0] - 29.5).max() < 0.002
    cloud, speed_mps = episode.points(50, "sensor"), episode.numpy(["speed_mps"])[45, 0]
    on_wall = (cloud.classes == CLASSES.index("box")) & (np.abs(cloud.xyz_m[:, 2]) < 0.6)
    assert np.polyfit(cloud.time_s[on_wall], cloud.xyz_m[on_wall, 0], 1)[0] == pytest.approx(-speed_mps, rel=0.1)
    cosines = cloud.xyz_m[on_wall, 0] / np.linalg.norm(cloud.xyz_m[on_wall], axis=1)
    assert cloud.intensity[on_wall] == pytest.approx(0.5 * cosines, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("collector", "soil"), [("hmmwv", "scm"), ("m113", "scm"), ("hmmwv", "crm")])
def test_pixels_and_points_lie_in_the_ruts(tmp_path, collector, soil):
    """The rut map is of the episode's end, so the vehicle's last metres are left out."""
    course = scenario("rut", 3.0 if soil == "scm" else 2.0, throttle=constant(0.7)) | {"start": {"speed_mps": 4.0}}
    rear = REAR.replace("-2.5,0,2.5", "-6,0,2.5").replace("-5,0,0", "-6.5,0,0") if collector == "m113" else REAR
    low = "lidar.elevations_deg=[-50,-5]", "+lidar.position_m=[-5,0,3]"
    keys = f"terrain={soil}", "terrain.rut_map=true", *["soil=sand", "resolution=coarse"] * (soil == "crm")
    dataset = drive(tmp_path, course, *SEEING, *EXACT, rear, *low, *keys, collector=collector)
    [episode], ground = dataset, Inspector(dataset.path).ground(dataset[0].metadata)
    ruts, row = np.load(io.BytesIO(episode.file("rut_map.npz"))), (episode.rows - 1) // 50 * 50
    change_m = RegularGridInterpolator(
        (ruts["y_m"], ruts["x_m"]), ruts["height_change_m"].astype(float), bounds_error=False
    )
    behind_m = episode.numpy(["pos_x_m"])[row, 0] - (5.0 if collector == "m113" else 3.0)
    for points_m, classes in sensed(episode, "rear", row):
        x_m, y_m, z_m = points_m[(classes == SOIL) & (points_m[:, 0] < behind_m)].T
        dug_m, seen_m = change_m((y_m, x_m)), z_m - ground.heights_at(x_m, y_m)
        assert np.sum(dug_m < -0.012) > 50
        assert np.nanmax(np.abs(seen_m - dug_m)) < 0.01


@pytest.mark.slow
def test_at_rest_a_camera_and_a_lidar_in_one_place_see_the_same(tmp_path):
    lens = "cameras.views.front={position_m:[0,0,2],look_at_m:[9,0,2],width_px:900,height_px:300,rate_hz:1}"
    keys = "+lidar.position_m=[0,0,2]", "terrain=arena", "obstacles=forest"
    [episode] = drive(tmp_path, scenario("rest", 0.1, braking=constant(1.0)), *SEEING, *EXACT, "+" + lens, *keys)
    (seen_m, labels), (scanned_m, classes) = sensed(episode, "front", 0)
    ahead = episode.points(0, "sensor").xyz_m
    ahead = np.abs(ahead[:, 1]) < 0.7 * ahead[:, 0]
    ranges_m = np.linalg.norm(episode.points(0, "sensor").xyz_m, axis=1)[ahead]
    apart_m, nearest = KDTree(seen_m).query(scanned_m[ahead])
    assert np.mean(labels[nearest] == classes[ahead]) > 0.98
    assert np.median(apart_m / ranges_m) < 0.002  # a pixel's width


def test_noise_and_dropouts_are_as_set_and_sensors_change_no_other_column():
    keys = {"scenario": SWERVE | {"duration_s": 0.2}, "obstacles": "rocks"}
    plain, exact, noisy, varied = (
        simulate("hmmwv", *each, **keys).table
        for each in ((), (*SEEING, *EXACT), (*SEEING, "lidar.dropout_share=0.2"), (*SEEING, *EXACT, "randomize=looks"))
    )
    assert noisy.select(plain.column_names).equals(plain)
    assert varied.drop(["front"]).equals(exact.drop(["front"]))
    assert varied["front"][0] != exact["front"][0]
    true_m, measured_m = (decoded(each["lidar_range_m"][10]) for each in (exact, noisy))
    assert np.mean(measured_m[true_m > 0] == 0) == pytest.approx(0.2, abs=0.02)
    assert np.std((measured_m - true_m)[measured_m > 0]) == pytest.approx(0.01, rel=0.05)


def fan(rng, origin_m):
    directions = beam_directions(np.sort(rng.uniform(-1.5, 0.3, 9)), np.sort(rng.uniform(-np.pi, np.pi, 50)))
    directions[0, :3] = (1, 0, 0), (0, -1, 0), (0, 0, -1)
    pose = np.eye(4)
    pose[:3, 3] = origin_m
    return carried(packets_of(directions, 2), pose), directions.reshape(-1, 3)


@given(st.integers(0, 10**6), st.integers(2, 70), st.integers(2, 70), st.booleans())
def test_a_ray_stops_where_it_first_meets_any_ground(seed, rows, columns, rutted):
    rng = np.random.default_rng(seed)
    heights_m = rng.normal(0, rng.uniform(0, 0.3), (rows, columns)).cumsum(axis=seed % 2)
    ground, change_m = Ground(heights_m, *rng.uniform(5, 40, 2), 0.9), np.zeros((21, 21))
    change_m[4:-4, 4:-4] = rutted * rng.uniform(-0.3, 0.2)
    ruts = ruts_of_grid(0.2, -2 - 2j, change_m) if rutted else NO_RUTS
    dug_m = RegularGridInterpolator([np.linspace(-2, 2, 21)] * 2, change_m, bounds_error=False, fill_value=0)
    place_m = rng.uniform(-1, 1, (2, 1)) * (2 if rutted else 25)
    origin_m = np.append(place_m, ground.heights_at(*place_m) + rng.uniform(0.3, 4))
    (rays, directions), hits = fan(rng, origin_m), no_hits(450)
    relief = relief_of(ground.mesh, np.ones((1, 1), np.int16), (1.0, 1.0), False)
    cast_at_ground(relief, ruts, rays, 60.0, 0.0, hits, np.zeros((450, 4), np.float32))
    on_way = np.minimum(hits.distances, 60)[:, None] * np.linspace(0, 1, 100)
    x_m, y_m, z_m = (origin_m + on_way[..., None] * directions[:, None]).transpose(2, 0, 1)
    gaps_m = z_m - ground.heights_at(x_m, y_m) - dug_m((y_m, x_m))
    is_dug = dug_m((y_m, x_m)) != 0
    assert gaps_m[~is_dug].min() > -1e-3
    assert np.mean((gaps_m < -0.01).any(axis=1)) < 0.02  # in ruts it takes steps, and can cut a sharp corner
    assert np.abs(gaps_m[np.isfinite(hits.distances), -1]).max() < (1e-3 if rutted else 1e-6)


@given(st.integers(0, 10**6), st.integers(1, 300), st.booleans())
def test_a_ray_finds_the_nearest_of_any_triangles(seed, count, is_moved):
    rng, pose, origin_m = np.random.default_rng(seed), np.eye(4), np.array([5000.0, -300.0, 1.0])
    own_m = rng.uniform(-8, 8, (count, 1, 3)) + rng.normal(0, 1.5, (count, 3, 3))
    pose[:3, :3], pose[:3, 3] = np.linalg.qr(rng.normal(size=(3, 3)))[0] * (1.5, 1, 1), origin_m
    corners_m, (rays, directions), hits = own_m @ pose[:3, :3].T + origin_m, fan(rng, origin_m), no_hits(450)
    solid = solid_of(own_m if is_moved else corners_m, np.arange(count, dtype=np.int16), np.arange(count) // 50)
    cast_at_solid(solid, pose if is_moved else None, rays, hits)
    weights = np.einsum("tij,rj->rti", np.linalg.inv((corners_m - origin_m).swapaxes(1, 2)), directions)
    distances = np.where((weights > 0).all(axis=2), 1 / weights.sum(axis=2), np.inf)
    is_right = np.isclose(hits.distances, distances.min(axis=1)) & (hits.classes == distances.argmin(axis=1))
    assert np.sum(~is_right) <= 1  # an edge counts as its triangle's
