"""Hidden state, against the published columns and the ground."""

import csv
import dataclasses

import numpy as np
import pytest

from collect_base.quaternions import rotated
from collectors import collect, make_env, open_dataset, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.channels.channel import Channel, Reader, field
from scenarios.vehicles.tracked.parameters import load_parts
from terrain import Bumpy
from tests.support import constant, linear, read_json, scenario, tool, tool_json

ALL = "channels=[powertrain,suspension,terrain]"
WHEELS = "fl", "fr", "rl", "rr"
TURN = scenario(duration_s=8.0, throttle=constant(0.7), steering=linear((5, 0), (6, 0.2)))


def numbers(table):
    return {name: np.array(table[name].to_pylist()) for name in table.column_names[5:]}


@pytest.fixture(scope="module")
def turn():
    return numbers(simulate("hmmwv", ALL, scenario=TURN).table)


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_channels_only_add_columns(collector):
    plain, rich = (simulate(collector, "sensors=survey", *each, scenario=TURN).table for each in ([], [ALL]))
    assert rich.num_columns > plain.num_columns
    assert rich.select(range(plain.num_columns)).equals(plain)


def test_gear_shifts_explain_the_drops_in_engine_speed(turn):
    assert turn["gear"][np.flatnonzero(np.diff(turn["gear"], prepend=0))].tolist() == [1, 2, 3]
    since_a_shift = np.diff(turn["engine_speed_radps"]).argmin() - np.flatnonzero(np.diff(turn["gear"]))
    assert ((since_a_shift >= 0) & (since_a_shift < 30)).any()


def test_power_falls_from_the_engine_to_the_driveshaft_to_the_ground(turn):
    spins_radps = np.array([turn[f"tire_{wheel}_spindle_omega_radps"] for wheel in WHEELS])
    engine_j = 0.01 * turn["engine_torque_nm"] @ turn["engine_speed_radps"]
    shaft_j = 0.01 * turn["driveshaft_torque_nm"] @ spins_radps.mean(axis=0) / 0.2
    moving_j = 2573.1 * turn["speed_mps"][-1] ** 2 / 2
    assert 0.7 * engine_j < shaft_j < engine_j
    assert 0.7 * shaft_j < moving_j < shaft_j


def test_the_suspension_leans_out_of_a_turn_and_the_inner_wheel_steers_more(turn):
    travels_m = {wheel: turn[f"suspension_{wheel}_travel_m"] for wheel in WHEELS}
    assert travels_m["fr"][-1] - travels_m["fl"][-1] > 0.02
    for wheel, travel_m in travels_m.items():
        moved_m = 0.01 * turn[f"suspension_{wheel}_rate_mps"].cumsum()
        assert moved_m == pytest.approx(travel_m - travel_m[0], abs=0.002)
    circle = scenario(duration_s=4, throttle=constant(0.2), steering=linear((0.5, 0), (1, 0.5)))
    slow = numbers(simulate("hmmwv", ALL, scenario=circle).table)
    angles_rad = np.array([slow[f"suspension_{wheel}_steer_rad"] for wheel in ("fl", "fr", "rl")])
    left_rad, right_rad, rear_rad = angles_rad[:, -1] - angles_rad[:, 0]  # less the toe
    curvature_pm = slow["yaw_rate_radps"][-1] / slow["speed_mps"][-1]
    assert (left_rad + right_rad) / 2 == pytest.approx(np.arctan(3.302 * curvature_pm), rel=0.05)
    assert left_rad > right_rad > 10 * abs(rear_rad)


def test_the_m113s_road_wheels_lie_on_level_ground():
    rows = numbers(simulate("m113", ALL, scenario=scenario(duration_s=3, throttle=constant(1))).table)
    rotation, parts = np.column_stack([rows[f"quat_e{k}"] for k in range(4)]), load_parts()
    for wheel, (x_m, z_m) in zip(["l2", "r3", "l4"], parts.stations_m[1:4], strict=True):  # the band lifts the others
        travel_m = rows[f"suspension_{wheel}_travel_m"]
        centres_m = rotated(rotation, np.column_stack([np.full_like(travel_m, x_m), 0 * travel_m, z_m + travel_m]))
        assert rows["pos_z_m"] + centres_m[:, 2] == pytest.approx(parts.contact_radius_m, abs=0.015)


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_the_patch_is_the_ground_around_the_vehicle(collector):
    patch = {"length_m": 6, "width_m": 3, "resolution_m": 0.25, "ahead_m": 2}
    chosen = scenario(throttle=constant(0.5)) | {"start": {"x_m": 30, "y_m": -70, "yaw_rad": 2.2, "speed_mps": 4}}
    overrides = ALL, "terrain=bumpy", "terrain.friction=0.6"
    rows = numbers(simulate(collector, *overrides, scene={"patch": patch}, scenario=chosen).table)
    assert rows["terrain_patch_m"].shape[1:] == (24, 12)
    offsets_m = np.linspace(-0.875, 4.875, 24)[:, None] + 1j * np.linspace(-1.375, 1.375, 12)
    for row in (0, -1):
        points_m = (
            rows["pos_x_m"][row] + 1j * rows["pos_y_m"][row] + offsets_m * np.exp(1j * rows["yaw_rad"][row])
        ).ravel()
        expected_m = Bumpy().ground("episode").heights_at(points_m.real, points_m.imag) - rows["pos_z_m"][row]
        assert np.ptp(expected_m) > 0.005
        assert rows["terrain_patch_m"][row].ravel() == pytest.approx(expected_m, abs=1e-5)
    frictions = [values for name, values in rows.items() if name.startswith("terrain_friction_")]
    assert np.array(frictions) == pytest.approx(np.full((4 if collector == "hmmwv" else 10, len(frictions[0])), 0.6))


