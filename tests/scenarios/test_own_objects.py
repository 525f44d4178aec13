"""Objects from mesh files, held to what the primitives are held to."""

import math
import shutil

import numpy as np
import pytest
import trimesh

from collect_base.rotations import heading
from collectors import collect, simulate
from scenarios.multibody.installation import vehicle_data_file
from scenarios.tabletop.model import Model
from scenarios.tabletop.objects.energy import Inertias
from scenarios.tabletop.objects.layout import Placed, Variation, draw_objects
from scenarios.tabletop.objects.shapes import TABLE_TOP_M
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
    tilt_table(model := Model(drawn, start[None], 1e-3, 20.0), angle_rad)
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
    model, inertias = Model(drawn, start, 1e-3, 20.0), Inertias.of(drawn)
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
        Model(drawn, np.array([state((0, -0.6, TABLE_TOP_M + shape.centre_m), shape.standing), under]), 1e-3, 20.0), 0.4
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
