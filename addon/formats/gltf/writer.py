"""Writes GLB with KHR_gaussian_splatting: one primitive of float attributes under one node."""

import json
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from ...core import quaternions
from ...core.capture import Capture
from ...core.sh import DC
from ...core.splats import Splats
from ...core.srgb import to_linear
from ...core.steps import Steps, between
from ...core.transforms import bounding_box
from ..common.commented import comments_of
from ..common.errors import SplatFileError
from ..common.streaming import write_splats
from .accessors import FLOAT, UNSIGNED_BYTE, WIDTHS
from .colour import SRGB
from .document import BINARY_CHUNK, CHUNK, GENERATOR, HEADER, JSON_CHUNK, MAGIC
from .members import Json
from .primitives import ANTIALIASED_EXTRA, EXTENSION, coefficient_names

MAX_BYTES = 2**32 - 1
POINTS, ARRAY_BUFFER = 0, 34962

Encoder = Callable[[Splats], np.ndarray]  # gives (n, width) in the type that is stored


def expected_size(count: int, degree: int) -> int:
    return count * sum(encode(Splats.zeros(1, degree)).nbytes for encode in _encoders(degree).values())


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats = capture.splats
    encoders = _encoders(splats.degree)
    examples = {name: encode(splats[:1]) for name, encode in encoders.items()}
    size = len(splats) * sum(example.nbytes for example in examples.values())
    _check_size(size)  # already here, before a pass over the positions
    text = json.dumps(_description(capture, examples), separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    total = HEADER.size + 2 * CHUNK.size + len(text) + size
    _check_size(total)

    stream.write(HEADER.pack(MAGIC, 2, total) + CHUNK.pack(len(text), JSON_CHUNK) + text)
    stream.write(CHUNK.pack(size, BINARY_CHUNK))
    for index, encode in enumerate(encoders.values()):
        steps = write_splats(stream, encode, splats, 65536)
        yield from between(index / len(encoders), (index + 1) / len(encoders), steps)
    return []


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise SplatFileError(f"it would take {size / 2**30:.1f} GB, and a GLB holds at most 4 GB; use PLY or SPZ")


def _encoders(degree: int) -> dict[str, Encoder]:
    def coefficient(index: int) -> Encoder:
        return lambda part: part.sh[:, index].astype("<f4", copy=False)

    return {
        "POSITION": lambda part: part.position.astype("<f4", copy=False),
        "COLOR_0": _point_colours,
        f"{EXTENSION}:ROTATION": _rotations,
        f"{EXTENSION}:SCALE": lambda part: np.abs(part.scale).astype("<f4", copy=False),
        f"{EXTENSION}:OPACITY": lambda part: np.clip(part.opacity[:, None], 0, 1).astype("<f4", copy=False),
        **{f"{EXTENSION}:{name}": coefficient(index) for index, name in enumerate(coefficient_names(degree))},
    }


def _point_colours(part: Splats) -> np.ndarray:
    """For programs that do not know the extension, and so draw points."""
    colours = np.column_stack([to_linear(0.5 + DC * part.sh[:, 0]), part.opacity])
    return np.rint(255 * np.clip(colours, 0, 1)).astype(np.uint8)


def _rotations(part: Splats) -> np.ndarray:
    rotation = part.rotation.astype("<f4")
    quaternions.normalise(rotation)
    return np.roll(rotation, -1, axis=1)


def _description(capture: Capture, examples: dict[str, np.ndarray]) -> Json:
    count = len(capture.splats)
    types = {width: name for name, width in WIDTHS.items()}
    views: list[Json] = []
    accessors: list[Json] = []
    start = 0
    for index, example in enumerate(examples.values()):
        views.append({"buffer": 0, "byteOffset": start, "byteLength": count * example.nbytes, "target": ARRAY_BUFFER})
        start += count * example.nbytes
        accessors.append({"bufferView": index, "count": count, "type": types[example.size], "componentType": FLOAT})
        if example.dtype == np.uint8:
            accessors[-1] |= {"componentType": UNSIGNED_BYTE, "normalized": True}
    accessors[0]["min"], accessors[0]["max"] = bounding_box(capture.splats.position).tolist()

    primitive = {
        "mode": POINTS,
        "attributes": {name: index for index, name in enumerate(examples)},
        "extensions": {EXTENSION: {"kernel": "ellipse", "colorSpace": SRGB}},
        "extras": {ANTIALIASED_EXTRA: bool(capture.antialiased)},
    }
    node: Json = {"mesh": 0}
    if any(capture.offset):
        node["translation"] = [float(part) for part in capture.offset]
    asset = {"version": "2.0", "generator": GENERATOR}
    if comments := comments_of(capture):
        asset["copyright"] = "\n".join(comments)
    return {
        "asset": asset,
        "extensionsUsed": [EXTENSION],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [node],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": start}],
    }
