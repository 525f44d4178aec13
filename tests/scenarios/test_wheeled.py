"""Vehicles from Chrono's files, against Chrono's traces, closed forms, and other ways to say the same thing."""

import json
import math
import runpy

import numpy as np
import pytest

from collect_base.units import GRAVITY_MPS2
from collectors import make_env, simulate
from drivers import Command, Policy
from scenarios.vehicles.wheeled.step.stages import take_steps
from tests.scenarios.wheeled_rigs import CHASSIS, MASSES_KG, TIRE, WISHBONE, drive, edited, loads_n, variant
from tests.support import REFERENCE, constant, linear, needs_reference, needs_vehicle_module, scenario

every_vehicle = pytest.mark.parametrize("vehicle", MASSES_KG)
PARKED = scenario(duration_s=1.0, braking=constant(1))
SWERVE = scenario(duration_s=2.0, steering=linear((0, 0), (0.3, 0.25)), braking=linear((1.2, 0), (1.4, 0.3)))
SWERVE |= {"start": {"speed_mps": 5.0}}


@every_vehicle
def test_its_tires_carry_chronos_mass(vehicle):
    assert loads_n(drive(vehicle, PARKED))[:, 50:].sum(axis=0) / GRAVITY_MPS2 == pytest.approx(
        MASSES_KG[vehicle], abs=0.2
    )


def test_the_gator_runs_straight_and_pulls_to_the_right_only_as_published():
    flat_out = scenario(duration_s=10.0, throttle=constant(1))
    assert abs(drive("gator", flat_out)["yaw_rad"][-1]) < 1e-3
    assert drive("gator", flat_out, "physics=published")["yaw_rate_radps"][-1] < -0.02


@every_vehicle
def test_brakes_hold_on_a_slope(vehicle):
    slope = "terrain=slope", "terrain.slope_deg=12"
    held, free = (drive(vehicle, scenario(duration_s=5.0, braking=constant(each)), *slope) for each in (1, 0))
    moved_m, rolled_m = (math.hypot(*(np.ptp(rows[f"pos_{axis}_m"][300:]) for axis in "xy")) for rows in (held, free))
    assert moved_m < 0.01 < 1 < rolled_m


def test_the_gator_tops_out_at_its_engines_speed_without_chatter():
    every_step = "simulation.record_step_s=0.001", "channels=[powertrain]"
    rows = drive("gator", scenario(duration_s=6.0, throttle=constant(1)), *every_step)
    assert rows["engine_speed_radps"][-500:] == pytest.approx(360, rel=0.002)
    assert 7.6 < rows["speed_mps"][-1] < 360 * 0.07 * 0.3175
    assert np.abs(np.diff(rows["tire_rl_force_wheel_fx_n"][-500:])).max() < 1
    assert (rows["engine_speed_radps"] * rows["engine_torque_nm"]).max() == pytest.approx(14_000)


@every_vehicle
def test_the_largest_step_is_stable(vehicle):
    short, long = (drive(vehicle, SWERVE, f"simulation.step_size_s={step_s}") for step_s in (0.001, 0.002))
    assert long["yaw_rate_radps"] == pytest.approx(short["yaw_rate_radps"], abs=0.02)
    assert loads_n(long).mean(axis=1) == pytest.approx(loads_n(short).mean(axis=1), rel=0.02)


def test_all_vehicles_share_one_compiled_kernel():
    simulate("hmmwv", scenario=PARKED)
    compiled = len(take_steps.signatures)
    for vehicle in MASSES_KG:
        drive(vehicle, PARKED, "scene.reverse=true")
    assert len(take_steps.signatures) == compiled


def test_the_hmmwv_is_the_same_in_both_collectors():
    assert simulate("wheeled", "vehicle=hmmwv", scenario=SWERVE).table.equals(simulate("hmmwv", scenario=SWERVE).table)


