"""Laws that hold for any vehicle: the named ones, every file of Chrono's that loads, and the M113."""

import functools
import math

import numpy as np
import pytest

from benchmarks.vehicles import SIMPLE_PARTS, chrono_files
from collect_base.units import AIR_KGPM3, GRAVITY_MPS2
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from scenarios.vehicles.wheeled.files.hmmwv_overlay import FILES
from scenarios.vehicles.wheeled.files.performance import propulsion_of
from tests.scenarios.m113_rig import MASS_KG, SPROCKET_M, tracks
from tests.scenarios.wheeled_rigs import NAMED, largest_spike_mps2, loads_n, tires
from tests.support import constant, linear, scenario

M113 = "m113"
_KEYS = "file", "engine", "transmission", "tire"
_HMMWV = dict(zip(_KEYS, (FILES[0], *SIMPLE_PARTS), strict=True))
_AUDI = "EngineSimpleMap", "AutomaticTransmissionSimpleMap", "TMeasyTire"
_OWN_PARTS = {"audi": {key: f"audi/json/audi_{name}.json" for key, name in zip(_KEYS[1:], _AUDI, strict=True)}}
# How far the body swings on its tires and springs when the limiter cuts in
_SURGE_MPS = 0.25
_NAMED_BY_FOLDER = {"Nissan_Patrol": "patrol", "Polaris": "polaris", "gator": "gator", "sedan": "sedan"}


def files_that_load():
    """A vehicle gets the parts of its own folder or the HMMWV's. Engines, gearboxes and tires go on a HMMWV."""
    templates = {
        "file": ["WheeledVehicle"],
        "engine": ["EngineShafts", "EngineSimple", "EngineSimpleMap"],
        "transmission": ["AutomaticTransmissionShafts", "AutomaticTransmissionSimpleMap"],
        "tire": ["TMeasyTire"],
    }
    for key, name in [(part, file) for part in _KEYS for file in chrono_files(*templates[part])]:
        folder = name.partition("/")[0]
        files = _HMMWV | (_OWN_PARTS.get(folder, {}) if key == "file" else {}) | {key: name}
        if key == "file" and folder in _NAMED_BY_FOLDER:
            own = VehicleFiles(_NAMED_BY_FOLDER[folder]).parts.sheets
            files = {part: sheet.file for part, sheet in own._asdict().items()} | {key: name}
        try:
            VehicleFiles("custom", **files).parts  # noqa: B018
        except ValueError:
            continue
        keys = " ".join(f"vehicle.{part}={file}" for part, file in files.items())
        yield pytest.param(f"vehicle=custom {keys}", id=name, marks=pytest.mark.slow)


@functools.lru_cache(maxsize=2)
def scene_of(overrides):
    if overrides.startswith(M113):
        keys = "channels=[powertrain,contact]", "simulation.step_size_s=0.001", "simulation.record_step_s=0.01"
        return Collection(compose("m113", [*keys, "scene.reverse=true", *overrides.split()[1:]])).scene
    return Collection(compose("wheeled", ["channels=[powertrain]", "scene.reverse=true", *overrides.split()])).scene


def drive(overrides, duration_s, speed_mps=None, **driver):
    start = {"start": {"speed_mps": speed_mps}} if speed_mps else {}
    episode = scene_of(overrides).simulate(scenario(duration_s=duration_s, **driver) | start, lambda _: None)
    assert episode.end_reason == "time_limit"
    assert largest_spike_mps2(episode.columns) < 1
    return {name: np.asarray(values, float) for name, values in episode.columns.items()}


def check_power(vehicle):
    """Hard through the gears, and down again. What flywheels hand on, the engine gave them before."""
    rows = drive(vehicle, 10.0, throttle=linear((0, 0), (1, 1), (6, 1), (6.3, 0)))
    engine_j = np.cumsum(rows["engine_torque_nm"] * rows["engine_speed_radps"]) * 0.01
    at_the_hubs_w = -(tires(rows, "moment_world_y_nm") * tires(rows, "spindle_omega_radps")).sum(axis=0)
    on_the_ground_w = (tires(rows, "force_wheel_fx_n") * tires(rows, "wheel_vx_mps")).sum(axis=0)
    assert rows["pos_x_m"][-1] > 1
    for power_w in (at_the_hubs_w, on_the_ground_w):
        assert (np.cumsum(power_w) * 0.01 <= engine_j + 20).all()


