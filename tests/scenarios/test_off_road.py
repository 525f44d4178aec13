"""Whole vehicles on steps, bumps and slopes, on their bellies and on their roofs."""

import math

import numpy as np
import pytest
import trimesh
from matplotlib.cbook import get_sample_data

from benchmarks.off_road import WORLDS, endings
from collect_base.quaternions import rotated
from collect_base.units import GRAVITY_MPS2
from collectors import open_dataset, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.health.endings import BREAKDOWNS
from scenarios.rollout import roll_out
from scenarios.vehicles.wheeled.columns import SPINS
from terrain.obstacles.solids import CLASSES
from tests.scenarios.wheeled_rigs import CHASSIS, MASSES_KG, NAMED, tires, variant
from tests.support import collect, constant, linear, scenario, tool, tool_json, write_scenarios

MASS_KG = MASSES_KG | {"hmmwv": 2573.1}


def box(x_m, size_m, **keys):
    return {"kind": "box", "x_m": x_m, "size_m": size_m, **keys}


def run(chosen, *overrides, placed=(), vehicle="hmmwv", **keys):
    """The columns, and the sidecar."""
    keys |= {"obstacles": {"placed": list(placed)}} if placed else {}
    table, notes = simulate("wheeled", f"vehicle={vehicle}", "channels=[contact]", *overrides, scenario=chosen, **keys)
    return {name: table[name].to_numpy() for name in table.column_names[4:]}, notes


def along_x(speed_mps, to_m=20.0, duration_s=20.0):
    route = {"waypoints": [[0, 0, speed_mps], [to_m, 0, speed_mps]]}
    return {"duration_s": duration_s, "warmup_s": 0.0, "driver": {"route": route}}


def body_n(rows):
    return np.array([rows[f"contact_body_force_world_{axis}_n"] for axis in "xyz"])


def touched(rows, part):
    return {CLASSES[each] for each in rows[f"contact_{part}_class_id"]}


@pytest.mark.parametrize("vehicle", NAMED)
def test_on_a_block_under_its_belly_the_body_bears_all_its_weight(vehicle):
    middle_m = {"polaris": -1.3, "patrol": -1.4}.get(vehicle, 0.0)
    rows, notes = run(scenario(duration_s=8.0), placed=[box(middle_m, (1.3, 0.7, 1.0))], vehicle=vehicle)
    assert notes["end_reason"] == "time_limit"
    assert not tires(rows, "force_world_z_n")[:, -1].any()
    weight_n = MASS_KG[vehicle] * GRAVITY_MPS2
    np.testing.assert_allclose(body_n(rows)[:, -50:].T, [(0, 0, weight_n)] * 50, atol=0.015 * weight_n)
    assert np.ptp(rows["pos_x_m"][-100:]) < 1e-3
    assert notes["first_body_touch_time_s"] < 0.1


def test_on_its_belly_it_holds_on_a_slope_and_slides_on_a_steeper_one_as_coulomb_says():
    def acceleration_mps2(slope_deg):
        sledge = {"body": {"box_m": [3.0, 2.0, 0.6], "centre_m": [0, 0, -0.7], "friction": 0.3}}
        rows, _ = run(scenario(duration_s=4.0), "terrain=slope", f"terrain.slope_deg={slope_deg}", scene=sledge)
        return (rows["speed_mps"][-101] - rows["speed_mps"][-1]), rows["speed_mps"][-1]

    assert acceleration_mps2(15) == pytest.approx((0, 0), abs=1e-3)
    slope_rad = math.radians(25)
    assert acceleration_mps2(25)[0] == pytest.approx(
        GRAVITY_MPS2 * (math.sin(slope_rad) - 0.3 * math.cos(slope_rad)), rel=0.02
    )


@pytest.mark.parametrize("vehicle", NAMED)
@pytest.mark.parametrize("speed_mps", [1.0, 6.5])
@pytest.mark.slow
def test_a_thin_post_stops_it(vehicle, speed_mps):
    post = {"kind": "cylinder", "x_m": 4.0, "y_m": 0.1, "diameter_m": 0.02, "length_m": 2.5}
    chosen = scenario(duration_s=6.0, throttle=constant(0.25)) | {"start": {"speed_mps": speed_mps}}
    rows, notes = run(chosen, placed=[post], vehicle=vehicle)
    assert notes["end_reason"] == "time_limit"
    assert "cylinder" in touched(rows, "body")
    assert rows["pos_x_m"].max() < 4.0
    assert rows["speed_mps"].min() > -0.3 * rows["speed_mps"].max()


