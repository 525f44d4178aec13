"""What the reader gives a dynamics model, from any kind of source."""

import shutil

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from collectors import open_dataset, simulate
from collectors.store.spec import name_in_split
from tests.support import TOY, collect, error_line, in_process, read_json, scenario, tool, write_scenarios
from tests.tables import file_of, table_of

OWN = {"state": ["pos_x_m", "level_m"], "action": ["action_push"]}
AS_OPTIONS = "--state", "pos_x_m,level_m", "--action", "action_push", "--rollout", "pos_y_m"


def test_transitions_and_their_normalisation_are_the_caches_and_numpys(pristine, tmp_path):
    in_process("cache", pristine, "--out", tmp_path, *AS_OPTIONS)
    dataset = open_dataset(pristine)
    fields = dataset.fields(**OWN)
    windows, found = dataset.filter(split="train").transitions(1, fields), dataset.normalization(fields)._asdict()
    for kind, given_rows in zip(
        ("state", "action", "target"), map(np.concatenate, zip(*windows, strict=True)), strict=True
    ):
        assert np.array_equal(given_rows, cached := np.load(tmp_path / f"train_{kind}s.npy"))
        assert found[f"{kind}_mean"] == pytest.approx(cached.mean(axis=0, dtype=float), rel=1e-6)
        assert found[f"{kind}_std"] == pytest.approx(cached.std(axis=0, dtype=float), rel=1e-6)
    assert {key: each.tolist() for key, each in found.items()} == read_json(tmp_path / "metadata.json")["normalization"]
    with pytest.raises(ValueError, match="no train episode"):
        dataset.filter(split="val").normalization(fields)


def test_a_headings_target_goes_the_short_way_round(tmp_path):
    turning = {"yaw_rad": np.angle(np.exp(0.1j * np.arange(100))), "far_m": 7.0 * np.arange(100), "push": np.zeros(100)}
    dataset = file_of(tmp_path / "turning.parquet", {"a": turning})
    fields = dataset.fields(state=["far_m", "yaw_rad"], action=["push"])
    in_process(
        "cache", dataset.path, "--out", tmp_path / "c", "--state=far_m,yaw_rad", "--action=push", "--rollout=push"
    )
    for targets in (dataset.transitions(99, fields)[0].targets, np.load(tmp_path / "c/train_targets.npy")):
        assert targets == pytest.approx(np.tile([7, 0.1], (99, 1)), abs=1e-5)
    assert dataset.normalization(fields).target_std.max() < 1e-4


def test_a_loader_batches_shuffled_transitions(pristine):
    data = pytest.importorskip("torch.utils.data")
    dataset = open_dataset(pristine)
    windows = dataset.transitions(8, dataset.fields(**OWN), stride=8)
    batches = list(data.DataLoader(windows.shuffled(0), batch_size=16))
    assert sum(len(each.states) for each in batches) == len(windows)
    states, actions, targets = batches[0]
    assert (states.shape, actions.shape) == ((16, 8, 2), (16, 8, 1))
    assert np.array_equal(states.diff(dim=1), targets[:, :-1])


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    out = tmp_path_factory.mktemp("drawn") / "data"
    collect(out, *TOY, "episodes=30", "terrain.friction={uniform:[0.3,1.0]}", "jobs=1")
    return out


def test_a_held_out_range_is_val_and_in_no_train_episode(drawn, tmp_path):
    in_process("release", drawn, "--out", tmp_path / "release")
    for dataset in map(open_dataset, (drawn, tmp_path / "release")):
        held = dataset.hold_out("terrain.friction", 0.3, 0.5)
        slippery = {each.id for each in dataset if each.metadata["spec"]["scene"]["terrain"]["friction"] <= 0.5}
        assert set(held.filter(split="val").ids) == slippery
        assert set(held.filter(split="train").ids) == set(dataset.filter(split="train").ids) - slippery
        assert all(set(each.table(["split"])["split"].to_pylist()) == {each.split} for each in held)
        assert any(each.split != dataset[each.id].split for each in held)
    in_process("cache", drawn, "--out", tmp_path / "cache", "--hold-out", "terrain.friction=0.3:0.5", *AS_OPTIONS)
    assert set(read_json(tmp_path / "cache/val_episodes.json")["episode_ids"]) == slippery
    assert read_json(tmp_path / "cache/metadata.json")["held_out"] == {
        "key": "terrain.friction",
        "low": 0.3,
        "high": 0.5,
    }


