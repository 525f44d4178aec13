"""Tabletop data, from the collector through every tool to the files that DreamerBench's users read."""

import csv
import io
import json
import zipfile
from collections import Counter

import av
import datasets
import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from collectors import open_dataset
from collectors.read.frames import decoded
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.tools.auc import Ranking
from collectors.tools.frames import robot_peaks_n
from scenarios.tabletop.contacts import FOREARM
from scenarios.tabletop.filming.cameras import STREAMS
from tests.support import collect, contents, error_line, read_json, tool, tool_json, write_scenarios

# With validation_ratio=0.5 the first is in val, and the others in train.
EPISODES = [{"name": name, "seed": seed, "frames": 9, "settling_frames": 3} for seed, name in enumerate("dab")]


def film(folder, *overrides, episodes=EPISODES):
    file = write_scenarios(folder.with_name("mine.json"), *episodes)
    collect(folder, f"scenario_file={file}", "validation_ratio=0.5", "jobs=1", *overrides, collector="tabletop")
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return film(tmp_path_factory.mktemp("tabletop") / "data")


def test_the_recipes_have_the_published_sizes():
    def planned(*overrides):
        collection = Collection(compose("tabletop", ["+dataset=fea_flashlight", *overrides]))
        assert collection.scene.beams
        return [spec for shard in collection.shards for spec in collection.specs(shard)]

    specs = planned()
    assert Counter((spec.shard, spec.split) for spec in specs) == {
        **{(k, "train"): 60 for k in range(3)},
        (3, "val"): 3,
    }
    assert {(spec.scenario["settling_frames"], spec.scenario["frames"]) for spec in specs} == {(125, 1375)}
    both = specs + planned("seed=1")
    assert len({spec.scenario["seed"] for spec in both}) == len({spec.episode_id for spec in both}) == 366


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("dataset=flashlight_box scene=flashlight_coca", "does not go with"),
        ("dataset=flashlight_box validation_ratio=0", "does not go with"),
        ("scene=fea_flashlight scene.contact=constraint", "need penalty contact"),
        ("dataset=flashlight_box cameras.size_px=1024", "use 937 or fewer"),
        ("scene.variation.restitution=0.6", "lower variation.stiffness_npm"),
        ("cameras.size_px=4096", "cameras.size_px"),
        ("cameras.size_px=1024 driver.frames_range=[5000,5000]", "use 937 or fewer"),
        ("scene.objects=[{kind:can,x_m:0,y_m:0.6}]", "overlaps"),
    ],
)
def test_bad_settings_are_refused(overrides, words):
    with pytest.raises(ValueError, match=words):
        Collection(compose("tabletop", overrides.split()))


@pytest.mark.slow
def test_a_rerun_gives_the_same_pictures_and_cameras_change_no_physics(data, tmp_path):
    assert contents(film(tmp_path / "again", "threads=2")) == contents(data)
    blind = open_dataset(film(tmp_path / "blind", "cameras=none"))["a"].table()
    assert blind.equals(open_dataset(data)["a"].table().drop_columns(list(STREAMS)))


