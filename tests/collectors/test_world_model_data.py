"""Depth, masks and flow against geometry; looks; windows of frames; and the LeRobot export."""

import io
import os
import subprocess

import av
import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from collect_base.quaternions import rotated
from collectors import collect, make_env, open_dataset, simulate
from collectors.envs import Push, Record
from collectors.read.frames import decoded
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.tabletop.objects.shapes import FLOOR_M, GRIPPER, TABLE_TOP_M
from tests.support import in_process, read_json, write_scenarios

VIEWS = "ego", "side_1", "side_2", "wrist"
# The hand pushes a cube over the table.
PUSH = {"name": "d", "seed": 0, "frames": 12, "settling_frames": 1, "actions": [[0, -1.5, 1]] * 12}
CUBE = "scene.objects=[{kind:cube,x_m:0,y_m:0.74},{kind:can,x_m:0.2,y_m:0.8}]", "scene.variation.shift_m=0"
TRUTH = "cameras=wrist", "channels=[depth,segmentation,flow]", "cameras.size_px=128"


def filmed(folder, *keys, scenarios=(PUSH,)):
    file = write_scenarios(folder / "mine.json", *scenarios)
    return collect("tabletop", *keys, scenario_file=file, validation_ratio=0.5, jobs=1, out=folder / "data")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    still = PUSH | {"name": "a", "seed": 1, "frames": 4, "actions": [[0, 0, -1]] * 4}
    return filmed(tmp_path_factory.mktemp("truth"), *CUBE, *TRUTH, "randomize=looks", scenarios=[PUSH, still])


def frames(dataset, view, *more):
    """Of the episode d."""
    names = {name: f"{view}_{name}" for name in ("depth", "segmentation", "flow")} | dict(zip(more, more, strict=True))
    [window] = dataset.filter(split="val").windows(dataset["d"].rows, list(names.values()))
    return {name: window[column] for name, column in names.items()}


def unprojected(dataset, view, depths_m):
    intrinsics, poses = dataset["d"].camera(view)
    rows, columns = np.indices(depths_m.shape[1:])
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(intrinsics).T
    return np.einsum("tij,thwj->thwi", poses[:, :3, :3], depths_m[..., None] * rays) + poses[:, None, None, :3, 3]


def projected(dataset, view, row, points_m):
    intrinsics, poses = dataset["d"].camera(view)
    seen = (points_m - poses[row, :3, 3]) @ poses[row, :3, :3] @ intrinsics.T
    return seen[:, :2] / seen[:, 2:]


def in_body(objects, row, number, points_m):
    attitude = np.tile(objects["quaternion"][row, number], (len(points_m), 1))
    return rotated(attitude, points_m - objects["position_m"][row, number], inverse=True)


def test_the_sidecar_places_the_ego_camera_against_the_tip(data):
    recorded = data["d"].metadata["cameras"]["ego"]
    assert recorded["mount"] == "tip"
    assert np.array(recorded["camera_to_mount"])[:3, 3] == pytest.approx([-0.567, 0, 0.5])
    assert data["d"].camera("ego").camera_to_world[:, :3, 3] == pytest.approx(
        data["d"].numpy([f"ego_{axis}_m" for axis in "xyz"]), abs=1e-6
    )


@pytest.mark.parametrize("view", VIEWS)
def test_a_depth_pixel_lies_on_its_bodys_surface(data, view):
    seen = frames(data, view, "objects")
    points_m, bodies = unprojected(data, view, seen["depth"]), seen["segmentation"]
    assert np.median(np.abs(points_m[bodies == 0][:, 2] - TABLE_TOP_M)) < 1e-4
    assert np.abs(points_m[bodies == -1][:, 2] - FLOOR_M).max(initial=0) < 1e-3
    assert ((seen["depth"] == 0) == (bodies == -3)).all()
    for row in (0, -1):
        on_cube_m = in_body(seen["objects"], row, 0, points_m[row][bodies[row] == 3])
        assert len(on_cube_m) > 20
        assert np.abs(on_cube_m).max(axis=1) == pytest.approx(0.0524, abs=5e-4)


@pytest.mark.parametrize("view", VIEWS)
def test_flow_is_where_the_surface_goes_and_carries_the_mask(data, view):
    seen, row = frames(data, view, "objects"), 9
    objects, cube = seen["objects"], seen["segmentation"][row] == 3
    assert np.linalg.norm(objects["velocity_mps"][row, 0]) > 0.05
    own_m = in_body(objects, row, 0, unprojected(data, view, seen["depth"])[row][cube])
    next_m = objects["position_m"][row + 1, 0] + rotated(
        np.tile(objects["quaternion"][row + 1, 0], (len(own_m), 1)), own_m
    )
    carried_px = np.argwhere(cube)[:, ::-1] + seen["flow"][row][cube]
    assert carried_px == pytest.approx(projected(data, view, row + 1, next_m), abs=0.1)
    columns, rows = carried_px.round().astype(int).clip(0, 127).T
    assert (seen["segmentation"][row + 1][rows, columns] == 3).mean() > 0.85
    assert np.isnan(seen["flow"][seen["segmentation"] == -3]).all()