def test_against_a_tree_the_body_takes_what_the_tires_push():
    tree = {"kind": "cylinder", "label": "tree", "x_m": 3.0, "diameter_m": 0.4, "length_m": 6}
    rows, notes = run(scenario(duration_s=60.0, throttle=linear((0, 0.1), (4, 0.4))), placed=[tree])
    assert (notes["end_reason"], rows["time_s"][-1]) == ("stuck", 34.0)
    assert touched(rows, "body") == {"nothing", "tree"}
    assert body_n(rows)[0, -1] == pytest.approx(-tires(rows, "force_world_x_n")[:, -1].sum(), rel=0.01)
    assert body_n(rows)[0, -1] < -3000


@pytest.mark.parametrize("vehicle", ["hmmwv", "polaris"])
@pytest.mark.slow
def test_a_ramp_under_one_side_rolls_it_over_and_it_comes_to_rest_on_its_body(vehicle):
    ramp = box(12.0, (7, 1.2, 0.2), y_m=1.0, z_m=-0.2, pitch_deg=-17)
    chosen = scenario(duration_s=9.0) | {"start": {"speed_mps": 9.0}}
    ended, notes = run(chosen, placed=[ramp], vehicle=vehicle)
    assert notes["end_reason"] == "rollover"
    rows, notes = run(chosen, "scene.end_at=[]", placed=[ramp], vehicle=vehicle)
    assert notes["end_reason"] == "time_limit"
    np.testing.assert_array_equal(rows["roll_rad"][: len(ended["roll_rad"])], ended["roll_rad"])
    assert abs(rows["roll_rad"][-1]) > 1.2
    assert np.abs([rows[f"vel_world_{axis}_mps"][-1] for axis in "xyz"]).max() < 0.02
    borne_n = body_n(rows)[2, -100:] + tires(rows, "force_world_z_n")[:, -100:].sum(axis=0)
    assert borne_n.mean() == pytest.approx(MASS_KG[vehicle] * GRAVITY_MPS2, rel=0.01)


@pytest.mark.parametrize("vehicle", NAMED)
@pytest.mark.parametrize("speed_mps", [3.0, 7.0])
@pytest.mark.slow
def test_a_bump_gives_back_no_more_than_it_took(vehicle, speed_mps):
    log = {"kind": "cylinder", "x_m": 3.0, "z_m": -0.1, "diameter_m": 0.2, "length_m": 4, "roll_deg": 90}
    chosen = scenario(duration_s=12 / speed_mps) | {"start": {"speed_mps": speed_mps}}
    (rows, notes), (level, _) = run(chosen, placed=[log], vehicle=vehicle), run(chosen, vehicle=vehicle)
    assert "cylinder" in touched(rows, "rl")
    beyond_m = rows["pos_x_m"].max()
    assert rows["speed_mps"][-1] < np.interp(beyond_m, level["pos_x_m"], level["speed_mps"])
    assert notes["largest_energy_gain_jpkg"] < 0.05


def test_locked_differentials_take_the_hmmwv_up_a_step_of_30_cm_and_ice_does_not():
    step, locked = [box(13.0, (20, 8, 0.3))], "scene.lock_differentials=true"
    rows, notes = run(along_x(1.0, 12.0), locked, placed=step)
    assert notes["end_reason"] == "goal"
    assert rows["pos_z_m"][-1] - rows["pos_z_m"][0] == pytest.approx(0.3, abs=0.02)
    assert tires(rows, "force_world_x_n").min() < -3000
    slippery = [step[0] | {"friction": 0.15}]
    assert run(along_x(1.0, 12.0), locked, "terrain.friction=0.15", placed=slippery)[0]["pos_x_m"].max() < 2


@pytest.mark.parametrize("vehicle", NAMED)
@pytest.mark.slow
def test_locks_make_the_driven_wheels_turn_as_one(vehicle):
    chosen = scenario(
        duration_s=4.0, throttle=constant(0.4), steering=constant(0.7), braking=linear((3, 0), (3.5, 0.3))
    )
    driven = {"patrol": SPINS[:2], "sedan": SPINS[2:], "gator": SPINS[2:]}.get(vehicle, SPINS)

    def spread_radps(*overrides):
        rows, notes = run(chosen, *overrides, vehicle=vehicle)
        assert notes["end_reason"] == "time_limit"
        return np.ptp([rows[name] for name in driven], axis=0).max()

    assert spread_radps("scene.lock_differentials=true") < 0.05 < 0.5 < spread_radps()