@pytest.mark.slow
def test_the_release_decodes_as_images_and_holds_the_archives(data, tmp_path):
    release, episode = tmp_path / "release", open_dataset(data)["d"]
    tool("release", data, "--out", release)
    assert tool_json("verify", data)["ok"] is tool_json("verify", release)["ok"] is True
    assert tool_json("replay", release, "d")["largest_difference"] == 0
    options = {"cache_dir": str(tmp_path / "cache")}
    from_release = datasets.load_dataset(str(release), split="val", **options)
    from_file = datasets.load_dataset(
        "parquet", data_files=str(data / "shard_000/episodes/d.parquet"), split="train", **options
    )
    for stream in STREAMS:
        stored = decoded(episode.table()[stream][4])
        assert stored.shape == (256, 256, 3)
        assert stored.any()
        assert np.array_equal(from_release[4][stream], stored)
        assert np.array_equal(from_file[4][stream], stored)
    contacts = f"select unnest(contacts) c from '{release}/raw/*/val/*.parquet' where sample_index = 8"
    query = f"select sum(c.force_n[3]) from ({contacts})"
    weight_n = 9.81 * sum(body.get("mass_kg", 0) for body in episode.metadata["bodies"])
    assert duckdb.sql(query).fetchone()[0] == pytest.approx(weight_n, rel=0.1)

    raw = release / "raw/tabletop_flashlight_box"
    assert {name.split("/")[0] for name in zipfile.ZipFile(raw / "flashlight_box_00.zip").namelist()} == {"a", "b"}
    folder = zipfile.Path(raw / "flashlight_box_eval.zip", "d/")

    def table(name):
        header, *rows = csv.reader(io.StringIO((folder / name).read_text()))
        return ",".join(header), np.array(rows, np.float32)

    header, joints = table("joint_angles.csv")
    assert header == "sim_time,theta_0,theta_1,theta_2,theta_3"
    assert joints[:, 0] == pytest.approx(0.04 * np.arange(12))
    assert np.array_equal(joints[3:, 1:], episode.numpy([f"q_{k}" for k in range(4)]))
    assert np.array_equal(table("joystick_commands.csv")[1][3:, 1:], episode.numpy([f"action_{k}" for k in range(3)]))
    assert table("camera/camera_0007.csv")[1][0, 2] == episode.numpy(["ego_y_m"])[4]
    assert table("contacts/contact_0007.csv")[1][:, 4:].tolist() == [
        each["force_n"] for each in episode.table()["contacts"][4].as_py()
    ]
    assert (folder / "contact_splat/0007.png").read_bytes() == episode.table()["contact_splat"][4]["bytes"].as_py()
    for stream, name in (("ego", "sensor_img"), ("side_1", "sensor_img_1"), ("side_2", "sensor_img_2")):
        jpeg = np.asarray(Image.open(io.BytesIO((folder / name / "frame_7.jpg").read_bytes())), float)
        assert np.abs(jpeg - decoded(episode.table()[stream][4])).mean() < 4
    with av.open(io.BytesIO((folder / "sensor_img/video.mp4").read_bytes())) as video:
        assert (video.streams.video[0].codec_context.name, len(list(video.decode()))) == ("h264", 12)
    assert np.load(io.BytesIO((folder / "physics.npz").read_bytes()))["objects.position_m"].shape == (12 * 8, 3)

    assert "zip files" in error_line(tool("rehydrate", release, "--out", tmp_path / "trees", status=2))
    tool("cache", release, "--out", tmp_path / "arrays")
    assert np.load(tmp_path / "arrays/train_actions.npy").shape == (16, 3)
    tool("report", release, "--out", tmp_path / "report.html")
    assert "data:image/webp" in (tmp_path / "report.html").read_text()


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.slow
def test_tokens_are_laid_out_as_the_loader_reads_them(data, tmp_path):
    torch = pytest.importorskip("torch")

    class Encoder(torch.nn.Module):
        """The Cosmos encoder's interface. A token is the red of its patch's first pixel."""

        def forward(self, pictures):
            assert pictures.dtype == torch.bfloat16
            red = pictures[:, 0, ::8, ::8].float()
            return ((red + 1) * 127.5).round().int(), red, red.sum()

    torch.jit.script(Encoder()).save(encoder := tmp_path / "encoder.jit")
    other = film(tmp_path / "other", "scene=flashlight_coca", episodes=[EPISODES[1] | {"name": "e"}])
    tool("tokenize", data, other, "--encoder", encoder, "--out", tmp_path / "tokens", "--combined")
    assert sorted(path.name for path in (tmp_path / "tokens").iterdir()) == [
        "combined_2_tokenized",
        "combined_eval_tokenized",
    ]
    folder, episode = tmp_path / "tokens/combined_eval_tokenized", open_dataset(other)["e"]
    metadata = read_json(folder / "metadata.json")
    assert [metadata[key] for key in ("num_images", "s", "vocab_size", "hz", "token_dtype")] == [
        18,
        32,
        65536,
        25,
        "uint32",
    ]
    assert metadata["tokenizer"] == f"{tmp_path.name}/encoder.jit"
    assert metadata["clips"][1] == {"name": "e", "start": 9, "frames": 9, "segment_id": 1}
    assert np.fromfile(folder / "segment_ids.bin", np.int32).tolist() == [0] * 9 + [1] * 9
    for name, stream in (("video", "ego"), ("contact_splat", "contact_splat")):
        tokens = np.fromfile(folder / f"{name}.bin", np.uint32).reshape(18, 32, 32)
        assert np.abs(tokens[13] - decoded(episode.table()[stream][4])[::8, ::8, 0].astype(int)).max() <= 1
    for name, columns in (
        ("actions", [f"action_{k}" for k in range(3)]),
        ("joint_angles", [f"q_{k}" for k in range(4)]),
    ):
        assert np.array_equal(
            np.fromfile(folder / f"{name}.bin", np.float16).reshape(18, -1)[9:],
            episode.numpy(columns).astype(np.float16),
        )
    assert "no TorchScript" in error_line(
        tool("tokenize", data, "--encoder", folder / "video.bin", "--out", tmp_path / "none", status=2)
    )
    assert not (tmp_path / "none").exists()


