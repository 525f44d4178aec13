"""Small files that unfold to any size are refused at once, in a process with little memory and little time."""

import json
import resource
import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import trimesh
import yaml
from hypothesis import given
from hypothesis import strategies as st

from collect_base.text import check_yaml_events
from terrain.meshes.sizes import is_too_large
from tests.support import environment, error_line, python

DEEP = "[" * 200_000 + "]" * 200_000
LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 12)
)
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{k}: &a{k} {{<<: [*a{k - 1}, *a{k - 1}]}}\n" for k in range(1, 40))
YAML_BOMBS = {"deep": DEEP, "circle": "scenarios: &a [*a]", "laughs": LAUGHS + "scenarios: *a11", "merges": MERGES}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def refusal(folder, *arguments):
    env = environment(OPENBLAS_NUM_THREADS="1")
    line = error_line(python("-m", *arguments, cwd=folder, env=env, preexec_fn=capped, status=2))
    assert not (folder / "datasets").exists()
    return line


def mostly_slow(*cases):
    return [cases[0], *(pytest.param(each, marks=pytest.mark.slow) for each in cases[1:])]


@pytest.mark.parametrize("kind", mostly_slow("laughs", "deep", "circle", "merges"))
def test_yaml_scenarios_and_configs(kind, tmp_path):
    (tmp_path / "bomb.yaml").write_text(YAML_BOMBS[kind])
    assert "cannot parse bomb.yaml" in refusal(tmp_path, "collectors.hmmwv", "scenario_file=bomb.yaml")
    assert "bomb.yaml (" in refusal(tmp_path, "collectors.hmmwv", "--config-path=.", "--config-name=bomb")


@pytest.mark.parametrize("depth", mostly_slow(200_000, 400))
@pytest.mark.slow
def test_nested_json(depth, tmp_path):
    nested = '{"scenarios": [{"name": "a", "x": ' + "[" * depth + "]" * depth + "}]}"
    for name in ("bomb.json", "dataset.json"):
        (tmp_path / name).write_text(nested)
    assert "levels deep" in refusal(tmp_path, "collectors.hmmwv", "scenario_file=bomb.json")
    assert "levels deep" in refusal(tmp_path, "collectors.wheeled", "vehicle.file=bomb.json")
    assert "dataset.json is damaged" in refusal(tmp_path, "collectors", "verify", ".")


@pytest.mark.slow
def test_a_nested_override(tmp_path):
    assert "nested too deeply" in refusal(tmp_path, "collectors.hmmwv", "terrain.friction=" + "[" * 3000 + "]" * 3000)


@given(st.recursive(st.integers(), lambda inner: st.lists(inner, max_size=3).map(lambda each: [*each, *each])))
def test_aliases_are_counted_as_if_written_out(value):
    def size(part):
        return 1 + sum(map(size, part)) if isinstance(part, list) else 1

    text = yaml.safe_dump(value)
    written = sum(type(each).__name__ in ("ScalarEvent", "SequenceStartEvent") for each in yaml.parse(text))
    check_yaml_events(yaml.parse(text), size(value) - written)
    with pytest.raises(ValueError, match="aliases repeat"):
        check_yaml_events(yaml.parse(text), size(value) - written - 1)


@pytest.mark.parametrize("kind", mostly_slow("rows", "text", "lists"))
@pytest.mark.slow
def test_a_parquet_log(kind, tmp_path):
    throttle = {
        "rows": np.zeros(10**6),
        "text": pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int32), ["x" * 10**5]),
        "lists": pa.FixedSizeListArray.from_arrays(np.zeros(10**6), 1),
    }[kind]
    table = pa.table({"time": np.zeros(10**6), "throttle": throttle})
    with pq.ParquetWriter(tmp_path / "log.parquet", table.schema, compression="zstd", store_schema=False) as writer:
        for _ in range(100 if kind == "rows" else 1):
            writer.write_table(table)
    assert (tmp_path / "log.parquet").stat().st_size < 2**20
    assert "cannot read log.parquet" in refusal(tmp_path, "collectors.hmmwv", "scenario_file=log.parquet")


def instanced_glb():
    """A thousand nodes show one mesh of 5,120 triangles."""
    whole = trimesh.exchange.gltf.export_glb(trimesh.Scene(trimesh.creation.icosphere(4)))
    [length] = struct.unpack("<12xI", whole[:16])
    document = json.loads(whole[20 : 20 + length])
    text = json.dumps(document | {"nodes": [{"mesh": 0}] * 1000, "scenes": [{"nodes": list(range(1000))}]}).encode()
    text += b" " * (-len(text) % 4)
    return (
        struct.pack("<4sIII4s", b"glTF", 2, len(whole) - length + len(text), len(text), b"JSON")
        + text
        + whole[20 + length :]
    )


MESHES = {
    "obj": lambda: b"v 0 0 0\nv 1 0 0\nv 0 1 0\n" + b"f 1 2 3\n" * 3_000_000,
    "stl": lambda: struct.pack("<80xI", 2_000_000) + bytes(50 * 2_000_000),
    "glb": instanced_glb,
}


@pytest.mark.parametrize("suffix", mostly_slow(*MESHES))
def test_a_mesh(suffix, tmp_path):
    (tmp_path / f"huge.{suffix}").write_bytes(MESHES[suffix]())
    line = refusal(tmp_path, "collectors.tabletop", f"scene.objects=[{{file:huge.{suffix},mass_kg:1,x_m:0,y_m:0.7}}]")
    assert "over 200,000 triangles" in line


@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii", "ply", "glb"])
def test_triangles_are_counted_as_the_loader_counts_them(kind, tmp_path):
    mesh = trimesh.creation.icosphere(1)
    mesh.export(path := tmp_path / f"ball.{kind[:3]}", kind)
    assert [is_too_large(path, len(mesh.faces) - more) for more in (0, 1)] == [False, True]
