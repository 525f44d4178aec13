"""Vehicles on Bekker-Wong soil."""

import dataclasses
import io
import math

import numpy as np
import pyarrow.parquet as pq
import pytest

from collectors import open_dataset, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.config_files import groups
from scenarios.vehicles.wheeled.columns import TIRES, WHEELS
from terrain import Scm
from terrain.crm import rigs as sph_rigs
from terrain.obstacles.solids import CLASSES
from terrain.rigs import WheelTest
from terrain.scm import rigs as scm_rigs
from tests.support import (
    REFERENCE,
    collect,
    constant,
    error_line,
    linear,
    needs_reference,
    python,
    scenario,
    tool,
    tool_json,
    write_scenarios,
)
from tests.terrain.test_scm import SOFT, wongs_wheel

HMMWV_N = 25_242
VEHICLES = "hmmwv", "m113", *(f"wheeled vehicle={name}" for name in ("patrol", "sedan", "polaris", "gator"))


def run(command, chosen, *overrides, **keys):
    collector, *own = command.split()
    table, notes = simulate(
        collector, "terrain=scm", "channels=[terrain,contact]", *own, *overrides, scenario=chosen, **keys
    )
    rows = {name: table[name].to_numpy().astype(float) for name in table.column_names[4:] if name != "terrain_patch_m"}
    return rows | {"patch_m": np.array(table["terrain_patch_m"][-1].as_py())}, notes


def of_wheels(rows, name):
    return np.array([values for key, values in rows.items() if key.startswith(name)])


def borne_n(rows):
    return sum(rows[f"{tire}_force_world_z_n"] for tire in TIRES)


def test_it_starts_settled_as_deep_as_bekker_says_and_less_deep_on_tires_that_flatten():
    standing = scenario(duration_s=1.0, braking=constant(1))
    (rigid, _), (soft, _) = run("hmmwv", standing, "terrain.rigid_tires=true"), run("hmmwv", standing)
    depth_m, radius_m, width_m = rigid["terrain_sinkage_fl_m"][-1], 0.4699, 0.3175
    along_m = np.linspace(-radius_m, radius_m, 2001)
    pressed_m = (depth_m - radius_m + np.sqrt(radius_m**2 - along_m**2)).clip(0)
    # Its set-down presses it a little deeper than its weight alone would.
    assert 1 < width_m * np.trapezoid(2e6 * pressed_m**1.1, along_m) / rigid["tire_fl_force_world_z_n"][-1] < 1.6
    for rows in rigid, soft:
        assert borne_n(rows) == pytest.approx(HMMWV_N, rel=0.01)
        assert np.ptp(rows["pos_z_m"]) < 1e-3
    assert soft["terrain_sinkage_fl_m"][-1] < depth_m - 0.003
    assert rigid["tire_fl_deflection_m"].max() < 1e-9 < 0.005 < soft["tire_fl_deflection_m"].min()


@pytest.mark.parametrize("command", ["hmmwv", pytest.param("m113", marks=pytest.mark.slow)])
def test_braked_on_a_hillside_it_does_not_creep(command):
    slope = "under=slope", "terrain.under.slope_deg=18", "terrain.under.uphill_deg=50"
    rows, _ = run(command, scenario(duration_s=8.0, braking=constant(1)), *slope)
    assert np.ptp([rows["pos_x_m"][-200:], rows["pos_y_m"][-200:]], axis=1).max() < 1e-3


def test_its_ruts_show_in_the_patch_and_its_rear_wheels_sink_deeper():
    patch = "scene.patch={length_m:1,width_m:3,resolution_m:0.1,ahead_m:-4}"
    rows, _ = run("hmmwv", scenario(duration_s=5.0, throttle=constant(0.35)), patch)
    front_m, rear_m = rows["terrain_sinkage_fl_m"][-50:].mean(), rows["terrain_sinkage_rl_m"][-50:].mean()
    assert front_m < rear_m < 2 * front_m
    heights_m = rows["patch_m"] + rows["pos_z_m"][-1]
    assert heights_m[:, [5, 6, 23, 24]] == pytest.approx(-rear_m, abs=0.015)
    assert heights_m[:, [0, 15, 29]] == pytest.approx(0, abs=1e-6)