def measured(**vertical):
    """The parameters that Chrono estimates for a car tire whose nominal load is 3,580.65 N, which is index 97."""
    load_n = 730 * GRAVITY_MPS2 / 2

    def curves(axis, slopes, peaks, sliding, at_peak, at_sliding):
        forces = f"Initial Slopes dF{axis}/ds{axis} [N]", f"Maximum F{axis} Load [N]", f"Sliding F{axis} Load [N]"
        return {
            key: [load_n * a, 2 * load_n * b] for key, (a, b) in zip(forces, (slopes, peaks, sliding), strict=True)
        } | {
            f"Slip s{axis} at Maximum F{axis}": at_peak,
            f"Slip s{axis} where sliding begins": at_sliding,
        }

    return {
        "Vertical": {"Nominal Vertical Force [N]": load_n, "Tire Vertical Damping [Ns/m]": 2291.8, **vertical},
        "Longitudinal": curves(
            "x", (18.3741, 19.4669), (1.1292, 1.0896), (0.80149, 0.76917), [0.13913] * 2, [0.66667] * 2
        ),
        "Lateral": curves(
            "y", (15.9826, 12.8509), (1.0009, 0.91367), (0.8336, 0.77336), [0.14852, 0.18504], [0.96524, 1.0714]
        ),
        "Aligning": {
            "Normalized Trail at Zero Slip sy": [0.178, 0.19],
            "Slip sy where Trail Changes Sign": [0.16337, 0.20355],
            "Slip sy where Trail Tends to Zero": [0.96524, 1.0714],
        },
    }


_PARABOLA = [[at_m, 2e5 * at_m + 4e6 * at_m**2] for at_m in (0, 0.01, 0.02, 0.04)]


@pytest.mark.parametrize(
    ("changes", "force_n"),
    [
        ({"Load Index": 100}, lambda at_m: 800 * GRAVITY_MPS2 * at_m / (0.16 * 0.098)),
        ({"Load Index": None}, lambda at_m: 10_000 * at_m / (0.16 * 0.098)),
        ({"Parameters": measured(**{"Vertical Tire Stiffness [N/m]": 3e5})}, lambda at_m: 3e5 * at_m),
        ({"Parameters": measured(**{"Tire Spring Curve Data": _PARABOLA})}, lambda at_m: 2e5 * at_m + 4e6 * at_m**2),
    ],
)
def test_each_way_to_give_a_tire_sets_its_stiffness(changes, force_n, tmp_path):
    rows = drive("sedan", PARKED, f"vehicle.rear_tire={edited(tmp_path, TIRE, changes)}")
    assert rows["tire_rl_force_world_z_n"][-1] == pytest.approx(force_n(rows["tire_rl_deflection_m"][-1]), rel=2e-3)
    front_n = 730 * GRAVITY_MPS2 * rows["tire_fl_deflection_m"][-1] / (0.16 * 0.098)
    assert rows["tire_fl_force_world_z_n"][-1] == pytest.approx(front_n, rel=2e-3)


def assert_same_motion(first, second):
    for name in ("pos_y_m", "pos_z_m", "roll_rad", "pitch_rad", "tire_fl_force_wheel_fy_n"):
        assert first[name] == pytest.approx(second[name], abs=1e-3 * np.abs(second[name]).max()), name


def test_a_tires_full_parameters_give_what_its_load_index_does(tmp_path):
    full = {"Parameters": measured(**{"Vertical Tire Stiffness [N/m]": 730 * GRAVITY_MPS2 / (0.16 * 0.098)})}
    assert_same_motion(drive("sedan", SWERVE, f"vehicle.tire={edited(tmp_path, TIRE, full)}"), drive("sedan", SWERVE))


def _component(mass_kg, z_m, moments, void=False, orientation=(1, 0, 0, 0)):
    frame = {"Location": [0, 0, z_m], "Orientation": orientation}
    return {
        "Centroidal Frame": frame,
        "Mass": mass_kg,
        "Moments of Inertia": moments,
        "Products of Inertia": [0] * 3,
        "Void": void,
    }


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (
            WISHBONE,
            {
                "Spring / Spring Curve Data": [[0.2, 1e5], [-0.2, -1e5]],
                "Shock / Damping Curve Data": [[-9, -9e4], [9, 9e4]],
            },
        ),
        (WISHBONE, {"Spring / Free Length": 0.5, "Spring / Preload": 5000}),
        (WISHBONE, {"Spring / Damping Coefficient": 4000, "Shock / Damping Coefficient": 6000}),
        # Both are in one place. The map is a tenth of the spring and all of the shock, and has to be extended.
        (
            WISHBONE,
            {
                "Spring / Spring Coefficient": 4.5e5,
                "Shock / Deformation": [0.51, 0.52],
                "Shock / Map Data": [[-0.001, -10, 490], [0.002, 20, 520]],
            },
        ),
        (
            CHASSIS,
            {
                "Components": [
                    _component(825, 0.3, [113.15, 473.8, 536.75]),
                    _component(825, 0.1, [473.8, 113.15, 536.75], orientation=(1, 0, 0, 1)),
                    _component(100, 0.2, [20, 20, 20], void=True),
                ]
            },
        ),
    ],
)
def test_another_way_to_say_the_same_gives_the_same_motion(name, changes, tmp_path):
    changed, unchanged = (variant(tmp_path / at, name, each) for at, each in (("changed", changes), ("same", {})))
    assert_same_motion(drive("sedan", SWERVE, changed), drive("sedan", SWERVE, unchanged))


