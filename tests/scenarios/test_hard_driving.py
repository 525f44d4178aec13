"""Wheeled vehicles at the edge: random actions, hard braking, ice, a lifted wheel, and the traversal study's arena."""

import math
from itertools import product

import numpy as np
import pytest

from benchmarks.wild_driving import KINDS, RATES_HZ, TERRAINS, VEHICLES, endings, wild_scenario
from collectors import simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from tests.scenarios.wheeled_rigs import MASSES_KG, NAMED, drive, largest_spike_mps2, loads_n, tires
from tests.support import REFERENCE, constant, linear, needs_reference, scenario

every_vehicle = pytest.mark.parametrize("vehicle", NAMED)
GIVING_UP = {"energy_gain", "joint_opened", "non_finite", "impossible_value"}
SEDANS_FILES = [f"vehicle.{key}={sheet.file}" for key, sheet in VehicleFiles("sedan").parts.sheets._asdict().items()]
HARD_STOP = scenario(duration_s=5.0, braking=linear((0.2, 0), (0.4, 1))) | {"start": {"speed_mps": 16.0}}


@pytest.mark.parametrize("vehicle", VEHICLES)
@pytest.mark.parametrize("episodes", [2, pytest.param(8, marks=pytest.mark.slow)])
def test_random_actions_break_nothing(vehicle, episodes):
    terrains = TERRAINS if episodes > 2 else TERRAINS[:1]
    for case in product(terrains, KINDS, RATES_HZ):
        reasons, gains_jpkg, gaps_m = zip(*endings(vehicle, *case, episodes, 6.0, []), strict=True)
        assert not GIVING_UP & set(reasons), case
        assert (max(gains_jpkg) < 1, max(gaps_m) < 0.005) == (True, True), case


@pytest.mark.parametrize("kind", KINDS)
def test_nor_at_the_hmmwvs_longest_step(kind):
    for number in range(4):
        chosen = wild_scenario(kind, 20, number, 17.0, 10.0)
        assert (
            simulate("hmmwv", "simulation.step_size_s=0.005", scenario=chosen).metadata["end_reason"] not in GIVING_UP
        )


def stalls_with_a_spinning_wheel(rows):
    return ((np.abs(tires(rows, "spindle_omega_radps")).max(axis=0) > 6) & (np.abs(rows["speed_mps"]) < 0.5)).any()


@needs_reference
@pytest.mark.slow
def test_stalls_on_the_arenas_hills_break_nothing():
    arena = {"path": REFERENCE / "traverse/arena_f104.bmp", "length_m": 80, "width_m": 80}
    keys = (f"terrain.{key}={value}" for key, value in (arena | {"height_min_m": -1.8, "height_max_m": 3.9}).items())
    collection = Collection(compose("hmmwv", ["terrain=heightmap", *keys, "driver=waypoints", "episodes=20"]))
    episodes = [collection.scene.simulate(spec.scenario, lambda _: None) for spec in collection.specs(0)]
    assert not GIVING_UP & {episode.end_reason for episode in episodes}
    assert sum(stalls_with_a_spinning_wheel(episode.columns) for episode in episodes) > 2


@every_vehicle
def test_full_throttle_on_ice_spins_the_wheels_up_to_the_rev_limit_and_no_further(vehicle):
    rows = drive(vehicle, scenario(duration_s=8.0, throttle=constant(1)), "terrain.friction=0.05")
    assert np.abs(tires(rows, "spindle_omega_radps")).max() * 0.28 > 1.5 * np.abs(rows["speed_mps"]).max()
    assert np.abs(rows["speed_mps"]).max() < 1.45 * 0.05 * 9.81 * 8
    assert largest_spike_mps2(rows) < 1


def test_a_wheel_that_spins_in_the_air_and_lands_gains_nothing(tmp_path):
    """Two opposite corners stand on mounds, so the vehicle rocks between the others."""
    x_m, y_m = np.meshgrid(*[np.linspace(-10, 10, 401)] * 2)
    mounds_m = sum(0.55 * np.exp(-((x_m - side * 1.65) ** 2 + (y_m - side * 0.91) ** 2) / 1.6) for side in (1, -1))
    np.save(tmp_path / "mounds.npy", mounds_m)
    ground = "terrain=heightmap", f"terrain.path={tmp_path / 'mounds.npy'}", "terrain.length_m=20"
    table, notes = simulate("hmmwv", *ground, scenario=scenario(duration_s=6.0, throttle=linear((0.5, 0), (1, 0.6))))
    rows = {name: table[name].to_numpy() for name in table.column_names[4:]}
    assert ((loads_n(rows) == 0) & (tires(rows, "spindle_omega_radps") > 5)).any()
    assert notes["end_reason"] not in GIVING_UP
    assert notes["largest_energy_gain_jpkg"] < 0.5


def test_the_sedan_slides_on_flat_ground_and_does_not_roll_over():
    for peak, chosen in ((0.3, []), (1, []), (1, ["vehicle=custom", *SEDANS_FILES])):
        flick = scenario(duration_s=5.0, steering=linear((0, 0), (0.3, peak), (1, peak), (1.3, -peak)))
        rows = drive("sedan", flick | {"start": {"speed_mps": 25.0}}, *chosen)
        assert np.abs(rows["acc_body_y_mps2"]).max() > 7
        assert np.abs(rows["roll_rad"]).max() < 0.1


def test_straight_braking_yaws_only_with_locked_wheels_and_something_to_start_it():
    """The shafts' momentum rolls the body as they stop, and locked wheels cannot steer the small yaw back."""

    def yaw_deg(chosen, *overrides):
        return abs(math.degrees(drive("patrol", chosen, *overrides)["yaw_rad"][-1]))

    rolling = HARD_STOP | {"driver": {"braking": linear((0.2, 0), (0.4, 0.3))}}
    assert yaw_deg(rolling) < 0.1 < 2 < yaw_deg(HARD_STOP)
    assert abs(drive("polaris", HARD_STOP)["yaw_rad"][-1]) < 1e-3  # its driveline has no shafts


def open_loop(*overrides):
    collection = Collection(compose("wheeled", [*overrides, "episodes=6"]))
    return [collection.scene.simulate(spec.scenario, lambda _: None) for spec in collection.specs(0)]


@pytest.mark.parametrize("vehicle", MASSES_KG)
@pytest.mark.parametrize("driver", ["ou", pytest.param("maneuvers", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_open_loop_drivers_keep_it_on_its_wheels_and_still_work_it(vehicle, driver):
    episodes = open_loop(f"vehicle={vehicle}", f"driver={driver}")
    assert {episode.end_reason for episode in episodes} == {"time_limit"}
    assert min(loads_n(episode.columns).min() for episode in episodes) > 0
    assert max(np.abs(episode.columns["acc_body_y_mps2"]).max() for episode in episodes) > 1.5
    assert max(episode.columns["speed_mps"].max() for episode in episodes) > 5


@pytest.mark.slow
def test_the_hmmwvs_own_commands_lift_the_polariss_wheels():
    assert min(loads_n(each.columns).min() for each in open_loop("driver=ou", "driver.suit_vehicle=false")) == 0