def test_a_wheel_digs_down_to_the_floor_which_then_bears_it():
    climb, slope = scenario(duration_s=12.0, throttle=constant(1)), ("under=slope", "terrain.under.slope_deg=25")
    (ended, notes), (rows, later) = (
        run("hmmwv", climb, *slope, "terrain.depth_m=0.25", *each) for each in ([], ["scene.end_at=[]"])
    )
    assert (notes["end_reason"], later["end_reason"]) == ("bottomed_out", "time_limit")
    assert 0.19 < of_wheels(ended, "terrain_sinkage")[:, -1].max() <= of_wheels(rows, "terrain_sinkage").max() < 0.24


def test_on_a_hill_of_clay_that_is_too_steep_its_heaps_hold_it_and_it_digs_in():
    """As in SPH soil, whose tires are rigid too. There it bottoms out after 5 s."""
    climb = scenario(duration_s=7.0, throttle=linear((0.2, 0), (0.5, 1)))
    slope = "under=slope", "terrain.under.slope_deg=28"
    rows, notes = run("hmmwv", climb, *slope, "soil=clay", "terrain.rigid_tires=true")
    assert notes["end_reason"] == "bottomed_out"
    assert rows["pos_x_m"][0] - rows["pos_x_m"][-1] < 2


@pytest.mark.slow
def test_in_deep_mud_its_belly_bears_what_its_wheels_do_not():
    rows, notes = run("hmmwv", scenario(duration_s=2.0), "terrain.k_phi=2e4", "terrain.depth_m=1")
    belly_n = rows["contact_body_force_world_z_n"]
    assert belly_n[-1] > 0.1 * HMMWV_N
    assert belly_n[-1] + borne_n(rows)[-1] == pytest.approx(HMMWV_N, rel=0.02)
    assert (notes["end_reason"], CLASSES[int(rows["contact_body_class_id"][-1])]) == ("time_limit", "ground")


@pytest.mark.slow
def test_an_obstacle_stands_in_it():
    wall = {"kind": "box", "x_m": 6, "size_m": [1, 8, 2]}
    rows, _ = run("hmmwv", scenario(duration_s=5.0, throttle=constant(0.4)), obstacles={"placed": [wall]})
    assert 2.5 < rows["pos_x_m"].max() < 3.6
    assert CLASSES[int(rows["contact_body_class_id"].max())] == "box"


def striped(folder):
    """A road up to x = 5, sand up to 15, clay up to 25, and a road again."""
    np.save(folder / "level.npy", np.zeros((2, 2)))
    np.save(folder / "classes.npy", np.tile(np.digitize(np.linspace(-100, 100, 201), [4.9, 14.9, 24.9]) % 3, (2, 1)))
    files = f"terrain.under.path={folder}/level.npy", f"terrain.under.friction_path={folder}/classes.npy"
    return "under=heightmap", *files, "terrain.under.length_m=200", "terrain.under.friction_classes={0:0.9}"


def test_a_class_map_mixes_road_and_soils(tmp_path):
    drive, soils = scenario(duration_s=9.0, throttle=constant(0.4)), "terrain.soils={1:sand,2:{k_phi:8e5}}"
    rows, notes = run("hmmwv", drive, *striped(tmp_path), soils)
    road = simulate("hmmwv", "simulation.step_size_s=0.002", scenario=drive).table
    at = [np.searchsorted(rows["pos_x_m"] + 1.69, x_m) for x_m in (3, 10, 20, 30)]
    on_road_m, in_sand_m, in_own_m, again_m = rows["terrain_sinkage_fl_m"][at]
    assert (on_road_m, again_m) == pytest.approx((0, 0), abs=1e-3)
    assert 0.01 < in_sand_m < in_own_m - 0.01
    assert rows["terrain_friction_fl"][at][[0, 2, 3]] == pytest.approx([0.9, math.tan(math.radians(30)), 0.9])
    assert rows["speed_mps"][at[0]] == pytest.approx(road["speed_mps"][at[0]].as_py(), rel=0.01)
    assert notes["largest_energy_gain_jpkg"] < 0.1


