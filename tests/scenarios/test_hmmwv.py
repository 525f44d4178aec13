"""The HMMWV against statics, Newton's laws and its own symmetry."""

import math

import numpy as np
import pytest

from scenarios import Core, Simulation
from scenarios.multibody import chrono_stepper
from scenarios.multibody.installation import native_module
from scenarios.vehicles.wheeled.columns import TIRES
from scenarios.vehicles.wheeled.files.hmmwv_overlay import hmmwv_parts
from scenarios.vehicles.wheeled.files.parts import Build
from scenarios.vehicles.wheeled.model import Model
from scenarios.vehicles.wheeled.settings import Hmmwv
from terrain import Bumpy, Flat, Heightmap
from tests.support import constant, linear, scenario

MASS_KG = 2573.1
WEIGHT_N = MASS_KG * 9.81


def simulate(duration_s, terrain=None, engine=None, step_s=0.001, record_s=0.01, physics="corrected", **driver):
    scene = Hmmwv(terrain or Flat(), engine or Core(), Simulation(step_s, record_s, 0.01), physics=physics).composed()
    return scene.simulate(scenario(duration_s=duration_s, **driver), lambda _: None)


def drive(*arguments, **settings):
    episode = simulate(*arguments, **settings)
    assert episode.end_reason == "time_limit"
    return episode.columns


def tires(rows, suffix):
    return np.array([rows[f"{tire}_{suffix}"] for tire in TIRES])


def ramp(tmp_path, grade, length_m=400.0):
    """Uphill along +x, and high above sea level."""
    np.save(tmp_path / "ramp.npy", 1500 + grade * length_m * np.array([[-0.5, 0.5]] * 2))
    return Heightmap(str(tmp_path / "ramp.npy"), length_m)


def test_it_has_chronos_bodies_and_mass():
    # The twentieth body of Chrono's system is the ground.
    bodies = Model(hmmwv_parts(published=False), Build()).bodies
    assert (len(bodies), sum(body.GetMass() for body in bodies)) == (19, pytest.approx(MASS_KG, abs=0.05))


def test_static_tire_loads_sum_to_the_weight_from_the_first_row():
    assert tires(drive(2), "force_world_z_n").sum(axis=0) == pytest.approx(WEIGHT_N, rel=5e-4)


@pytest.mark.parametrize("grade", [0.0, 0.2])
def test_a_braked_vehicle_stands_still(tmp_path, grade):
    rows = drive(13, ramp(tmp_path, grade), braking=constant(0.6))
    assert rows["pos_z_m"] == pytest.approx(1500.58, abs=0.03)
    assert rows["pitch_rad"] == pytest.approx(-math.atan(grade), abs=0.02)
    assert np.ptp([rows["pos_x_m"][300:], rows["pos_y_m"][300:]], axis=1).max() < 1e-4
    assert np.abs(np.diff(tires(rows, "force_wheel_fx_n")[:, 300:])).max() < 1


def test_it_stays_put_after_braking_to_a_stop():
    rows = drive(20, throttle=linear((4, 0.5), (4.1, 0)), braking=linear((4, 0), (4.5, 0.5)))
    assert rows["speed_mps"].max() > 8
    assert np.ptp(rows["pos_x_m"][1000:]) < 1e-3
    assert np.abs(tires(rows, "spindle_omega_radps")[:, 1000:]).max() < 1e-3


@pytest.mark.parametrize(("physics", "tolerance"), [("published", 0.03), ("corrected", 0.005)])
def test_left_and_right_turns_mirror(physics, tolerance):
    left, right = (
        drive(10, physics=physics, steering=linear((3, 0), (4, peak)), throttle=constant(0.3)) for peak in (0.3, -0.3)
    )
    assert left["yaw_rate_radps"][-1] > 0.3
    for column, sign in (("yaw_rate_radps", -1), ("pos_y_m", -1), ("acc_body_y_mps2", -1), ("speed_mps", 1)):
        assert np.linalg.norm(right[column] - sign * left[column]) < tolerance * np.linalg.norm(left[column]), column


def test_the_sidecar_shows_when_chronos_idler_joint_opens():
    hard_right = {"steering": linear((1, 0), (2, -1)), "throttle": constant(0.3)}
    published, exact = (simulate(12, physics=each, **hard_right) for each in ("published", "corrected"))
    assert published.notes["steering_idler_gap_m"] > 0.02
    assert exact.notes["steering_idler_gap_m"] < 1e-4


