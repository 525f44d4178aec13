"""The HMMWV on soil."""

import io

import numpy as np
import pytest

from collectors import open_dataset
from collectors.run.collection import Collection
from collectors.run.config import compose, groups
from scenarios.hmmwv.columns import TIRES
from scenarios.hmmwv.parameters import RIGID_TIRE_MESH
from scenarios.multibody.installation import vehicle_data_file
from terrain.crm.tire_markers import read_triangles, rounded, staircase
from tests.support import (
    collect,
    constant,
    contents,
    error_line,
    flip_a_bit,
    linear,
    read_json,
    scenario,
    tool,
    tool_json,
    write_scenarios,
)

LAUNCH = scenario(duration_s=1.6, throttle=linear((0.1, 0), (0.3, 0.6)))


def drive(*overrides, chosen=LAUNCH):
    return Collection(compose("hmmwv", ["+terrain=crm", *overrides])).scene.simulate(chosen, lambda _: None)


@pytest.fixture(scope="module")
def launch():
    return drive()


def test_the_tire_layouts():
    triangles_m = read_triangles(vehicle_data_file(RIGID_TIRE_MESH))
    planes_m, counts = np.unique(staircase(triangles_m, 0.08)[:, 1].round(2), return_counts=True)
    assert (planes_m.tolist(), counts.tolist()) == ([-0.07, 0.01, 0.09], [69] * 3)
    radii_m = np.hypot(*rounded(triangles_m, 0.08)[:, ::2].T)
    assert np.unique(radii_m.round(3)).tolist() == [0.348, 0.428]


def test_the_soil_carries_and_propels_the_vehicle(launch):
    columns, summary = launch.columns, launch.notes["crm_force_summary"]
    forward_n, up_n = (sum(columns[f"{tire}_force_world_{axis}_n"] for tire in TIRES) for axis in "xz")
    assert summary["weight_n"] == pytest.approx(25_242, abs=2)
    assert [up_n.mean(), summary["mean_sum_fz_n"]] == pytest.approx([25_242] * 2, rel=0.02)
    momentum_ns = summary["weight_n"] / 9.81 * columns["vel_world_x_mps"][-1]
    assert momentum_ns > 3000
    assert 0.01 * forward_n.sum() == pytest.approx(momentum_ns, rel=0.03)
    assert 0.1 < columns["tire_rl_slip_ratio"][-1] == columns["tire_rl_longitudinal_slip"][-1]
    assert not columns["tire_fl_camber_angle_rad"].any()
    assert not columns["tire_fl_deflection_m"].any()


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    ["terrain.active_length_m=3 terrain.active_width_m=1.8", "simulation.step_size_s=0.0005", "terrain.list_steps=1"],
)
def test_the_shortcuts_hardly_matter(launch, change):
    other = drive(*change.split())
    assert other.columns["speed_mps"][-1] == pytest.approx(launch.columns["speed_mps"][-1], rel=0.05)
    assert other.notes["crm_mean_sinkage_m"] == pytest.approx(launch.notes["crm_mean_sinkage_m"], rel=0.05)


def test_the_staircase_makes_loads_noisy(launch):
    stairs = drive("terrain.tire_markers=staircase")
    smooth_n, rough_n = (np.diff(each.columns["tire_fl_force_wheel_fz_n"][-50:]).std() for each in (launch, stairs))
    assert rough_n > 2 * smooth_n


def test_the_guard_ends_an_episode_near_the_edge():
    episode = drive("terrain.length_m=10.4")
    notes = episode.notes
    assert (episode.end_reason, notes["terminated_near_boundary"], notes["duration_s"]) == ("out_of_bounds", True, 1.6)
    assert notes["boundary_exit_pos"]["distance_to_boundary_m"] == pytest.approx(5, abs=0.002)
    assert episode.columns["pos_x_m"].max() < 0.2
    assert 0 < notes["boundary_exit_time_s"] - episode.columns["time_s"][-1] < 0.0101


def test_an_episode_ends_when_a_wheel_digs_through_the_bed():
    weak = "terrain.depth_m=0.16", "terrain.cohesion_pa=700", "terrain.friction=0.55"
    episode = drive(*weak, chosen=scenario(duration_s=5.0, throttle=constant(1.0)))
    assert episode.end_reason == "bottomed_out"
    assert len(episode.columns["time_s"]) > 10


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("terrain=crm terrain.young_modulus_pa=1e7", "the largest stable step is 0.000342"),
        ("terrain=crm terrain.active_width_m=0.4", "use 0.62 or more"),
        ("terrain=crm engine=chrono_vehicle", "use engine=core"),
        ("terrain=crm terrain.spacing_m=0.01", "raise spacing_m"),
        ("soil=clay", "add terrain=crm"),
        ("terrain=crm scene._target_=scenarios.hmmwv.Hmmwv", "go together"),
    ],
)
def test_unsound_settings_are_refused(overrides, words):
    with pytest.raises(ValueError, match=words):
        Collection(compose("hmmwv", overrides.split()))


def test_every_named_soil_is_accepted_and_differs():
    soils = {
        name: Collection(compose("hmmwv", ["terrain=crm", f"soil={name}"])).scene.terrain
        for name in groups("hmmwv")["soil"]
    }
    assert len(set(soils.values())) == len(soils) >= 4
    assert soils["published"] == Collection(compose("hmmwv", ["dataset=hmmwv_crm"])).scene.terrain


@pytest.mark.slow
def test_from_collecting_to_an_unsharded_release(tmp_path):
    file = write_scenarios(tmp_path / "mine.json", *(LAUNCH | {"name": name, "duration_s": 0.6} for name in "ab"))
    data, release, options = (
        tmp_path / "data",
        tmp_path / "release",
        ["+terrain=crm", "terrain.rut_map=true", f"scenario_file={file}"],
    )
    collect(data, *options, "jobs=1")
    collect(tmp_path / "threaded", *options, "jobs=1", "threads=2")
    assert contents(data) == contents(tmp_path / "threaded")
    first, second = open_dataset(data)
    assert first.table().drop_columns(first.table().column_names[:4]) == second.table().select(range(4, 105))

    tool("release", data, "--out", release)
    listed = read_json(release / "release_manifest.json")["datasets"]["hmmwv_crm"]
    assert (listed["sharded"], listed["shards"]) == (False, ["part_000"])
    assert tool_json("verify", release)["ok"]
    assert np.nanmin(np.load(io.BytesIO(open_dataset(release)["b"].file("rut_map.npz")))["height_change_m"]) < -0.01
    tool("rehydrate", release, "--out", tmp_path / "trees")
    assert (
        read_json(tmp_path / "trees/hmmwv_crm_2000/dataset_index.json")["episodes"][0]["terminated_near_boundary"]
        is False
    )
    assert (tmp_path / "trees/hmmwv_crm_2000/episodes/a.csv").is_file()
    tool("report", data)
    assert "Ruts seen from above" in (data / "report.html").read_text()

    flip_a_bit(next(data.glob("shard_000/files/a.*.npz")))
    assert "rut_map.npz" in tool("verify", data, status=1).stdout
    assert "checksum" in error_line(tool("release", data, "--out", tmp_path / "other", status=2))