@pytest.mark.slow
def test_on_soil_the_patch_has_ruts_behind_the_wheels():
    patch = {"length_m": 12, "width_m": 4, "resolution_m": 0.1}
    env = make_env(
        "hmmwv",
        "terrain=crm",
        "resolution=coarse",
        "soil=sand",
        ALL,
        scene={"patch": patch},
        observe=["terrain_patch_m"],
    )
    heights_m = env.reset(seed=0, options={"start": {"yaw_rad": 1, "speed_mps": 3}})[0]["terrain_patch_m"]
    depths_m = heights_m[-1, 0] - heights_m
    assert np.abs(depths_m[100:]).max() < 0.005
    behind_m = depths_m[22:35].mean(axis=0)
    assert min(behind_m[9:13].max(), behind_m[27:31].max()) > 0.02 > np.abs(behind_m[[0, 19, 20, 39]]).max()


@pytest.mark.slow
def test_the_tools_take_them(tmp_path):
    data, release = tmp_path / "data", tmp_path / "release"
    [episode, *_] = collect("hmmwv", ALL, "terrain=bumpy", "driver=short", episodes=6, out=data)
    patches_m = episode.numpy(["terrain_patch_m"])
    assert np.array_equal(patches_m, np.reshape(episode.table()["terrain_patch_m"].to_pylist(), (episode.rows, 256)))
    tool("release", data, "--out", release)
    assert open_dataset(release).windows(4, ["gear", "terrain_patch_m"])[0].shape == (4, 257)
    assert tool_json("verify", release)["ok"]
    tool("replay", release, episode.id)
    tool("report", data)
    tool("cache", data, "--out", tmp_path / "cache", "--state", "terrain_patch_m,gear")
    states, described = np.load(tmp_path / "cache/train_states.npy"), read_json(tmp_path / "cache/metadata.json")
    assert (states.shape[1], described["state_fields"][-2:]) == (257, ["terrain_patch_m_15_15", "gear"])
    assert set(states[:, -1]) <= {1, 2, 3}
    tool("rehydrate", release, "--out", tmp_path / "trees")
    with next((tmp_path / "trees").rglob(f"{episode.id}.csv")).open() as file:
        row = next(csv.DictReader(file))
    assert (row["gear"], np.float32(row["terrain_patch_m_1_2"])) == ("1", patches_m[0, 18])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("hmmwv channels=[gearbox]", "powertrain"),
        ("arm channels=[terrain]", "channels"),
        ("hmmwv scene.patch.length_m=4", r"add channels=\[terrain\]"),
        ("hmmwv channels=[terrain] scene.patch.resolution_m=0.3", "whole multiple"),
        ("hmmwv channels=[terrain] scene.patch.resolution_m=0.01", "points"),
    ],
)
def test_a_bad_channel_is_refused(command, words):
    with pytest.raises(ValueError, match=words):
        simulate(*command.split())


@dataclasses.dataclass(frozen=True)
class Odometer(Channel):
    """A channel with a state of its own, and an array in each row."""

    HOLDS_BETWEEN_ROWS = True

    def fields(self):
        return [field("rows_and_sum_mps", shape=(2,))]

    def reader(self, episode_id):
        return OdometerReader()


class OdometerReader(Reader):
    so_far = np.zeros(2)

    def read(self, rows, world):
        sums = np.vstack([self.so_far, np.column_stack([np.ones(len(rows["speed_mps"])), rows["speed_mps"]])]).cumsum(
            0
        )[1:]
        self.so_far = sums[-1]
        return {"rows_and_sum_mps": sums}


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
def test_a_new_channel_is_stored_observed_and_restored_with_any_vehicle(collector):
    plain, chosen = Collection(compose(collector, [])).scene, scenario(throttle=constant(0.6))
    scene = dataclasses.replace(plain, channels=(Odometer(),))
    columns = scene.simulate(chosen, lambda _: None).columns
    counts, sums_mps = np.array(columns.pop("rows_and_sum_mps").to_pylist()).T
    assert counts.tolist() == list(range(1, len(counts) + 1))
    assert sums_mps == pytest.approx(columns["speed_mps"].cumsum(), rel=1e-5, abs=1e-6)
    np.testing.assert_equal(columns, plain.simulate(chosen, lambda _: None).columns)

    world, push = scene.start(chosen, lambda _: None), np.tile([0, 0.6, 0], (5 * scene.simulation.steps_per_row, 1))
    world.advance(push)
    saved = world.snapshot()
    for _ in range(2):
        world.restore(saved)
        world.advance(push)
        world.catch_up()
        assert world.value("rows_and_sum_mps").tolist() == [11, sums_mps[10]]
