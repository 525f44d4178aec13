"""Every place where people look says how healthy the data is."""

import shutil

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import open_dataset
from collectors.health import Inspector
from collectors.tools.report.spikes import Spikes
from tests.support import ROOT, collect, constant, edit_json, read_json, scenario, tool, tool_json, write_scenarios

RELEASED = ROOT / "tests/released/202ab71"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One vehicle is pierced by a post, one stands, and one creeps. Also what the collector said."""
    folder = tmp_path_factory.mktemp("mixed")
    drives = (
        scenario("crash", 8.0, throttle=constant(1.0)) | {"start": {"speed_mps": 18.0}},
        scenario("stand", 4.0, braking=constant(1.0)),
        scenario("creep", 4.0, throttle=constant(0.3)),
    )
    post = "obstacles.placed=[{kind:cylinder,x_m:100,diameter_m:0.1,length_m:3}]"
    slab = "scene.body.box_m=[4,2,0.2]", "scene.body.centre_m=[0,0,0.3]"
    file = write_scenarios(folder / "drives.json", *drives)
    result = collect(folder / "data", post, *slab, f"scenario_file={file}", "validation_ratio=0.0")
    return folder / "data", result.stdout


@pytest.mark.slow
def test_the_summary_verify_the_report_and_the_card_agree(mixed, tmp_path):
    data, summary = mixed
    speeds_mps = np.concatenate(
        [each.numpy([f"vel_world_{axis}_mps" for axis in "xyz"]) for each in open_dataset(data)]
    )
    share = (np.linalg.norm(speeds_mps, axis=1) < 0.1).mean()
    assert 0.35 < share < 0.5
    tool("release", data, "--out", tmp_path / "release")
    tool("report", data, "--out", tmp_path / "page.html")
    texts = [summary, tool("verify", data).stdout, tool("verify", tmp_path / "release").stdout]
    texts += [(tmp_path / name).read_text() for name in ("page.html", "release/README.md")]
    for text in texts:
        assert f"1 episode broke down (1 tunnelled); {share:.1%} of the rows are at a standstill" in text
    assert "sound" not in texts[1]
    assert tool_json("verify", data)["health"]["standstill_share"] == pytest.approx(share)
    assert "Tire coverage" in texts[3]

    for dataset in (open_dataset(data), open_dataset(tmp_path / "release")):
        assert dataset.filter(broke_down=True).ids == ["crash"]
        assert dataset.filter(broke_down=False).ids == ["stand", "creep"]


def test_windows_and_the_cache_say_what_they_include(mixed, tmp_path, caplog):
    dataset = open_dataset(mixed[0])
    dataset.filter(broke_down=False).windows(4, ["speed_mps"])
    assert not caplog.text
    dataset.windows(4, ["speed_mps"])
    assert "broke down are in these windows (1 tunnelled)" in caplog.text

    assert "(1 tunnelled); --skip-broken" in tool("cache", mixed[0], "--out", tmp_path).stderr
    assert not tool("cache", mixed[0], "--out", tmp_path, "--skip-broken").stderr
    assert read_json(tmp_path / "train_episodes.json")["episode_ids"] == ["stand", "creep"]


def test_an_index_that_hides_a_breakdown_is_found(mixed, tmp_path):
    index = shutil.copytree(mixed[0], tmp_path / "data") / "shard_000/dataset_index.json"
    edit_json(index, end_reasons=read_json(index)["end_reasons"] | {"crash": "time_limit"})
    assert "disagrees with the sidecar of crash" in tool("verify", tmp_path / "data", status=1).stdout


def problem_with(episode, path, column, change):
    table = episode.table()
    values = table[column].to_numpy().copy()
    change(values)
    spoilt = table.set_column(table.column_names.index(column), table.field(column), pa.array(values))
    inspector = Inspector(path)
    assert inspector.inspect(episode.metadata, table) is None
    return inspector.inspect(episode.metadata, spoilt)


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [
        ("pos_z_m", lambda values: values.put(200, -3e38), "row 200 on: pos_z_m is -3e+38"),
        ("pos_y_m", lambda values: values.put(200, 0.1), "row 200 on: the position disagrees"),
        ("pos_x_m", lambda values: values[200:].fill(values[200]), "the position disagrees"),
        ("vel_world_x_mps", lambda values: np.multiply(values, 1.3, out=values), "the position disagrees"),
        ("quat_e0", lambda values: values.put(7, 0), "row 7 on: a quaternion"),
        ("driver_throttle", lambda values: values.put(7, 40), "row 7 on: a command"),
    ],
)
def test_impossible_vehicle_rows_are_found(mixed, column, change, said):
    assert said in problem_with(open_dataset(mixed[0])["crash"], mixed[0], column, change)


def test_a_vehicle_under_the_ground_is_found(tmp_path):
    collect(tmp_path / "data", f"scenario_file={write_scenarios(tmp_path / 'drives.json', scenario())}")
    [episode] = open_dataset(tmp_path / "data")
    problem = problem_with(episode, tmp_path / "data", "pos_z_m", lambda values: np.subtract(values, 1, out=values))
    assert "row 0 on: the vehicle's body is inside" in problem


@pytest.mark.parametrize(
    ("name", "column", "value", "said"),
    [
        ("arm", "q_1", 2.0, "q_next is not the next row's q"),
        ("arm", "qd_2", 500.0, "disagrees with its rate"),
        ("arm", "ee_z", -1.0, "inside the ground"),
        ("tabletop", "q_0", 0.0, "not where its motors hold it"),
        ("m113", "left_sprocket_speed_radps", 1e20, "is 1e+20"),
    ],
)
def test_impossible_rows_of_the_other_scenes_are_found(name, column, value, said):
    assert said in problem_with(
        open_dataset(RELEASED / name)[0], RELEASED / name, column, lambda each: each.put(2, value)
    )


@given(st.integers(0, 2**32), st.lists(st.integers(0, 5000), max_size=6))
def test_spiky_columns_are_found_however_the_rows_are_cut(seed, cuts):
    rng = np.random.default_rng(seed)
    rows = rng.normal(1e4, 1, (5000, 3))
    rows[rng.choice(5000, 5, replace=False), 1] += rng.choice([-200, 200], 5)
    rows[:, 2] = 3.3
    spikes = Spikes(["normal", "spiky", "constant"], len(rows))
    for part in np.split(rows, sorted(cuts)):
        spikes.add(part)
    squares = np.sort(np.square(rows[:, 1] - rows[:, 1].mean()))
    assert [each[:2] for each in spikes.found()] == [("spiky", pytest.approx(squares[-5:].sum() / squares.sum()))]
