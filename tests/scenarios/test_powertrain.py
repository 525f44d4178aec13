"""Gear shifts, engine braking and air drag."""

import math

import numpy as np
import pytest

from collect_base.units import AIR_KGPM3, GRAVITY_MPS2
from collectors import simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from scenarios.vehicles.wheeled.files.performance import propulsion_of
from tests.scenarios.wheeled_rigs import MASSES_KG, NAMED, drive, largest_spike_mps2
from tests.support import constant, linear, scenario

UP_AND_DOWN = scenario(duration_s=40.0, throttle=linear((0, 0.2), (22, 0.2), (22.5, 0)))


def shifts(rows):
    return np.flatnonzero(np.diff(rows["gear"])) + 1


@pytest.mark.parametrize("vehicle", ["hmmwv", "patrol"])
def test_a_shift_is_no_blow(vehicle):
    rows = drive(vehicle, UP_AND_DOWN, "channels=[powertrain]", "simulation.record_step_s=0.001")
    assert set(np.diff(rows["gear"])) == {-1, 0, 1}
    assert np.abs(rows["acc_body_x_mps2"]).max() < 0.25 * GRAVITY_MPS2 + 1.5  # the turbine's push, and the engine's
    assert np.abs(rows["driveshaft_torque_nm"]).max() < 1500
    assert largest_spike_mps2(rows) < 0.05


def test_the_published_shift_is_one():
    rows = drive("hmmwv", UP_AND_DOWN, "channels=[powertrain]", "simulation.record_step_s=0.001", "physics=published")
    assert np.abs(rows["driveshaft_torque_nm"][shifts(rows)]).min() > 10_000


@pytest.mark.parametrize("shift_time_s", [0.3, 1.0])
def test_the_engine_takes_the_shifts_time_to_reach_its_new_speed(shift_time_s):
    """The sedan has no converter, so its engine is geared to the wheels at all other times."""
    chosen = scenario(duration_s=8.0, throttle=linear((0, 0), (1, 0.5)))
    rows = drive("sedan", chosen, "channels=[powertrain]", f"scene.shift_time_s={shift_time_s}")
    first, after = shifts(rows)[0], round(100 * shift_time_s)
    axle_radps = (rows["tire_rl_spindle_omega_radps"] + rows["tire_rr_spindle_omega_radps"]) / 2
    reduction = rows["engine_speed_radps"][first : first + after + 1] / axle_radps[first : first + after + 1]
    assert reduction[[0, -1]] == pytest.approx([1 / (0.265 * 0.2), 1 / (0.489 * 0.2)], rel=0.01)
    assert 0.6 < (reduction[0] - reduction[after // 2]) / (reduction[0] - reduction[-1]) < 0.9


def test_drag_takes_the_momentum_that_its_law_says():
    coast = scenario(duration_s=2.0) | {"start": {"speed_mps": 25.0}}
    rows = drive("sedan", coast, "scene.drag_area_m2=3", "simulation.record_step_s=0.001")
    tires_ns = sum(values[:-1].sum() for name, values in rows.items() if name.endswith("force_world_x_n")) * 0.001
    drag_ns = (AIR_KGPM3 * 3 * rows["speed_mps"][:-1] ** 2 / 2).sum() * 0.001
    assert tires_ns - drag_ns == pytest.approx(MASSES_KG["sedan"] * np.diff(rows["speed_mps"][[0, -1]])[0], rel=0.01)


@pytest.mark.parametrize(
    ("command", "has_drag"),
    [
        ("hmmwv", False),
        ("wheeled vehicle=hmmwv", False),
        ("wheeled physics=published", False),
        ("wheeled", True),
        ("wheeled vehicle=custom vehicle.file=Polaris/Polaris.json", True),
    ],
)
def test_only_what_the_published_data_has_is_without_drag(command, has_drag):
    own = [f"vehicle.{key}={sheet.file}" for key, sheet in VehicleFiles("polaris").parts.sheets._asdict().items()]
    command = [*command.split(), *own[1:] * ("custom" in command)]
    coast = scenario(duration_s=0.2) | {"start": {"speed_mps": 8.0}}
    as_it_comes, without = (simulate(*command, *more, scenario=coast).table for more in ([], ["scene.drag_area_m2=0"]))
    assert as_it_comes.equals(without) != has_drag


@pytest.mark.parametrize("vehicle", ["hmmwv", "patrol"])
def test_wheels_that_roll_downhill_turn_a_standing_engine(vehicle):
    downhill = scenario(duration_s=6.0) | {"start": {"yaw_rad": math.pi}}
    rows = drive(vehicle, downhill, "channels=[powertrain]", "terrain=slope", "terrain.slope_deg=10")
    assert rows["speed_mps"][-1] > 2
    assert rows["engine_speed_radps"][-1] > 50
    assert rows["engine_torque_nm"][-1] < 0


@pytest.mark.parametrize("vehicle", ["sedan", "polaris", "gator"])
@pytest.mark.parametrize("uphill_deg", [0, 180])
def test_a_runaway_turns_a_geared_engine_neither_backwards_nor_past_its_limit(vehicle, uphill_deg):
    slope = "terrain=slope", "terrain.slope_deg=15", f"terrain.uphill_deg={uphill_deg}"
    rows = drive(vehicle, scenario(duration_s=12.0), "channels=[powertrain]", *slope)
    assert abs(rows["speed_mps"][-1]) > 10
    assert rows["engine_speed_radps"].min() >= 0
    assert rows["engine_speed_radps"].max() <= np.float32(VehicleFiles(vehicle).parts.engine.top_speed_radps)
    assert rows["engine_torque_nm"].max() <= 0


def test_the_throttle_is_shown_as_cut_until_reverse_is_in():
    chosen = scenario(throttle=constant(1), reverse=constant(1)) | {"start": {"speed_mps": 8.0}}
    rows = drive("hmmwv", chosen, "scene.reverse=true", "channels=[actuators]")
    assert (set(rows["driver_throttle"]), set(rows["applied_throttle"])) == ({1}, {0})


def test_the_scenes_own_key_for_physics_chooses_all_that_the_option_does():
    by_key, by_option = (Collection(compose("wheeled", [f"{at}physics=published"])).settings for at in ("scene.", ""))
    assert by_key == by_option


def test_the_hmmwvs_own_collector_reverses():
    chosen = scenario(duration_s=3.0, throttle=constant(0.5), reverse=constant(1))
    table, _ = simulate("hmmwv", "scene.reverse=true", scenario=chosen)
    assert table.column_names[105:] == ["driver_reverse"]
    assert table["speed_mps"][-1].as_py() < -2


@pytest.mark.parametrize("name", NAMED)
def test_the_audit_knows_a_named_vehicles_power_and_speeds_without_its_files(name):
    known, found = VehicleFiles(name).propulsion, propulsion_of(VehicleFiles(name).parts)
    assert found.power_wpkg <= known.power_wpkg < 1.1 * found.power_wpkg
    assert np.hstack(known.gearing) == pytest.approx(np.hstack(found.gearing), rel=0.02)
