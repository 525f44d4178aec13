"""Recorded drives, and scenario files as people save them."""

import json
import shutil
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import collect, simulate
from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.preview import write_plan
from collectors.run.scenario_file import read_scenarios
from collectors.tools.scores import mean_scores
from drivers.scenario import DrivingScenario
from tests.collectors.test_bad_input import SCENE
from tests.support import INPUTS, scenario, write_scenarios

LOG = "time,steering,throttle\n0,0,0.5\n0.5,-0.25,0.5\n2,0.125,0\n"


def commands(one, times_s):
    return DrivingScenario.model_validate(one).commands(np.array(times_s), 0.01).tolist()


def listed(path, *keys, collector="hmmwv"):
    return Collection(compose(collector, [f"scenario_file={path}", *keys])).plan.listed


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LOG, "utf-8"),
        (LOG.replace("\n", "\r\n") + ",,\r\n", "utf-8-sig"),
        (LOG.replace("\n", "\r"), "utf-8"),
        (LOG.replace(",", "\t"), "utf-16"),
        (LOG.replace(",", ";").replace(".", ",").replace("steering", "Steering (°)"), "cp1252"),
        (LOG.replace(",", ", ").replace("time", '"Time [s]"'), "utf-8"),
        ("t,steer,throttle,note\n1700000000,0,0.5,go\n1700000000.5,-0.25,,\n1700000002,0.125,0,\n", "utf-8"),
        ("timestamp,steering,throttle\n12:00:59,0,0.5\n12:00:59.5,-0.25,0.5\n12:01:01,0.125,0\n", "utf-8"),
    ],
)
def test_a_table_gives_the_same_drive_however_it_was_saved(tmp_path, text, encoding):
    (path := tmp_path / "run 7.CSV").write_bytes(text.encode(encoding))
    [one] = read_scenarios(path, SCENE)
    assert (one["name"], one["duration_s"], one["warmup_s"]) == ("run_7", 2, 0)
    assert commands(one, [0, 0.499, 0.5, 1.999, 2]) == [[0, 0.5, 0]] * 2 + [[-0.25, 0.5, 0]] * 2 + [[0.125, 0, 0]]


def test_keys_name_and_scale_the_columns(tmp_path, caplog):
    times = [datetime(2026, 1, 1) + timedelta(seconds=each) for each in (0, 1, 2)]
    table = pa.table({"when": times, "SWA (deg)": [0, 90, -450], "accelerator": [10, 50, 0], "brake_bar": [0, 0, 1]})
    pq.write_table(table, path := tmp_path / "log.parquet")
    keys = "drive.time=when", "drive.steering=SWA (deg)", "drive.throttle=accelerator", "drive.between=linear"
    [one] = listed(path, *keys, "drive.steering_scale=-0.002", "drive.throttle_scale=0.01")
    assert commands(one, [0.5, 2]) == [pytest.approx([-0.09, 0.3, 0]), pytest.approx([0.9, 0, 0])]
    assert "brake_bar is not used" in caplog.text
    with pytest.raises(InputError, match=r"set drive.time to one of when, SWA"):
        listed(path)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("time,throttle\n0,0,5\n1,0,5\n", "is a comma its decimal mark"),
        ("time\tthrottle\n0\t0,5\n1\t0,5\n", "decimal comma"),
        ("time,throttle\n0,0\ns,%\n1,1\n", "line 3, column time: 's' is not a number"),
        ("time (ms);throttle\n0;0,5\n1.000;0\n", "thousands separator"),
        ("time,throttle\n0,0\n2,1\n1,1\n", "backwards at line 4"),
        ("time,throttle\n0,0\n,1\n2,1\n", "line 3 has no time"),
        ("time,throttle\n0,0\n60000,1\n", "drive.time_scale=0.001"),
        ("time,throttle,Throttle\n0,0,0\n1,1,1\n", "two columns"),
        ("time,throttle\n0,0\n", "under two rows"),
        ("", "first line"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, text, said):
    (path := tmp_path / "log.csv").write_text(text)
    with pytest.raises(InputError, match=f"log.csv.*{said}"):
        read_scenarios(path, SCENE)