def check_smoothness(vehicle):
    """Rows that are ten steps apart would show an engine that chatters from step to step as a smooth, wrong torque."""
    rows = drive(f"{vehicle} simulation.record_step_s=0.001", 1.5, throttle=linear((0, 0), (1, 1)))
    change_nm = np.diff(rows["engine_torque_nm"])
    flips = (change_nm[1:] * change_nm[:-1] < 0) & (np.minimum(abs(change_nm[1:]), abs(change_nm[:-1])) > 10)
    assert np.convolve(flips, np.ones(10)).max() < 10


def check_coasting(vehicle):
    rows = drive(vehicle, 25.0, 1.5)
    speed_mps, x_m = rows["speed_mps"][50:], rows["pos_x_m"][50:]
    assert (np.abs(speed_mps) - np.minimum.accumulate(np.abs(speed_mps))).max() < 0.02
    stop = np.argmax(speed_mps < 1e-3)
    assert 0 < stop < len(x_m) - 500
    assert np.ptp(x_m[stop:]) < 0.05
    assert np.abs(rows["pos_y_m"]).max() < 0.005 * x_m[-1] + 0.005


def check_mirroring(vehicle):
    speed_mps = 5.0 if vehicle == M113 else min(5.0, scene_of(vehicle).vehicle.parts.handling.top_speed_mps / 2)
    left, right = (
        drive(vehicle, 2.0, speed_mps, steering=linear((0, 0), (0.3, to)), throttle=constant(0.1)) for to in (0.3, -0.3)
    )
    assert abs(left["yaw_rad"][-1]) > 0.01
    assert right["yaw_rad"][-1] == pytest.approx(-left["yaw_rad"][-1], rel=0.01)


def check_top_speed(vehicle, drag_area_m2=20, duration_s=30.0):
    """Either the engine is at its limit, or drag takes all its power. With this much, the fastest get there soon."""
    overrides = f"{vehicle} scene.drag_area_m2={drag_area_m2}"
    parts = scene_of(overrides).vehicle.parts
    rows = drive(overrides, duration_s, throttle=linear((0, 0), (3, 1)))
    assert rows["engine_speed_radps"].max() <= 1.02 * parts.engine.top_speed_radps
    assert rows["speed_mps"].max() <= parts.handling.top_speed_mps + _SURGE_MPS
    # The last 10 s. Against this drag some gearboxes hunt between two gears.
    speed_mps, engine_radps, engine_nm = (
        rows[name][-1000:] for name in ("speed_mps", "engine_speed_radps", "engine_torque_nm")
    )
    weight_n = loads_n(rows)[:, -1000:].sum(axis=0).mean()
    rolling_n = min(corner.tire.rolling_resistance for corner in parts.corners) * weight_n
    resisted_w = ((AIR_KGPM3 * drag_area_m2 * speed_mps**2 / 2 + rolling_n) * speed_mps).mean()
    gained_w = weight_n / GRAVITY_MPS2 * (speed_mps[-1] ** 2 - speed_mps[0] ** 2) / 2 / 10
    assert speed_mps.max() < 1.15 * speed_mps.mean()
    assert resisted_w + gained_w < 1.01 * (engine_nm * engine_radps).mean()
    # A converter, or the spinning tires under a tank's engine, may waste up to half.
    if np.median(engine_radps) < 0.95 * parts.engine.top_speed_radps:
        assert resisted_w + gained_w > 0.5 * (parts.engine.torque_nm(engine_radps, 1.0) * engine_radps).mean()
    return speed_mps[-1]


def check_reverse(vehicle):
    parts = scene_of(vehicle).vehicle.parts
    rows = drive(vehicle, 5.0, throttle=linear((0, 0), (1, 1)), reverse=constant(1))
    assert rows["engine_speed_radps"].max() <= 1.02 * parts.engine.top_speed_radps
    assert -rows["speed_mps"].min() <= propulsion_of(parts).gearing.reverse_speed_mps + _SURGE_MPS
    assert rows["pos_x_m"].max() < 0.01 < -rows["pos_x_m"][-1]


