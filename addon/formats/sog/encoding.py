"""Turns splats into the files of one SOG."""

import json
from collections.abc import Callable
from functools import partial
from math import ceil, pi, sqrt

import numpy as np

from ...core.capture import Capture
from ...core.splats import Splats, blocks
from ...core.steps import Steps, between, in_rounds
from ...core.transforms import bounding_box, thinned
from ..common.activation import log_scale
from ..common.losses import commented_offset
from ..ply.comments import OFFSET, describing, stating
from . import webp
from .codebook import quantised
from .palette import palette
from .quantisation import to_exponential_map, to_opacity_bytes, to_smallest_three

MAX_SPLATS = (webp.MAX_SIDE // 4 * 4) ** 2
ASSET = {"generator": "Splat Layout"}
META = "meta.json"

_MOST_ENTRIES = {2: 1 << 16, 3: 1 << 18}  # of the palette, by version
_ENTRIES_PER_ROW = 64
# In 8-bit levels of colour: the errors of sharing the palette's entries, and of rounding them.
_SHARING_ERROR, _ROUNDING_ERROR = 3.8, 1.3
_LONE_ROUNDING_ERROR = 0.4  # where sharing adds none
# Large splats count for more, but not by their area, since they are often far away.
_AREA_POWER, _SIZE_POWER = 0.3, 0.75

Images = dict[str, np.ndarray]  # by name: (height, width, 4)
Group = tuple[dict, Images]  # an entry of meta.json, and its images


def description(capture: Capture) -> dict:
    """What meta.json or lod-meta.json says of the whole capture."""
    comments = describing(capture) + [stating(OFFSET, capture.offset)] * any(capture.offset)
    return ({"model": "antialiased"} if capture.antialiased else {}) | {"comments": comments}


def expected_size(count: int, degree: int) -> float:
    """By what real captures take."""
    bands = 1.9 * count + min(0.5 * count, _MOST_ENTRIES[2]) * 1.4 * ((degree + 1) ** 2 - 1)
    return 8000 + 12.8 * count + (bands if degree else 0)


def notes_on(capture: Capture, version: int) -> list[str]:
    splats, notes = capture.splats, commented_offset(capture)
    # The steps between positions grow with the distance from the origin, and with the size of the whole.
    sample = splats[:: -(-len(splats) // 4096)]
    steps = (np.ptp(_warped(bounding_box(splats.position)), axis=0) / 65535 * (1 + np.abs(sample.position))).max(axis=1)
    if np.median(steps - sample.scale.max(axis=1)) > 0:
        notes.append(f"positions rounded to steps of {np.median(steps):.2g}, more than the size of most splats")
    if version > 2:
        notes.append("its view-dependent colour needs version 3 of SOG, which older viewers cannot read")
    return notes


def encoded(splats: Splats, order: np.ndarray, facts: dict) -> Steps[tuple[dict[str, bytes], int]]:
    """The content of each file, for all the splats in this order, and the oldest version that holds them."""
    start = 0.7 if splats.degree else 0
    bands = {"shN": (yield from between(0, start, _bands(splats, order)))} if splats.degree else {}
    version = 3 if bands and bands["shN"][0]["count"] > _MOST_ENTRIES[2] else 2
    makers = {
        "means": partial(_means, splats.position),
        "scales": partial(_scales, splats.scale),
        "quats": partial(_quats, splats.rotation, version),
        "sh0": partial(_colours, splats, version),
    }
    middle = (start + 1) / 2
    made = yield from between(start, middle, in_rounds(lambda make: make(order), list(makers.values())))
    groups = dict(zip(makers, made, strict=True)) | bands
    images = {name: image for _, own in groups.values() for name, image in own.items()}
    contents = {}
    for name, image in images.items():
        contents[name] = webp.encode(image)
        yield middle + (1 - middle) * len(contents) / len(images)
    meta = {"version": version, "asset": ASSET, "count": len(splats)}
    meta |= {key: entry | {"files": list(own)} for key, (entry, own) in groups.items()} | facts
    return {META: json.dumps(meta, separators=(",", ":")).encode(), **contents}, version


def _image(order: np.ndarray, *columns: np.ndarray) -> np.ndarray:
    """Nearly square. The last splat fills it, since that adds no new value."""
    width = 4 * ceil(sqrt(len(order)) / 4)
    height = 4 * ceil(len(order) / width / 4)
    pixels = np.full((len(order), 4), 255, np.uint8)
    for channel, column in enumerate(columns):
        pixels[:, channel] = column
    words = np.pad(pixels.view(np.uint32)[:, 0].take(order), (0, width * height - len(order)), "edge")
    return words.view(np.uint8).reshape(height, width, 4)


def _by_blocks(encode: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """Takes and gives columns, which numpy handles faster than short rows."""
    return np.hstack([encode(values[rows].T.copy()) for rows in blocks(len(values))])


def _warped(position: np.ndarray) -> np.ndarray:
    return np.copysign(np.log1p(np.abs(position)), position)


def _means(position: np.ndarray, order: np.ndarray) -> Group:
    low, high = _warped(bounding_box(position)).astype(np.float64)
    steps = 65535 / np.maximum(high - low, 1e-30)

    def encode(columns: np.ndarray) -> np.ndarray:
        return np.rint((_warped(columns) - low[:, None]) * steps[:, None]).clip(0, 65535).astype(np.uint16)

    codes = _by_blocks(encode, position)
    images = {"means_l.webp": _image(order, *codes & 255), "means_u.webp": _image(order, *codes >> 8)}
    return {"mins": low.tolist(), "maxs": high.tolist()}, images


def _scales(scale: np.ndarray, order: np.ndarray) -> Group:
    typical = np.median(log_scale(thinned(scale, 4096).max(axis=1)))
    codebook, codes = quantised(scale, log_scale, lambda size: np.exp(_SIZE_POWER * (size - typical).clip(-10, 4)))
    return {"codebook": codebook}, {"scales.webp": _image(order, *codes.T)}


def _quats(rotation: np.ndarray, version: int, order: np.ndarray) -> Group:
    encode = to_exponential_map if version == 3 else to_smallest_three
    return {}, {"quats.webp": _image(order, *_by_blocks(encode, rotation))}


def _colours(splats: Splats, version: int, order: np.ndarray) -> Group:
    codebook, codes = quantised(splats.sh[:, 0])
    return {"codebook": codebook}, {"sh0.webp": _image(order, *codes.T, to_opacity_bytes(splats.opacity, version))}


def _prominence(splats: Splats) -> np.ndarray:
    """How much a splat's colour counts."""

    def areas(scale: np.ndarray) -> np.ndarray:
        x, y, z = np.abs(scale).clip(1e-9, 1e9)
        return x * y + y * z + z * x

    return np.maximum(splats.opacity, 1e-3) * _by_blocks(areas, splats.scale) ** _AREA_POWER


def _bands(splats: Splats, order: np.ndarray) -> Steps[Group]:
    bands = splats.sh[:, 1:]
    # Over all directions, a colour's mean squared error is the sum of its coefficients' over 4π.
    level = sqrt(4 * pi / bands.shape[1]) / 255
    entries, labels = yield from palette(bands, _prominence(splats), _MOST_ENTRIES[3], _SHARING_ERROR * level)
    is_exact = np.array_equal(entries[thinned(labels, 4096)], thinned(bands, 4096))
    yield 1
    codebook, codes = quantised(entries, tolerance=level * (_LONE_ROUNDING_ERROR if is_exact else _ROUNDING_ERROR))
    yield 1
    pixels = np.full((len(codes) + -len(codes) % _ENTRIES_PER_ROW, bands.shape[1], 4), 255, np.uint8)
    for channel in range(3):
        pixels[: len(codes), :, channel] = codes[..., channel]
    pixels[len(codes) :] = pixels[len(codes) - 1]
    images = {
        "shN_centroids.webp": pixels.reshape(-1, _ENTRIES_PER_ROW * bands.shape[1], 4),
        "shN_labels.webp": _image(order, labels & 255, labels >> 8 & 255, labels >> 16),
    }
    return {"count": len(entries), "bands": splats.degree, "codebook": codebook}, images