@given(st.text('0123456789,;.\t\n\r" e-:nainf', max_size=40))
def test_any_table_is_a_drive_or_is_refused(tmp_path_factory, body):
    (path := tmp_path_factory.mktemp("any") / "log.csv").write_text(f"time,throttle\n0,0\n{body}")
    try:
        [one] = read_scenarios(path, SCENE)
    except InputError:
        return
    assert np.isfinite(commands(json.loads(json.dumps(one, allow_nan=False)), [0, one["duration_s"]])).all()


def test_chronos_driver_file_is_interpolated():
    [one] = read_scenarios(INPUTS / "driver_inputs.txt", SCENE)
    assert commands(one, [0.5, 5]) == [pytest.approx([0, 0.15, 0]), pytest.approx([0.1, 0.15, 0.4])]
    assert one["duration_s"] == 6


@pytest.mark.parametrize("collector", ["hmmwv", "m113"])
@pytest.mark.slow
def test_a_replayed_log_gives_the_episodes_own_rows(tmp_path, collector, caplog):
    keys = "terrain=bumpy", "terrain.map_count=2"
    driver = "driver=waypoints", "driver.duration_s=8", "driver.warmup_s=1"
    [episode] = collect(collector, *keys, *driver, episodes=1, out=tmp_path / "data")
    [rows] = tmp_path.glob("data/*/episodes/*.parquet")
    logged = episode.table(["time_s", "driver_steering", "driver_throttle", "driver_braking"])
    pyarrow.csv.write_csv(logged, log := tmp_path / f"{episode.id}.csv")
    for path in (rows, rows.with_suffix(".json"), rows.parent, tmp_path / "data", log):
        [one] = listed(path, *keys, collector=collector)
        assert "policy" not in one["driver"]
        replayed = simulate(collector, *keys, scenario=one).table
        assert replayed.drop_columns("scenario_family").equals(episode.table().drop_columns("scenario_family"))
    assert not caplog.text
    listed(rows, collector=collector)
    assert "other ground" in caplog.text


def test_a_plan_file_and_a_folder_are_scenario_files(tmp_path, caplog):
    write_plan(planned := Collection(compose("hmmwv", ["episodes=3"])), tmp_path / "plan.jsonl")
    shutil.copy(INPUTS / "driver_inputs.txt", tmp_path)
    (tmp_path / "notes.md").touch()
    first, *others = listed(tmp_path)
    assert (first["name"], others) == ("driver_inputs", list(map(SCENE.checked_scenario, planned.plan.scenarios(0))))
    assert "notes.md" in caplog.text


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("logged_degrees_percent.json", ["steering is mostly clamped", "throttle is mostly clamped"]),
        ("logged_clock_times.json", ["all of throttle lies after the end"]),
        ("scenarios_and_generator.json", ["scenario_generator"]),
        ("commented.json", []),
        ("straight.json", []),
    ],
)
def test_a_doubtful_file_is_read_with_a_warning(name, said, caplog):
    assert len(read_scenarios(INPUTS / name, SCENE)) == 1
    assert len(caplog.messages) == len(said)
    assert all(part in message for part, message in zip(said, caplog.messages, strict=True))


def test_a_recipes_own_scenarios_raise_no_doubt(tmp_path, caplog):
    plan = Collection(compose("hmmwv", ["dataset=hmmwv_flat"])).plan
    config = {"dataset_name": "a", **plan.config_sections(0), "scenarios": list(plan.scenarios(0))}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert (len(read_scenarios(tmp_path / "config.json", SCENE)), caplog.text) == (256, "")


def test_padded_numbers_are_decimal():
    [one] = read_scenarios(INPUTS / "padded_numbers.yaml", SCENE)
    assert (one["duration_s"], one["driver"]["throttle"]["points"][2][0]) == (20, 10)


def test_scores_may_have_a_decimal_comma():
    names = "box_seed0_000000_00050", "box_seed0_000003_00050"
    assert list(mean_scores(INPUTS / "scores_decimal_comma.csv", dict.fromkeys(names)).values()) == [4.5, 1.5]


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_half_a_character_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"surrogate|half of a character"):
        read_scenarios(write_scenarios(tmp_path / name, scenario() | {"family": "\ud800"}), SCENE)
