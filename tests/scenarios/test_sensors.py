from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect_base.quaternions import rotated
from collect_base.records import column_names
from collectors import simulate
from scenarios.channels.sensors import Encoders, Gnss, Imu, VehicleSensors
from scenarios.vehicles.columns import ChassisRow
from tests.support import linear, scenario

TURN = scenario(duration_s=8.0, throttle=linear((0.5, 0), (1.5, 0.4)), steering=linear((3, 0), (4, 0.4)))


def readers_of(sensors, episode_id="a", spins=None, step_s=0.01):
    return [channel.reader(episode_id) for channel in sensors.channels(spins, step_s)]


def read_by(readers, rows):
    return {name: values for reader in readers for name, values in reader.read(rows, None).items()}


def read(rows, step_s=0.01, episode_id="a", **sensors):
    at_rest = dict.fromkeys(column_names(ChassisRow), np.zeros(rows)) | {"quat_e0": np.ones(rows)}
    return read_by(readers_of(VehicleSensors(**sensors), episode_id, {}, step_s), at_rest)


def allan_variance(values, cluster):
    means = values[: len(values) // cluster * cluster].reshape(-1, cluster).mean(axis=1)
    return np.mean(np.diff(means) ** 2) / 2


def stacked(columns, pattern, axes="xyz"):
    return np.column_stack([columns[pattern.format(axis)] for axis in axes]).astype(float)


@pytest.mark.parametrize("step_s", [0.01, 0.02])
def test_the_imus_allan_variance_is_that_of_its_parameters(step_s):
    imu = Imu(
        accel_noise_mps2_rthz=2e-3, accel_walk_mps2_rts=4e-3, gyro_noise_radps_rthz=2e-4, gyro_walk_radps_rts=1e-4
    )
    columns = read(400_000, step_s, imu=imu)
    for pattern, noise, walk in (("imu_accel_{}_mps2", 2e-3, 4e-3), ("imu_gyro_{}_radps", 2e-4, 1e-4)):
        for cluster in (1, 10, 100, 1000):
            found = np.mean([allan_variance(axis, cluster) for axis in stacked(columns, pattern).T])
            tau_s = cluster * step_s
            assert found == pytest.approx(noise**2 / tau_s + walk**2 * tau_s / 3, rel=0.12)


def test_the_imu_has_a_bias_for_each_episode_and_saturates():
    starts = np.array(
        [read(1, episode_id=str(k), imu=Imu(gyro_bias_radps=0.01))["imu_gyro_x_radps"][0] for k in range(400)]
    )
    assert starts.std() == pytest.approx(0.01, rel=0.1)
    assert read(3, imu=Imu(accel_range_mps2=5))["imu_accel_z_mps2"].tolist() == [5] * 3


@pytest.mark.slow
def test_the_gnss_error_is_correlated_and_fixes_drop_out():
    gnss = Gnss(rate_hz=5, horizontal_std_m=1.5, vertical_std_m=3, correlation_s=2)
    errors_m = stacked(read(400_000, 0.1, gnss=gnss), "gnss_{}_m")
    assert np.array_equal(errors_m[::2], errors_m[1::2])
    assert errors_m.std(axis=0) == pytest.approx([1.5, 1.5, 3], rel=0.03)
    assert np.corrcoef(errors_m[20:, 0], errors_m[:-20, 0])[0, 1] == pytest.approx(np.exp(-1), abs=0.02)

    columns = read(200_000, 0.1, gnss=Gnss(rate_hz=10, horizontal_std_m=1, dropout_share=0.2, dropout_s=3))
    lost = columns["gnss_age_s"] > 0
    assert lost.mean() == pytest.approx(0.2, abs=0.02)
    assert 0.1 * lost.sum() / (np.diff(lost.astype(int)) == 1).sum() == pytest.approx(3, rel=0.1)
    assert np.array_equal(np.diff(columns["gnss_x_m"]) == 0, lost[1:])


def test_each_sensor_has_a_stream_of_its_own():
    imu = Imu(gyro_noise_radps_rthz=1)
    alone = read(50, imu=imu)["imu_gyro_x_radps"]
    assert np.array_equal(read(80, imu=imu, gnss=Gnss(horizontal_std_m=1))["imu_gyro_x_radps"][:50], alone)
    assert not np.isin(read(50, imu=imu, seed=1)["imu_gyro_x_radps"], alone).any()


@given(st.lists(st.integers(1, 1500), min_size=2, max_size=5))
def test_sensors_give_the_same_however_the_rows_are_cut(lengths):
    names = [*column_names(ChassisRow), "spin"]
    rows = dict(zip(names, np.random.default_rng(0).normal(size=(len(names), sum(lengths))), strict=True))
    imu = Imu(accel_noise_mps2_rthz=1, gyro_bias_radps=1, gyro_walk_radps_rts=1)
    sensors = VehicleSensors(imu, Gnss(horizontal_std_m=1, velocity_std_mps=1, dropout_share=0.3), Encoders())
    at_once, in_parts = (readers_of(sensors, spins={"wheel": "spin"}) for _ in range(2))
    parts = [
        read_by(in_parts, {name: values[first:stop] for name, values in rows.items()})
        for first, stop in pairwise(np.cumsum([0, *lengths]))
    ]
    for name, whole in read_by(at_once, rows).items():
        assert np.array_equal(np.concatenate([part[name] for part in parts]), whole), name


@pytest.mark.parametrize(("collector", "step_s"), [("hmmwv", 0.01), ("m113", 0.02)])
def test_ideal_sensors_agree_with_the_motion(collector, step_s):
    mount = "[1.5,0.5,1]"
    ideal = [f"sensors.imu.{key}=0" for key in vars(Imu()) if "range" not in key and key != "mount_m"]
    ideal += [
        f"sensors.gnss.{key}=0" for key in ("horizontal_std_m", "vertical_std_m", "velocity_std_mps", "dropout_share")
    ]
    ideal += [f"sensors.imu.mount_m={mount}", f"sensors.gnss.mount_m={mount}", f"sensors.gnss.rate_hz={1 / step_s}"]
    table, plain = (simulate(collector, *each, scenario=TURN).table for each in (["sensors=consumer", *ideal], []))
    assert table.select(range(plain.num_columns)).equals(plain)

    columns = {name: table[name].to_numpy() for name in table.column_names[6:]}
    force_mps2 = rotated(stacked(columns, "quat_e{}", range(4)), stacked(columns, "imu_accel_{}_mps2"))
    velocity_mps = stacked(columns, "gnss_vel_{}_mps")
    assert np.abs(velocity_mps - stacked(columns, "vel_world_{}_mps")).max() > 0.1  # the lever arm matters
    assert step_s * (force_mps2 - (0, 0, 9.81)).cumsum(axis=0) == pytest.approx(velocity_mps, abs=0.005)
    assert force_mps2[:40] == pytest.approx(np.tile([0, 0, 9.81], (40, 1)), abs=0.2)
    assert np.gradient(stacked(columns, "gnss_{}_m"), step_s, axis=0) == pytest.approx(velocity_mps, abs=0.05)
    assert np.array_equal(columns["imu_gyro_z_radps"], columns["yaw_rate_radps"])

    name, spin = (
        ("rl", "tire_rl_spindle_omega_radps") if collector == "hmmwv" else ("left", "left_sprocket_speed_radps")
    )
    counts = columns[f"encoder_{name}_rad"] / (2 * np.pi / 96)
    assert counts == pytest.approx(counts.round(), abs=1e-3)
    assert counts[-1] == pytest.approx(np.trapezoid(columns[spin], dx=step_s) * 96 / (2 * np.pi), abs=0.51)


@pytest.mark.parametrize(
    ("collector", "overrides"),
    [("arm", "driver.max_steps=20"), ("tabletop", "cameras=none driver.frames_range=[20,20] driver.settling_frames=0")],
)
def test_joint_encoders_quantise_the_true_angle(collector, overrides):
    table = simulate(collector, "+sensors=consumer", *overrides.split()).table
    errors = (table["encoder_joint_2_rad"].to_numpy() - table["q_2"].to_numpy()) / (2 * np.pi / 4096)
    assert 0.2 < np.abs(errors).max() <= 0.501


def test_a_rate_that_the_rows_cannot_show_is_refused():
    with pytest.raises(ValueError, match="should divide the rows' rate of 100 Hz"):
        simulate("hmmwv", "sensors=survey", "sensors.gnss.rate_hz=7")
