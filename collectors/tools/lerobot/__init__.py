"""Write a dataset with cameras or a lidar as a LeRobotDataset of version 3. Each episode has its own files."""

import json
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.episode import StoredEpisode
from collectors.read.frames import decoded
from collectors.store.files import blamed_on, json_bytes, staging_folder, visible_names, write_file
from collectors.store.spec import SPLITS
from collectors.tools import add_config_option, add_incomplete_option, require_complete, user_path, with_bar
from collectors.tools.frames import datasets_in, picture_columns, sound_episodes, write_video
from collectors.tools.lerobot.driving import driving_take
from collectors.tools.lerobot.features import Feature, Take, statistics, succeeded
from collectors.tools.lerobot.tabletop import tabletop_take

_CHUNK_FILES = 1000
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA_PATH, _VIDEO_PATH = f"data/{_FILE}.parquet", f"videos/{{video_key}}/{_FILE}.mp4"
# A reader decodes from the last key frame, so those are close together.
_ENCODING = {"crf": "19", "preset": "veryfast", "g": "10", "bf": "0"}
_SAMPLED_FRAMES, _SAMPLED_SIDE = 16, 16
# What makes pandas take the sentences for the table's index, as LeRobot expects
_TASKS_AS_INDEX = {
    "index_columns": ["task"],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": stored, "metadata": None}
        for name, kind, stored in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=user_path, help="a dataset or release")
    parser.add_argument("--out", type=user_path, required=True, help="a new folder")
    parser.add_argument(
        "--split", choices=[*SPLITS, "all"], default="train", help="LeRobot trains on all that it gets (default train)"
    )
    parser.add_argument("--splat", action="store_true", help="add the true contacts' video, which a policy will see")
    add_config_option(parser)
    add_incomplete_option(parser)


def run(arguments: Namespace) -> int:
    filmed = list(filter(picture_columns, datasets_in(arguments.dataset, arguments.config)))
    if not filmed:
        raise InputError(f"{arguments.dataset} has no pictures; collect it with cameras, or with a lidar")
    if len(filmed) > 1:
        names = ", ".join(each.config for each in filmed)
        raise InputError(f"{arguments.dataset} holds {names}; choose one with --config")
    [dataset] = filmed
    require_complete(arguments.dataset, dataset.complete, arguments.allow_incomplete)
    episodes = [each for each in sound_episodes(dataset) if arguments.split in ("all", each.split)]
    if not episodes:
        raise InputError(f"{arguments.dataset} has no {arguments.split} episode; collect more, or choose a --split")
    visible_names(arguments.out)  # it refuses a file
    with staging_folder(arguments.out) as staging:
        if visible_names(arguments.out):
            raise InputError(f"{arguments.out} is not empty; choose a new folder for --out")
        export = _Export(staging)
        for episode in with_bar(sorted(episodes, key=lambda each: each.split), "Exporting"):
            is_tabletop = dataset.kind == "tabletop"
            export.add(
                episode,
                tabletop_take(dataset, episode, arguments.splat) if is_tabletop else driving_take(dataset, episode),
            )
        export.finish()
        for name in ("data", "videos", "meta"):  # without the last, nothing takes it for a dataset
            if (staging / name).exists():
                (staging / name).rename(arguments.out / name)
    which = "" if arguments.split == "all" else f"{arguments.split} "
    print(f"{len(episodes):,} {which}episodes and {export.frames:,} frames are in {arguments.out.resolve()}")
    return 0