def test_a_held_out_route_shares_its_start_and_goal_with_no_trained_one(tmp_path):
    def route(goal, split, number):
        driver = {"route": {"waypoints": [[0, 0, 2], [9 + goal, 0, 2]]}}
        name = name_in_split(f"to_{goal}_{number}", split, 0.5)
        return {"name": name, "duration_s": 0.05, "warmup_s": 0, "driver": driver}

    routes = [route(goal, split, number) for goal, split in enumerate(("train", "val")) for number in range(8)]
    file = write_scenarios(tmp_path / "routes.json", *routes)
    keys = f"scenario_file={file}", "terrain.friction={uniform:[0.3,1.0]}", "validation_ratio=0.5", "jobs=1"
    collect(tmp_path / "data", *keys)
    dataset = open_dataset(tmp_path / "data")
    slippery = dataset.filter(where=lambda each: each.metadata["drawn_terrain_friction"] <= 0.65)
    assert {each.split for each in slippery} == {"train", "val"}
    held = dataset.hold_out("terrain.friction", 0.3, 0.65)
    assert held.filter(split="val").ids == slippery.filter(split="val").ids
    assert set(held.filter(split="train").ids) == set(dataset.filter(split="train").ids) - set(slippery.ids)


@pytest.mark.parametrize(
    ("held", "message"),
    [
        ("terrain.frictoin=0.3:0.5", "did you mean drawn_terrain_friction?"),
        ("terrain.friction=2:3", "leaves no val episode"),
        ("terrain.friction=0:inf", "leaves no train episode"),
        ("terrain.friction=0.3-0.5", "such as terrain.friction=0.3:0.5"),
    ],
)
def test_a_bad_range_is_refused(drawn, tmp_path, held, message):
    assert message in error_line(tool("cache", drawn, "--out", tmp_path / "cache", "--hold-out", held, status=2))
    assert not (tmp_path / "cache").exists()


def test_a_file_that_duckdb_made_of_a_dataset_gives_its_rows(pristine, tmp_path):
    whole, path = open_dataset(pristine), tmp_path / "rows.parquet"
    duckdb.sql(f"copy (select * from '{pristine}/*/episodes/*.parquet' order by episode_id, time_s) to '{path}'")
    bare = open_dataset(path)
    assert (sorted(bare.ids), bare.record_step_s, bare.kind) == (sorted(whole.ids), whole.record_step_s, None)
    for episode in bare:
        original = whole[episode.id]
        assert (episode.split, episode.family) == (original.split, original.family)
        assert np.array_equal(episode.numpy(OWN["state"]), original.numpy(OWN["state"]))
    in_process("cache", path, "--out", tmp_path / "cache", *AS_OPTIONS)
    assert "is no folder" in error_line(tool("report", path, "--out", tmp_path / "page.html", status=2))
    one = shutil.copy(next(pristine.glob("*/episodes/*.parquet")), tmp_path)
    assert open_dataset(one)[0].table() == whole[open_dataset(one)[0].id].table()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(1, 40), st.randoms())