@pytest.mark.parametrize(("soil_class", "deepest_m"), [(1, 0), (0, 0.06)])
def test_the_lip_of_a_step_is_no_sinkage(tmp_path, soil_class, deepest_m):
    x_m = np.linspace(-20, 20, 801)
    np.save(tmp_path / "step.npy", np.tile(-0.2 * (x_m > 3), (201, 1)))
    np.save(tmp_path / "classes.npy", np.tile((x_m < -12).astype(int), (201, 1)))
    under = f"path={tmp_path / 'step.npy'}", f"friction_path={tmp_path / 'classes.npy'}", "length_m=40"
    keys = *(f"terrain.under.{key}" for key in under), f"terrain.under.friction_classes={{{1 - soil_class}:0.9}}"
    crawl = scenario(duration_s=7.0) | {"driver": {"route": {"waypoints": [[0, 0, 1], [16, 0, 1]]}}}
    soil = "soil=gravel", f"terrain.soils={{{soil_class}:gravel}}"
    rows, notes = run("hmmwv", crawl, "under=heightmap", *keys, *soil)
    assert (notes["end_reason"], rows["pos_x_m"][-1] > 5) == ("time_limit", True)
    assert deepest_m / 4 <= of_wheels(rows, "terrain_sinkage").max() <= 2 * deepest_m


def test_a_map_too_large_for_a_fine_floor_is_refused_unless_all_of_it_is_soil(tmp_path):
    np.save(tmp_path / "wide.npy", np.zeros((201, 201)))
    np.save(tmp_path / "classes.npy", np.eye(8, dtype=int))
    under = f"path={tmp_path / 'wide.npy'}", f"friction_path={tmp_path / 'classes.npy'}", "length_m=8000"
    keys = ["terrain=scm", "under=heightmap", *(f"terrain.under.{key}" for key in under)]
    road = "terrain.under.friction_classes={0:0.9}", "terrain.soils={1:sand}"
    refused = collect(tmp_path / "data", *keys, *road, status=2)
    assert "too large to mix rigid ground and soil" in error_line(refused)
    assert not (tmp_path / "data").exists()
    assert Collection(compose("hmmwv", [*keys, "terrain.soils={0:clay,1:sand}"])).survey_lines()


def test_a_preset_varies_each_soil_of_a_class_map_around_its_own_values(tmp_path):
    soils = "terrain.soils={1:sand,2:{k_phi:{uniform:[7e5,9e5]}}}"
    collection = Collection(compose("hmmwv", ["terrain=scm", *striped(tmp_path), soils, "randomize=wide"]))
    specs, sand = list(collection.specs(0)), Collection(compose("hmmwv", ["terrain=scm", "soil=sand"])).terrain
    felt = [collection.scene_for(spec).footing.terrain.class_soils for spec in specs]
    for spec, each in zip(specs, felt, strict=True):
        assert "terrain.k_phi" not in spec.drawn
        assert (each[1].k_phi, each[1].n) == (spec.drawn["terrain.soils.1.k_phi"], sand.n)
        assert 7e5 < each[2].k_phi < 9e5
        assert each[2].friction_angle_deg == spec.drawn["terrain.friction_angle_deg"]
    assert len({each[1].friction_angle_deg for each in felt}) == len(specs) > 1


def test_a_tire_that_flattens_meets_no_wall_on_soil_that_is_as_hard_as_a_road():
    skid = scenario(duration_s=0.6, braking=constant(1), steering=constant(1)) | {"start": {"speed_mps": 8}}
    rows, _ = run("hmmwv", skid, "terrain.k_phi=1e10", "terrain.elastic_pa_per_m=1e11", "terrain.dragged_layer_m=0")
    x_n, y_n, z_n = (sum(rows[f"{tire}_force_world_{axis}_n"][-20:].mean() for tire in TIRES[:2]) for axis in "xyz")
    assert math.hypot(x_n, y_n) / z_n == pytest.approx(Scm().friction, rel=0.02)


@pytest.mark.parametrize("name", ["published", "sand", "gravel", "loam", "clay"])
def test_each_named_soil_keeps_a_rut_and_feels_its_k_phi(name):
    soil, test = Collection(compose("hmmwv", ["terrain=scm", f"soil={name}"])).terrain, WheelTest.at_slip(0.05)
    sinkage_m = scm_rigs.roll_wheel(soil, test, field := scm_rigs.new_field(soil)).sinkage_m
    assert 0.001 < scm_rigs.rut_depth_m(field, test) < sinkage_m
    assert scm_rigs.roll_wheel(dataclasses.replace(soil, k_phi=1.5 * soil.k_phi), test).sinkage_m < 0.9 * sinkage_m