@pytest.mark.slow
def test_tie_rods_with_mass_add_it_and_steer_alike(tmp_path):
    own = variant(tmp_path, WISHBONE, {"Tierod / Mass": 0.5, "Tierod / Inertia": [0.005, 0.005, 0.001]})
    assert loads_n(drive("sedan", PARKED, own))[:, -1].sum() / GRAVITY_MPS2 == pytest.approx(1673.3, abs=0.2)
    assert drive("sedan", SWERVE, own)["yaw_rad"][-1] == pytest.approx(drive("sedan", SWERVE)["yaw_rad"][-1], rel=0.01)


@pytest.mark.slow
def test_toe_turns_the_wheels_in_and_camber_leans_them_out(tmp_path):
    own = variant(tmp_path, WISHBONE, {"Toe Angle (deg)": 1, "Camber Angle (deg)": 2})
    plain, changed = (drive("sedan", PARKED, "channels=[suspension]", *each) for each in ([], [own]))
    for name, angle_deg in {
        "suspension_fl_steer_rad": -1,
        "suspension_fr_steer_rad": 1,
        "tire_rl_camber_angle_rad": -2,
    }.items():
        assert math.degrees(changed[name][0] - plain[name][0]) == pytest.approx(angle_deg, abs=0.1)


@pytest.mark.slow
def test_an_anti_roll_bar_with_a_stiff_damper_cuts_roll_and_stays_smooth():
    def turn(name):
        files = f"vehicle.file=generic/vehicle/Vehicle_{name}.json", "vehicle.tire=hmmwv/tire/HMMWV_TMeasyTire.json"
        chosen = scenario(duration_s=3.0, steering=linear((0, 0), (0.5, 0.3))) | {"start": {"speed_mps": 8.0}}
        return drive("sedan", chosen, *files, "simulation.record_step_s=0.001")

    without, with_bar = turn("DoubleWishbones"), turn("DoubleWishbones_ARB")
    roll, cut_roll = (rows["roll_rad"][-1] / rows["acc_body_y_mps2"][-1] for rows in (without, with_bar))
    assert 0 < cut_roll < 0.97 * roll
    assert np.abs(np.diff(loads_n(with_bar)[:, -500:], 2)).max() < 1


@pytest.mark.parametrize("vehicle", [*MASSES_KG, "hmmwv"])
def test_it_stops_before_it_reverses_and_then_turns_the_other_way(vehicle):
    pedal = {"kind": "hold", "points": [[0, 0.5], [0.5, -0.5], [2.5, 0.3]]}
    chosen = scenario(duration_s=6.0, steering=constant(0.2), pedal=pedal, reverse=constant(1)) | {
        "start": {"speed_mps": 4}
    }
    rows = drive(vehicle, chosen, "scene.reverse=true", "channels=[powertrain]")
    assert set(rows["driver_reverse"]) == {1}
    assert rows["gear"][:50].min() >= 1
    assert rows["speed_mps"][50] < 4.2
    assert rows["gear"][-1] == -1
    assert rows["speed_mps"][-1] < -1.5
    assert rows["engine_speed_radps"][-1] > 0
    forwards, backwards = (rows["yaw_rate_radps"][row] / rows["speed_mps"][row] for row in (50, -1))
    assert backwards == pytest.approx(forwards, rel=0.4)


class Shuttle(Policy):
    def controller(self, rng, limits_m):
        return lambda seen: Command(throttle=0.5).in_reverse() if seen.time_s < 1 else Command(throttle=0.5)


def test_a_policy_and_an_agent_can_reverse():
    table, _ = simulate("wheeled", "vehicle=gator", "scene.reverse=true", driver=Shuttle(duration_s=2.0))
    assert table["driver_reverse"].to_pylist() == [1] * 100 + [0] * 101
    env = make_env("wheeled", "vehicle=gator", "scene.reverse=true", observe=["speed_mps"])
    env.reset(seed=0)
    for _ in range(20):
        seen, *_ = env.step([0, 0.5, 0, 1])
    assert env.action_space.shape == (4,)
    assert seen["speed_mps"] == table["speed_mps"][100].as_py() < -1


