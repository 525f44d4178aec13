"""Releases, and the caches and CSV trees made from them."""

import csv
import io
import shutil
import tarfile

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from collectors import open_dataset
from collectors.store.release_folder import file_record
from tests.support import (
    PRISTINE,
    ROOT,
    SHORT,
    TOY,
    collect,
    contents,
    edit_json,
    environment,
    error_line,
    flip_a_bit,
    in_process,
    python,
    read_json,
    sidecars,
    tool,
    tool_json,
)

RAW = "raw/hmmwv_bumpy"
TREE = "hmmwv_bumpy_10g_shards"
OWN_COLUMNS = "--state", "level_m,pos_x_m", "--action", "action_push", "--rollout", "pos_x_m,pos_y_m"


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    out = tmp_path_factory.mktemp("second")
    collect(out, *PRISTINE, "seed=2", "episodes=4", "shards=4")
    return out


@pytest.fixture(scope="module")
def merged(pristine, second, tmp_path_factory):
    out = tmp_path_factory.mktemp("merged") / "release"
    tool("release", pristine, second, "--out", out)
    return out


@pytest.fixture
def release(merged, tmp_path):
    return shutil.copytree(merged, tmp_path / "release")


def relist(release, name):
    """Give a changed file its right checksum, as a faulty exporter would."""
    files = read_json(release / "release_manifest.json")["files"]
    edit_json(release / "release_manifest.json", files=files | {name: file_record(release / name)})


def test_it_holds_its_datasets_rows_in_the_published_layout(merged, pristine, second):
    manifest = read_json(merged / "release_manifest.json")
    assert set(contents(merged)) == {*manifest["files"], "README.md", "release_manifest.json"}
    rows = {f"{RAW}/{split}/shard_{number:03d}.parquet" for split in ("train", "val") for number in range(7)}
    maps = {f"assets/bumpy_terrain/bumpy_field_00{number}.bmp" for number in range(3)}
    assert set(manifest["files"]) == {*rows, *maps, f"{RAW}/episodes.parquet", f"{RAW}/metadata.tar.gz"}
    assert 0 in [manifest["files"][name]["rows"] for name in rows]

    released, originals = open_dataset(merged), [*open_dataset(pristine), *open_dataset(second)]
    assert released.ids == [episode.id for episode in originals]
    for episode in originals:
        assert released[episode.id].table().to_pydict() == episode.table().to_pydict()
        assert episode.metadata.items() <= released[episode.id].metadata.items()
    first = ["episode_id", "split", "source_dataset", "source_shard", "parquet_file", "scenario_name"]
    assert pq.read_schema(merged / RAW / "episodes.parquet").names[:6] == first
    column = pq.read_metadata(merged / RAW / "train/shard_000.parquet").row_group(0).column(6)
    assert (column.compression, "BYTE_STREAM_SPLIT" in column.encodings, column.is_stats_set) == ("ZSTD", True, True)
    with tarfile.open(merged / RAW / "metadata.tar.gz") as bundle:
        sidecar = sidecars(second)[0]
        assert bundle.extractfile(f"{TREE}/shard_003/episodes/{sidecar.name}").read() == sidecar.read_bytes()
    assert tool_json("verify", merged)["ok"]