@pytest.mark.slow
def test_on_the_spot_a_wheel_digs_as_deep_into_the_published_soil_under_both_models():
    sph, scm = (
        Collection(compose("hmmwv", [f"terrain={model}", "soil=published"])).terrain for model in ("crm", "scm")
    )
    unfitted = WheelTest(0.0, 4.0, load_n=5000, duration_s=1.5)
    theirs, ours = sph_rigs.roll_wheel(sph, unfitted), scm_rigs.roll_wheel(scm, unfitted)
    assert (ours.sinkage_m, ours.pull_n) == pytest.approx((theirs.sinkage_m, theirs.pull_n), rel=0.25)


def test_the_published_soil_is_not_the_default_one_and_has_other_ids():
    plain, named = (
        next(Collection(compose("hmmwv", ["terrain=scm", *each])).specs(0)) for each in ([], ["soil=published"])
    )
    assert named.episode_id == plain.episode_id.replace("scm", "scm_published")


@pytest.mark.slow
def test_a_soil_of_ones_own_is_derived_and_then_chosen_by_name(tmp_path):
    (tmp_path / "soil/scm").mkdir(parents=True)
    (tmp_path / "soil/mud.yaml").write_text("# @package _global_\n")
    keys = "resolution=coarse", "soil=clay", "terrain.cohesion_pa=15000"
    (tmp_path / "soil/scm/mud.yaml").write_text(tool("derive_soil", *keys).stdout)
    sph = Collection(compose("hmmwv", ["terrain=crm", *keys])).terrain
    scm = Collection(compose("hmmwv", ["terrain=scm", "soil=mud"], tmp_path)).terrain
    unfitted = WheelTest.at_slip(0.2, 2.0, load_n=5000, duration_s=1.2)
    theirs, ours = sph_rigs.roll_wheel(sph, unfitted), scm_rigs.roll_wheel(scm, unfitted)
    assert ours.pull_n == pytest.approx(theirs.pull_n, abs=0.1 * unfitted.load_n)
    assert ours.sinkage_m == pytest.approx(theirs.sinkage_m, rel=0.25)


@pytest.mark.slow
def test_from_a_class_map_to_a_report_and_a_replay(tmp_path):
    file = write_scenarios(tmp_path / "drive.json", scenario(duration_s=5.0, throttle=constant(0.4)))
    keys = "terrain=scm", *striped(tmp_path), "terrain.soils={1:sand,2:clay}", "terrain.rut_map=true", "randomize=mild"
    collect(data := tmp_path / "data", *keys, "obstacles=rocks", f"scenario_file={file}")
    collect(data, f"scenario_file={file}")  # a resume finds each soil's ranges in the record
    (tmp_path / "classes.npy").unlink()
    ruts = np.load(io.BytesIO(open_dataset(data)["episode"].file("rut_map.npz")))
    assert (np.nanmin(ruts["height_change_m"]) < -0.01, ruts["x_m"].min() > 3.5) == (True, True)
    assert tool_json("verify", data)["ok"]
    tool("report", data)
    assert "Ruts seen from above" in (data / "report.html").read_text()
    tool("replay", data, "episode")


@pytest.mark.slow
@pytest.mark.parametrize("command", VEHICLES)
def test_it_carries_every_vehicle_and_half_the_step_or_the_spacing_changes_little(command):
    drive = scenario(duration_s=6.0, throttle=linear((0, 0), (2, 0.4)), steering=linear((3, 0), (4, 0.2)))

    def figures(*overrides):
        rows, notes = run(command, drive, "soil=loam", *overrides)
        assert (notes["end_reason"], notes["largest_energy_gain_jpkg"] < 0.1) == ("time_limit", True)
        return rows["speed_mps"].mean(), rows["yaw_rad"][-1], of_wheels(rows, "terrain_sinkage").mean()

    usual = figures()
    assert usual[0] > 0.5
    for change in "simulation.step_size_s=0.001", "terrain.spacing_m=0.025":
        assert figures(change) == pytest.approx(usual, rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys", ["vehicle=polaris terrain.rigid_tires=true", "vehicle=patrol vehicle.tire=hmmwv/tire/HMMWV_RigidTire.json"]
)
def test_the_step_hardly_changes_the_hysteresis_under_a_rigid_wheel(keys):
    launch = scenario(duration_s=4.0, throttle=constant(0.45))
    usual_mps, finer_mps = (
        run(f"wheeled {keys} soil=sand", launch, *step)[0]["speed_mps"].mean()
        for step in ([], ["simulation.step_size_s=0.0005"])
    )
    assert usual_mps == pytest.approx(finer_mps, rel=0.03)