def test_with_one_side_on_ice_only_locks_take_it_up_a_slope(tmp_path):
    ice = [box(0, (60, 3, 0.2), y_m=1.5, z_m=-0.19 - 30 * math.sin(0.15), pitch_deg=-math.degrees(0.15), friction=0.02)]

    def reached_m(locked):
        options = "terrain=slope", f"terrain.slope_deg={math.degrees(0.15)}", f"scene.lock_differentials={locked}"
        return run(scenario(duration_s=4.0, throttle=constant(0.7)), *options, placed=ice)[0]["pos_x_m"][-1]

    assert reached_m("false") < 0 < 3 < reached_m("[front,rear]")


def on_map(folder, heights_m, length_m, width_m):
    np.save(path := folder / f"map_{heights_m.size}.npy", heights_m)
    return "terrain=heightmap", f"terrain.path={path}", f"terrain.length_m={length_m}", f"terrain.width_m={width_m}"


@pytest.mark.parametrize("vehicle", ["hmmwv", "polaris"])
@pytest.mark.slow
def test_it_tips_when_its_centre_of_mass_is_over_the_lower_wheels(vehicle, tmp_path):
    """It crawls along a road that twists by 0.3° in a metre, until both upper wheels are in the air."""
    x_m, y_m = np.meshgrid(np.linspace(-200, 200, 201), np.linspace(10, -10, 3))
    road = on_map(tmp_path, y_m * np.tan(np.radians(0.3 * x_m.clip(0))), 400, 20)
    keys = f"vehicle={vehicle}", "scene.payload_kg=600", "scene.payload_z_m=1.2", "terrain.friction=2", *road
    scene, chosen = Collection(compose("wheeled", keys)).scene, along_x(1.5, 175, 120) | {"name": "twist"}
    world = scene.start(chosen, lambda _: None)
    pilot, masses_kg = scene.pilot(chosen, world), world.vehicle.watch.masses_kg

    def centre_and_tipping_rad(slope_rad):
        """For a rigid vehicle of its present shape."""
        bodies, up = world.stepper.body_states, np.array([0, -math.sin(slope_rad), math.cos(slope_rad)])
        centre_m = masses_kg[: len(bodies)] @ bodies[:, :3] / masses_kg.sum()
        axes = rotated(bodies[[2, 4], 3:7], np.array([0, 1.0, 0]))
        front_m, rear_m = bodies[[2, 4], :3] - (world.radii_m - 0.03)[:, None] * (up - (axes @ up)[:, None] * axes)
        across = np.cross(up, front_m - rear_m) / np.linalg.norm(front_m - rear_m)
        return centre_m, math.atan2((centre_m - rear_m) @ across, centre_m @ up)

    _, at_rest_rad = centre_and_tipping_rad(0.0)
    while any(world.exact("tire_fl_deflection_m", "tire_rl_deflection_m")):
        roll_out(world, pilot, world.tick + 20, lambda _: None)
    slope_rad = math.radians(0.3 * centre_and_tipping_rad(0.0)[0][0])
    assert slope_rad == pytest.approx(centre_and_tipping_rad(slope_rad)[1], rel=0.05)
    assert 0.75 * at_rest_rad < slope_rad < at_rest_rad
    roll_out(world, pilot, world.tick + 20_000, lambda _: None)
    assert world.end.reason == "rollover"


@pytest.mark.parametrize("ground", ["hills", "kerb", "rock"])
@pytest.mark.slow
def test_half_the_step_or_half_the_cell_changes_little(ground, tmp_path):
    def measures(cell_m=0.1, step_s=0.001):
        x_m, y_m = np.meshgrid(*(np.linspace(-half_m, half_m, round(2 * half_m / cell_m) + 1) for half_m in (20, 3)))
        heights_m = {
            "hills": 0.12 * np.sin(2.1 * x_m + y_m) * np.exp(-(((x_m - 8) / 3) ** 2)),
            "kerb": 0.15 * np.clip((x_m - 6) / 0.1, 0, 1),
            "rock": 0.25 * np.exp(-((x_m - 6) ** 2 + (y_m - 0.9) ** 2) / 0.3),
        }[ground]
        chosen = scenario(duration_s=3.5, throttle=constant(0.25)) | {"start": {"speed_mps": 3.5}}
        rows, _ = run(
            chosen,
            *on_map(tmp_path, heights_m, 40, 6),
            f"simulation.step_size_s={step_s}",
            "simulation.record_step_s=0.001",
        )
        loads_n = np.linalg.norm([tires(rows, f"force_world_{axis}_n") for axis in "xyz"], axis=0)
        return (
            rows["pos_x_m"][-1],
            rows["speed_mps"][-1],
            loads_n.max(),
            rows["acc_body_z_mps2"].std(),
            np.ptp(rows["pitch_rad"]),
        )

    usual = measures()
    np.testing.assert_allclose(measures(cell_m=0.05), usual, rtol=0.05)
    np.testing.assert_allclose(measures(step_s=0.0005), usual, rtol=0.05)


