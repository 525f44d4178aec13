"""What releases wrote still opens, and their commands resume it unless its model is gone."""

import dataclasses
import shutil

import numpy as np
import pytest

from collect_base.names import class_named, name_of, stable_name, targets_in
from collectors import open_dataset
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.records import completed
from collectors.run.resume import resumed
from tests.support import (
    ROOT,
    collect,
    contents,
    edit_json,
    error_line,
    in_process,
    read_json,
    sidecars,
    tool,
    tool_json,
)

RELEASES = ROOT / "tests" / "released"
RELEASED = RELEASES / "202ab71"
COMMANDS = {
    f"{path.parent.name}/{name}": command
    for path in sorted(RELEASES.glob("*/commands.json"))
    for name, command in read_json(path).items()
}
SOUND = [name for name in COMMANDS if "/wrong_" not in name]
# The datasets whose model is gone, and what their owners are told
OUTDATED = {
    name: ("wheeled", "a coasting vehicle stops and rolls back")
    for name in SOUND
    if COMMANDS[name][0] in ("hmmwv", "wheeled") and name != "202ab71/plugin"
} | dict.fromkeys(["202ab71/tabletop", "202ab71/beams"], ("tabletop", "rolling objects speed up by themselves"))
OUTDATED |= dict.fromkeys(["202ab71/m113", "18e218e/m113"], ("tracked", "neither a real M113 nor the published one"))
OUTDATED["18e218e/tabletop"] = "tabletop", "a face resists turning 1.8 times as much"
# Its model is gone too, but its rows have no defect.
ARMS = ["202ab71/arm", "18e218e/arm"]


def quick_only(names, *quick):
    return [name if name in quick else pytest.param(name, marks=pytest.mark.slow) for name in names]


def copy(name, tmp_path):
    return shutil.copytree(RELEASES / name, tmp_path / name)


def rerun(name, out, *more, **options):
    collector, *overrides = COMMANDS[name]
    return collect(out, *overrides, *more, collector=collector, cwd=(RELEASES / name).parent, **options)


def floats(episode):
    return episode.numpy([field.name for field in episode.table().schema if str(field.type) == "float"])


@pytest.mark.slow
@pytest.mark.parametrize("name", SOUND)
def test_it_opens_verifies_releases_and_reports(name, tmp_path):
    data = copy(name, tmp_path)
    assert not in_process("release", data, "--out", tmp_path / "release")
    for path in (data, tmp_path / "release"):
        assert in_process("verify", path) == 0
    for kept, released in zip(open_dataset(data), open_dataset(tmp_path / "release"), strict=True):
        assert kept.table().to_pydict() == released.table().to_pydict()
    assert len(open_dataset(data).filter(broke_down=False)) == 2
    assert not in_process("report", data)
    if name != "202ab71/plugin" and len(open_dataset(data).filter(split="train")):
        assert not in_process("cache", data, "--out", tmp_path / "cache")


@pytest.mark.parametrize("name", [name for name in SOUND if name not in (*OUTDATED, *ARMS)])
def test_its_own_command_resumes_it_and_it_replays(name, tmp_path):
    data, released = copy(name, tmp_path), open_dataset(RELEASES / name)
    lost = sidecars(data)[1]
    lost.unlink()
    lost.with_suffix(".parquet").unlink()
    assert "Wrote 1 episodes" in rerun(name, data).stdout
    assert tool_json("verify", data)["complete"]

    tolerance = 1e-4  # another processor may round otherwise
    then, now = floats(released[lost.stem]), floats(open_dataset(data)[lost.stem])
    assert (np.abs(now - then) <= 1e-5 + tolerance * np.abs(then).max(axis=0)).all()
    kept = sidecars(data)[0].stem
    tool("replay", data, kept, "--trust", "--tolerance", max(tolerance * np.abs(floats(released[kept])).max(), 1.0))


@pytest.mark.parametrize("name", ARMS)
def test_an_arm_of_the_earlier_model_is_sound_and_names_the_release_to_use(name, tmp_path):
    (collector, *overrides), data = COMMANDS[name], copy(name, tmp_path)
    assert in_process("verify", data) == 0
    with pytest.raises(ValueError, match=f"version 1 of the arm model.*commit {name[:7]}"):
        resumed(Collection(compose(collector, [*overrides, f"out={data}"])))
    with pytest.raises(ValueError, match=f"version 1 of the arm model.*commit {name[:7]}"):
        in_process("replay", data, sidecars(data)[0].stem)


def test_a_record_leaves_no_key_to_todays_defaults():
    """If this fails, a class has a new field: say in `records` what its absence means."""

    def check(record):
        kind = class_named(record["_target_"])
        if record.get("model_version") == getattr(kind, "model_version", None):  # no other is ever built
            assert record.keys() - {"_target_", "round_actions"} == {field.name for field in dataclasses.fields(kind)}
        assert name_of(kind) == record["_target_"]
        for inner in record.values():
            if isinstance(inner, dict) and "_target_" in inner:
                check(inner)

    for name in set(COMMANDS) - {"202ab71/plugin"}:
        settings = completed(read_json(RELEASES / name / "dataset.json")["settings"])
        scene = settings["scene"]
        for record in (
            scene if "round_actions" in scene else scene.get("terrain"),
            *map(settings.get, ("driver", "dataset")),
        ):
            if record:
                check(record)