def check_reaction(vehicle):
    """An engine that strains against the brakes moves no weight: all its torques are the vehicle's own."""
    parts = scene_of(vehicle).vehicle.parts
    stalled_nm = parts.engine.torque_nm(np.zeros(1), 1.0)[0] / parts.transmission.forward_ratios[0]
    throttle = min(0.3, parts.corners[2].brake.capacity_nm / 4 / (stalled_nm * parts.driveline.torque_shares.sum()))
    rows = drive(vehicle, 3.0, throttle=linear((0.5, 0), (1, throttle)), braking=constant(1))
    loads = loads_n(rows)
    assert math.hypot(rows["pos_x_m"][-1], rows["pos_y_m"][-1]) < 0.02
    assert loads[:, -50:].mean(axis=1) == pytest.approx(loads[:, :50].mean(axis=1), abs=0.003 * loads[:, 0].sum())


@pytest.mark.parametrize("vehicle", [*(pytest.param(f"vehicle={name}", id=name) for name in NAMED), *files_that_load()])
def test_it_obeys(vehicle):
    """All in one, since reading its files and compiling its step take longer than the drives."""
    check_power(vehicle)
    check_coasting(vehicle)
    check_mirroring(vehicle)
    check_reverse(vehicle)
    check_reaction(vehicle)
    check_smoothness(vehicle)
    check_top_speed(vehicle)


def check_tracks_power(vehicle):
    """In a turn, too, where one track drives and the other is driven."""
    rows = drive(vehicle, 12.0, throttle=linear((0, 0), (1, 1), (8, 1), (8.3, 0)), steering=linear((4, 0), (6, 1)))
    engine_j = np.cumsum(rows["engine_torque_nm"] * rows["engine_speed_radps"]) * 0.01
    tracks_w = SPROCKET_M * tracks(rows, "contact_{}_thrust_n") * tracks(rows, "{}_sprocket_speed_radps")
    assert tracks_w[0].min() < -10_000
    assert (np.cumsum(tracks_w.sum(axis=0)) * 0.01 <= engine_j + 20).all()


def check_tracks_top_speed(vehicle):
    """The engine's torque balances the rolling resistance and the drag, just short of its limit of 3,130 rpm."""
    rows = drive(vehicle, 40.0, 15.0, throttle=constant(1))
    speed_mps, metres_per_rad = rows["speed_mps"][-1], 0.962 / 4.2 * SPROCKET_M
    resisted_n = MASS_KG / 1000 * (222 + 3 * 3.6 * speed_mps) + AIR_KGPM3 * 5 * speed_mps**2 / 2
    assert rows["engine_torque_nm"][-1] / metres_per_rad == pytest.approx(resisted_n, rel=0.02)
    assert 0.95 < speed_mps / (3130 * math.pi / 30 * metres_per_rad) < 1


def check_tracks_reverse(vehicle):
    rows = drive(vehicle, 8.0, throttle=linear((0, 0), (1, 1)), reverse=constant(1))
    assert 0.95 < -rows["speed_mps"].min() / (3130 * math.pi / 30 * 0.151 / 4.2 * SPROCKET_M) < 1.02
    assert rows["pos_x_m"].max() < 0.01


def check_tracks_reaction(vehicle):
    rows = drive(vehicle, 3.0, throttle=linear((0.5, 0), (1, 1)), braking=constant(1), steering=constant(1))
    assert math.hypot(rows["pos_x_m"][-1], rows["pos_y_m"][-1]) < 0.02
    assert np.ptp(tracks(rows, "contact_{}_load_n")) < 0.003 * MASS_KG * GRAVITY_MPS2


@pytest.mark.parametrize(
    "law",
    [
        *(check_tracks_power, check_smoothness, check_coasting, check_mirroring),
        *(check_tracks_top_speed, check_tracks_reverse, check_tracks_reaction),
    ],
)
def test_the_m113_obeys(law):
    law(M113)


@pytest.mark.parametrize(
    ("name", "engine_rpm", "ratios", "radius_m"),
    [
        ("hmmwv", 2600, 0.8 * 0.2, 0.4699),
        ("patrol", 2600, 0.8 * 0.2, 0.441),
        ("sedan", 6500, 1.499 * 0.2, 0.3266),
        ("polaris", 2700, 1.577 * 0.25, 0.3302),
        ("gator", 360 * 30 / math.pi, 0.07, 0.3175),
    ],
)
def test_its_own_top_speed_is_what_the_gearing_in_its_files_gives(name, engine_rpm, ratios, radius_m):
    speed_mps = check_top_speed(f"vehicle={name}", VehicleFiles(name).drag_area_m2, 50.0)
    assert 0.95 < speed_mps / (engine_rpm * math.pi / 30 * ratios * radius_m) < 1
