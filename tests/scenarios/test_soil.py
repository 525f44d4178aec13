"""The HMMWV on soil."""

import dataclasses
import io

import numpy as np
import pyarrow.parquet as pq
import pytest

from collectors import open_dataset
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.config_files import groups
from scenarios.multibody.installation import vehicle_data_file
from scenarios.vehicles.wheeled.columns import TIRES, WHEELS
from scenarios.vehicles.wheeled.files.hmmwv_overlay import RIGID_TIRE
from terrain import Crm
from terrain.crm.tire_markers import read_triangles, ring, ring_like, staircase
from tests.support import (
    REFERENCE,
    collect,
    constant,
    contents,
    error_line,
    flip_a_bit,
    linear,
    needs_reference,
    read_json,
    scenario,
    tool,
    tool_json,
    write_scenarios,
)

LAUNCH = scenario(duration_s=1.6, throttle=linear((0.1, 0), (0.3, 0.6)))


def drive(*overrides, chosen=LAUNCH):
    """On coarse soil, which is quick, unless another is named."""
    resolution = [] if any("resolution=" in each or "physics=" in each for each in overrides) else ["resolution=coarse"]
    return Collection(compose("hmmwv", ["+terrain=crm", *resolution, *overrides])).scene.simulate(
        chosen, lambda _: None
    )


@pytest.fixture(scope="module")
def launch():
    return drive()


def test_the_tire_layouts():
    triangles_m = read_triangles(vehicle_data_file(RIGID_TIRE.mesh))
    planes_m, counts = np.unique(staircase(triangles_m, 0.08)[:, 1].round(2), return_counts=True)
    assert (planes_m.tolist(), counts.tolist()) == ([-0.07, 0.01, 0.09], [69] * 3)
    radii_m = np.hypot(*ring(*ring_like(triangles_m), 0.08)[:, ::2].T)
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


@pytest.mark.slow
def test_the_published_soils_loads_are_noisy(launch):
    stairs = drive("resolution=published")
    loads = [f"tire_{wheel}_force_wheel_fz_n" for wheel in ("fl", "fr", "rl", "rr")]
    smooth_n, rough_n = (np.diff([each.columns[name][-50:] for name in loads]).std() for each in (launch, stairs))
    assert rough_n > 2 * smooth_n


@pytest.mark.slow
def test_a_belly_leaves_a_rut_but_passes_through_the_published_soil():
    low = "scene.body={box_m:[2,0.8,1.3],centre_m:[0,0,0]}", "channels=[terrain,contact]"
    patch = "scene.patch={length_m:0.2,width_m:0.2,resolution_m:0.1}"
    ours, published = (
        drive(*low, patch, each, chosen=scenario(duration_s=0.5)).columns
        for each in ("resolution=coarse", "resolution=published")
    )
    assert ours["contact_body_force_world_z_n"][-1] > 1000
    assert np.max(ours["terrain_patch_m"][-1].as_py()) < -0.645 < 0.28 - ours["pos_z_m"][-1] - 0.01
    assert published["contact_body_force_world_z_n"].max() == 0


@pytest.mark.slow
def test_the_guard_ends_an_episode_near_the_edge():
    episode = drive("terrain.length_m=10.4")
    notes = episode.notes
    assert (episode.end_reason, notes["terminated_near_boundary"], notes["duration_s"]) == ("out_of_bounds", True, 1.6)
    assert notes["boundary_exit_pos"]["distance_to_boundary_m"] == pytest.approx(5, abs=0.002)
    assert episode.columns["pos_x_m"].max() < 0.2
    assert 0 < notes["boundary_exit_time_s"] - episode.columns["time_s"][-1] < 0.0101


@pytest.mark.slow
def test_a_wheel_digs_down_to_the_floor_which_then_bears_it():
    keys = "resolution=medium", "terrain.depth_m=0.08", "soil=sand", "under=slope", "terrain.under.slope_deg=28"
    ended = drive(*keys, chosen=scenario(duration_s=6.0, throttle=constant(1.0)))
    assert ended.end_reason == "bottomed_out"
    longer = scenario(duration_s=round(ended.simulated_s + 1, 2), throttle=constant(1.0))
    going_on = drive(*keys, "scene.end_at=[]", "channels=[terrain]", chosen=longer)
    assert going_on.end_reason == "time_limit"
    assert 0.08 < max(going_on.columns[f"terrain_sinkage_{wheel}_m"].max() for wheel in WHEELS) < 0.11


