"""Objects from mesh files, held to what the primitives are held to."""

import math
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh
from PIL import Image

from collect_base.quaternions import quaternion_of
from collect_base.rotations import heading
from collectors import collect, simulate
from collectors.read.frames import decoded
from scenarios.multibody.installation import vehicle_data_file
from scenarios.tabletop.model import Model
from scenarios.tabletop.objects.clutter import Clutter
from scenarios.tabletop.objects.energy import Inertias
from scenarios.tabletop.objects.layout import Variation, draw_objects
from scenarios.tabletop.objects.mesh_folders import hull_files, objects_in
from scenarios.tabletop.objects.placed import Placed
from scenarios.tabletop.objects.shapes import FLOOR_M, TABLE_TOP_M
from scenarios.tabletop.rig import PUBLISHED_RIG as RIG
from scenarios.tabletop.start import start_states
from tests.scenarios.test_contact import FRICTION, STATIC, G, run, speeds_mps, state, tilt_table
from tests.support import in_process

PLAIN = Variation(friction_spread=0.0, mass_spread=0.0, static_excess_spread=0.0, largest_speed_mps=0.0)
SIDES_M = np.array([0.12, 0.08, 0.04])


def chrono_mesh(name):
    return vehicle_data_file("hmmwv/hmmwv_chassis.obj").parents[2] / name


def drawn_of(file, y_m=0.9, **keys):
    return draw_objects([Placed(None, 0.3, y_m, str(file), 0.3, **keys)], PLAIN, None, 0)


@pytest.fixture(scope="module")
def block(tmp_path_factory):
    trimesh.creation.box(SIDES_M).apply_translation((5, 6, 7)).export(
        path := tmp_path_factory.mktemp("own") / "block.stl"
    )
    return path


@pytest.fixture(scope="module")
def arch(block):
    """Two legs under a bar, as one closed surface."""
    grid = trimesh.voxel.VoxelGrid(np.array([[[1, 1]], [[0, 1]], [[0, 1]], [[1, 1]]], bool))
    cubes = grid.as_boxes()
    cubes.merge_vertices()
    middles = cubes.triangles_center
    inner = np.all([grid.is_filled(middles + side * 0.1 * cubes.face_normals) for side in (1, -1)], axis=0)
    cubes.update_faces(~inner)
    cubes.apply_scale((0.05, 0.07, 0.065)).export(path := block.with_name("arch.obj"))
    return path


@pytest.mark.parametrize(("suffix", "scale"), [(".obj", 1.0), (".STL", 0.001), (".glb", 1.0)])
def test_each_format_gives_the_solids_inertia_and_stands_it_up(tmp_path, suffix, scale):
    sides = SIDES_M[[0, 2, 1]] if suffix == ".glb" else SIDES_M / scale  # glTF has y up
    trimesh.creation.box(sides).export(path := tmp_path / f"block{suffix}")
    shape = drawn_of(path, scale=scale)[0]["shape"]
    assert shape.inertia_kgm2(12) == pytest.approx(np.square(SIDES_M).sum() - np.square(SIDES_M), rel=1e-5)
    assert shape.centre_m == pytest.approx(0.02)


@pytest.mark.parametrize(("share", "slides"), [(0.98, False), (1.02, True)])
def test_a_mesh_holds_up_to_the_static_limit_and_then_slides_as_a_block_does(block, share, slides):
    drawn, angle_rad = drawn_of(block), math.atan(share * STATIC)
    slope = heading(0, -angle_rad)
    start = state((0, -0.6, TABLE_TOP_M) + 0.02 * slope[:, 2], slope @ drawn[0]["shape"].standing)
    tilt_table(model := Model(drawn, start[None], 1e-3, RIG), angle_rad)
    states = run(model, 0.8)
    if slides:
        expected_mps2 = G * (math.sin(angle_rad) - FRICTION * math.cos(angle_rad))
        assert np.diff(speeds_mps(states))[-1] / 0.04 == pytest.approx(expected_mps2, rel=0.005)
    else:
        assert np.abs(states[-1, 0, :3] - states[10, 0, :3]).max() < 1e-6


