"""What lies between a command and the vehicle: the steering's rate limit, the lags and the delay."""

import math

import numpy as np
import pytest

from collectors import make_env, open_dataset, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from drivers.scenario import DrivingScenario
from scenarios.vehicles.actuation import Actuation
from tests.scenarios.wheeled_rigs import drive
from tests.support import collect, constant, held, linear, scenario, tool

EVERY_STEP = "channels=[actuators]", "simulation.record_step_s=0.001"
SLUGGISH = "scene.steering_lag_s=0.1", "scene.pedal_lag_s=0.2", "scene.command_delay_s=0.15"


@pytest.mark.parametrize("rate_per_s", [1.0, 10.0])
def test_steering_moves_at_its_rate_and_stops_without_overshoot(rate_per_s):
    chosen = scenario(duration_s=2.0, steering=held((0, 0), (0.2, -0.9)))
    rows = drive("hmmwv", chosen, *EVERY_STEP, f"scene.steering_rate_per_s={rate_per_s}")
    applied = rows["applied_steering"]
    assert rows["driver_steering"][200:] == pytest.approx(-0.9)
    assert np.abs(np.diff(applied)).max() == pytest.approx(rate_per_s * 0.001, rel=1e-3)
    assert rows["time_s"][np.argmax(applied < -0.8999)] == pytest.approx(0.2 + 0.9 / rate_per_s + 0.02, abs=0.005)
    assert applied.min() == pytest.approx(-0.9, abs=1e-4)


@pytest.mark.parametrize("recipe", ["hmmwv_flat", "hmmwv_bumpy", "hmmwv_crm"])
def test_no_published_manoeuvre_steers_as_fast_as_the_limit(recipe):
    """Only jumps are faster: where a sine or a chirp stops in mid-swing, or the episode's end cuts a ramp short."""
    for spec in list(Collection(compose("hmmwv", [f"dataset={recipe}"])).specs(0))[:150]:
        driving = DrivingScenario.model_validate(spec.scenario)
        steering = driving.commands(driving.table_times_s(0.01), 0.01)[:-10, 0]
        too_fast = np.abs(np.diff(steering)) > Actuation().steering_rate_per_s * 0.01
        assert too_fast.sum() <= (spec.scenario["driver"]["steering"]["kind"] in ("sine", "chirp"))


@pytest.mark.parametrize(
    ("control", "key"), [("steering", "steering_lag_s"), ("throttle", "pedal_lag_s"), ("braking", "pedal_lag_s")]
)
def test_a_lag_is_of_first_order(control, key):
    rows = drive("hmmwv", scenario(**{control: held((0, 0), (0.1, 0.2))}), *EVERY_STEP, f"scene.{key}=0.25")
    expected = 0.2 * -np.expm1(-(rows["time_s"] - 0.1).clip(0) / 0.25)
    assert rows[f"applied_{control}"] == pytest.approx(expected, abs=0.0015)


def test_a_delay_gives_the_drive_of_later_commands():
    def swerve(late_s):
        steering, throttle = linear((0.3 + late_s, 0), (1 + late_s, 0.4)), held((0, 0), (0.1 + late_s, 0.7))
        return scenario(duration_s=2.0, steering=steering, throttle=throttle)

    delayed, later = drive("hmmwv", swerve(0), "scene.command_delay_s=0.2"), drive("hmmwv", swerve(0.2))
    assert delayed["driver_throttle"][10] > 0 == later["driver_throttle"][10]
    assert delayed["yaw_rad"][-1] > 0.1
    for name in ("pos_x_m", "yaw_rad", "tire_fl_force_wheel_fy_n"):
        assert delayed[name] == pytest.approx(later[name], abs=1e-4 * np.abs(later[name]).max())


def test_the_wheels_follow_the_applied_steering():
    chosen = scenario(steering=constant(0.5)) | {"start": {"speed_mps": 3.0}}
    rows = drive("hmmwv", chosen, "channels=[actuators,suspension]", "scene.steering_lag_s=0.3")
    angle_rad = (rows["suspension_fl_steer_rad"] + rows["suspension_fr_steer_rad"]) / 2
    assert rows["applied_steering"][30] == pytest.approx(0.5 * (1 - 1 / math.e), abs=0.01)
    assert np.corrcoef(angle_rad, rows["applied_steering"])[0, 1] > 0.999


def test_sluggish_pedals_leave_a_start_at_its_speed():
    rows = drive("hmmwv", scenario(duration_s=0.1) | {"start": {"speed_mps": 10.0}}, *SLUGGISH)
    assert rows["speed_mps"][0] == pytest.approx(10, abs=0.05)


def test_a_snapshot_holds_the_commands_that_are_under_way():
    env = make_env("hmmwv", *SLUGGISH, "channels=[actuators]", observe=["applied_steering", "speed_mps"])
    env.reset(seed=0)
    env.step([1, 1, 0])
    saved = env.snapshot()
    first = [env.step([0, 0, 0])[0] for _ in range(3)][-1]
    env.restore(saved)
    assert [env.step([0, 0, 0])[0] for _ in range(3)][-1] == first
    assert first["applied_steering"] > 0.2


def test_the_tracked_vehicle_has_them_too():
    chosen = scenario(throttle=linear((0, 0), (1, 1)))
    table, _ = simulate("m113", "channels=[actuators]", "scene.command_delay_s=0.1", scenario=chosen)
    assert table["applied_throttle"][5:].equals(table["driver_throttle"][:-5])


@pytest.mark.slow
def test_they_can_be_drawn_for_each_episode_and_replayed(tmp_path):
    ranges = {"steering_rate_per_s": (1, 3), "steering_lag_s": (0, 0.2), "pedal_lag_s": (0, 0.2)}
    ranges["command_delay_s"] = 0.05, 0.2
    drawn = (f"scene.{key}={{uniform:[{low},{high}]}}" for key, (low, high) in ranges.items())
    collect(tmp_path, "driver=ou", "driver.duration_s=4", "episodes=3", "channels=[actuators]", *drawn)
    for episode in open_dataset(tmp_path):
        assert all(low <= episode.metadata[f"drawn_scene_{key}"] <= high for key, (low, high) in ranges.items())
        times_s, commanded, applied = episode.numpy(["time_s", "driver_steering", "applied_steering"]).T
        waited_s = times_s[np.argmax(applied != 0)] - times_s[np.argmax(commanded != 0)]
        assert waited_s == pytest.approx(episode.metadata["drawn_scene_command_delay_s"], abs=0.011)
    tool("replay", tmp_path, episode.id)