@pytest.mark.slow
def test_the_m113s_tracks_bear_it_and_their_thrust_is_the_soils_strength_at_most():
    rows, _ = run("m113", scenario(duration_s=8.0, throttle=constant(1)), "under=slope", "terrain.under.slope_deg=20")
    weight_n, slope_rad = 111_788, math.radians(20)
    loads_n, thrusts_n = (
        sum(rows[f"contact_{side}_{name}_n"][-100:].mean() for side in ("left", "right")) for name in ("load", "thrust")
    )
    assert loads_n == pytest.approx(weight_n * math.cos(slope_rad), rel=0.05)
    assert weight_n * math.sin(slope_rad) < thrusts_n < Scm().friction * loads_n
    assert rows["speed_mps"][-1] > 0.5


@pytest.mark.slow
def test_chronos_rigid_tire_drives_on_rigid_ground_too():
    tire = "vehicle=patrol", "vehicle.tire=hmmwv/tire/HMMWV_RigidTire.json"
    stop = scenario(duration_s=1.0, braking=constant(1)) | {"start": {"speed_mps": 10}}
    table, _ = simulate("wheeled", *tire, "terrain.friction=0.4", "scene.drag_area_m2=0", scenario=stop)
    assert np.diff(table["speed_mps"].to_numpy()[[50, 100]]) / 0.5 == pytest.approx(-0.4 * 9.81, rel=0.05)
    assert table["tire_fl_deflection_m"].to_numpy().max() < 0.01


@pytest.mark.slow
@needs_reference
@pytest.mark.parametrize("name", ["firm", "soft"])
def test_with_chronos_upright_pressure_it_gives_chronos_traces(name):
    python(REFERENCE / "compare.py", REFERENCE / "scm" / name, "terrain.pressure=upright", "terrain.dragged_layer_m=0")


@needs_reference
def test_chronos_trace_pulls_more_than_wongs_wheel_can_at_any_slip():
    """So no soil can meet both. Chrono's pressure is upright, and does not hold a wheel back."""
    speeds_mps = pq.read_table(REFERENCE / "scm/soft/launch_turn_coast.parquet")["vel_body_x_mps"].to_numpy()
    theirs = (speeds_mps[15:] - speeds_mps[:-15]).max() / 0.3 / 9.81
    wheels = (WheelTest.at_slip(slip, load_n=HMMWV_N / len(WHEELS), width_m=0.254) for slip in (0.3, 0.6, 0.99))
    assert theirs > 1.05 * max(wongs_wheel(Scm(**SOFT), each)[0] / each.load_n for each in wheels)


def test_every_named_soil_is_accepted_and_differs():
    commands = (["terrain=scm", f"soil={name}"] for name in groups("m113")["soil"])
    assert len({Collection(compose("m113", each)).terrain.k_phi for each in commands}) == 5


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("engine=chrono_vehicle", "use engine=core"),
        ("resolution=fine", "set terrain.spacing_m"),
        ("patches=ice", "rigid ground only"),
        ("under=scm", "there is no under=scm"),
        ("terrain.k_phi=2000", "terrain.k_phi"),
        ("terrain.k_c=-3e5", "no support"),
        ("terrain.soils={1:sand}", "needs a map of classes"),
        ("terrain.soils={1:snad}", "there is no soil snad; did you mean sand"),
        ("MAP", "say which are soil"),
        ("MAP terrain.soils={1:sand}", "has the classes 2; add them to terrain.under.friction_classes"),
        ("MAP terrain.soils={1:sand,2:clay} terrain.n={uniform:[0.8,1]}", "terrain.n .* has no effect here"),
        ("MAP terrain.soils={1:sand,2:{kphi:1e6}}", "kphi"),
    ],
)
def test_unsound_settings_are_refused(overrides, words, tmp_path):
    typed = [each for word in overrides.split() for each in (striped(tmp_path) if word == "MAP" else [word])]
    with pytest.raises(ValueError, match=words):
        Collection(compose("hmmwv", ["terrain=scm", *typed])).settings  # noqa: B018
