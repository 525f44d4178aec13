"""An episode ends where its model stops being true, and nowhere else."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect_base.vectors import look_up, look_up_with_area
from collectors import open_dataset, simulate
from scenarios.arm import parameters as arm_parameters
from scenarios.vehicles.wheeled.world import WheeledWorld
from terrain import Ground
from terrain.surface import surface
from tests.support import collect, constant, error_line, linear, scenario, tool_json, write_scenarios

X_M = np.linspace(-100, 100, 4001)


def drive(collector, profile_m, tmp_path, duration_s=12.0, overrides=(), **driver):
    np.save(tmp_path / "map.npy", np.tile(profile_m, (2, 1)).astype(float))
    ground = "terrain=heightmap", f"terrain.path={tmp_path / 'map.npy'}", "terrain.length_m=200", "terrain.width_m=200"
    chosen = scenario(duration_s=duration_s, **(driver or {"throttle": constant(0.6)}))
    table, notes = simulate(collector, *ground, *overrides, scenario=chosen)
    return {name: table[name].to_numpy() for name in table.column_names[5:]}, notes


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
@pytest.mark.parametrize(
    ("profile_m", "passes"),
    [
        (-4.0 * (np.abs(X_M - 20.3) < 0.3), True),
        (0.15 * (X_M > 20), True),
        (-0.3 * (X_M > 20), True),
        (3.0 * (X_M > 20), False),
        (1.0 * (np.abs(X_M - 20.1) < 0.11), False),
    ],
    ids=["ditch", "kerb", "drop", "wall", "fence"],
)
def test_a_vehicle_gets_over_sharp_ground_or_is_stopped_by_it(collector, profile_m, passes, tmp_path):
    rows, notes = drive(collector, profile_m, tmp_path, throttle=constant({"hmmwv": 0.25, "m113": 0.4}[collector]))
    assert notes["end_reason"] == "time_limit"
    assert rows["pos_x_m"][-1] > 25 if passes else 17 < rows["pos_x_m"].max() < {"hmmwv": 19, "m113": 20}[collector]
    assert (notes["first_body_touch_time_s"] is None) == passes


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
@pytest.mark.parametrize(
    "profile_m",
    [0.02 * (X_M > 20), 0.05 * np.sin(X_M * math.tau / 4), np.clip(0.1 * (X_M - 10), 0, 1)],
    ids=["lip", "washboard", "ramp"],
)
def test_ground_that_it_can_feel_ends_nothing(collector, profile_m, tmp_path):
    rows, notes = drive(
        collector, profile_m, tmp_path, duration_s=10.0, throttle=constant(0.5 + 0.5 * (collector == "m113"))
    )
    assert notes["end_reason"] in ("time_limit", "out_of_bounds")
    assert rows["pos_x_m"][-1] > 22


def test_a_tire_bridges_a_narrow_slot(tmp_path):
    slot_m = -4.0 * (np.abs(X_M - 20) < 0.01)
    rows, notes = drive("hmmwv", slot_m, tmp_path, throttle=constant(0.2))
    assert (notes["end_reason"], rows["pos_x_m"][-1] > 25) == ("time_limit", True)
    assert np.ptp(rows["pos_z_m"][np.abs(rows["pos_x_m"] - 20) < 4]) < 0.005  # a rigid wheel drops by 2.7 mm


def test_a_jump_is_no_gain_of_energy(tmp_path):
    crest_m = 1.5 * np.exp(-0.5 * ((X_M - 60) / 3) ** 2)
    rows, notes = drive("hmmwv", crest_m, tmp_path, throttle=constant(1.0))
    airborne = sum(rows[f"tire_{tire}_force_world_z_n"] for tire in ("fl", "fr", "rl", "rr")) == 0
    assert (notes["end_reason"], airborne.sum() > 20) == ("out_of_bounds", True)
    assert notes["largest_energy_gain_jpkg"] < 1.5


def test_random_steering_over_the_whole_range_ends_nothing():
    values = np.random.default_rng(0).uniform(-1, 1, 200)
    steering = linear(*((0.05 * k + late_s, value) for k, value in enumerate(values) for late_s in (0, 0.049)))
    chosen = scenario(duration_s=10.0, throttle=constant(0.7), steering=steering)
    assert simulate("hmmwv", scenario=chosen).metadata["end_reason"] == "time_limit"


def test_steering_that_tears_the_linkage_ends_an_episode(monkeypatch):
    place = WheeledWorld.place

    def place_without_a_rate_limit(world, *arguments):
        place(world, *arguments)
        world.vehicle.actuators.steering_rate_per_s = 1e4

    monkeypatch.setattr(WheeledWorld, "place", place_without_a_rate_limit)
    chosen = scenario(steering=linear((0.1, 0), (0.4, 1), (0.5, 1), (0.501, -1)))
    _, notes = simulate("hmmwv", "simulation.step_size_s=0.005", scenario=chosen)
    assert (notes["end_reason"], notes["truncated_duration_s"]) == ("joint_opened", pytest.approx(0.51, abs=0.015))


def test_a_shock_that_pushes_is_a_gain_of_energy(monkeypatch):
    place = WheeledWorld.place

    def place_with_reversed_shocks(world, *arguments):
        place(world, *arguments)
        world.vehicle.suspension.struts["damping_nspm"] = -abs(world.vehicle.suspension.struts["damping_nspm"])

    monkeypatch.setattr(WheeledWorld, "place", place_with_reversed_shocks)
    _, notes = simulate("hmmwv", scenario=scenario(duration_s=2.0, throttle=constant(0.5)))
    assert notes["end_reason"] == "energy_gain"


def test_an_arm_that_something_unseen_lifts_gains_energy(monkeypatch):
    from scenarios.arm.model import Model
    from scenarios.multibody.assembly import ch_vector

    forces_n = Model.contact_forces_n

    def reverse_gravity(model):
        if model.system.GetChTime() > arm_parameters.SETTLING_S + 0.1:
            model.system.SetGravitationalAcceleration(ch_vector((0, 0, 300)))
        return forces_n(model)

    monkeypatch.setattr(Model, "contact_forces_n", reverse_gravity)
    table, notes = simulate("arm", "engine.solver=sparse_lu", scenario={"targets": [[0, 0, 0, 0]]})
    assert (notes["end_reason"], notes["terminated_collision"]) == ("energy_gain", False)
    assert 5 <= len(table) <= 7


def test_a_payload_that_statics_shows_to_tip_it_is_refused_at_once(tmp_path):
    line = error_line(collect(tmp_path / "out", "scene.payload_kg=1500", "scene.payload_x_m=-4.5", status=2))
    assert "payload_x_m=-4.5 would tip" in line
    assert not (tmp_path / "out").exists()


def test_a_start_that_tips_over_is_refused_every_time(tmp_path):
    payload = "scene.payload_kg=1500", "scene.payload_x_m=-4.2", "scene.payload_z_m=1.5"
    assert "the start cannot settle" in error_line(collect(tmp_path / "out", *payload, status=2))
    assert not (tmp_path / "out").exists()
    for _ in range(2):  # in one process, where the start pose is cached
        with pytest.raises(ValueError, match="cannot settle"):
            simulate("hmmwv", *payload, scenario=scenario())


@pytest.mark.slow
def test_a_start_that_only_its_ground_rules_out_is_a_recorded_failure(tmp_path):
    np.save(wall := tmp_path / "wall.npy", np.tile(3.0 * (np.abs(np.linspace(-10, 10, 201) + 1.1) < 0.15), (2, 1)))
    file = write_scenarios(tmp_path / "two.json", scenario("a"), scenario("b"))
    keys = "terrain=heightmap", f"terrain.path={wall}", "terrain.length_m=20", "terrain.width_m=20"
    result = collect(tmp_path / "out", *keys, f"scenario_file={file}", "jobs=1", status=1)
    assert "the start cannot settle" in result.stderr
    assert (tool_json("status", tmp_path / "out")["failed"], len(open_dataset(tmp_path / "out"))) == (2, 0)


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_a_start_astride_a_wall_is_a_failure(collector, tmp_path):
    with pytest.raises(ValueError, match=r"cannot settle: it ends as body_in_ground|in the vehicle's way at x = 0\.0"):
        drive(collector, 3.0 * (np.abs(X_M + 1.1) < 0.15), tmp_path)


def test_a_start_that_sinks_through_the_soil_has_bottomed_out():
    mud = "resolution=coarse", "terrain.cohesion_pa=0", "terrain.friction=0.05", "terrain.depth_m=0.16"
    notes = simulate("hmmwv", "terrain=crm", *mud, scenario=scenario()).metadata
    assert (notes["end_reason"], notes["truncated_duration_s"] < 0.3) == ("bottomed_out", True)


@given(st.floats(-30, 30), st.floats(-30, 30))
def test_the_audit_sees_the_ground_that_the_kernels_see(x_m, y_m):
    ground = Ground(np.random.default_rng(0).normal(size=(5, 7)), 40.0, 30.0, 0.9)
    expected_m = surface(ground.heights_m, 40.0, 30.0, x_m, y_m)[0]
    assert ground.heights_at(np.array([x_m]), np.array([y_m])) == pytest.approx([expected_m])


@given(st.floats(-3, 5))
def test_a_springs_energy_is_the_integral_of_its_force(x):
    table, places = np.array([[-1.0, -4.0], [0.0, 0.0], [0.5, 1.0], [2.0, 9.0]]), np.linspace(-1, x, 2001)
    assert look_up_with_area(table, x)[1] == pytest.approx(
        np.trapezoid([look_up(table, each) for each in places], places), abs=1e-4
    )
