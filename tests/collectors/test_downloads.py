"""A stranger's dataset is only data: it runs no code, leads no tool out of its folder, and its text stays text."""

import ast
import csv
import hashlib
import json
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect_base.names import class_named
from collectors import collect as collect_here
from collectors import open_dataset
from collectors.errors import InputError
from collectors.run.records import rebuild
from collectors.store.names import check_paths
from scenarios.vehicles.tracked.settings import M113
from tests.support import (
    ROOT,
    collect,
    contents,
    edit_json,
    error_line,
    in_process,
    read_json,
    scenario,
    sidecars,
    tool,
    write_scenarios,
)

RELEASED = ROOT / "tests/released/18e218e"
LEAVES_A_MARK = "open(__file__ + '.ran', 'w').close()\n"
STRANGER = {"_target_": "download.notes.Thing"}


def downloaded(name, tmp_path):
    return shutil.copytree(RELEASED / name, tmp_path / "download")


def forge(data, change):
    """Change each sidecar, and put its footer, checksum and index right, as a careful stranger would."""
    for path in sidecars(data):
        sidecar, rows = read_json(path), path.with_suffix(".parquet")
        change(sidecar)
        table, unsigned = pq.read_table(rows), {key: value for key, value in sidecar.items() if key != "sha256"}
        with pq.ParquetWriter(rows, table.schema) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({"chrono_collect.sidecar": json.dumps(unsigned)})
        path.write_text(json.dumps(unsigned | {"sha256": (sha256 := hashlib.sha256(rows.read_bytes()).hexdigest())}))
        index = path.parents[1] / "dataset_index.json"
        edit_json(index, sha256=read_json(index)["sha256"] | {path.stem: sha256})


PLACES = {
    "list": lambda spec: spec["scene"]["terrain"].update(extra=[{"file": STRANGER}]),
    "scene": lambda spec: spec["scene"].update(STRANGER),
    "terrain": lambda spec: spec["scene"]["terrain"].update(STRANGER),
    "policy": lambda spec: spec["scenario"].update(driver={"policy": STRANGER}),
    "branch": lambda spec: spec["scenario"].update(branch={"scenario": {"driver": {"policy": STRANGER}}}),
}


@pytest.mark.parametrize("place", PLACES)
def test_no_tool_runs_a_module_that_it_names(place, tmp_path, monkeypatch):
    data = downloaded("m113", tmp_path)
    (data / "notes.py").write_text(LEAVES_A_MARK + "import terrain\nclass Thing(terrain.Flat): ...")
    forge(data, lambda sidecar: sidecar["spec"]["scene"].update(model_version=M113.model_version))
    forge(data, lambda sidecar: PLACES[place](sidecar["spec"]))
    monkeypatch.syspath_prepend(tmp_path)
    in_process("verify", data)
    in_process("release", data, "--out", tmp_path / "release")
    in_process("verify", tmp_path / "release")
    for path in (data, tmp_path / "release"):
        with pytest.raises(InputError, match=r"download\.notes\.Thing.*--trust"):
            in_process("replay", path, sidecars(data)[0].stem)
    if place == "list":
        in_process("report", data)
        assert not list(data.glob("*.ran"))
        tool("replay", data, sidecars(data)[0].stem, "--trust", cwd=tmp_path, status=2)
    assert bool(list(data.glob("*.ran"))) == (place == "list")


@pytest.mark.parametrize("target", ["this.s", "collectors.__main__.main", "os:system", "terrain.Terrain", ""])
def test_a_record_cannot_import_whatever_checks_were_forgotten(target, tmp_path):
    with pytest.raises(ValueError, match="no class of chrono-collect's"):
        class_named(target)
    with pytest.raises(ValueError, match="no class of chrono-collect's"):
        rebuild({"_target_": "terrain.Crm", "under": {"_target_": target}}, "terrain", tmp_path)


def test_a_record_cannot_name_the_users_files(tmp_path):
    record = {"_target_": "terrain.Heightmap", "path": str(ROOT / "tests/inputs/north_up.tif")}
    with pytest.raises(ValueError, match="which is not its own"):
        rebuild(record, "terrain", tmp_path)


@pytest.mark.slow
def test_a_scenario_files_policy_needs_trust(tmp_path):
    policy = "import drivers\nclass Thing(drivers.Policy):\n def controller(self, *_): return lambda _: (0, 1, 0)"
    (tmp_path / "stranger.py").write_text(LEAVES_A_MARK + policy)
    file = write_scenarios(tmp_path / "theirs.json", scenario(policy={"_target_": "stranger.Thing"}))
    assert "trust=true" in error_line(collect("out", f"scenario_file={file}", cwd=tmp_path, status=2))
    assert not list(tmp_path.glob("*.ran"))
    assert "Wrote 1 episodes" in collect("out", f"scenario_file={file}", "--trust", cwd=tmp_path).stdout


