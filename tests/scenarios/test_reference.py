"""Both engines against traces of Chrono::Vehicle."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.fidelity import AS_TRACED, GROUPS, INSTANT_SHIFTS, driven, load_compare, worst_shares
from collectors import make_env, open_dataset, simulate
from scenarios.multibody.installation import has_vehicle_module
from tests.scenarios.wheeled_rigs import MASSES_KG, drive, largest_spike_mps2, tires
from tests.support import (
    REFERENCE,
    ROOT,
    collect,
    constant,
    error_line,
    needs_reference,
    needs_vehicle_module,
    python,
    read_json,
    scenario,
    write_scenarios,
)

VEHICLE = "engine=chrono_vehicle"


def traces_of(group):
    return sorted((REFERENCE / group).glob("*.parquet"))


@needs_reference
@pytest.mark.parametrize(
    ("group", "overrides"),
    [
        *((group, INSTANT_SHIFTS) for group in GROUPS["corrected"]),
        *((group, AS_TRACED) for group in GROUPS["wheeled"]),
        *(pytest.param(group, "physics=published", marks=pytest.mark.slow) for group in GROUPS["hmmwv"]),
    ],
)
@pytest.mark.slow
def test_with_the_traces_defects_it_is_within_the_limits(group, overrides):
    """But for the wound-up tire, which no key restores. The HMMWV's traces count until that sets in."""
    compare = load_compare(REFERENCE)
    ours = driven(compare, REFERENCE / group, overrides)
    for trace in traces_of(group):
        assert max(worst_shares(compare, ours[trace.stem], trace, before_a_stop="hmmwv" in group)) <= 1, trace.stem


@needs_reference
@pytest.mark.slow
@pytest.mark.parametrize("group", ["tracked/flat", *GROUPS["stock"]])
def test_it_is_within_the_limits(group):
    assert "FAIL" not in python(REFERENCE / "compare.py", REFERENCE / group, "physics=published").stdout


@needs_reference
@pytest.mark.parametrize("group", ["corrected/hmmwv_flat", "hmmwv/flat"])
def test_the_traces_have_the_wound_up_tire_and_the_blow_of_an_instant_shift(group):
    rows = load_compare(REFERENCE).read(REFERENCE / group / "launch_brake.parquet")
    assert abs(rows["speed_mps"][-1]) < 0.05
    assert rows["tire_fl_force_wheel_fy_n"][-1] < -5000 < 5000 < rows["tire_fr_force_wheel_fy_n"][-1]
    assert largest_spike_mps2(rows) > 2


def polaris_transfer_height_m(rows):
    """The height of a centre of mass that would move as much load rearwards, while the throttle is down."""
    rear_n, gain_mps2 = tires(rows, "force_wheel_fz_n")[2:].sum(axis=0), np.gradient(rows["speed_mps"], rows["time_s"])
    pulling, at_rest = (rows["driver_throttle"] > 0.1) & (gain_mps2 > 0.5), rows["driver_throttle"].cumsum() == 0
    return (
        (rear_n[pulling].mean() - rear_n[at_rest].mean()) * 2.715 / (MASSES_KG["polaris"] * gain_mps2[pulling].mean())
    )


def left_less_right_n(rows):
    return ((1, -1, 1, -1) @ tires(rows, "force_wheel_fz_n"))[rows["driver_throttle"] > 0.1].mean()


@needs_reference
def test_the_mended_traces_lack_the_drives_reaction_and_ours_has_it():
    """The Polaris's centre of mass is 0.63 m up, to which its wheels' spin and rolling resistance add a little.

    The Gator runs straight, so nothing outside it moves load from one side to the other.
    """
    compare = load_compare(REFERENCE)
    launch = read_json(REFERENCE / "mended/polaris/scenarios.json")["scenarios"][0]
    polaris, gator = (
        compare.read(REFERENCE / "mended" / name / "launch_brake.parquet") for name in ("polaris", "gator")
    )
    assert polaris_transfer_height_m(polaris) < 0.35
    assert 0.63 < polaris_transfer_height_m(drive("polaris", launch)) < 0.73
    assert abs(left_less_right_n(drive("gator", launch))) < 20 < 500 < abs(left_less_right_n(gator))


@needs_reference
@pytest.mark.slow
def test_it_follows_the_drives_that_were_recorded_in_closed_loop():
    python(REFERENCE / "compare_recorded.py", "closed_loop_flat")


@needs_reference
@pytest.mark.slow
def test_it_is_near_the_published_rows():
    result = python(REFERENCE / "compare_published.py", REFERENCE / "published/flat")
    assert "median of 20 of 20" in result.stdout


@needs_reference
@needs_vehicle_module
def test_chrono_vehicle_repeats_a_reference_trace_at_its_step(tmp_path):
    group = REFERENCE / "hmmwv" / "flat"
    step_steer = json.loads((group / "scenarios.json").read_text())["scenarios"][2] | {"duration_s": 8.0}
    file = write_scenarios(tmp_path / "one.json", step_steer)
    steps = "simulation.step_size_s=0.0005", "engine.tire_step_size_s=0.0005"
    collect(tmp_path / "out", VEHICLE, f"scenario_file={file}", *steps)
    ours = open_dataset(tmp_path / "out")[0].table()
    theirs = pq.read_table(group / "step_steer.parquet").slice(0, ours.num_rows)
    assert ours.schema.types == theirs.schema.types
    for column in ("pos_x_m", "speed_mps", "yaw_rate_radps", "tire_fl_force_wheel_fz_n", "tire_rr_moment_world_x_nm"):
        expected = theirs[column].to_numpy()
        assert np.std(ours[column].to_numpy() - expected) < 0.01 * np.abs(expected).max(), column


