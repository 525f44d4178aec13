import json
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import open_dataset
from collectors.read.sources import record_step_s
from tests.support import environment, flip_a_bit, python, sidecars, tool


def test_episodes_by_id_position_split_and_family(pristine):
    dataset = open_dataset(pristine)
    episode = dataset["hmmwv_bumpy_seed1_000003"]
    assert (len(dataset), dataset[1], dataset.complete) == (18, episode, True)
    assert episode.table() == pq.read_table(pristine / f"shard_000/episodes/{episode.id}.parquet")
    assert episode.table(["level_m", "time_s"]).column_names == ["level_m", "time_s"]
    assert (episode.numpy(["level_m", "pos_x_m"]).shape, episode.numpy(["level_m"]).dtype) == ((episode.rows, 2), "f4")
    assert sorted(dataset.filter(split="train").ids + dataset.filter(split="val").ids) == sorted(dataset.ids)
    assert {each.family for each in dataset.filter(family=episode.family)} == {episode.family}
    assert dataset.filter(where=lambda each: each.metadata["shard"] == 2).ids == dataset.ids[12:]
    with pytest.raises(ValueError, match="did you mean level_m"):
        episode.numpy(["level"])
    with pytest.raises(ValueError, match="train or val"):
        dataset.filter(split="validation")


@given(st.integers(1, 400), st.integers(1, 50), st.sampled_from([0, 2**20]))
def test_windows_never_cross_episodes(pristine, length, stride, cache_bytes):
    dataset = open_dataset(pristine).filter(split="val")
    windows = dataset.windows(length, ["sample_index", "level_m"], stride=stride, cache_bytes=cache_bytes)
    arrays = [episode.numpy(["sample_index", "level_m"]) for episode in dataset]
    expected = [rows[first : first + length] for rows in arrays for first in range(0, len(rows) - length + 1, stride)]
    assert len(windows) == len(expected)
    assert np.array_equal(list(pickle.loads(pickle.dumps(windows))), expected)


@pytest.mark.slow
def test_windows_feed_a_pytorch_loader(pristine):
    torch = pytest.importorskip("torch", reason="PyTorch is not among our dependencies")
    windows = open_dataset(pristine).windows(16, ["level_m", "pos_x_m"], stride=16)
    batches = list(torch.utils.data.DataLoader(windows, batch_size=32, num_workers=2, multiprocessing_context="spawn"))
    assert np.array_equal(torch.cat(batches), list(windows))


@pytest.fixture(scope="module")
def released(pristine, tmp_path_factory):
    tool("release", pristine, "--out", out := tmp_path_factory.mktemp("reader") / "release")
    return out


def in_order(windows):
    return sorted(np.asarray(each).tobytes() for each in windows)


@given(st.integers(1, 400), st.integers(1, 50), st.sampled_from([0, 20_000, 2**20]), st.integers(0, 9), st.booleans())
@pytest.mark.slow
def test_a_shuffle_has_every_window_once(pristine, released, length, stride, cache_bytes, seed, from_release):
    dataset = open_dataset(released if from_release else pristine)
    windows = dataset.windows(length, ["sample_index", "level_m"], stride=stride, cache_bytes=cache_bytes)
    shuffled = pickle.loads(pickle.dumps(windows.shuffled(seed)))
    assert (len(shuffled), in_order(shuffled)) == (len(windows), in_order(windows))


@pytest.mark.parametrize("cache_bytes", [30_000, 2**29])
def test_a_loaders_workers_share_a_shuffle_that_follows_its_seed(released, cache_bytes):
    torch = pytest.importorskip("torch", reason="PyTorch is not among our dependencies")
    windows = open_dataset(released).windows(8, ["sample_index", "level_m"], cache_bytes=cache_bytes)

    def epoch(seed):
        return torch.cat(list(torch.utils.data.DataLoader(windows.shuffled(seed), 64, num_workers=2))).numpy()

    first = epoch(1)
    assert in_order(first) == in_order(windows)
    assert np.array_equal(first, epoch(1))
    assert not np.array_equal(first, epoch(2))
    assert abs(np.corrcoef(first[1:, 0, 0], first[:-1, 0, 0])[0, 1]) < 0.1


@given(st.integers(1, 5), st.booleans(), st.sampled_from([9_000, 2**29]), st.integers(0, 3))
@pytest.mark.slow
def test_ranks_share_a_shuffle_evenly(pristine, ranks, drop_last, cache_bytes, epoch):
    windows = open_dataset(pristine).windows(8, ["sample_index", "level_m"], stride=31, cache_bytes=cache_bytes)
    shares = [windows.shuffled(1, rank=rank, world_size=ranks, drop_last=drop_last) for rank in range(ranks)]
    for share in shares:
        share.set_epoch(epoch)
    drawn, each = [list(share) for share in shares], len(windows) // ranks if drop_last else -(-len(windows) // ranks)
    assert {*map(len, drawn), *map(len, shares)} == {each}
    assert len({window.tobytes() for share in drawn for window in share}) == min(each * ranks, len(windows))