def test_a_class_is_recorded_by_one_name_however_it_is_typed():
    typed = Collection(compose("hmmwv", ["terrain._target_=terrain.flat.Flat", "driver=waypoints"]))
    assert typed.settings == Collection(compose("hmmwv", ["driver=waypoints"])).settings
    assert list(targets_in(next(typed.plan.scenarios(0)))) == ["drivers.Waypoints"]
    assert stable_name("drivers.waypoints.Waypoints") == "drivers.Waypoints"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "part", "model"), [("arm", None, "arm"), ("soil", "terrain", "soil")])
def test_any_model_that_is_gone_names_the_release_to_use(name, part, model, tmp_path):
    def outdated(scene):
        return scene | ({part: scene[part] | {"model_version": 0}} if part else {"model_version": 0})

    name, data = f"18e218e/{name}", tmp_path / "data"
    rerun(name, data, "limit=1")
    settings, sidecar = read_json(data / "dataset.json")["settings"], sidecars(data)[0]
    settings["scene"] = outdated(settings["scene"])
    edit_json(data / "dataset.json", settings=settings)
    edit_json(sidecar, spec=(spec := read_json(sidecar)["spec"]) | {"scene": outdated(spec["scene"])})
    for result in (rerun(name, data, status=2), tool("replay", data, sidecar.stem, status=2)):
        assert f"version 0 of the {model} model" in error_line(result)
    tool("report", data)


@pytest.mark.parametrize("name", quick_only(OUTDATED, "18e218e/gator"))
def test_the_owner_of_an_outdated_dataset_learns_what_is_wrong_with_it(name, tmp_path):
    (model, said), data = OUTDATED[name], copy(name, tmp_path)
    before = contents(data)
    for result in (rerun(name, data, status=2), tool("replay", data, sidecars(data)[0].stem, status=2)):
        assert f"version {2 if name == '18e218e/tabletop' else 1} of the {model} model" in error_line(result)
        assert f"commit {name[:7]}" in error_line(result)
    assert contents(data) == before
    verdict = tool("verify", data).stdout
    assert (said in verdict, "are sound" in verdict) == (True, False)
    in_process("report", data)
    assert said in (data / "report.html").read_text()


IMPOSSIBLE = {
    "202ab71/wrong_ditch": "more energy than",
    "202ab71/wrong_wall": "inside the ground",
    "18e218e/wrong_polaris": "more energy than",
    "18e218e/wrong_sedan": "more energy than",
    "18e218e/wrong_reverse": "faster than the engine can turn them",
}


@pytest.mark.parametrize("name", quick_only(IMPOSSIBLE, "18e218e/wrong_polaris"))
def test_its_impossible_rows_are_found(name, tmp_path):
    data, release = copy(name, tmp_path), tmp_path / "release"
    assert "1 episode with impossible rows" in tool("release", data, "--out", release).stderr
    assert "1 episode with impossible rows" in (release / "README.md").read_text()
    assert IMPOSSIBLE[name] in tool("verify", release, status=1).stdout
    in_process("report", data)
    assert IMPOSSIBLE[name] in (data / "report.html").read_text()


@pytest.mark.slow
def test_a_repair_removes_such_an_episode_and_a_new_one_is_stopped_by_the_wall(tmp_path):
    data = copy(name := "202ab71/wrong_wall", tmp_path)
    assert IMPOSSIBLE[name] in tool("verify", data, "--repair").stdout
    assert not sidecars(data)
    anew = tmp_path / "anew"
    assert "no episode broke down" in rerun(name, anew).stdout
    assert tool_json("verify", anew)["complete"]
    [then], [now] = open_dataset(RELEASES / name), open_dataset(anew)
    assert 10 < now.numpy(["pos_x_m"]).max() < then.numpy(["pos_x_m"]).max() - 1
    assert now.metadata["first_body_touch_time_s"]


def test_its_episodes_without_a_start_are_found():
    assert "has no rows: its start ended as rollover" in tool("verify", RELEASED / "wrong_payload", status=1).stdout


@pytest.mark.slow
def test_new_episodes_replay_from_a_release_that_they_share_with_it(tmp_path):
    rerun("18e218e/arm", tmp_path / "new", "seed=1")
    in_process("release", RELEASES / "18e218e/arm", tmp_path / "new", "--out", tmp_path / "release")
    assert in_process("replay", tmp_path / "release", "arm_seed1_000000") == 0
    assert "commit 18e218e" in error_line(tool("replay", tmp_path / "release", "arm_seed0_000000", status=2))


def test_the_soil_of_a_method_that_is_gone_is_still_checked_against_its_ground():
    assert tool_json("verify", RELEASED / "soil")["health"]["without_ground"] == 0


def test_verify_says_when_it_cannot_check_against_the_ground(tmp_path):
    shutil.rmtree((data := copy("202ab71/hmmwv_listed", tmp_path)) / "assets")
    assert "2 episodes not checked against the ground" in tool("verify", data, status=1).stdout
