"""The store under what happens on clusters: copies, moves, kills, twins and full disks."""

import errno
import os
import resource
import shutil

import pyarrow.parquet as pq
import pytest

from collectors import collect, open_dataset
from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.store.files import write_file
from collectors.store.locks import alone_in
from tests.collectors.test_faults import collecting
from tests.support import (
    INPUTS,
    PRISTINE,
    TOY,
    contents,
    environment,
    error_line,
    in_process,
    python,
    read_json,
    sidecars,
    start,
    tool,
    tool_json,
    wait_for,
)

CACHE = "--state=level_m", "--action=action_push", "--rollout=pos_x_m"


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """Of another config."""
    return collect("hmmwv", *TOY, episodes=6, jobs=1, out=tmp_path_factory.mktemp("other") / "data").path


def named(*overrides):
    collection = Collection(compose("hmmwv", overrides))
    return collection.out.name, collection.plan.episode_ids(0)[0]


@pytest.mark.slow
def test_different_data_has_different_ids_and_folders():
    maps = [f"terrain=heightmap terrain.path={INPUTS / name}" for name in ("feet.tif", "north_up.tif")]
    commands = ["", "driver=short", "tag=wet", "patches=ice", "terrain=bumpy", "terrain=bumpy terrain.map_seed=1"]
    commands += [*maps, f"{maps[0]} terrain.window=[0,0,5,5]", "terrain=rough", "terrain=rough terrain.iso_class=B"]
    commands += [f"terrain=crm {each}" for each in ("", "soil=sand", "soil=clay", "driver=maneuvers", "under=bumpy")]
    commands += ["terrain=crm under=bumpy terrain.under.map_seed=1"]
    folders, ids = zip(*(named(*command.split()) for command in commands), strict=True)
    assert len(set(folders)) == len(set(ids)) == len(commands)


def test_ids_stay_for_the_readme_the_recipes_and_pairs():
    plain = "terrain=bumpy", "seed=3"
    assert named(*plain) == ("hmmwv_bumpy_seed3", "hmmwv_bumpy_seed3_000000")
    assert named(*plain, "randomize=mild", "sensors=survey") == ("hmmwv_bumpy_seed3_mild_survey", named(*plain)[1])
    assert named("dataset=hmmwv_crm", "soil=sand") == ("hmmwv_crm_published_sand", named("dataset=hmmwv_crm")[1])


def test_a_file_that_was_cut_short_is_collected_again(dataset, pristine):
    first, second, third = sidecars(dataset)[::6]
    os.truncate(first.with_suffix(".parquet"), 3000)
    os.truncate(second, 0)
    os.truncate(third, third.read_bytes().index(b"  }") + 3)
    status = tool_json("status", dataset)
    assert (status["done"], status["missing"], status["complete"]) == (15, 3, False)
    collect("hmmwv", *PRISTINE, out=dataset, jobs=1)
    assert contents(dataset) == contents(pristine)