class _Export:
    def __init__(self, root: Path) -> None:
        self._root, self.frames, self._robot, self._fps = root, 0, "", 0
        self._episodes: list[Json] = []
        self._tasks: dict[str, int] = {}
        self._features: Json = {}
        self._samples: dict[str, list[NDArray[Any]]] = defaultdict(list)

    def add(self, episode: StoredEpisode, take: Take) -> None:
        number, frames, task = len(self._episodes), np.arange(len(take.rows)), take.task
        self._robot, self._fps = take.robot, take.fps
        place = dict(zip(("chunk_index", "file_index"), divmod(number, _CHUNK_FILES), strict=True))
        features = take.features | {
            "timestamp": Feature((frames / take.fps).astype(np.float32)),
            "frame_index": Feature(frames),
            "episode_index": Feature(np.full(len(frames), number)),
            "index": Feature(self.frames + frames),
            "task_index": Feature(np.full(len(frames), self._tasks.setdefault(task, len(self._tasks)))),
        }
        columns = {
            name: pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
            if values.ndim > 1
            else pa.array(values)
            for name, (values, _) in features.items()
        }
        self._write(_DATA_PATH.format(**place), pa.table(columns))
        listed: Json = {"episode_index": number, "tasks": [task], "length": len(frames)}
        listed |= {"dataset_from_index": self.frames, "dataset_to_index": self.frames + len(frames)}
        listed |= {f"data/{key}": index for key, index in place.items()}
        listed |= {f"meta/episodes/{key}": 0 for key in place} | {"episode_id": episode.id, "split": episode.split}
        if "rewards" in episode.metadata:
            listed |= {"goal": json.dumps(episode.metadata["goal"]), "success": succeeded(episode)}
        elif "success" in episode.metadata:
            listed |= {"goal": json.dumps(episode.metadata["task"]), "success": succeeded(episode)}
        for name, feature in features.items():
            self._note(name, feature.description, feature.samples, listed)
        for view in take.views:
            cells, period = episode.table([view])[view], episode.period(view)
            self._add_video(
                f"observation.images.{view}", [cells[row - row % period] for row in take.rows], place, listed
            )
        self._episodes.append(listed)
        self.frames += len(frames)

    def finish(self) -> None:
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        self._write("meta/tasks.parquet", tasks.replace_schema_metadata({"pandas": json.dumps(_TASKS_AS_INDEX)}))
        self._write("meta/episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(self._episodes))
        train, total = sum(each["split"] == "train" for each in self._episodes), len(self._episodes)
        counted = slice(train or total)  # val counts only where it is alone
        frames = sum(each["length"] for each in self._episodes[counted])
        found = {
            name: self._statistics(name, np.concatenate(each[counted]), frames) for name, each in self._samples.items()
        }
        write_file(self._root / "meta" / "stats.json", json_bytes(found))
        splits = {"train": (0, train), "val": (train, total)}
        info = {
            "codebase_version": "v3.0",
            "robot_type": f"chrono_collect_{self._robot}",
            "total_episodes": total,
            "total_frames": self.frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _CHUNK_FILES,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": self._fps,
            "splits": {name: f"{first}:{stop}" for name, (first, stop) in splits.items() if stop > first},
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH,
            "features": self._features,
        }
        write_file(self._root / "meta" / "info.json", json_bytes(info))

    def _add_video(self, key: str, pictures: list[pa.StructScalar], place: Json, listed: Json) -> None:
        (path := self._root / _VIDEO_PATH.format(video_key=key, **place)).parent.mkdir(parents=True, exist_ok=True)
        with blamed_on(path), path.open("wb") as file:
            write_video(file, map(decoded, pictures), self._fps, _ENCODING)
        span = {"from_timestamp": 0.0, "to_timestamp": len(pictures) / self._fps}
        listed |= {f"videos/{key}/{name}": value for name, value in (place | span).items()}

        chosen = np.stack(
            [decoded(pictures[each]) for each in np.linspace(0, len(pictures) - 1, _SAMPLED_FRAMES, dtype=int)]
        )
        _, height, width, channels = chosen.shape
        video = {"height": height, "width": width, "channels": channels, "fps": self._fps, "codec": "h264"}
        video |= {"pix_fmt": "yuv420p", "is_depth_map": False}
        described: Json = {
            "dtype": "video",
            "shape": [height, width, channels],
            "names": ["height", "width", "channels"],
        }
        described["info"] = {f"video.{name}": value for name, value in video.items()} | {"has_audio": False}
        step = max(height // _SAMPLED_SIDE, 1)
        self._note(
            key,
            described,
            chosen[:, step // 2 :: step, step // 2 :: step].reshape(-1, channels) / np.float32(255),
            listed,
        )

    def _note(self, name: str, description: Json, samples: NDArray[Any], listed: Json) -> None:
        if self._features.setdefault(name, description) != description:
            raise InputError(f"{listed['episode_id']} differs from the others in {name}; export their datasets apart")
        self._samples[name].append(samples)
        listed |= {
            f"stats/{name}/{key}": each for key, each in self._statistics(name, samples, listed["length"]).items()
        }

    def _statistics(self, name: str, samples: NDArray[Any], count: int) -> Json:
        return statistics(samples, count, (1, 1) if self._features[name]["dtype"] == "video" else ())

    def _write(self, name: str, table: pa.Table) -> None:
        (path := self._root / name).parent.mkdir(parents=True, exist_ok=True)
        with blamed_on(path):
            pq.write_table(table, path, write_page_index=True)