@pytest.mark.slow
@needs_reference
def test_the_published_soil_gives_a_published_launch():
    group, name = REFERENCE / "published" / "crm", "crm2000_sine_steer_00102"
    [chosen] = (each for each in read_json(group / "scenarios.json")["scenarios"] if each["name"] == name)
    theirs = pq.read_table(group / "rows.parquet", filters=[("episode_id", "=", name)])[:320]
    first = theirs["sample_index"][0].as_py()
    chosen |= {"duration_s": 0.2 + (first + 319) / 100}
    # That soil is chaotic: a change of six parts in a million moves one run by as much as the limit.
    runs = [
        drive("physics=published", f"terrain.density_kgpm3={each}", chosen=chosen) for each in (1699.99, 1700, 1700.01)
    ]
    speeds_mps, ours = np.mean([each.columns["vel_body_x_mps"][first:] for each in runs], axis=0), runs[1].columns
    assert np.abs(speeds_mps - theirs["vel_body_x_mps"].to_numpy()).max() < 0.3
    loads_n = ours["tire_fl_force_wheel_fz_n"][first:], theirs["tire_fl_force_wheel_fz_n"].to_numpy()
    assert np.diff(loads_n[0]).std() == pytest.approx(np.diff(loads_n[1]).std(), rel=0.4)


@pytest.mark.slow
def test_on_a_slope_the_brakes_hold_and_the_soil_carries_the_weight():
    slope = "under=slope", "terrain.under.slope_deg=12", "terrain.under.uphill_deg=30"
    columns = drive(*slope, chosen=scenario(duration_s=0.6, braking=constant(1.0))).columns
    force_n = [sum(columns[f"{tire}_force_world_{axis}_n"] for tire in TIRES).mean() for axis in "xyz"]
    assert force_n == pytest.approx([0, 0, 25_242], abs=400)
    assert np.abs(columns["speed_mps"]).max() < 0.03
    assert abs(columns["pitch_rad"][-1]) == pytest.approx(
        np.arctan(np.tan(np.radians(12)) * np.cos(np.pi / 6)), abs=0.03
    )


def ramp(folder, rise, start_m):
    """Level ground, high above the sea, that begins to rise ahead of the vehicle."""
    x_m = np.linspace(-40, 40, 161)
    np.save(folder / "ramp.npy", np.tile(1500 + rise * np.maximum(x_m - start_m, 0), (161, 1)))
    return "under=heightmap", f"terrain.under.path={folder}/ramp.npy", "terrain.under.length_m=80"


@pytest.mark.slow
def test_high_ground_changes_nothing(launch, tmp_path):
    high = drive(*ramp(tmp_path, 0, 0)).columns
    assert high["pos_z_m"] - 1500 == pytest.approx(launch.columns["pos_z_m"], abs=0.002)
    assert high["speed_mps"] == pytest.approx(launch.columns["speed_mps"], abs=0.03)


@pytest.mark.slow
def test_an_episode_ends_before_soil_that_could_not_lie_there(tmp_path):
    episode = drive(*ramp(tmp_path, 1.5, 3.0), chosen=LAUNCH | {"duration_s": 3.0})
    assert episode.end_reason == "sharp_ground"
    assert 0.2 < episode.columns["pos_x_m"][-1] < 1


@pytest.mark.slow
def test_it_stalls_on_a_dune_and_the_tools_follow(tmp_path):
    climb = scenario(duration_s=5.0, throttle=constant(0.35)) | {"start": {"speed_mps": 4.0}}
    file, data = write_scenarios(tmp_path / "climb.json", climb), tmp_path / "data"
    collect(
        data,
        "terrain=crm",
        "resolution=coarse",
        *ramp(tmp_path, 0.65, 3.0),
        "terrain.rut_map=true",
        f"scenario_file={file}",
    )
    (tmp_path / "ramp.npy").unlink()
    [episode] = open_dataset(data)
    height_m, speed_mps = episode.numpy(["pos_z_m", "vel_body_x_mps"]).T
    assert episode.end_reason in ("time_limit", "bottomed_out")
    assert height_m.max() > height_m[0] + 0.3
    assert speed_mps[-50:].mean() < 0.3
    ruts = np.load(io.BytesIO(episode.file("rut_map.npz")))
    assert -0.33 < np.nanmin(ruts["height_change_m"]) < -0.05
    assert np.nanmedian(ruts["height_change_m"][:, ruts["x_m"] > 4]) == pytest.approx(0, abs=0.005)
    assert np.ptp(ruts["untouched_height_m"]) > 1
    # The 80 m map ends an episode before the 150 m bed would: at nine tenths of it, which is 5 m inside the bounds.
    assert episode.metadata["terrain_bounds_m"]["max_x_m"] == 0.9 * 40 + 5
    assert tool_json("verify", data)["ok"]
    tool("report", data)
    assert "Ruts seen from above" in (data / "report.html").read_text()
    tool("replay", data, "episode")