def tumbles_to_rest(drawn, seed):
    rng, start = np.random.default_rng(seed), start_states(drawn, None)
    attitude = rng.normal(size=4)
    start[0, :3], start[0, 3:7] = (0, -0.6, 0.1), attitude / np.linalg.norm(attitude)
    start[0, 7:] = rng.normal(size=6) * (0.1, 0.1, 0.1, 3, 3, 3)
    model, inertias = Model(drawn, start, 1e-3, RIG), Inertias.of(drawn)
    states = run(model, 6.0)
    energies_j = np.array([inertias.energies_j(each)[0] for each in states])
    assert (energies_j - np.minimum.accumulate(energies_j)).max() < 2e-3
    assert speeds_mps(states)[-1] < 1e-3
    assert -model.points["gap_m"].min() < 1e-4
    assert model.points["force_n"][:, 2].sum() == pytest.approx(0.3 * G, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_thrown_mesh_gains_no_energy_and_comes_to_rest(arch, seed):
    tumbles_to_rest(drawn_of(arch), seed)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "scale"), [("sensor/offroad/rock1.obj", 0.1), ("sensor/geometries/cylinder.obj", 0.06)]
)
def test_so_do_chronos_own_meshes(name, scale):
    for seed in range(3):
        tumbles_to_rest(drawn_of(chrono_mesh(name), scale=scale), seed)


def test_a_hollow_is_hollow(arch):
    """A flashlight lies under the arch, where its convex hull would be."""
    drawn = drawn_of(arch) + draw_objects([Placed("flashlight", -0.3, 0.9)], PLAIN, None, 0)
    shape = drawn[0]["shape"]
    under = state((0, -0.6, TABLE_TOP_M + 0.024), heading(math.pi / 2, -math.pi / 2))
    states = run(
        Model(drawn, np.array([state((0, -0.6, TABLE_TOP_M + shape.centre_m), shape.standing), under]), 1e-3, RIG), 0.4
    )
    assert np.abs(states[-1, 0, :3] - states[0, 0, :3]).max() < 5e-4


@pytest.mark.slow
def test_the_robot_pushes_a_mesh_and_the_dataset_keeps_it(arch, tmp_path):
    own = shutil.copy(arch, tmp_path)
    keys = f"scene.objects=[{{file:'{own}',mass_kg:0.4,x_m:0.0,y_m:0.8}}]", "driver=seek", "cameras.size_px=64"
    keys += "driver.frames_range=[70,70]", "driver.settling_frames=2", "channels=[segmentation]"
    [episode] = dataset = collect("tabletop", *keys, episodes=1, out=tmp_path / "data")
    notes = episode.metadata
    assert (notes["end_reason"], notes["robot_contact_frames"] > 5) == ("time_limit", True)
    assert notes["deepest_overlap_m"] < 1e-3
    assert (dataset.windows(1, ["side_1_segmentation"])[0]["side_1_segmentation"] == 3).sum() > 20
    assert str(tmp_path) not in str(notes)
    assert episode.table().to_pydict() == simulate("tabletop", *keys).table.to_pydict()
    (tmp_path / "arch.obj").unlink()
    assert in_process("replay", dataset.path, episode.id) == in_process("verify", dataset.path) == 0


@pytest.mark.parametrize(
    ("content", "keys", "said"),
    [
        (None, {"scale": 1000.0}, "would be 120 m long"),
        ("not a mesh", {}, "0 triangles|cannot read"),
        ("v 0 0 0\nv .1 0 0\nv 0 .1 0\nv .1 .1 0\nf 1 2 3\nf 2 4 3\nf 3 2 1\nf 3 4 2\n", {}, "is flat"),
    ],
)
def test_a_bad_mesh_is_refused_by_name(block, tmp_path, content, keys, said):
    (tmp_path / "block.obj").write_text(content or "")
    with pytest.raises(ValueError, match=f"block.*({said})|cannot read .*block"):
        drawn_of(tmp_path / "block.obj" if content else block, **keys)


PRINTED_BOX = """mtllib box.mtl
usemtl print
{corners}
vt 0 0
vt 1 0
vt 1 1
vt 0 1
f 1/1 2/2 4/3 3/4
f 5/1 7/2 8/3 6/4
f 1/1 5/2 6/3 2/4
f 3/1 4/2 8/3 7/4
f 1/1 3/2 7/3 5/4
f 2/1 6/2 8/3 4/4
""".format(corners="\n".join(f"v {x} {y} {z}" for x in (0, 0.12) for y in (0, 0.12) for z in (0, 0.03)))
FROM_ABOVE = "cameras.views.top={position_m:[0,0.85,0.15],look_at_m:[0,0.85,0]}", "cameras.size_px=64"


