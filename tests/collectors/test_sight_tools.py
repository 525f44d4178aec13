"""A vehicle's pictures through the store, the reader, the tools and the environments."""

import os
import pickle
import re
import subprocess

import av
import gymnasium
import numpy as np
import pyarrow.parquet as pq
import pytest

from collectors import make_env, open_dataset, simulate
from collectors.envs import Record
from collectors.errors import InputError
from collectors.read.frames import decoded
from tests.support import ROOT, collect, constant, error_line, in_process, read_json, scenario, tool, tool_json

SMALL = "cameras=front", "cameras.views.front.width_px=64", "cameras.views.front.height_px=48"
SEEING = *SMALL, "lidar=vlp16", "lidar.columns=90", "lidar.rate_hz=5", "channels=[depth,segmentation]"
PICTURES = ["front", "front_depth", "front_segmentation", "lidar_range_m", "lidar_intensity", "lidar_class"]
ROUTES = "driver=routes", "driver.duration_s=2", "obstacles=rocks", "episodes=2", "validation_ratio=0"
DRIVE = scenario(duration_s=2.0, throttle=constant(0.5))


def frames_of(path):
    with av.open(path) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)], float)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    collect(out := tmp_path_factory.mktemp("seeing") / "data", *SEEING, *ROUTES, "jobs=1")
    return open_dataset(out)


def test_each_sensor_has_its_own_rate_and_windows_start_at_its_pictures(data):
    table = data[0].table(PICTURES)
    assert np.flatnonzero(table["front"].is_valid()).tolist() == list(range(0, len(table), 10))
    assert np.flatnonzero(table["lidar_class"].is_valid()).tolist() == list(range(0, len(table), 20))
    window = data.windows(40, ["time_s", "front", "lidar_range_m"])[1]
    assert [each.shape for each in window.values()] == [(40,), (4, 48, 64, 3), (2, 16, 90)]
    assert np.array_equal(window["front"][1], data[0].picture("front", 30))
    with pytest.raises(InputError, match=r"no lidar_range_m in row 10; choose from range\(0, 20\d, 20\)"):
        data[0].points(10)


def test_the_manuals_example_runs(data):
    [example] = re.findall("```python\n(.*?)```", (ROOT / "docs/seeing.md").read_text(), re.DOTALL)
    exec(example.replace("datasets/seeing", str(data.path)), found := {})
    assert (len(found["window"]["front"]), found["xyz_m"].shape[1]) == (4, 3)