@every_vehicle
def test_waypoints_suit_the_vehicle(vehicle):
    table, notes = simulate(
        "wheeled", f"vehicle={vehicle}", "terrain=bumpy", "terrain.map_count=1", "driver.duration_s=30"
    )
    speeds_mps, throttle = table["speed_mps"].to_numpy(), table["driver_throttle"].to_numpy()
    assert notes["end_reason"] == "time_limit"
    assert speeds_mps.mean() > 1.5
    assert speeds_mps.max() < (7.8 if vehicle == "gator" else 17)
    assert throttle.mean() < 0.6


def test_a_payload_is_placed_from_the_centre_of_mass():
    rows, bare = drive("patrol", PARKED, "scene.payload_kg=300"), drive("patrol", PARKED)
    added_n = (loads_n(rows) - loads_n(bare))[:, -1] / (300 * GRAVITY_MPS2)
    # The chassis's centre is 1.505 m behind the front axle, and the wheelbase 3.269 m.
    assert (added_n.sum(), added_n[2:].sum()) == pytest.approx((1, 1.505 / 3.269), abs=0.01)


@pytest.mark.slow
def test_soil_carries_it_and_it_drives_off():
    chosen = scenario(duration_s=1.5, throttle=linear((0.4, 0), (0.6, 0.6)))
    rows = drive("gator", chosen, "terrain=crm", "resolution=coarse")
    assert loads_n(rows)[:, :40].sum(axis=0).mean() == pytest.approx(MASSES_KG["gator"] * GRAVITY_MPS2, rel=0.05)
    assert rows["speed_mps"][-1] > 0.5


@needs_vehicle_module
@every_vehicle
def test_chronos_own_vehicle_moves_alike(vehicle):
    chosen = scenario(duration_s=6.0, warmup_s=2.5, throttle=linear((2.5, 0), (3.5, 0.3)))
    theirs, ours = drive(vehicle, chosen, "engine=chrono_vehicle"), drive(vehicle, chosen, "physics=published")
    assert theirs["speed_mps"] == pytest.approx(ours["speed_mps"], abs=0.3)
    assert loads_n(theirs).sum(axis=0).mean() == pytest.approx(MASSES_KG[vehicle] * GRAVITY_MPS2, rel=0.01)


_AUDI = [f"audi/json/audi_{name}" for name in ("EngineSimpleMap", "AutomaticTransmissionSimpleMap", "TMeasyTire")]
_HMMWV = [
    f"hmmwv/{name}"
    for name in (
        "powertrain/HMMWV_EngineShafts",
        "powertrain/HMMWV_AutomaticTransmissionShafts",
        "tire/HMMWV_TMeasyTire",
    )
]


@needs_reference
@needs_vehicle_module
@pytest.mark.parametrize(
    "files",
    [
        ["audi/json/audi_Vehicle", *_AUDI],
        ["hmmwv/vehicle/HMMWV_Vehicle_4WD", *_HMMWV],
        ["hmmwv/vehicle/HMMWV_Vehicle_mapShock", *_HMMWV],
        ["generic/vehicle/Vehicle_DoubleWishbones_ARB", *_HMMWV],
    ],
    ids=lambda files: files[0],
)
def test_other_files_are_within_the_limits_of_chronos_own_vehicle(files):
    compare, group = runpy.run_path(str(REFERENCE / "compare.py")), REFERENCE / "corrected/sedan"
    keys = [
        f"vehicle.{key}={name}.json"
        for key, name in zip(("file", "engine", "transmission", "tire"), files, strict=True)
    ]
    for chosen in json.loads((group / "scenarios.json").read_text())["scenarios"]:
        ours, theirs = (
            drive("custom", chosen, "terrain.friction=0.8", *keys, model)
            for model in ("physics=published", "engine=chrono_vehicle")
        )
        assert all(
            error <= limit for error, limit in compare["figures"](ours, theirs, compare["rules_of"](group)).values()
        )


@needs_vehicle_module
def test_chronos_own_vehicle_reverses():
    chosen = scenario(duration_s=4.0, throttle=linear((2, 0), (2.5, 0.3)), reverse=constant(1))
    assert drive("patrol", chosen, "engine=chrono_vehicle", "scene.reverse=true")["speed_mps"][-1] < -0.5
