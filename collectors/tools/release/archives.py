"""The DreamerBench archives: a folder of pictures and CSV files for each tabletop episode, settling included."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from collectors.read.episode import StoredEpisode
from collectors.read.frames import decoded
from collectors.store.files import json_bytes
from collectors.tools import with_bar
from collectors.tools.frames import write_video
from collectors.tools.release.metadata import ReleasedShard
from drivers.joystick import FRAME_S
from scenarios.tabletop import SETTLING_FILE

type Members = Iterator[tuple[str, bytes]]

_VIEWS = {"ego": "sensor_img", "side_1": "sensor_img_1", "side_2": "sensor_img_2"}
_JPEG_QUALITY = 80
_CAMERA = {f"pos_{axis}": f"ego_{axis}_m" for axis in "xyz"} | {f"rot_e{k}": f"ego_quat_e{k}" for k in range(4)}
_TABLES = {
    "joystick_commands.csv": {"axis_x": "action_0", "axis_y": "action_1", "axis_right_y": "action_2"},
    "joint_angles.csv": {f"theta_{joint}": f"q_{joint}" for joint in range(4)},
}


def write_archives(folder: Path, shards: list[ReleasedShard]) -> list[str]:
    """One for each shard's training episodes, and one for all others. Returns their names."""
    scene = shards[0].episodes[0].metadata["scene"]
    training = filter(None, ([each for each in shard.episodes if each.split == "train"] for shard in shards))
    contents = {f"{scene}_{number:02d}.zip": episodes for number, episodes in enumerate(training)}
    contents[f"{scene}_eval.zip"] = [each for shard in shards for each in shard.episodes if each.split == "val"]
    for name, episodes in contents.items():
        with zipfile.ZipFile(folder / name, "w") as archive:
            for episode in with_bar(episodes, f"Writing {name}"):
                for member, content in _members(episode):
                    # A bare entry has a fixed date, so equal data gives equal bytes.
                    entry = zipfile.ZipInfo(f"{episode.id}/{member}")
                    entry.external_attr = 0o644 << 16
                    archive.writestr(
                        entry, content, zipfile.ZIP_DEFLATED if member.endswith((".csv", ".json")) else None
                    )
    return list(contents)


def _members(episode: StoredEpisode) -> Members:
    settling = pa.ipc.open_file(episode.file(SETTLING_FILE)).read_all().replace_schema_metadata()
    table = pa.concat_tables([settling, episode.table(settling.column_names).replace_schema_metadata()])
    times_s, arrays = table["time_s"].to_numpy(), _arrays(table)
    yield "episode.json", json_bytes(episode.metadata)
    np.savez_compressed(physics := io.BytesIO(), **arrays)
    yield "physics.npz", physics.getvalue()
    for name, columns in _TABLES.items():
        yield name, _csv(list(columns), times_s, np.column_stack([arrays[each] for each in columns.values()]))
    poses, starts = np.column_stack([arrays[each] for each in _CAMERA.values()]), arrays["contacts.starts"]
    contacts = np.hstack([arrays["contacts.point_m"], arrays["contacts.force_n"]])
    header = [f"{kind}_{axis}" for kind in ("pA", "frc") for axis in "xyz"]
    for frame, time_s in enumerate(times_s):
        yield f"camera/camera_{frame:04d}.csv", _csv(list(_CAMERA), time_s, poses[frame : frame + 1])
        yield f"contacts/contact_{frame:04d}.csv", _csv(header, time_s, contacts[starts[frame] : starts[frame + 1]])
    if "ego" in table.column_names and len(table):
        yield from _pictures(table)


def _pictures(table: pa.Table) -> Members:
    for stream, folder in _VIEWS.items():
        for frame, cell in enumerate(table[stream]):
            Image.fromarray(decoded(cell)).save(file := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
            yield f"{folder}/frame_{frame}.jpg", file.getvalue()
    for frame, cell in enumerate(table["contact_splat"]):
        yield f"contact_splat/{frame:04d}.png", cell["bytes"].as_py()
    yield "sensor_img/video.mp4", _video(table["ego"])
    yield "contact_splat/contact.mp4", _video(table["contact_splat"])


def _video(pictures: pa.ChunkedArray) -> bytes:
    write_video(file := io.BytesIO(), map(decoded, pictures), round(1 / FRAME_S), {"crf": "18", "preset": "veryfast"})
    return file.getvalue()


def _csv(header: list[str], times_s: Any, rows: Any) -> bytes:
    rows = np.column_stack([np.broadcast_to(times_s, len(rows)), rows])
    np.savetxt(file := io.BytesIO(), rows, "%.9g", ",", header=",".join(["sim_time", *header]), comments="")
    return file.getvalue()


def _arrays(table: pa.Table) -> dict[str, Any]:
    """All but the pictures. Frame k of a list is rows `starts[k]` to `starts[k + 1]` of its fields."""

    def values(array: pa.Array) -> Any:
        flat = array.flatten() if pa.types.is_fixed_size_list(array.type) else array
        return flat.to_numpy() if flat is array else flat.to_numpy().reshape(-1, array.type.list_size)

    arrays = {}
    for name, kind in zip(table.column_names, table.schema.types, strict=True):
        if pa.types.is_list(kind):
            lists = table[name].combine_chunks()
            arrays[f"{name}.starts"], items = lists.offsets.to_numpy(), lists.flatten()
            if pa.types.is_struct(items.type):
                arrays |= {f"{name}.{field.name}": values(items.field(field.name)) for field in items.type}
            else:
                arrays[name] = values(items)
        elif not pa.types.is_struct(kind):
            arrays[name] = table[name].to_numpy()
    return arrays
