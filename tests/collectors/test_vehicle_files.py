"""A user's vehicle files: their names, their refusals, and their copies in a dataset."""

import re
import shutil

import pytest

import collectors
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.vehicles.wheeled.files.choice import VehicleFiles
from tests.scenarios.wheeled_rigs import CHASSIS, SEDAN, TIRE, WISHBONE, drive, edited, variant
from tests.support import ROOT, constant, in_process, python, read_json, scenario

_POWERTRAIN = (
    "sedan/powertrain/Sedan_EngineSimpleMap.json",
    "sedan/powertrain/Sedan_AutomaticTransmissionSimpleMap.json",
)
BRIEF = scenario(duration_s=0.5, throttle=constant(0.3))


def name_of(*overrides):
    return Collection(compose("wheeled", overrides)).config_name


def test_the_vehicle_is_in_the_name_and_other_files_give_another(tmp_path):
    assert name_of("vehicle=gator", "terrain=bumpy") == "wheeled_gator_bumpy"
    light, moved, heavy = (
        name_of("vehicle=sedan", variant(tmp_path / str(place), CHASSIS, {"Components / 0 / Mass": mass_kg}))
        for place, mass_kg in enumerate((1300, 1300, 1400))
    )
    assert re.fullmatch(r"wheeled_sedan_[0-9a-f]{6}_flat", light)
    assert light == moved != heavy


def test_planning_a_named_vehicle_needs_none_of_chrono(monkeypatch, tmp_path):
    monkeypatch.setenv("CHRONO_DATA_DIR", str(tmp_path))
    program = "import sys; sys.modules['pychrono'] = None\nfrom collectors.run.cli import main; main('wheeled')"
    assert "wheeled_gator_flat" in python("-c", program, "vehicle=gator", "dry_run=true").stdout


@pytest.mark.parametrize(
    ("name", "changes", "said"),
    [
        (WISHBONE, {"Template": "MultiLink"}, "MultiLink is not supported here; use DoubleWishbone, RigidSuspension"),
        (WISHBONE, {"Tierod / Bushing Data": {}}, '"Tierod / Bushing Data" is not supported'),
        (WISHBONE, {"Upright / Mass": None}, 'Sedan_DoubleWishbone.json: "Upright / Mass" is missing'),
        (WISHBONE, {"Upright / Mass": -1}, '"Upright / Mass" is -1; make it positive'),
        (WISHBONE, {"Spindle / COM": [0, "1", 0]}, '"Spindle / COM" should be 3 numbers'),
        (WISHBONE, {"Spring / Spring Coefficient": 10}, "cannot settle.*check the masses, springs and shocks"),
        (WISHBONE, {"Upper Control Arm / Location Chassis Back": [-0.1, 0.47, 0.105]}, "DoubleWishbone.json.*coincide"),
        (SEDAN, {"Axles / 0 / Wheel Separation": 0.3}, "Wheel Separation. is not supported"),
        (SEDAN, {"Chassis / Input File": "nowhere.json"}, "names nowhere.json, which is neither"),
        (SEDAN, {"Driveline / Suspension Indexes": [0, 1]}, "should name 1 of the axles"),
    ],
)
def test_a_bad_file_is_refused_by_name_before_anything_is_written(name, changes, said, tmp_path):
    with pytest.raises(ValueError, match=said):
        collectors.collect("wheeled", "vehicle=sedan", variant(tmp_path, name, changes), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        ("vehicle=custom", "add vehicle.file="),
        (f"vehicle=custom vehicle.file={SEDAN}", "names no engine; add vehicle.engine="),
        ("vehicle=sedan vehicle.tire=nowhere.json", "vehicle.tire=nowhere.json is no file"),
        (
            "vehicle=sedan vehicle.tire=hmmwv/tire/HMMWV_Pac89Tire.json",
            "Pac89Tire is not supported here; use TMeasyTire",
        ),
        (f"vehicle=hmmwv vehicle.tire={TIRE}", "use vehicle=custom"),
        ("vehicle=polaris vehicle.transmission=generic/powertrain/AutomaticTransmissionShafts.json", "backwards"),
        ("vehicle=gator start.speed_mps=8", "above the top speed; use 7.2"),
        ("vehicle=gator scene.payload_kg=1500 scene.payload_x_m=-3", "move the payload"),
        ("vehicle=gator terrain=crm physics=published", "is the HMMWV's"),
        ("+dataset=hmmwv_flat", "collectors.hmmwv"),
    ],
)
def test_a_bad_choice_is_refused(overrides, said):
    with pytest.raises(ValueError, match=said):
        collectors.simulate("wheeled", *overrides.split())


@pytest.mark.parametrize("collector", ["wheeled", "hmmwv", "m113"])
def test_reverse_is_never_ignored(collector):
    with pytest.raises(ValueError, match=r"scene\.reverse=true"):
        collectors.simulate(collector, scenario=scenario(reverse=constant(1)))


def test_the_files_that_the_docs_list_load():
    section = (ROOT / "docs" / "vehicles.md").read_text().partition("## Chrono's files")[2].partition("The others")[0]
    rows = [re.findall(r"`([^`]+)`", line) for line in section.splitlines() if line.startswith("| `")]
    files = [f"{folder}/{name}.json" for folder, *names in rows for name in names]
    assert len(files) > 10
    assert all(
        1.9 < VehicleFiles("custom", file, *_POWERTRAIN, TIRE).parts.handling.wheelbase_m < 3.4 for file in files
    )


def test_a_vehicle_file_may_name_its_own_powertrain_and_tires(tmp_path):
    powertrain = dict(zip(("Engine Input File", "Transmission Input File"), _POWERTRAIN, strict=True))
    whole = edited(
        tmp_path, SEDAN, {"Powertrain": powertrain} | {f"Axles / {k} / Tire Input File": TIRE for k in (0, 1)}
    )
    own = drive("custom", BRIEF, f"vehicle.file={whole}", "physics=published")
    assert (own["speed_mps"] == drive("sedan", BRIEF, "physics=published")["speed_mps"]).all()


@pytest.mark.slow
def test_a_dataset_keeps_the_files_and_needs_no_others(tmp_path, monkeypatch):
    own, out = variant(tmp_path / "own", CHASSIS, {"Components / 0 / Mass": 1300}), tmp_path / "data"
    overrides = "vehicle=sedan", own, "scene.reverse=true", "driver.duration_s=1", "validation_ratio=0", "jobs=1"
    # A file in the working folder must not take the place of Chrono's in a worker.
    edited(tmp_path, TIRE, {"Load Index": 60})
    monkeypatch.chdir(tmp_path)
    [episode] = collectors.collect("wheeled", *overrides, episodes=1, out=out)
    assert episode.table().equals(collectors.simulate("wheeled", *overrides).table)
    assert f"data/vehicle/{WISHBONE}" in episode.metadata["sources"]

    edited(tmp_path / "own", CHASSIS, {"Components / 0 / Mass": 1301})
    with pytest.raises(ValueError, match="other settings"):
        collectors.collect("wheeled", *overrides, episodes=2, out=out)
    shutil.rmtree(tmp_path / "own")
    assert in_process("replay", out, episode.id) == 0
    assert in_process("cache", out, "--out", tmp_path / "cache") == 0
    assert read_json(tmp_path / "cache/metadata.json")["action_fields"][-1] == "driver_reverse"

    [copy] = out.glob("assets/vehicles/RigidChassis_*.json")
    copy.write_text(copy.read_text().replace("1300", "1301"))
    with pytest.raises(ValueError, match="has changed"):
        in_process("replay", out, episode.id)
