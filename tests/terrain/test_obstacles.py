"""Obstacles lie where they are asked for, and are what the record, the patch and the kernels say."""

import csv
import io

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from collectors import open_dataset, simulate
from collectors.run.records import as_settings
from collectors.store.names import UnsafeError
from terrain import Bumpy, Flat, Slope
from terrain.obstacles.field import ObstacleField
from terrain.obstacles.search import raise_to_tops
from terrain.obstacles.settings import Obstacles
from terrain.obstacles.solids import CLASSES
from tests.scenarios.tire_rig import Rig
from tests.support import (
    collect,
    constant,
    error_line,
    scenario,
    tool,
    tool_json,
    write_scenarios,
)

FLAT = Flat().ground("any")
FOREST = Obstacles(rocks={}, logs={}, trees={})


def listed(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def tops_m(placed, ground=FLAT, half_m=3.0, cell_m=0.02):
    grid_m = np.zeros((round(2 * half_m / cell_m),) * 2)
    tree = ObstacleField(Obstacles(placed=placed), ground, "any").near(0j, half_m)
    raise_to_tops(tree, (cell_m / 2 - half_m) * (1 + 1j), cell_m + 0j, grid_m)
    return grid_m


def test_they_have_their_density_and_their_sizes():
    rows = listed(ObstacleField(FOREST, FLAT, "any").table(np.arange(1000) + 0j))
    hectares = (1000 * 40 + np.pi * 20**2) / 1e4
    for name, keys in (("rock", FOREST.rocks), ("log", FOREST.logs), ("tree", FOREST.trees)):
        expected = keys.per_hectare * hectares
        assert sum(each["class"] == name for each in rows) == pytest.approx(expected, abs=4 * expected**0.5)
    lengths_m, tops = np.array(
        [
            (each["length_m"], float(each["z_m"]) + float(each["height_m"]) / 2)
            for each in rows
            if each["class"] == "rock"
        ],
        float,
    ).T
    assert 0.15 < lengths_m.min() < 0.22 < 0.9 < lengths_m.max() < 1.1
    assert 0.3 < np.median(tops / lengths_m) < 0.6


@given(st.text(max_size=9), st.complex_numbers(max_magnitude=1e5), st.floats(0, 40))
@pytest.mark.slow
def test_they_follow_from_the_id_alone_and_keep_clear_of_the_start(name, start_m, behind_m):
    def field(episode_id):
        return ObstacleField(FOREST, FLAT, episode_id, [(start_m - behind_m, start_m)])

    wandered = field(name)
    wandered.near(start_m + 100, 10)
    facets = field(name).near(start_m, 10).facets
    assert (
        facets.tobytes()
        == wandered.near(start_m, 10).facets.tobytes()
        != field(f"{name}_").near(start_m, 10).facets.tobytes()
    )
    corners_m = facets["corners_m"][..., :2] @ (1, 1j) - start_m
    assert np.abs(corners_m - corners_m.real.clip(-behind_m, 0)).min() > FOREST.clear_m


@pytest.mark.parametrize("ground", [Slope(30).ground("any"), Bumpy(roughness=5).ground("any")], ids=["slope", "bumpy"])
def test_each_is_a_closed_solid_that_reaches_into_the_ground(ground):
    facets = ObstacleField(FOREST, ground, "any").near(0j, 15).facets
    solids = np.split(facets, np.flatnonzero(facets["before"] == 0)[1:])
    assert {CLASSES[each["touch_class"][0]] for each in solids} == {"rock", "log", "tree"}
    for each in solids[::3]:
        corners_m = each["corners_m"].reshape(-1, 3)
        assert trimesh.Trimesh(corners_m, np.arange(len(corners_m)).reshape(-1, 3)).is_volume
        above_m = corners_m[:, 2] - ground.heights_at(*corners_m[:, :2].T)
        assert above_m.min() < 0 < above_m.max()


def test_placed_ones_have_their_sizes_and_poses():
    box = {"kind": "box", "x_m": 1, "y_m": -1, "size_m": (2, 1, 0.4), "yaw_deg": 90, "z_m": 0.1}
    grid_m = tops_m([box])
    rows, columns = np.nonzero(grid_m)
    assert grid_m.max() == pytest.approx(0.5)
    np.testing.assert_allclose(
        np.array([rows.min(), rows.max() + 1, columns.min(), columns.max() + 1]) * 0.02 - 3, [0.5, 1.5, -2, 0]
    )
    log_m = tops_m([{"kind": "cylinder", "x_m": 0, "diameter_m": 0.6, "length_m": 4, "roll_deg": 90}])
    assert log_m.sum() * 0.02**2 == pytest.approx(4 * (0.6 * 0.3 + np.pi * 0.3**2 / 2), rel=0.01)
    ramp_m = tops_m([{"kind": "box", "x_m": 0, "size_m": (4, 1, 0.01), "pitch_deg": -10}])[:, 150]
    assert (ramp_m[200] - ramp_m[100]) / 2 == pytest.approx(np.tan(np.radians(10)))


@pytest.mark.parametrize("saved_as", ["obj", "stl", "glb", "inside out"])
@pytest.mark.slow
def test_a_mesh_keeps_its_hollows_however_it_is_saved(saved_as, tmp_path):
    ring = trimesh.creation.annulus(800, 1200, 300, sections=64)
    if saved_as == "inside out":
        ring.invert()
    if saved_as == "glb":
        ring.apply_transform(trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0)))
    ring.export(path := tmp_path / f"ring.{saved_as.replace('inside out', 'ply')}")
    placed = [{"kind": "mesh", "file": str(path), "scale": 0.001, "x_m": 0}]
    rig, level = Rig(placed=placed), Rig().height_bearing_m(6000, 0)
    assert rig.height_bearing_m(6000, 0) == pytest.approx(level, abs=1e-4)
    assert rig.height_bearing_m(6000, 0, 1.0) == pytest.approx(level + 0.3, abs=1e-3)
    assert tops_m(placed).sum() * 0.02**2 == pytest.approx(np.pi * (1.2**2 - 0.8**2) * 0.3, rel=0.02)