@pytest.mark.slow
def test_a_body_from_a_mesh_is_kept_in_the_record_and_needs_its_file_no_more(tmp_path):
    trimesh.creation.box((3000, 1500, 600)).export(mesh := tmp_path / "skid.stl")
    keys = f"scene.body.file={mesh}", "scene.body.scale=0.001", "scene.body.centre_m=[0,0,-0.6]", "channels=[contact]"
    collect(tmp_path / "data", *keys, f"scenario_file={write_scenarios(tmp_path / 'drives.json', scenario())}")
    [episode] = open_dataset(tmp_path / "data")
    assert episode.numpy(["pos_z_m"])[-1] == pytest.approx(0.9, abs=0.01)
    mesh.unlink()
    assert tool_json("replay", tmp_path / "data", episode.id)["largest_difference"] == 0
    tool("verify", tmp_path / "data")


def test_a_chassis_files_own_contact_shapes_are_its_body(tmp_path):
    cabin = {"Type": "BOX", "Location": [0, 0, 0.5], "Orientation": [1, 0, 0, 0], "Dimensions": [0.6, 1.6, 0.6]}
    drum = {"Type": "CYLINDER", "Location": [0, 0, 0.2], "Axis": [0, 1, 0], "Radius": 0.1, "Length": 1.0}

    def clearance_m(*shapes):
        own = variant(tmp_path / str(len(shapes)), CHASSIS, {"Contact": {"Shapes": shapes}})
        return run(scenario(duration_s=0.1), own, vehicle="sedan")[1]["least_body_clearance_m"]

    assert clearance_m(cabin) - clearance_m(cabin, drum) == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize(
    ("collector", "overrides", "said"),
    [
        ("wheeled", "vehicle=sedan scene.lock_differentials=[centre]", r"no centre differential.*=\[rear\]"),
        ("hmmwv", "scene.body.box_m=[4,2,0.05]", "greater than or equal to 0.2"),
        ("hmmwv", "scene.body.file=nowhere.obj", "nowhere.obj does not exist"),
        ("hmmwv", "scene.body.centre_m=[0,0,1]", "add box_m or file"),
        ("hmmwv", "scene.end_at=[crash]", "choose from goal, stuck, rollover"),
        ("hmmwv", "terrain=crm obstacles=rocks", "SPH soil has no obstacles"),
        ("hmmwv", "obstacles=rocks obstacles.rocks.per_hectare=1e6", "obstacles.rocks.per_hectare"),
        ("hmmwv", "scene.lock_differentials=[center]", "front,centre,rear"),
        ("hmmwv", "obstacles.placed=[{kind:cone,x_m:5}]", "there is no kind 'cone'"),
    ],
)
def test_what_cannot_be_is_refused(collector, overrides, said):
    with pytest.raises(ValueError, match=said):
        simulate(collector, *overrides.split())


@pytest.mark.slow
@pytest.mark.parametrize("vehicle", ["hmmwv", "polaris", "m113"])
@pytest.mark.parametrize("world", WORLDS.values())
def test_rough_worlds_break_nothing(vehicle, world):
    assert not {reason for _, reason, _ in endings(vehicle, world, 6, [])} & {*BREAKDOWNS, "no start"}


@pytest.mark.slow
@pytest.mark.parametrize("vehicle", ["hmmwv", "polaris", "m113"])
@pytest.mark.parametrize("shrunk", [1, 100])
def test_a_real_elevation_model_breaks_nothing(vehicle, shrunk, tmp_path):
    """The Jacksboro fault, which comes with matplotlib. Shrunk, its ridges and gullies are of a wheel's size."""
    heights_m = get_sample_data("jacksboro_fault_dem.npz")["elevation"] / shrunk
    world = on_map(tmp_path, heights_m, 30_000 / shrunk, 31_700 / shrunk)
    assert not {reason for _, reason, _ in endings(vehicle, " ".join(world), 10, [])} & {*BREAKDOWNS, "no start"}


@pytest.mark.parametrize("platform_m", [0.0, 2.0])
def test_it_starts_under_a_roof_and_on_a_platform(platform_m):
    roof = {"kind": "box", "x_m": 0, "z_m": platform_m + 4, "size_m": [8, 8, 0.3]}
    platform = [{"kind": "box", "x_m": 0, "size_m": [8, 8, platform_m]}] if platform_m else []
    chosen = scenario(duration_s=1.0, braking=constant(1))
    rows, level = run(chosen, placed=[roof, *platform])[0], run(chosen)[0]
    assert rows["pos_z_m"][-1] == pytest.approx(level["pos_z_m"][-1] + platform_m, abs=0.01)
