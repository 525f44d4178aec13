"""How a column holds pictures: each cell is a file's bytes."""

import json
from collections.abc import Iterable
from typing import Any

import imagecodecs
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.types import Json

PICTURE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
_JPEG_QUALITY = 92


def hugging_face_features(names: Iterable[str]) -> dict[str, str]:
    """A schema's metadata, by which `datasets` knows to decode these columns. It does so only for a nullable one."""
    return {"huggingface": json.dumps({"info": {"features": {name: {"_type": "Image"} for name in names}}})}


def rounded(values: NDArray[Any], step: float) -> NDArray[np.float32]:
    """With a power of two for the step, the floats end in zeros, which compress."""
    steps = np.round(values.astype(np.float32, copy=False) / np.float32(step))
    return steps * np.float32(step) + np.float32(0)  # the sum turns -0 into 0


def decoded(content: bytes) -> NDArray[Any]:
    return imagecodecs.imread(content, ["png", "tiff", "jpeg8"])


def jpeg(picture: NDArray[np.uint8]) -> bytes:
    return bytes(imagecodecs.jpeg8_encode(picture, _JPEG_QUALITY, subsampling="444"))


def png(picture: NDArray[np.uint8], is_grainy: bool = False) -> bytes:
    """In a grainy one, the search for runs only costs time."""
    kinds = imagecodecs.PNG.STRATEGY, imagecodecs.PNG.FILTER
    strategy, prediction = (kinds[0].HUFFMAN_ONLY, kinds[1].SUB) if is_grainy else (kinds[0].RLE, kinds[1].UP)
    return bytes(imagecodecs.png_encode(picture, 1, strategy=strategy, filter=prediction))


def tiff(values: NDArray[Any]) -> bytes:
    """It holds floats and signed numbers as they are, so no reader has a scale to get wrong."""
    layout: Json = {
        "photometric": "minisblack",
        "planarconfig": "contig",
        "extrasample": 0 if values.ndim == 3 else None,
    }
    zeros = bytearray(2 * values.nbytes + 4096)  # libtiff leaves its padding as it finds it
    deflate = imagecodecs.TIFF.COMPRESSION.ADOBE_DEFLATE
    return bytes(imagecodecs.tiff_encode(values, compression=deflate, level=1, predictor=True, out=zeros, **layout))