def test_an_open_mesh_is_refused_unless_its_hull_is_asked_for(tmp_path):
    cube = trimesh.creation.box()
    trimesh.Trimesh(cube.vertices, cube.faces[2:]).export(path := tmp_path / "open.obj")
    placed = {"kind": "mesh", "file": str(path), "x_m": 0}
    with pytest.raises(ValueError, match=r"open\.obj is not closed.*convex: true"):
        tops_m([placed])
    assert tops_m([placed | {"convex": True}]).sum() * 0.02**2 == pytest.approx(1)


def test_the_patch_shows_them_and_changes_no_other_column():
    chosen, box = (
        scenario(duration_s=3.0, throttle=constant(0.4)),
        "obstacles.placed=[{kind:box,x_m:3,y_m:3,size_m:[1,1,2]}]",
    )
    table = simulate("hmmwv", box, "obstacles=rocks", "channels=[terrain,contact]", scenario=chosen).table
    first_m = np.array(table["terrain_patch_m"][0].as_py()) + table["pos_z_m"][0].as_py()
    assert np.argwhere(first_m > 1.5).tolist() == [[13, 13], [13, 14], [14, 13], [14, 14]]
    plain = simulate("hmmwv", box, "obstacles=rocks", scenario=chosen).table
    assert table.select(plain.column_names).equals(plain)


@pytest.mark.slow
def test_a_dataset_keeps_its_meshes_and_lists_its_obstacles(tmp_path):
    trimesh.creation.icosphere(2, 0.2).export(mesh := tmp_path / "stone.obj")
    data, placed = (
        tmp_path / "data",
        f"obstacles.placed=[{{kind:mesh,file:'{mesh}',x_m:3,y_m:0.9,z_m:-0.15,label:rock}}]",
    )
    file = write_scenarios(tmp_path / "drives.json", scenario(duration_s=3.0, throttle=constant(0.4)))
    keys = placed, "obstacles=forest", "channels=[contact]", f"scenario_file={file}"
    collect(data, *keys)
    assert "already done" in collect(data, *keys).stdout
    trimesh.creation.icosphere(2, 0.3).export(mesh)
    assert "obstacles.placed" in error_line(collect(data, *keys, status=2))
    mesh.unlink()

    tool("release", data, "--out", tmp_path / "release")
    for folder in (data, tmp_path / "release"):
        [episode] = open_dataset(folder)
        first, *others = listed(episode.file("obstacles.csv"))
        assert (first["class"], first["x_m"], first["height_m"]) == ("rock", "3.000", "0.400")
        assert "tree" in {each["class"] for each in others}
        assert CLASSES.index("rock") in episode.table()["contact_fl_class_id"].to_pylist()
        assert tool_json("replay", folder, episode.id)["largest_difference"] == 0
        tool("verify", folder)
    tool("report", data)
    assert "A path among obstacles" in (data / "report.html").read_text()


def test_a_record_cannot_name_a_mesh_outside_its_dataset(tmp_path):
    record = {"_target_": "scenarios.hmmwv.Hmmwv"}
    for keys in ({"obstacles": {"placed": [{"kind": "mesh", "file": "/etc/x.obj"}]}}, {"body": {"file": "x.obj"}}):
        with pytest.raises(UnsafeError):
            as_settings(record | keys, tmp_path)