def test_the_wrist_view_sees_both_fingertips(data):
    seen, tips = frames(data, "wrist"), data["d"].numpy(["tip_x_m", "tip_y_m", "tip_z_m"])
    arms_m = unprojected(data, "wrist", seen["depth"])[0][seen["segmentation"][0] == GRIPPER] - tips[0]
    for side in (-0.029, 0.029):
        assert np.linalg.norm(arms_m - (side, 0, 0), axis=1).min() < 0.013


def test_other_readers_get_metres_and_body_numbers(data):
    rows = datasets.Dataset.from_parquet(str(next(data.path.glob("*/episodes/d.parquet"))), keep_in_memory=True)
    seen = frames(data, "ego")
    assert all(np.array_equal(rows[2][f"ego_{name}"], seen[name][2]) for name in ("depth", "segmentation"))


def test_looks_are_recorded_and_change_no_physics(data):
    keys = *CUBE, "cameras.size_px=128"
    plain, mild, both = (
        simulate("tabletop", *keys, *more, scenario=PUSH | {"frames": 2, "actions": PUSH["actions"][:2]})
        for more in ([], ["randomize=mild"], ["randomize=[mild,looks]"])
    )
    physics = [name for name in plain.table.column_names[3:] if name not in VIEWS]
    assert plain.table.select(physics).equals(data["d"].table(physics).slice(0, 2))
    assert both.table.select(physics).equals(mild.table.select(physics))
    assert not both.table["ego"].equals(mild.table["ego"])
    first, second = (episode.metadata for episode in data)
    assert all(first["looks"][part] != second["looks"][part] for part in first["looks"])
    assert [first["cameras"][view] == second["cameras"][view] for view in VIEWS] == [True, False, False, True]
    assert Collection(compose("tabletop", ["randomize=[wide,looks]"])).out.name.endswith("seed0_wide_looks")


def test_a_camera_is_placed_from_config_and_observed():
    top = "cameras.views.top={position_m:[0.1,0.3,0.6],look_at_m:[0.1,0.3,0],field_of_view_deg:30}"
    env = make_env(
        "tabletop", top, *TRUTH, "driver.settling_frames=0", observe=["top", "top_depth", "top_segmentation"]
    )
    seen, _ = env.reset(seed=0)
    assert seen in env.observation_space
    assert seen["top_depth"][seen["top_segmentation"] == 0] == pytest.approx(0.6 - TABLE_TOP_M, abs=2e-4)
    with pytest.raises(ValueError, match="cannot be observed"):
        make_env("tabletop", *TRUTH, observe=["ego_flow"])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("cameras=none channels=[depth]", "needs cameras"),
        ("channels=[terrain]", "'depth', 'segmentation' or 'flow'"),
        ("cameras.views.objects={position_m:[0,0,1],look_at_m:[0,0,0]}", "there is a column objects"),
        ("cameras.views.ego={position_m:[0,0,1],look_at_m:[0,0,0]}", "another name"),
        ("randomize=mild,looks", r"combine them as \[mild,looks\]"),
    ],
)
def test_bad_camera_settings_are_refused(keys, said):
    with pytest.raises(ValueError, match=said):
        Collection(compose("tabletop", keys.split()))


def test_windows_of_frames_are_the_tables_rows_and_decode_no_others(data, tmp_path, monkeypatch):
    from torch.utils.data import DataLoader

    in_process("release", data.path, "--out", tmp_path, "--no-archives")
    columns = ["ego", "ego_depth", "action_1", "contacts", "time_s"]
    table = data["d"].table(columns)
    for source in (data, open_dataset(tmp_path)):
        windows = source.windows(3, columns, frame_skip=4, stride=2, cache_bytes=300_000)
        assert len(windows) == 2
        window = windows[1]
        assert (window["ego"].shape, window["ego_depth"].shape) == ((3, 128, 128, 3), (3, 128, 128))
        assert np.array_equal(window["ego"][2], Image.open(io.BytesIO(table["ego"][10]["bytes"].as_py())))
        assert window["time_s"].tolist() == table["time_s"].to_pylist()[2::4]
        listed, padded = table["contacts"][6].as_py(), window["contacts"]
        assert padded["force_n"][1, : padded["count"][1]].tolist() == [each["force_n"] for each in listed]
        assert not padded["force_n"][1, padded["count"][1] :].any()

    windows, decodings = data.windows(2, columns, cache_bytes=400_000), []
    monkeypatch.setattr("collectors.read.frames.decoded", lambda cell: decodings.append(1) or decoded(cell))
    batches = list(DataLoader(windows.shuffled(0), batch_size=5))
    assert len(decodings) == 2 * 2 * len(windows) == 2 * 2 * 14
    given = sorted(each.numpy().tobytes() for batch in batches for each in batch["ego"])
    assert given == sorted(each["ego"].tobytes() for each in windows)
    assert np.array_equal(data.windows(2, ["time_s"], frame_skip=11)[0][:, 0], table["time_s"].to_numpy()[::11])