@needs_reference
@needs_vehicle_module
def test_the_shoe_by_shoe_m113_lands_and_bounces_as_the_reference_does(tmp_path):
    file = write_scenarios(tmp_path / "one.json", scenario(duration_s=1.6, warmup_s=1.0))
    collect(tmp_path / "out", VEHICLE, f"scenario_file={file}", collector="m113")
    ours = open_dataset(tmp_path / "out")[0].table()
    theirs = pq.read_table(REFERENCE / "tracked/flat/launch_low.parquet").slice(0, ours.num_rows)
    assert (ours.column_names, ours.schema.types) == (theirs.column_names, theirs.schema.types)
    assert np.ptp(ours["pos_z_m"].to_numpy()) > 0.1
    assert ours["pos_z_m"].to_numpy() == pytest.approx(theirs["pos_z_m"].to_numpy(), abs=0.02)


@needs_vehicle_module
def test_chrono_reads_our_bitmaps_as_we_do(tmp_path):
    import pychrono as chrono
    import pychrono.vehicle as veh

    from scenarios.vehicles.running.chrono_vehicle import rigid_terrain
    from terrain import Bumpy
    from terrain.surface import surface

    ground = Bumpy(map_count=1).ground("a")
    [content] = Bumpy(map_count=1).assets().values()
    (tmp_path / "map.bmp").write_bytes(content())
    systems = chrono.ChSystemSMC(), chrono.ChSystemSMC()
    for system in systems:
        system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
    from_bitmap = veh.RigidTerrain(systems[0])
    from_bitmap.AddPatch(chrono.ChContactMaterialSMC(), chrono.CSYSNORM, str(tmp_path / "map.bmp"), 500, 500, -0.6, 0.6)
    from_bitmap.Initialize()
    terrains = from_bitmap, rigid_terrain(systems[1], ground, 0.01)
    for system, terrain in zip(systems, terrains, strict=True):
        system.DoStepDynamics(1e-3)
        for x_m, y_m in np.random.default_rng(0).uniform(-200, 200, (30, 2)):
            expected_m = surface(ground.heights_m, 500.0, 500.0, x_m, y_m)[0]
            assert terrain.GetHeight(chrono.ChVector3d(x_m, y_m, 5)) == pytest.approx(expected_m, abs=0.005)


@needs_vehicle_module
def test_chrono_vehicle_uses_the_published_settings_and_the_same_store(tmp_path):
    file = write_scenarios(tmp_path / "one.json", scenario(duration_s=5, warmup_s=2.5, throttle=constant(0.5)))
    collect(tmp_path / "out", VEHICLE, "+terrain=bumpy", "terrain.map_count=1", f"scenario_file={file}")
    [episode] = open_dataset(tmp_path / "out")
    assert (episode.rows, episode.metadata["engine"]) == (251, "chrono_vehicle")
    assert episode.metadata["spec"]["scene"]["simulation"]["step_size_s"] == 0.002
    assert episode.numpy(["speed_mps"])[-1] > 5


@needs_vehicle_module
def test_chrono_vehicle_ends_before_a_wall_too():
    wall = ROOT / "tests/released/202ab71/inputs/wall.npy"
    ground = "terrain=heightmap", f"terrain.path={wall}", "terrain.length_m=200", "terrain.width_m=200"
    table, notes = simulate("hmmwv", VEHICLE, *ground, scenario=scenario(duration_s=8.0, throttle=constant(0.8)))
    assert notes["end_reason"] == "body_in_ground"
    assert table["pos_x_m"][-1].as_py() == pytest.approx(17.3, abs=0.3)


@needs_vehicle_module
def test_a_policy_drives_chrono_vehicle():
    table, notes = simulate("hmmwv", VEHICLE, "driver=waypoints", "driver.duration_s=6", "driver.warmup_s=2")
    assert (notes["end_reason"], len(table)) == ("time_limit", 401)
    assert table["speed_mps"][-1].as_py() > 2


@needs_vehicle_module
@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_chrono_vehicle_is_an_environment_with_hidden_state_near_ours(collector):
    hidden = "channels=[powertrain,suspension,terrain]"
    theirs, ours = (make_env(collector, hidden, *engine, control_step_s=0.1) for engine in ([VEHICLE], []))
    for env in (theirs, ours):
        env.reset(options={"scenario": scenario(duration_s=9.0, warmup_s=2.5 if collector == "hmmwv" else 0.1)})
        for _ in range(20 if collector == "hmmwv" else 1):
            env.step([0.3, 0.5, 0])
    rows = theirs.rows()
    assert rows.schema == ours.rows().schema
    if collector == "hmmwv":
        for name in rows.column_names[105:-1]:
            found, expected = (each[name].to_numpy()[-150:].mean() for each in (rows, ours.rows()))
            assert found == pytest.approx(expected, rel=0.1, abs=0.03), name
        theirs.reset(options={"scenario": scenario(duration_s=9.0, warmup_s=2.5)})
        saved = theirs.snapshot()
        theirs.step([1, 0, 1])
        theirs.restore(saved)
        for _ in range(20):
            theirs.step([0.3, 0.5, 0])
        assert theirs.rows().equals(rows)


@pytest.mark.skipif(has_vehicle_module(), reason="this PyChrono has the vehicle module")
@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_chrono_vehicle_is_refused_where_the_module_is_absent(tmp_path, collector):
    assert "pychrono.vehicle" in error_line(collect(tmp_path / "out", VEHICLE, collector=collector, status=2))
    assert not list(tmp_path.iterdir())