def test_each_epoch_has_its_own_order_also_in_persistent_workers(released):
    torch = pytest.importorskip("torch", reason="PyTorch is not among our dependencies")
    shuffled = open_dataset(released).windows(8, ["sample_index", "level_m"], stride=8).shuffled(0)
    loader, epochs = torch.utils.data.DataLoader(shuffled, 64, num_workers=2, persistent_workers=True), []
    for epoch in (0, 1, 0):
        shuffled.set_epoch(epoch)
        epochs.append(torch.cat(list(loader)).numpy())
    assert in_order(epochs[0]) == in_order(epochs[1])
    assert (np.array_equal(epochs[0], epochs[1]), np.array_equal(epochs[0], epochs[2])) == (False, True)


_TRAINING = """
import sys, torch
from collectors import open_dataset

def train(rank):
    torch.distributed.init_process_group("gloo", f"file://{sys.argv[2]}/group", world_size=2, rank=rank)
    shuffled = open_dataset(sys.argv[1]).windows(8, ["sample_index", "level_m"], stride=8).shuffled(0)
    batches = list(torch.utils.data.DataLoader(shuffled, 50, num_workers=1, multiprocessing_context="spawn"))
    torch.save(torch.cat(batches), f"{sys.argv[2]}/{rank}.pt")

if __name__ == "__main__":
    torch.multiprocessing.spawn(train, nprocs=2)
"""


@pytest.mark.slow
def test_a_real_process_group_shares_it_without_being_told(released, tmp_path):
    torch = pytest.importorskip("torch", reason="PyTorch is not among our dependencies")
    (tmp_path / "train.py").write_text(_TRAINING)
    python(tmp_path / "train.py", released, tmp_path, env=environment(GLOO_SOCKET_IFNAME="lo"))
    first, second = (torch.load(tmp_path / f"{rank}.pt").numpy() for rank in range(2))
    windows = open_dataset(released).windows(8, ["sample_index", "level_m"], stride=8)
    assert len(first) == len(second)
    assert in_order([*first, *second][: len(windows)]) == in_order(windows)


def test_every_stretch_of_a_shuffle_has_most_episodes_though_few_fit_in_memory(released):
    dataset = open_dataset(released)
    windows = dataset.windows(1, ["level_m", "pos_x_m"], cache_bytes=2 * dataset.rows * 2)
    episodes = {row.tobytes(): each.id for each in dataset for row in each.numpy(["level_m", "pos_x_m"])}
    drawn = [episodes[each.tobytes()] for each in windows.shuffled(0)]
    assert min(len(set(part)) for part in np.array_split(drawn, 8)) >= len(dataset) - 1


def test_random_access_beyond_the_cache_says_what_is_quicker(pristine, caplog):
    windows = open_dataset(pristine).windows(8, ["level_m"], cache_bytes=0)
    list(windows)
    assert not caplog.records
    for index in np.random.default_rng(0).integers(len(windows), size=600):
        windows[index]
    assert ["shuffled(seed)" in each.message for each in caplog.records] == [True]


def test_a_flipped_bit_is_an_error_not_a_wrong_number(dataset):
    flip_a_bit(sidecars(dataset)[0].with_suffix(".parquet"), 0.15)
    with pytest.raises(ValueError, match="verify --repair"):
        open_dataset(dataset)[0].table()


def test_a_release_from_another_exporter_opens(tmp_path):
    """As the NeDM one is: no format version or record step, no families, and row groups that cut through episodes."""
    lengths, raw = {"a": 5, "b": 1, "c": 12}, tmp_path / "raw" / "arm"
    (raw / "train").mkdir(parents=True)
    ids = [name for name, rows in lengths.items() for _ in range(rows)]
    times_s = np.concatenate([0.5 + 0.02 * np.arange(rows) for rows in lengths.values()])
    rows = pa.table({"episode_id": pa.array(ids).dictionary_encode(), "time_s": times_s, "q_0": np.arange(18.0)})
    pq.write_table(rows, raw / "train/shard_000.parquet", row_group_size=4)
    place = {
        "split": "train",
        "source_dataset": "s",
        "source_shard": "shard_000",
        "parquet_file": "train/shard_000.parquet",
    }
    episodes = [{"episode_id": name, **place, "rows": count, "collision_kind": None} for name, count in lengths.items()]
    episodes[0]["collision_kind"] = "ground"
    pq.write_table(pa.Table.from_pylist(episodes), raw / "episodes.parquet")
    manifest = {"datasets": {"arm": {"columns": rows.column_names}}, "files": {}}
    (tmp_path / "release_manifest.json").write_text(json.dumps(manifest))

    dataset = open_dataset(tmp_path)
    assert [episode.family for episode in dataset] == ["ground", "full_length", "full_length"]
    assert [dataset[name].numpy(["q_0"])[[0, -1], 0].tolist() for name in "cab"] == [[6, 17], [0, 4], [5, 5]]
    assert record_step_s(dataset) == 0.02