def test_the_ground_under_soil_names_the_dataset_and_can_be_drawn():
    collection = Collection(compose("hmmwv", ["terrain=crm", "under=bumpy", "resolution=fine", "randomize=mild"]))
    [first, _] = collection.specs(0)
    assert (first.episode_id, collection.out.name) == (
        "hmmwv_crm_bumpy_seed0_000000",
        "hmmwv_crm_bumpy_seed0_fine_mild",
    )
    assert collection.scene_for(first).footing.terrain.under.roughness == first.drawn["terrain.under.roughness"] != 1
    assert collection.scene.ground(first.episode_id).limits_m == (70, 70)


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("terrain=crm terrain.young_modulus_pa=1e7", "the largest stable step is 0.000644"),
        ("terrain=crm terrain.active_width_m=0.4", "use 0.46 or more"),
        ("terrain=crm engine=chrono_vehicle", "use engine=core"),
        ("terrain=crm terrain.spacing_m=0.01", "raise spacing_m"),
        ("soil=clay", "add terrain=crm or terrain=scm$"),
        ("terrain=bumpy soil=clay", "or terrain=scm, and under=bumpy"),
        ("under=bumpy", "add terrain=crm or terrain=scm$"),
        ("terrain=crm under=crm", "there is no under=crm"),
        ("terrain=crm under=slope under.slope_deg=3", "write terrain.under.slope_deg"),
        ("terrain=crm under=slope terrain.under.slope_deg=50", "terrain.under.slope_deg=50"),
        ("terrain=crm under=slope terrain.under.slope_deg=40 terrain.cohesion_pa=0", "use 38.6 or less"),
        ("terrain=crm under=heightmap terrain.under.length_m=9 terrain.under.path=no.png", "set terrain.under.path"),
        ("terrain=crm terrain.tire_markers=staircase", "use physics=published"),
        ("terrain=crm obstacles=rocks", "use terrain=scm"),
        ("dataset=hmmwv_crm under=bumpy", "under does not go with dataset"),
        ("terrain=crm physics=published terrain.contact_onset=0.2", "does not go with contact_onset"),
        ("terrain=crm terrain.active_height_m=1", "use physics=published"),
        ("terrain=crm patches=ice", "rigid ground only"),
    ],
)
def test_unsound_settings_are_refused(overrides, words):
    with pytest.raises(ValueError, match=words):
        Collection(compose("hmmwv", overrides.split()))


def test_every_named_soil_is_accepted_and_differs():
    soils = {
        name: Collection(compose("hmmwv", ["terrain=crm", f"soil={name}"])).scene_settings.terrain
        for name in groups("hmmwv")["soil"]
    }
    assert len(set(soils.values())) == len(soils) >= 4
    assert soils["published"] == Collection(compose("hmmwv", ["terrain=crm"])).terrain == Crm()


@pytest.mark.parametrize("recipe", ["hmmwv_crm", "traverse_soil"])
def test_a_recipe_has_the_published_soil_under_the_corrected_vehicle(recipe):
    settings, published = (
        Collection(compose("hmmwv", each)).scene_settings
        for each in ([f"dataset={recipe}"], ["terrain=crm", "physics=published"])
    )
    assert dataclasses.replace(settings.terrain, under=None) == published.terrain
    assert (settings.simulation, settings.exact_joints) == (published.simulation, True)
    assert Collection(compose("hmmwv", [f"dataset={recipe}", "resolution=medium"])).terrain.method == "staggered"


@pytest.mark.slow
def test_the_traversal_study_has_the_same_routes_on_soil():
    rigid, soil = (Collection(compose("hmmwv", [f"dataset={each}"])) for each in ("traverse", "traverse_soil"))
    assert rigid.nth_spec(5).scenario == soil.nth_spec(5).scenario
    assert soil.scene.ground("any").heights_m == pytest.approx(rigid.scene.ground("any").heights_m + 0.28)


@pytest.mark.slow
def test_the_published_soil_lies_on_a_slope():
    slope = "under=slope", "terrain.under.slope_deg=12", "terrain.under.uphill_deg=30"
    columns = drive("physics=published", *slope, chosen=scenario(duration_s=0.6, braking=constant(1.0))).columns
    force_n = [sum(columns[f"{tire}_force_world_{axis}_n"] for tire in TIRES).mean() for axis in "xyz"]
    assert force_n == pytest.approx([0, 0, 25_242], abs=1000)
    assert np.ptp(columns["pos_x_m"]) < 0.03


@pytest.mark.slow
def test_lighter_soil_takes_two_steps_for_each_of_the_vehicles():
    standing = scenario(duration_s=0.1, braking=constant(1.0))
    steps = [
        drive(f"simulation.step_size_s={step_s}", chosen=standing).notes["crm_particle_steps"]
        for step_s in (0.00125, 0.0025)
    ]
    assert steps[1] == pytest.approx(steps[0], rel=0.05)


@pytest.mark.slow
def test_from_collecting_to_an_unsharded_release(tmp_path):
    file = write_scenarios(tmp_path / "mine.json", *(LAUNCH | {"name": name, "duration_s": 0.6} for name in "ab"))
    data, release, options = (
        tmp_path / "data",
        tmp_path / "release",
        ["+terrain=crm", "resolution=coarse", "terrain.rut_map=true", f"scenario_file={file}"],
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


@pytest.mark.parametrize("vehicle", ["polaris", "gator", "sedan", "patrol"])
def test_the_default_soil_takes_every_named_vehicle(vehicle):
    scene = Collection(compose("wheeled", [f"vehicle={vehicle}", "terrain=crm"])).scene
    assert 0.25 < scene.vehicle.rigid_wheels(scene.footing.terrain).tire.radius_m < 0.5