@pytest.mark.slow
def test_the_tools_take_pictures(data, tmp_path):
    import datasets

    assert tool_json("verify", data.path)["problems"] == []
    tool("replay", data.path, data.ids[1])
    in_process("report", data.path, "--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("data:image/webp") == 2
    in_process("cache", data.path, "--out", tmp_path / "cache")
    in_process("release", data.path, "--out", tmp_path / "release")
    assert tool_json("verify", tmp_path / "release")["problems"] == []
    in_process("rehydrate", tmp_path / "release", "--out", tmp_path / "tree")
    released = open_dataset(tmp_path / "release")[data.ids[1]]
    assert released.table(PICTURES).equals(data[1].table(PICTURES))
    assert np.array_equal(released.points(40).xyz_m, data[1].points(40).xyz_m)
    assert np.array_equal(released.camera("front").camera_to_world, data[1].camera("front").camera_to_world)
    rows = datasets.load_dataset(str(tmp_path / "release"), split="train", cache_dir=str(tmp_path / "hub"))
    assert (rows[10]["front"].size, rows[11]["front"]) == ((64, 48), None)
    assert np.array_equal(rows[20]["lidar_range_m"], data[rows[20]["episode_id"]].picture("lidar_range_m", 20))


@pytest.fixture(scope="module")
def exported(data):
    in_process("lerobot", data.path, "--out", out := data.path.with_name("lerobot"))
    return out


def test_lerobot_gets_a_frame_for_each_picture(data, exported):
    info, rows = read_json(exported / "meta/info.json"), pq.read_table(exported / "data/chunk-000/file-001.parquet")
    assert (info["fps"], info["features"]["observation.lidar_range_m"]["shape"]) == (10, [16 * 90])
    assert rows["action"].to_pylist() == data[1].numpy(info["features"]["action"]["names"])[::10].tolist()
    assert rows["observation.lidar_range_m"][3].as_py() == data[1].picture("lidar_range_m", 20).ravel().tolist()
    shown = frames_of(exported / "videos/observation.images.front/chunk-000/file-001.mp4")
    assert np.abs(shown - data[1].picture("front", 150)).mean(axis=(1, 2, 3)).argmin() == 15
    goal_m = data[0].metadata["route_waypoints"][-1]
    assert (
        pq.read_table(exported / "meta/tasks.parquet")["task"][0].as_py().startswith(f"Drive to x = {goal_m[0]:.0f} m")
    )


@pytest.mark.slow
@pytest.mark.skipif("LEROBOT_PYTHON" not in os.environ, reason="set LEROBOT_PYTHON to a Python with lerobot[dataset]")
def test_the_real_lerobot_reads_a_drive(exported):
    code = (
        "import sys; from lerobot.datasets.lerobot_dataset import LeRobotDataset as D;"
        "last = D('local/drive', sys.argv[1], video_backend='pyav')[-1];"
        "print([tuple(last[name].shape) for name in ('observation.images.front', 'observation.lidar_range_m')])"
    )
    printed = subprocess.check_output([os.environ["LEROBOT_PYTHON"], "-c", code, exported], text=True)
    assert printed.splitlines()[-1] == "[(3, 48, 64), (1440,)]"


@pytest.mark.parametrize("ground", ["terrain=bumpy", pytest.param("terrain=scm", marks=pytest.mark.slow)])
def test_an_agent_sees_what_is_recorded_also_after_a_restore(tmp_path, ground):
    env = make_env("hmmwv", *SEEING, ground, observe=["time_s", *PICTURES], control_step_s=0.05)
    with Record(env, tmp_path / "data") as recorded:
        seen = [recorded.reset(options={"scenario": DRIVE})[0]]
        seen += [recorded.step([0.3, 0.9, 0])[0] for _ in range(5)]
        saved = pickle.dumps(env.unwrapped.snapshot())
        seen += [recorded.step([0.3, 0.9, 0])[0] for _ in range(5)]
    [episode] = open_dataset(tmp_path / "data")
    for step, each in enumerate(seen[:-1]):
        assert each in env.observation_space
        for name in PICTURES:
            assert np.array_equal(each[name], episode.picture(name, 5 * step - 5 * step % episode.period(name)))
    other = make_env("hmmwv", *SEEING, ground, observe=["time_s", *PICTURES], control_step_s=0.05)
    other.reset()
    other.unwrapped.restore(pickle.loads(saved))
    for each in seen[6:]:
        again = other.step([0.3, 0.9, 0])[0]
        assert all(np.array_equal(each[name], again[name]) for name in PICTURES)


@pytest.mark.slow
def test_a_branch_begins_with_a_picture(tmp_path):
    branching = "branches=1", "branch_after_s=0.53", "branch_duration_s=0.5", "driver=ou", "driver.duration_s=4"
    collect(tmp_path / "data", *SEEING, *branching, "episodes=1", "jobs=1")
    for episode in open_dataset(tmp_path / "data"):
        assert np.flatnonzero(episode.table(["front"])["front"].is_valid()).tolist() == list(range(0, episode.rows, 10))
        points_m, classes = episode.points(20)[::2]
        assert np.abs(points_m[classes == 1, 2]).max() < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("task", ["HmmwvTraverse", "M113ReachGoal", "ArmReach", "TabletopPush"])
def test_every_environment_renders(task):
    env = gymnasium.make(f"ChronoCollect/{task}-v0", render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in range(10):
        env.step(np.ones(env.action_space.shape, np.float32))
    assert (first.dtype, first.shape[2], first.std() > 10) == (np.uint8, 3, True)
    assert np.abs(env.render() - first.astype(int)).max() > 50
    env.close()


def test_a_video_has_the_episodes_length_and_is_never_overwritten(data, tmp_path):
    in_process("video", data.path, data.ids[0], "--out", out := tmp_path / "drive.mp4", "--size=96x54", "--fps=4")
    shown = frames_of(out)
    assert shown.shape[0] in (8, 9)
    assert np.abs(shown[-1] - shown[0]).mean() > 2
    assert "should be a new file" in error_line(tool("video", data.path, 0, "--out", out, status=2))
    assert "no finished episode 7" in error_line(tool("video", data.path, 7, "--out", tmp_path / "b.mp4", status=2))


RELEASED = sorted(ROOT.glob("tests/released/*/commands.json"))
FILMABLE = [
    path.parent / name
    for path in RELEASED
    for name, command in read_json(path).items()
    if command[0] != "tabletop" and name not in ("plugin", "wrong_payload")  # the last has no rows
]


@pytest.mark.slow
@pytest.mark.parametrize("folder", FILMABLE, ids=lambda each: f"{each.parent.name}/{each.name}")
def test_what_earlier_releases_stored_can_be_filmed(folder, tmp_path):
    in_process("video", folder, 0, "--out", tmp_path / "old.mp4", "--size=64x36", "--fps=1")
    assert frames_of(tmp_path / "old.mp4")[0].std() > 10


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["channels=[depth]"], "add cameras=front"),
        (["cameras=front", "cameras.views.front.rate_hz=30"], "front.rate_hz=30 should divide the rows' rate of 100"),
        (["cameras=front", "+cameras.views.speed_mps={}"], "there is a column speed_mps already"),
        (["cameras=front", "+cameras.views.top={mount:world}"], "needs position_m and look_at_m"),
        (["cameras=front", "cameras.views.front.width_px=9000"], "width_px"),
        (["lidar=vlp16", "lidar.beams=256", "lidar.columns=8192"], "use fewer columns or beams"),
        (["lidar=vlp16", "lidar.elevations_deg=[1,2,3]"], "set beams=null"),
    ],
)
def test_bad_keys_are_named(keys, message):
    with pytest.raises(ValueError, match=message):
        simulate("hmmwv", *keys, scenario=DRIVE)


@pytest.mark.slow
def test_views_and_beams_of_the_users_own_need_no_preset():
    view = "cameras.views.top={mount:world,position_m:[0,0,30],look_at_m:[0,0,0],width_px:33,height_px:21}"
    keys = view, "cameras.format=jpeg", "lidar.elevations_deg=[-20,-10,-30]", "lidar.azimuth_deg=90", "lidar.columns=7"
    table = simulate("wheeled", *keys, "channels=[depth]", scenario=DRIVE | {"duration_s": 0.1}).table
    depth_m = decoded(table["top_depth"][0])
    assert (depth_m[0, 0], 27 < depth_m[10, 16] < 29.5, decoded(table["top"][0]).shape) == (30, True, (21, 33, 3))
    assert decoded(table["lidar_range_m"][0]).shape == (3, 7)