def test_a_hit_of_the_forearm_counts_where_contact_mode_has_it(tmp_path):
    post = "scene.objects=[{kind:box,size_m:[0.1,0.1,0.5],mass_kg:1,x_m:0.12,y_m:0.45}]"
    sweep = {"name": "d", "seed": 0, "frames": 30, "settling_frames": 0, "actions": [[1, 0, 0]] * 30}
    [episode] = open_dataset(film(tmp_path / "data", "cameras=none", post, episodes=[sweep]))
    assert {pair["body_a"] for row in episode.table()["pairs"].to_pylist() for pair in row} == {0, FOREARM}
    peaks_n = robot_peaks_n(episode)[:, 0]
    assert peaks_n.max() > 10
    assert np.array_equal(peaks_n > 0, np.isin(episode.numpy(["contact_mode"])[:, 0], (1, 2)))


@pytest.mark.slow
def test_windows_are_labelled_by_contact_in_their_future_half(tmp_path):
    # The hand rests, and at frame 250 sweeps into a flashlight: in the future of the second window only.
    actions = [[0, 0, 0]] * 250 + [[1, -0.55, 0]] * 26
    episode = {"name": "d", "seed": 0, "frames": 276, "settling_frames": 0, "actions": actions}
    data, windows = film(tmp_path / "data", "cameras.size_px=32", episodes=[episode]), tmp_path / "windows"
    tool("windows", data, "--out", windows)
    with (windows / "labels.csv").open() as file:
        assert [(row["window"], row["collision"]) for row in csv.DictReader(file)] == [
            ("d_00000", "0"),
            ("d_00050", "1"),
        ]
    assert np.array_equal(
        np.asarray(Image.open(windows / "d_00050.png"))[:, -32:], decoded(open_dataset(data)[0].table()["ego"][275])
    )

    answers = [
        {"window": "d_00000", "score": 4},
        {"window": "d_00000", "score": 1},
        {"window": "d_00050", "score": 3},
        {"window": "d_00050", "score": None},
    ]
    files = {
        "a.json": json.dumps(answers).encode(),
        "a.jsonl": "\n".join(map(json.dumps, answers)).encode("utf-16"),
        "a.CSV": "Window;Score\r\nd_00000;4\r\nd_00000;1\r\n;\r\nd_00050;3\r\nd_00050;\r\n".encode("utf-8-sig"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        result = tool_json("auc", windows, tmp_path / name)
        assert (result["auc"], result["accuracy"], result["unscored"]) == (1, 1, 0)
    (tmp_path / "bad.csv").write_text("window,score\nd_00000,7\n")
    assert "from 1 to 5" in error_line(tool("auc", windows, tmp_path / "bad.csv", status=2))


def auc(positive, negative):
    return Ranking([*positive, *negative], [True] * len(positive) + [False] * len(negative)).auc()


def test_the_auc_of_the_worked_example():
    assert (auc([4, 3], [3, 1]), auc([4, 3], [])) == (0.875, None)


@given(*[st.lists(st.integers(1, 5), min_size=1)] * 2)
def test_swapping_the_classes_mirrors_the_auc(first, second):
    assert auc(first, second) + auc(second, first) == pytest.approx(1)
    assert auc(first, second) == pytest.approx((np.sign(np.subtract.outer(first, second)).mean() + 1) / 2)