def test_a_files_episodes_do_not_depend_on_its_row_groups(tmp_path, lengths, group_rows, rng):
    episodes = {7 - number: {"x": 100.0 * number + np.arange(rows)} for number, rows in enumerate(lengths)}
    pq.write_table(table_of(episodes), tmp_path / "rows.parquet", row_group_size=group_rows)
    dataset = open_dataset(tmp_path / "rows.parquet")
    for name in rng.sample(list(episodes), len(episodes)):
        assert dataset[str(name)].numpy(["x"])[:, 0].tolist() == episodes[name]["x"].tolist()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.sort_by("time_s"), "mixes the rows"),
        (lambda table: table.take([*range(3), *range(5, 20)]), "time_s of a does not advance evenly at row 3"),
        (lambda table: table.take(list(range(19, -1, -1))), "does not advance evenly"),
        (lambda table: table.drop_columns("episode_id"), "no column episode_id"),
        (lambda table: table.slice(0, 0), "has no rows"),
        (lambda table: table.append_column("split", pa.array(["test"] * 20)), "name it train or val"),
        (lambda table: table.append_column("split", pa.array(["train", "val"] * 10)), "more than one split"),
        (lambda table: table.set_column(0, "episode_id", pa.array([None, "a"] * 10)), "rows with no episode_id"),
        (lambda table: table.set_column(0, "episode_id", pa.array(["../a"] * 10 + ["b"] * 10)), "no plain name"),
    ],
)
def test_a_file_whose_windows_would_be_wrong_is_refused(tmp_path, spoil, message):
    pq.write_table(spoil(table_of({name: {"x": np.arange(10.0)} for name in "ab"})), tmp_path / "rows.parquet")
    with pytest.raises(ValueError, match=message):
        open_dataset(tmp_path / "rows.parquet")


def test_a_file_without_times_takes_its_step_from_the_caller(tmp_path):
    path = file_of(tmp_path / "rows.parquet", {"a": {"x": np.arange(9.0)}}, step_s=None).path
    assert open_dataset(path, record_step_s=0.05).record_step_s == 0.05
    assert "give --record-step-s" in error_line(tool("compare", path, path, "--json", status=2))


@pytest.mark.parametrize(
    ("collector", "keys", "actions", "state"),
    [
        ("hmmwv", [], ["driver_steering", "driver_throttle", "driver_braking"], "pos_x_m"),
        ("arm", ["dataset=arm"], [f"act_{joint}" for joint in range(4)], "q_1"),
    ],
)
def test_an_episodes_own_commands_drive_it_again(collector, keys, actions, state):
    table = simulate(collector, *keys, number=1).table.slice(0, 150)
    commands = np.column_stack([table[name] for name in actions])
    again = simulate(collector, *keys, number=1, commands=commands).table.slice(0, 150)
    assert again.select([*actions, "time_s"]) == table.select([*actions, "time_s"])
    assert again[state].to_numpy() == pytest.approx(table[state].to_numpy(), abs=0.01)


def test_a_few_commands_raise_no_doubt_about_the_profiles_that_they_replace(caplog):
    assert len(simulate("hmmwv", commands=np.tile([0, 0.4, 0], (10, 1))).table) == 11
    assert "after the end" not in caplog.text


def test_commands_hold_for_their_step():
    table, _ = simulate("hmmwv", scenario=scenario(), commands=[[0, 0.5, 0], [0.2, 1, 0]], control_step_s=1.5)
    assert table["driver_throttle"].to_pylist() == [0.5] * 150 + [1] * 151


@pytest.mark.parametrize(
    ("given_keys", "message"),
    [
        ({"commands": [0, 1, 0]}, "a row for each step, of driver_steering"),
        ({"commands": [[0, 1]]}, "three finite numbers"),
        ({"commands": [[0, np.nan, 0]]}, "three finite numbers"),
        ({"commands": [[0, 1, 0]], "control_step_s": 0.0015}, "control_step_s"),
        ({"control_step_s": 0.1}, "give commands"),
    ],
)
def test_bad_commands_are_refused(given_keys, message):
    with pytest.raises(ValueError, match=message):
        simulate("hmmwv", **given_keys)