def printed_box(folder, name="textured.obj"):
    """White at its corners, with a red stripe at the top of its picture and a blue one at the right."""
    folder.mkdir(parents=True, exist_ok=True)
    picture = np.full((40, 50, 3), 255, np.uint8)
    picture[4:12, 5:30], picture[18:36, 35:45] = (255, 0, 0), (0, 0, 255)
    Image.fromarray(picture).save(folder / "print.png")
    (folder / "box.mtl").write_text("newmtl print\nKd 1 1 1\nmap_Kd print.png\n")
    (folder / name).write_text(PRINTED_BOX)
    return folder / name


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_a_printed_box_shows_its_print_the_right_way_round(tmp_path, suffix):
    file = printed_box(tmp_path)
    if suffix == ".glb":
        trimesh.load(file).export(file := tmp_path / "box.glb")
    keys = f"scene.objects=[{{file:'{file}',mass_kg:0.2,x_m:0,y_m:0.85,up:z}}]", *FROM_ABOVE
    shape = drawn_of(file, up="z")[0]["shape"]
    start = [{"position_m": [0, 0.85, TABLE_TOP_M + 0.015], "quaternion": list(quaternion_of(shape.standing))}]
    table = simulate("tabletop", *keys, scenario={"seed": 0, "frames": 1, "settling_frames": 0, "start": start}).table
    red, green, blue = decoded(table["top"][0]).astype(int).transpose(2, 0, 1)
    (red_row, red_column), (blue_row, blue_column) = (
        np.argwhere((own > 150) & (green < 90)).mean(axis=0) for own in (red, blue)
    )
    assert (red_row < 26 < 34 < blue_row, red_column < 30 < 38 < blue_column) == (True, True)


@pytest.mark.parametrize("content", [None, b"not a picture"])
def test_a_lost_texture_is_named_unless_nothing_is_drawn(tmp_path, content):
    keys = [f"scene.objects=[{{file:'{printed_box(tmp_path)}',mass_kg:0.2,x_m:0,y_m:0.85}}]"]
    (tmp_path / "print.png").write_bytes(content) if content else (tmp_path / "print.png").unlink()
    with pytest.raises(ValueError, match=r"cannot read .*print\.png; put that texture there"):
        simulate("tabletop", *keys)
    assert len(
        simulate("tabletop", *keys, "cameras=none", scenario={"seed": 0, "frames": 1, "settling_frames": 0}).table
    )


def test_shipped_hulls_are_what_touches(tmp_path):
    file, halves = (
        printed_box(tmp_path),
        [trimesh.creation.box(bounds=[(x, 0, 0), (x + 0.05, 0.12, 0.03)]) for x in (0, 0.07)],
    )
    for number, half in enumerate(halves):
        half.export(tmp_path / f"textured_collision_{number}.stl")
    shape = drawn_of(file)[0]["shape"]
    in_file = [(each - shape.file_to_body[:3, 3]) @ shape.file_to_body[:3, :3] for each in shape.pieces_m]
    assert np.array([(each.min(axis=0), each.max(axis=0)) for each in in_file]) == pytest.approx(
        np.array([each.bounds for each in halves]), abs=1e-6
    )
    halves[1].apply_scale(10).export(tmp_path / "textured_collision_1.stl")
    with pytest.raises(ValueError, match="do not fit their object"):
        drawn_of(file)


def test_a_folder_in_millimetres_is_refused_with_the_key_that_mends_it(tmp_path):
    trimesh.creation.box(1000 * SIDES_M).export(tmp_path / "brick.stl")
    with pytest.raises(ValueError, match=r"brick\.stl would be 120 m long; give it a folder_scale"):
        Clutter(folder=str(tmp_path)).recorded()
    assert len(Clutter(folder=str(tmp_path), folder_scale=0.001).recorded()["meshes"]) == 1