@pytest.mark.slow
def test_hugging_face_datasets_loads_it_streaming_too(merged, tmp_path):
    script = """
import sys, datasets
whole = datasets.load_dataset(sys.argv[1])
streamed = datasets.load_dataset(sys.argv[1], "hmmwv_bumpy", streaming=True)
for split in ("train", "val"):
    print(len(whole[split]), sum(1 for _ in streamed[split]), next(iter(streamed[split]))["episode_id"])
print(len(datasets.load_dataset(sys.argv[1], "hmmwv_bumpy_episodes")["train"]))
"""
    result = python("-c", script, merged, env=environment(HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1"))
    parts = [open_dataset(merged).filter(split=split) for split in ("train", "val")]
    assert result.stdout.splitlines() == [*(f"{part.rows} {part.rows} {part[0].id}" for part in parts), "22"]


def test_duckdb_joins_rows_and_episodes(merged):
    query = f"""
        select episode_id, count(*) = any_value(e.rows), max(level_m)
        from '{merged / RAW}/*/*.parquet' join '{merged / RAW}/episodes.parquet' e using (episode_id) group by all
    """
    expected = {(episode.id, True, episode.numpy(["level_m"]).max().item()) for episode in open_dataset(merged)}
    assert set(duckdb.sql(query).fetchall()) == expected


def test_a_repeated_id_is_refused(pristine, dataset, tmp_path):
    assert "is in both" in error_line(tool("release", pristine, dataset, "--out", tmp_path / "out", status=2))
    assert not (tmp_path / "out").exists()


def test_a_damaged_episode_is_refused_and_an_earlier_release_kept(dataset, second, release, merged, tmp_path):
    flip_a_bit(path := sidecars(dataset)[-1].with_suffix(".parquet"))
    for out in (tmp_path / "new" / "out", release):
        assert str(path) in error_line(tool("release", dataset, second, "--out", out, status=2))
    assert not (tmp_path / "new").exists()
    assert contents(release) == contents(merged)


def test_an_incomplete_dataset_is_released_only_on_request(dataset, tmp_path):
    for path in (sidecars(dataset)[0], dataset / "shard_000/dataset_index.json"):
        path.unlink()
    assert "--allow-incomplete" in error_line(tool("release", dataset, "--out", tmp_path / "out", status=2))
    tool("release", dataset, "--out", tmp_path / "out", "--allow-incomplete")
    result = tool_json("verify", tmp_path / "out")
    assert (result["ok"], result["complete"], result["episodes"]) == (True, False, 17)


def test_another_config_is_added_and_nothing_is_lost(release, pristine, tmp_path):
    with (release / "README.md").open("a") as card:
        card.write("Our own words.\n")
    collect(tmp_path / "flat", *TOY, "episodes=2")
    tool("release", tmp_path / "flat", "--out", release)
    assert [len(open_dataset(release, config)) for config in ("hmmwv_bumpy", "hmmwv_flat")] == [22, 2]
    assert (release / "README.md").read_text().endswith("Our own words.\n")
    assert tool_json("verify", release)["ok"]
    with pytest.raises(ValueError, match="more than one config"):
        open_dataset(release)
    assert "hmmwv_bumpy_seed2" in error_line(tool("release", pristine, "--out", release, status=2))
    assert "not a release" in error_line(tool("release", pristine, "--out", tmp_path, status=2))


def test_verify_names_a_releases_bad_files(release):
    flip_a_bit(release / RAW / "train/shard_001.parquet")
    (release / "assets/bumpy_terrain/bumpy_field_000.bmp").unlink()
    shutil.copy(release / RAW / "val/shard_000.parquet", release / RAW / "val/copy.parquet")
    named = {problem["file"] for problem in tool_json("verify", release, status=1)["problems"]}
    assert named == {
        f"{RAW}/train/shard_001.parquet",
        "assets/bumpy_terrain/bumpy_field_000.bmp",
        f"{RAW}/val/copy.parquet",
    }


def test_verify_reads_a_releases_rows(release):
    table = pq.read_table(release / (name := f"{RAW}/train/shard_000.parquet"))
    pq.write_table(pa.concat_tables([table.slice(1), table.slice(0, 1)]), release / name)
    relist(release, name)
    assert [problem["file"] for problem in tool_json("verify", release, status=1)["problems"]] == [name]


def test_rehydrated_rows_round_trip(merged, tmp_path):
    tool("rehydrate", merged, "--out", tmp_path, "--shard", "shard_001")
    assert (len(list(tmp_path.rglob("*.csv"))), len(sidecars(tmp_path / TREE))) == (6, 22)
    tool("rehydrate", merged, "--out", tmp_path)
    for episode in open_dataset(merged):
        with (tmp_path / TREE / episode.entry["source_shard"] / episode.metadata["csv_path"]).open() as file:
            rows = list(csv.DictReader(file))
        assert (list(rows[0]), rows[0]["episode_id"]) == (episode.table().column_names, episode.id)
        assert np.array_equal(np.float32([float(row["level_m"]) for row in rows]), episode.numpy(["level_m"])[:, 0])
    sidecars(tmp_path / TREE)[0].write_text("someone else's")
    assert "belongs to other data" in error_line(tool("rehydrate", merged, "--out", tmp_path, status=2))


@pytest.mark.parametrize(("name", "kind"), [("../escaped", tarfile.REGTYPE), ("link", tarfile.SYMTYPE)])
def test_rehydrate_refuses_a_bundle_that_leaves_its_folder(release, tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, ".."
    with tarfile.open(release / RAW / "metadata.tar.gz", "w:gz") as bundle:
        bundle.addfile(member, io.BytesIO())
    relist(release, f"{RAW}/metadata.tar.gz")
    assert "do not trust" in error_line(tool("rehydrate", release, "--out", tmp_path / "out", status=2))
    assert [path.name for path in tmp_path.iterdir()] == ["release"]


def test_a_cache_holds_transitions_and_train_statistics(pristine, tmp_path):
    tool("cache", pristine, "--out", tmp_path, *OWN_COLUMNS)
    metadata = read_json(tmp_path / "metadata.json")
    assert (metadata["dt_s"], metadata["target_fields"]) == (0.01, ["delta_level_m", "delta_pos_x_m"])
    for split in ("val", "train"):
        episodes, listing = open_dataset(pristine).filter(split=split), read_json(tmp_path / f"{split}_episodes.json")
        arrays = {path.stem.partition("_")[2]: np.load(path, "r") for path in tmp_path.glob(f"{split}_*.npy")}
        assert listing["episode_ids"] == episodes.ids
        assert (arrays["episode_starts"].dtype, arrays["episode_lengths"].dtype) == (np.int64, np.int32)
        assert len(arrays["states"]) == metadata["splits"][split]["transition_count"] == episodes.rows - len(episodes)
        for number, episode in enumerate(episodes):
            start, length = arrays["episode_starts"][number], arrays["episode_lengths"][number]
            states = episode.numpy(["level_m", "pos_x_m"])
            assert np.array_equal(arrays["states"][start : start + length], states[:-1])
            assert np.array_equal(arrays["targets"][start : start + length], states[1:] - states[:-1])
            assert np.array_equal(arrays["actions"][start : start + length], episode.numpy(["action_push"])[:-1])
            poses = arrays["rollout"][slice(*listing["rollout_episode_offsets"][number : number + 2])]
            assert np.array_equal(poses, episode.numpy(["pos_x_m", "pos_y_m"]))
    for kind in ("state", "action", "target"):
        assert metadata["normalization"][f"{kind}_mean"] == pytest.approx(arrays[f"{kind}s"].mean(axis=0, dtype=float))
        assert metadata["normalization"][f"{kind}_std"] == pytest.approx(arrays[f"{kind}s"].std(axis=0, dtype=float))
    assert "no column vel_body_x_mps" in error_line(tool("cache", pristine, "--out", tmp_path / "other", status=2))


def test_caches_of_a_dataset_and_of_its_release_are_bit_identical(tmp_path):
    collect(tmp_path / "data", "episodes=6", "shards=2", *SHORT)
    tool("release", tmp_path / "data", "--out", tmp_path / "release")
    caches = tmp_path / "cache", tmp_path / "release/processed/mine"
    for source, out in zip(("data", "release"), caches, strict=True):
        tool("cache", tmp_path / source, "--out", out, "--preset", "tire_normal_force_omega")
    assert contents(caches[0], "metadata.json") == contents(caches[1], "metadata.json")
    first, second = (read_json(cache / "metadata.json") | {"processed_at_utc": None} for cache in caches)
    assert first == second
    assert str(tmp_path) not in str(first)
    assert np.load(caches[0] / "train_states.npy").shape[1] == 15
    assert read_json(tmp_path / "release/release_manifest.json")["datasets"]["hmmwv_flat"]["processed_cache"] == "mine"
    assert tool_json("verify", tmp_path / "release")["ok"]


def test_a_recipes_release_carries_its_plan(tmp_path):
    collect(tmp_path / "data", TOY[0], "+dataset=hmmwv_flat", "shard=2", "limit=1")
    tool("release", tmp_path / "data", "--out", tmp_path / "release", "--allow-incomplete")
    tool("rehydrate", tmp_path / "release", "--out", tmp_path / "tree")
    [entry] = read_json(tmp_path / "tree/hmmwv_tire_rigid_300g_plan/manifest.json")
    assert (entry["dataset_name"], entry["speed_band"], entry["episodes"]) == (
        "hmmwv_tire_rigid_300g_s002",
        "fast",
        256,
    )


def header_of(release):
    return yaml.safe_load((release / "README.md").read_text().split("---")[1])


@pytest.mark.parametrize("saved_as", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_the_users_keys_in_the_cards_header_survive(release, pristine, second, saved_as):
    own = {"license": "cc-by-4.0", "pretty_name": "Ours", "tags": ["mud"], "extra_gated_prompt": "Cite us."}
    header = header_of(release) | own
    header["configs"].append({"config_name": "notes", "data_files": "notes.csv"})
    body = (release / "README.md").read_text().split("---", 2)[2]
    (release / "README.md").write_text(f"---\n# why\n{yaml.safe_dump(header)}---{body}Our words.\n", **saved_as)
    in_process("release", pristine, second, "--out", release)
    text = (release / "README.md").read_text()
    assert header_of(release) == header
    assert ("# why" in text, text.endswith("-->\nOur words.\n"), text.count("## Loading")) == (True, True, 1)


def test_a_broken_header_stops_a_release_before_it_changes_anything(release, pristine, second):
    (release / "README.md").write_text("---\nlicense: [mit\n---\n")
    before = contents(release)
    with pytest.raises(ValueError, match="cannot read the header of"):
        in_process("release", pristine, second, "--out", release)
    assert contents(release) == before


def test_no_folder_grows_with_the_shards_or_the_episodes_files(pristine, second, tmp_path, monkeypatch):
    from datasets import load_dataset

    for module in ("store.release_folder", "tools.release.card"):
        monkeypatch.setattr(f"collectors.{module}.MOST_ENTRIES", 3)
    in_process("release", pristine, second, "--out", release := tmp_path / "release")
    assert [len(list(each.iterdir())) for each in sorted((release / RAW / "train").iterdir())] == [3, 3, 1]
    assert in_process("verify", release) == in_process("rehydrate", release, "--out", tmp_path / "trees") == 0
    rows = load_dataset(str(release), "hmmwv_bumpy", cache_dir=str(tmp_path / "cache"))
    assert sum(map(len, rows.values())) == open_dataset(release).rows

    in_process("release", ROOT / "tests/released/18e218e/tabletop", "--out", tmp_path / "table", "--no-archives")
    assert [len(list(each.iterdir())) for each in tmp_path.glob("table/raw/*/files/*")] == [1, 1]
    assert all(episode.file(*episode.metadata["files"]) for episode in open_dataset(tmp_path / "table"))


def test_a_download_of_one_config_verifies(release, capsys):
    in_process("release", ROOT / "tests/released/18e218e/arm", "--out", release)
    shutil.rmtree(release / RAW)
    shutil.rmtree(release / "assets")
    assert in_process("verify", release) == 1
    assert "with --config NAME" in capsys.readouterr().out
    assert [in_process("verify", release, "--config", each) for each in ("arm", "hmmwv_bumpy")] == [0, 1]
    flip_a_bit(next(release.glob("raw/arm/train/*.parquet")))
    assert in_process("verify", release, "--config", "arm") == 1