@pytest.fixture(scope="module")
def exported(data):
    in_process("lerobot", data.path, "--split=all", "--out", out := data.path.with_name("lerobot"))
    return out


def test_the_lerobot_export_has_the_rows_the_views_and_a_task(data, exported):
    info = read_json(exported / "meta" / "info.json")
    assert (info["splits"], info["total_frames"]) == ({"train": "0:1", "val": "1:2"}, 16)
    rows = pq.read_table(exported / "data" / "chunk-000" / "file-001.parquet")
    assert rows["action"].to_pylist() == PUSH["actions"]
    assert rows["contact.mode"].to_pylist() == data["d"].table()["contact_mode"].to_pylist()
    tasks = pq.read_table(exported / "meta" / "tasks.parquet")["task"].to_pylist()
    assert tasks == ["Move the gripper over the table without touching anything.", "Push the cube."]
    with av.open(exported / "videos" / "observation.images.wrist" / "chunk-000" / "file-001.mp4") as video:
        shown = np.array([frame.to_ndarray(format="rgb24") for frame in video.decode()], float)
    errors = [np.abs(each - decoded(data["d"].table()["wrist"][5])).mean() for each in shown]
    assert (np.argmin(errors), len(errors), min(errors) < 5) == (5, 12, True)


def test_by_default_lerobot_gets_neither_val_episodes_nor_the_splat(data, exported, tmp_path):
    in_process("lerobot", data.path, "--out", tmp_path / "train")
    info = read_json(tmp_path / "train/meta/info.json")
    assert (info["splits"], info["total_frames"]) == ({"train": "0:1"}, 4)
    assert not [name for name in [*info["features"], *map(str, tmp_path.rglob("*"))] if "contact_splat" in name]
    assert read_json(exported / "meta/stats.json") == read_json(tmp_path / "train/meta/stats.json")
    in_process("lerobot", data.path, "--out", tmp_path / "val", "--split=val", "--splat")
    info = read_json(tmp_path / "val/meta/info.json")
    assert (info["total_frames"], "observation.images.contact_splat" in info["features"]) == (12, True)


@pytest.fixture(scope="module")
def demonstration(tmp_path_factory):
    """Its rewards, and its export."""
    folder, goal = tmp_path_factory.mktemp("demonstration"), Push(3, (0.0, 0.78), 0.03)
    env = make_env("tabletop", *CUBE, "cameras.size_px=32", validation_ratio=0.0, reward=goal, control_step_s=0.08)
    with Record(env, folder / "data") as env:
        env.reset(options={"scenario": PUSH | {"frames": 40, "actions": [[0, 0, 0]] * 40}})
        steps = [env.step(PUSH["actions"][0])]
        while not any(steps[-1][2:4]):
            steps.append(env.step(PUSH["actions"][0]))
    in_process("lerobot", folder / "data", "--out", folder / "lerobot")
    return [step[1] for step in steps], folder / "lerobot"


def test_a_demonstration_is_exported_with_its_rewards_its_success_and_its_goal(demonstration):
    rewards, out = demonstration
    rows = pq.read_table(out / "data/chunk-000/file-000.parquet").to_pydict()
    assert rows["next.reward"] == pytest.approx([each for reward in rewards for each in (0, reward)])
    assert rows["next.success"] == [False] * (2 * len(rewards) - 1) + [True]
    assert pq.read_table(out / "meta/tasks.parquet")["task"].to_pylist() == ["Push the cube to x = 0.00 m, y = 0.78 m."]


_AS_LEROBOT_READS_IT = """
import sys
from lerobot.datasets.lerobot_dataset import LeRobotDataset

deltas = {"action": [0, 0.04], "observation.images.ego": [-0.04, 0]}
dataset = LeRobotDataset("local/tabletop", sys.argv[1], delta_timestamps=deltas, video_backend="pyav")
items = [dataset[index] for index in range(len(dataset))]
last = items[-1]
print(len(items), dataset.num_episodes, last["task"], tuple(last["observation.images.ego"].shape))
means = dataset.meta.stats["observation.images.wrist"]["mean"]
print(last["action"][0].tolist(), last["action_is_pad"].tolist(), means.shape)
from lerobot.utils.feature_utils import dataset_to_policy_features
print([name for name in dataset_to_policy_features(dataset.meta.features) if "contact" in name])
last = LeRobotDataset("local/demonstration", sys.argv[2], video_backend="pyav")[-1]
print(bool(last["next.success"]), float(last["next.reward"]) > -0.03)
"""


@pytest.mark.slow
@pytest.mark.skipif(
    "LEROBOT_PYTHON" not in os.environ, reason="set LEROBOT_PYTHON to a Python that has lerobot[dataset]"
)
def test_the_real_lerobot_reads_it(exported, demonstration):
    command = os.environ["LEROBOT_PYTHON"], "-c", _AS_LEROBOT_READS_IT, exported, demonstration[1]
    assert subprocess.check_output(command, text=True).splitlines()[-4:] == [
        "16 2 Push the cube. (2, 3, 128, 128)",
        "[0.0, -1.5, 1.0] [False, True] (3, 1, 1)",
        "[]",
        "True True",
    ]