def test_a_folders_objects_are_told_from_their_hulls_and_copies(tmp_path, caplog):
    files = {
        "003_cracker_box/google_16k/textured.obj": "cracker box",
        "003_cracker_box/google_16k/nontextured.stl": None,
        "003_cracker_box/google_16k/textured_simple.obj": None,
        "Toy_Car/model.obj": "toy car",
        "Toy_Car/model_collision_0.obj": None,
        "fruit/Apple.glb": "apple",
        "fruit/pear.GLB": "pear",
        "mug.obj": "mug",
        "mug.stl": None,
        "mug_vhacd.obj": None,
        "._mug.obj": None,
        "mug_big.obj": "mug big",
        "mug_big_vhacd.obj": None,
        "notes.txt": None,
        "ycb/004_sugar_box/google_16k/textured.obj": "sugar box",
        "ycb/005_soup_can/google_16k/textured.obj": "soup can",
        "ycb/005_soup_can/poisson/textured.obj": None,
        "gso/Shoe_A/meshes/model.obj": "shoe a",
        "gso/Mug_B/meshes/model.obj": "mug b",
        "toys/duck.obj": "duck",
        "toys/dice.stl": "dice",
        "kitchen/textured_cup.obj": "textured cup",
        "kitchen/textured_plate.obj": "textured plate",
        "bowl/model.obj": "bowl",
        "bowl/model_vis.obj": None,
        "bowl/convex_hull.obj": None,
        "vase/scan.01.ply": "vase",
        "vase/collision/part_0.stl": None,
        "boats/boat_hull.obj": "boat hull",
        "boats/oar.obj": "oar",
        "convex_lens.obj": "convex lens",
    }
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert objects_in(tmp_path) == {tmp_path / file: name for file, name in files.items() if name}
    assert hull_files(tmp_path / "mug.obj") == [tmp_path / "mug_vhacd.obj"]
    assert hull_files(tmp_path / "fruit/Apple.glb") == hull_files(tmp_path / "boats/oar.obj") == []
    assert hull_files(tmp_path / "bowl/model.obj") == [tmp_path / "bowl/convex_hull.obj"]
    assert "other versions or hulls are left out (5, " in caplog.text
    assert list(objects_in(tmp_path / "003_cracker_box").values()) == ["cracker box"]


def test_an_object_stands_on_hulls_that_reach_below_its_mesh(tmp_path):
    trimesh.creation.box((0.1, 0.08, 0.2)).export(tmp_path / "tall.stl")
    trimesh.creation.box((0.1, 0.08, 0.24)).export(tmp_path / "tall_collision.stl")
    keys = f"scene.objects=[{{file:'{tmp_path / 'tall.stl'}',mass_kg:0.3,x_m:0.2,y_m:0.8}}]", "cameras=none"
    table, notes = simulate("tabletop", *keys, "driver.frames_range=[2,2]")
    assert table["objects"][0][0]["position_m"][2].as_py() == pytest.approx(TABLE_TOP_M + 0.12, abs=1e-4)
    assert notes["deepest_overlap_m"] < 1e-3


@pytest.mark.slow
def test_demonstrations_among_the_users_meshes_are_kept_replayed_and_exported(tmp_path):
    printed_box(tmp_path / "mine" / "cereal_box")
    keys = "scene=clutter", "driver=pick_and_place", f"scene.clutter.folder={tmp_path / 'mine'}", "cameras.size_px=32"
    keys += "scene.clutter.kinds=[can]", "scene.clutter.scale_range=[0.5,0.6]", "validation_ratio=0", "channels=[depth]"
    dataset = collect("tabletop", *keys, episodes=3, jobs=1, out=tmp_path / "data")
    shutil.rmtree(tmp_path / "mine")
    assert str(tmp_path) not in str(dataset[0].metadata)
    assert in_process("replay", dataset.path, dataset.ids[0]) == in_process("verify", dataset.path) == 0
    assert "cereal box" in {body.get("name") for each in dataset for body in each.metadata["bodies"]}
    assert len({len(each.metadata["bodies"]) for each in dataset}) > 1
    for name in ("report", "cache", "release", "lerobot"):
        in_process(name, dataset.path, "--out", tmp_path / (name + ".html" * (name == "report")))
    assert "touches a minute" in (tmp_path / "report.html").read_text()
    assert in_process("verify", tmp_path / "release") == 0
    tasks = pq.read_table(tmp_path / "lerobot/meta/tasks.parquet")["task"].to_pylist()
    assert tasks == [each.metadata["task"]["sentence"] for each in dataset]
    rows = pq.read_table(tmp_path / "lerobot/data/chunk-000/file-000.parquet").to_pydict()
    assert (len(rows["action"][0]), rows["next.success"][-2:]) == (5, [False, True])
    assert rows["next.reward"][:-1] == pytest.approx(dataset[0].numpy(["reward"])[1:, 0], abs=1e-6)

    episode, row = dataset[0], dataset[0].rows - 20
    assert abs(episode.numpy(["wrist_yaw_rad"])[row, 0]) > 0.05
    (intrinsics, poses), depth_m = episode.camera("ego"), episode.picture("ego_depth", row)
    corner_m = poses[row, :3] @ np.append(depth_m[2, 2] * np.linalg.solve(intrinsics, (2, 2, 1)), 1)
    assert corner_m[2] == pytest.approx(FLOOR_M, abs=0.002)