@pytest.mark.parametrize("physics", ["published", "corrected"])
@pytest.mark.parametrize("step_s", [0.001, 0.002, 0.005])
def test_tire_forces_do_not_flip_from_step_to_step(step_s, physics):
    """Up through the speeds at which the published wheel spin is unstable, and down again to rest."""
    pedals = {"throttle": linear((8, 0.25), (8.4, 0)), "braking": linear((9, 0), (9.5, 0.15))}
    rows = drive(16, step_s=step_s, record_s=step_s, physics=physics, **pedals)
    assert (rows["speed_mps"].max(), rows["speed_mps"][-1]) == (pytest.approx(8.3, abs=0.3), pytest.approx(0, abs=0.01))
    for change_n in np.diff(tires(rows, "force_wheel_fx_n")):
        reverses = (change_n[1:] * change_n[:-1] < 0) & (np.minimum(abs(change_n[1:]), abs(change_n[:-1])) > 20)
        # An instant shift is one spike. An instability reverses at every step.
        # At the longest step, the end of one downshift rings once more, by 90 N.
        in_a_row = 3 if step_s == 0.005 else 2
        assert np.convolve(reverses, np.ones(in_a_row)).max() < in_a_row


def test_the_recorded_tire_forces_account_for_the_momentum():
    rows = drive(8, record_s=0.001, throttle=constant(0.4), steering=linear((3, 0), (4, 0.1)))
    for axis in "xy":
        impulse_ns = tires(rows, f"force_world_{axis}_n")[:, :-1].sum() * 0.001
        assert impulse_ns == pytest.approx(MASS_KG * rows[f"vel_world_{axis}_mps"][-1], rel=0.01)


def test_locked_wheels_slide_at_the_tires_sliding_friction():
    # TMeasy's sliding force is 0.46 of the load on its test surface, whose friction is 0.8.
    rows = drive(9, Flat(0.4), throttle=linear((7, 0.6), (7.1, 0)), braking=linear((7, 0), (7.1, 1)))
    assert np.abs(tires(rows, "spindle_omega_radps")[:, 800:]).max() < 0.05
    assert rows["acc_body_x_mps2"][800:].mean() == pytest.approx(-0.4 / 0.8 * 0.47 * 9.81, rel=0.03)


def test_bumpy_ground_gives_no_spikes():
    rows = drive(16, Bumpy(), throttle=constant(0.45))
    assert np.ptp(rows["pos_z_m"]) > 0.1
    assert np.abs(tires(rows, "camber_angle_rad")).max() < 0.08
    assert tires(rows, "force_world_z_n").max() < 10_000


def test_the_keep_in_guard_ends_an_episode(tmp_path):
    episode = simulate(30, ramp(tmp_path, 0.0, length_m=60.0), throttle=constant(0.5))
    assert (episode.end_reason, episode.notes["terminated_out_of_bounds"]) == ("out_of_bounds", True)
    assert 26.8 < episode.columns["pos_x_m"][-1] <= 27
    assert 0 < episode.notes["truncated_duration_s"] - episode.columns["time_s"][-1] < 0.0101


def test_flat_ground_has_no_edge():
    rows = drive(40, step_s=0.005, throttle=constant(1))
    assert rows["pos_x_m"][-1] > 600


def test_a_rollover_ends_an_episode():
    episode = simulate(20, Flat(2.0), throttle=constant(1), steering=linear((12, 0), (12.3, 0.6)))
    assert episode.end_reason == "rollover"
    assert 0.9 < abs(episode.columns["roll_rad"][-1]) < math.radians(61)


@pytest.mark.skipif(not native_module(), reason="the direct solver is not built")
@pytest.mark.slow
def test_the_direct_solver_agrees_with_chronos_own_through_plain_pychrono(monkeypatch):
    driver = {"throttle": constant(1), "steering": linear((0.5, 0), (1, 0.5)), "braking": linear((1.8, 0), (2, 1))}
    direct = drive(2.5, engine=Core("direct"), step_s=0.002, **driver)
    monkeypatch.setattr(chrono_stepper, "native_module", lambda: None)
    plain = drive(2.5, engine=Core("sparse_lu"), step_s=0.002, **driver)
    assert direct["speed_mps"].max() > 5  # past the first gear shift
    for column in ("pos_x_m", "yaw_rad", "acc_body_z_mps2", "tire_fl_force_wheel_fx_n", "tire_rr_spindle_omega_radps"):
        assert plain[column] == pytest.approx(direct[column], abs=1e-6 * np.abs(direct[column]).max())
