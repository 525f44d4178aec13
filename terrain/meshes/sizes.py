"""Count a mesh file's triangles without loading it, which takes a hundred times their size in memory."""

import struct
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from collect_base.text import stored_json

LARGEST_BYTES = 2**27
_STL_HEADER_BYTES, _STL_TRIANGLE_BYTES = 84, 50
_GLTF_TRIANGLES = 4


def is_too_large(path: Path, most_triangles: int) -> bool:
    if path.stat().st_size > LARGEST_BYTES:
        return True
    with path.open("rb") as file:
        return any(total > most_triangles for total in accumulate(_COUNTERS[path.suffix.lower()](file)))


def _in_obj(file: BinaryIO) -> Iterator[int]:
    """A face of n corners has n - 2."""
    return (len(line.partition(b"#")[0].split()) - 3 for line in file if line.lstrip().startswith((b"f ", b"f\t")))


def _in_stl(file: BinaryIO) -> Iterator[int]:
    count = int.from_bytes(file.read(_STL_HEADER_BYTES)[-4:], "little")
    if file.seek(0, 2) == _STL_HEADER_BYTES + count * _STL_TRIANGLE_BYTES:
        yield count
    else:
        file.seek(0)
        yield from (line.lower().count(b"endfacet") for line in file)


def _in_ply(file: BinaryIO) -> Iterator[int]:
    for words in map(bytes.split, file):
        if words[:2] == [b"element", b"face"]:
            yield int(words[2])
        if words == [b"end_header"]:
            return


def _in_glb(file: BinaryIO) -> Iterator[int]:
    [length] = struct.unpack("<12xI4x", file.read(20))
    return _in_gltf(file, length)


def _in_gltf(file: BinaryIO, length: int = -1) -> Iterator[int]:
    """Each mesh counts once for each node that shows it, and once if none does."""
    document = stored_json(file.read(length))
    for name in (each for each in document.get("extensionsRequired", ()) if "compression" in each):
        raise ValueError(f"it is compressed with {name}, and must be uncompressed")
    sizes = [
        sum(
            document["accessors"][each.get("indices", each["attributes"]["POSITION"])]["count"]
            // (3 if each.get("mode", _GLTF_TRIANGLES) == _GLTF_TRIANGLES else 1)
            for each in mesh["primitives"]
        )
        for mesh in document.get("meshes", ())
    ]
    shown = [node["mesh"] for node in document.get("nodes", ()) if "mesh" in node]
    return (sizes[number] for number in [*shown, *set(range(len(sizes))).difference(shown)])


_COUNTERS = {".obj": _in_obj, ".stl": _in_stl, ".ply": _in_ply, ".glb": _in_glb, ".gltf": _in_gltf}