@pytest.mark.parametrize("command", [["release"], ["cache", *CACHE]])
def test_an_episode_of_another_dataset_is_refused(dataset, other, tmp_path, command):
    for file in (sidecars(other)[0], sidecars(other)[0].with_suffix(".parquet")):
        shutil.copy(file, dataset / "shard_000" / "episodes")
    with pytest.raises(InputError, match="is from another dataset"):
        in_process(*command, dataset, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_two_releases_into_one_folder_take_turns(pristine, other, tmp_path):
    with alone_in(out := tmp_path / "release"):
        twins = [start("-m", "collectors", "release", data, "--out", out) for data in (pristine, other)]
        assert all("waiting for another command" in twin.stderr.readline() for twin in twins)
    assert [(twin.communicate(), twin.returncode)[1] for twin in twins] == [0, 0]
    assert set(read_json(out / "release_manifest.json")["datasets"]) == {"hmmwv_bumpy", "hmmwv_flat"}
    assert in_process("verify", out) == 0
    assert not list(out.glob(".*"))


@pytest.mark.parametrize("dying_in", ["shutil.rmtree", "publish_file"])
def test_a_killed_second_release_fails_verify_until_it_is_run_again(pristine, other, tmp_path, dying_in):
    in_process("release", pristine, other, "--out", out := tmp_path / "release")
    in_process("cache", out, "--config=hmmwv_bumpy", *CACHE, "--out", out / "processed" / "mine")
    script = f"""if True:
        import os, sys, types, collectors.__main__, collectors.tools.release as release
        release.shutil = types.SimpleNamespace(rmtree=release.shutil.rmtree)
        release.{dying_in} = lambda *_, **__: os._exit(9)
        collectors.__main__.main()"""
    python("-c", script, "release", pristine, "--out", out, status=9)
    assert in_process("verify", out) == 1
    with pytest.raises(InputError, match="interrupted"):
        open_dataset(out, "hmmwv_bumpy")
    in_process("release", pristine, "--out", out)
    assert (in_process("verify", out), (out / "processed" / "mine").exists()) == (0, False)


@pytest.mark.slow
def test_a_dataset_that_is_renamed_during_its_run_is_not_split(tmp_path, pristine):
    (tmp_path / "hold").touch()
    with collecting(tmp_path / "out", "jobs=1", env=environment(TOY_FAULTS=str(tmp_path))) as process:
        wait_for((tmp_path / "attempts").exists)
        (tmp_path / "out").rename(tmp_path / "renamed")
        (tmp_path / "hold").unlink()
        assert "was moved or deleted during the run" in process.communicate(timeout=60)[1].splitlines()[-1]
    assert (process.returncode, (tmp_path / "out").exists()) == (1, False)
    collect("hmmwv", *PRISTINE, out=tmp_path / "renamed", jobs=1)
    assert contents(tmp_path / "renamed") == contents(pristine)


def test_a_dataset_without_its_plans_opens_whole(dataset, pristine):
    shutil.rmtree(dataset / "plans")
    assert (len(open_dataset(dataset)), open_dataset(dataset).complete, in_process("verify", dataset)) == (18, False, 1)
    collect("hmmwv", *PRISTINE, out=dataset)
    assert contents(dataset) == contents(pristine)


def test_a_release_has_page_indices_and_survives_a_mac(pristine, tmp_path):
    in_process("release", pristine, "--out", tmp_path)
    for path in [*tmp_path.rglob("*.parquet"), *pristine.rglob("*.parquet")]:
        if (metadata := pq.read_metadata(path)).num_rows:
            assert metadata.row_group(0).column(0).has_offset_index, path
    for path in list(tmp_path.rglob("*")):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    assert in_process("verify", tmp_path) == 0


def test_a_stale_handle_is_tried_again(tmp_path, monkeypatch):
    errors, replace = [errno.ESTALE, errno.ENOENT], os.replace

    def as_on_nfs(*paths):
        if errors:
            raise OSError(errors.pop(), "stale")
        replace(*paths)

    monkeypatch.setattr(os, "replace", as_on_nfs)
    write_file(tmp_path / "a", b"whole")
    assert (contents(tmp_path), errors) == ({"a": b"whole"}, [])


@pytest.mark.parametrize(("command", "file"), [(["release"], ".parquet"), (["cache", *CACHE], ".npy")])
def test_a_full_disk_names_the_file(pristine, tmp_path, command, file):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    line = error_line(tool(*command, pristine, "--out", tmp_path / "out", status=1, preexec_fn=limit))
    assert line.startswith(f"error: {tmp_path / 'out'}/")
    assert (f"{file}: File too large" in line, ".staging" in line, list(tmp_path.iterdir())) == (True, False, [])


def test_running_out_of_memory_is_one_line():
    script = "from collectors.errors import command_line\nwith command_line(): bytearray(2**60)"
    assert "out of memory" in error_line(python("-c", script, status=1))