OUT = "../../../victim"
FORGERIES = {
    "config_name": lambda data: edit_json(data / "dataset.json", config_name=OUT),
    "asset": lambda data: edit_json(data / "dataset.json", assets={"README.md": "0"}),
    "scene": lambda data: forge(data, lambda sidecar: sidecar.update(scene=OUT)),
    "camera": lambda data: forge(data, lambda sidecar: sidecar["cameras"].update({f"x/{OUT}": {}})),
    "file": lambda data: forge(data, lambda sidecar: sidecar["files"].update(x={"path": "episodes.parquet"})),
    "episode_id": lambda data: edit_json(data / "shard_000/dataset_index.json", episodes=[{"episode_id": OUT}]),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_name_that_is_a_path_is_reported_by_verify_and_refused_by_the_others(name, tmp_path, capsys):
    FORGERIES[name](data := downloaded("tabletop", tmp_path))
    before = contents(tmp_path)
    assert in_process("verify", data) == 1
    assert f"has the {name} " in capsys.readouterr().out
    for command in (["release"], ["lerobot", "--split=all"], ["windows", "--split=all"]):
        with pytest.raises(InputError, match="do not trust it"):
            in_process(*command, data, "--out", tmp_path / "a/b/c/d/out")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("key", ["scene", "cameras", "parquet_file", "config"])
def test_so_is_one_in_a_release(key, tmp_path, capsys):
    in_process("release", RELEASED / "tabletop", "--out", release := tmp_path / "release", "--no-archives")
    manifest = read_json(release / "release_manifest.json")
    [(config, listed)] = manifest["datasets"].items()
    table = pq.read_table(path := release / "raw" / config / "episodes.parquet")
    if key == "config":
        manifest["datasets"] = {OUT: listed}
    else:
        value = json.dumps({OUT: {}}) if key == "cameras" else OUT
        pq.write_table(table.set_column(table.column_names.index(key), key, pa.array([value] * len(table))), path)
        record = {"bytes": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        manifest["files"][f"raw/{config}/episodes.parquet"] = record
    edit_json(release / "release_manifest.json", **manifest)
    assert in_process("verify", release) == 1
    assert "do not trust it" in capsys.readouterr().out
    with pytest.raises(InputError, match="do not trust it"):
        in_process("lerobot", release, "--split=all", "--out", tmp_path / "out")


@given(st.lists(st.sampled_from(["..", ".", "", "a", "files", "a\\b", "\0", "..."]), min_size=1, max_size=5))
def test_a_path_that_passes_stays_in_its_folder(parts):
    try:
        check_paths(ROOT, "file", ["/".join(parts)], "files")
    except InputError:
        return
    assert (ROOT / "files") in (ROOT / "/".join(parts)).resolve().parents


@pytest.mark.parametrize("link", ["assets", "quarantine", "shard_000/failures", "shard_000/episodes"])
def test_nothing_is_moved_or_deleted_through_a_linked_folder(link, tmp_path, capsys):
    keys = {"episodes": 2, "driver.max_steps": 20, "out": (data := tmp_path / "download")}
    collect_here("arm", **keys)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/thesis.tex").write_text("mine")
    edit_json(data / "dataset.json", assets={"assets/thesis.tex": "0"})
    shutil.rmtree(data / link, ignore_errors=True)
    (data / link).symlink_to(tmp_path / "mine")
    assert in_process("verify", data, "--repair") == 1
    assert f"{link}: is a link to a folder" in capsys.readouterr().out
    with pytest.raises(InputError, match="is a link to a folder"):
        collect_here("arm", **keys)
    assert contents(tmp_path / "mine") == {"thesis.tex": b"mine"}


def test_nor_in_a_release_that_is_added_to(tmp_path):
    in_process("release", RELEASED / "arm", "--out", release := tmp_path / "release")
    (release / "raw").rename(tmp_path / "mine")
    (release / "raw").symlink_to(tmp_path / "mine")
    with pytest.raises(InputError, match="is a link to a folder"):
        in_process("release", RELEASED / "m113", "--out", release)


def test_links_where_no_tool_writes_and_a_plugins_own_notes_are_its_own_affair(dataset, tmp_path):
    forge(dataset, lambda sidecar: sidecar.update(scene="maps/town", cameras=[{"name": "front"}]))
    (tmp_path / "release/.venv").mkdir(parents=True)
    for link in (dataset / "my_release", tmp_path / "release/.venv/lib64"):
        link.symlink_to(tmp_path / "release")
    in_process("release", dataset, "--out", tmp_path / "release")
    assert [in_process("verify", dataset), in_process("verify", tmp_path / "release")] == [0, 0]


def test_files_may_be_links_as_in_the_hubs_cache(tmp_path):
    shutil.copytree(
        RELEASED / "m113", data := tmp_path / "data", copy_function=lambda old, new: Path(new).symlink_to(old)
    )
    assert [in_process("verify", data), in_process("release", data, "--out", tmp_path / "release")] == [0, 0]


@pytest.mark.slow
def test_users_text_stays_text_in_spreadsheets_and_in_the_card(tmp_path):
    families = ["=1+1", "@SUM(A1)", "-2+3", "plain"]
    file = write_scenarios(
        tmp_path / "all.json", *(scenario(f"e{k}", 0.1) | {"family": each} for k, each in enumerate(families))
    )
    data, repo = collect_here("hmmwv", scenario_file=file, out=tmp_path / "data").path, 'a"); print("b\n```\\'
    edit_json(data / "dataset.json", name="<script>|[x](y)")
    in_process("release", data, "--out", release := tmp_path / "release", "--repo-id", repo)
    in_process("rehydrate", release, "--out", tmp_path / "trees")
    rows = [next(csv.DictReader(path.read_text().splitlines())) for path in sorted(tmp_path.glob("trees/**/*.csv"))]
    assert [row["scenario_family"] for row in rows] == ["'=1+1", "'@SUM(A1)", "'-2+3", "plain"]
    assert sorted(each.family for each in open_dataset(release)) == sorted(families)

    card = (release / "README.md").read_text()
    [program] = re.findall(r"^```python\n(.*?)^```", card, re.DOTALL | re.MULTILINE)
    calls = [node for node in ast.walk(ast.parse(program)) if isinstance(node, ast.Call)]
    assert [call.args[0].value for call in calls] == [repo, repo]
    assert r"\<script\>\|\[x\](y)" in card
