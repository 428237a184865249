"""How PlayCanvas's compressed PLY packs a splat: four words, mostly fractions of the ranges in its chunk."""

import numpy as np

from ...core.sh import DC, dc_from_colour
from ...core.splats import Splats
from ..common.activation import activate_scale, log_scale, normalise_rotation

CHUNK_SIZE = 256
WORDS = ("packed_position", "packed_rotation", "packed_scale", "packed_color")
POSITION_RANGE, SCALE_RANGE, COLOUR_RANGE = (
    tuple(f"{end}_{name}" for end in ("min", "max") for name in names)
    for names in ("xyz", ("scale_x", "scale_y", "scale_z"), "rgb")
)
RANGES = POSITION_RANGE + SCALE_RANGE + COLOUR_RANGE
RANGES_SHAPE = (-1, 3, 2, 3)  # chunk; position, log-scale or colour; low or high; axis

# Widths of a word's fields, from its highest bits down.
VECTOR_BITS = (11, 10, 11)
COLOUR_BITS = (8, 8, 8, 8)
ROTATION_BITS = (10, 10, 10)  # below two that say which component is the largest, and left out

LOG_SCALE_LIMIT = 20  # keeps a zero scale from using up its chunk's range
SH_LIMIT = 4
_SMALLER_THREE = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]])


def unpack(values: np.ndarray, ranges: np.ndarray, splats: Splats) -> None:
    """Fills all but the higher SH bands. `ranges` has a row for each splat."""
    position, rotation, scale, colour = (values[name].astype(np.uint32) for name in WORDS)
    rgba = _fractions(colour, COLOUR_BITS)
    splats.position[:] = _between(ranges[:, 0], _fractions(position, VECTOR_BITS))
    splats.scale[:] = _between(ranges[:, 1], _fractions(scale, VECTOR_BITS))
    activate_scale(splats.scale, is_log=True)
    splats.sh[:, 0] = dc_from_colour(_between(ranges[:, 2], rgba[:, :3]))
    splats.opacity[:] = rgba[:, 3]

    smaller = (_fractions(rotation, ROTATION_BITS) - 0.5) * np.sqrt(2)
    splats.rotation[:] = np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", smaller, smaller), 0))[:, None]
    np.put_along_axis(splats.rotation, _SMALLER_THREE[rotation >> 30], smaller, axis=1)
    normalise_rotation(splats.rotation)


def pack(splats: Splats) -> tuple[np.ndarray, np.ndarray]:
    """The ranges of each chunk, and the words of each splat."""
    position_range, position = _ranged(splats.position)
    scale_range, scale = _ranged(np.clip(log_scale(splats.scale), -LOG_SCALE_LIMIT, LOG_SCALE_LIMIT))
    colour_range, colour = _ranged(0.5 + DC * splats.sh[:, 0])

    largest = np.abs(splats.rotation).argmax(axis=1)
    sign = np.sign(np.take_along_axis(splats.rotation, largest[:, None], axis=1))
    smaller = np.take_along_axis(splats.rotation, _SMALLER_THREE[largest], axis=1) * sign
    words = [
        _word(position, VECTOR_BITS),
        _word(smaller / np.sqrt(2) + 0.5, ROTATION_BITS) | largest.astype(np.uint32) << 30,
        _word(scale, VECTOR_BITS),
        _word(np.vstack([colour.T, splats.opacity]).T, COLOUR_BITS),
    ]
    return np.hstack([position_range, scale_range, colour_range]), np.column_stack(words)


def sh_from_bytes(sh: np.ndarray) -> None:
    """In place. A byte stands for the middle of its step, but the first and last for the limits."""
    sh += np.float32(0.5) * (sh > 0) + np.float32(0.5) * (sh == 255)
    sh *= SH_LIMIT / 128
    sh -= SH_LIMIT


def sh_to_bytes(sh: np.ndarray) -> np.ndarray:
    return np.clip(np.floor(sh * (128 / SH_LIMIT)) + 128, 0, 255).astype(np.uint8)


def _fractions(word: np.ndarray, widths: tuple[int, ...]) -> np.ndarray:
    fields = [(word >> sum(widths[index + 1 :]) & 2**width - 1) / (2**width - 1) for index, width in enumerate(widths)]
    return np.column_stack(fields)


def _word(fractions: np.ndarray, widths: tuple[int, ...]) -> np.ndarray:
    word = np.zeros(len(fractions), np.uint32)
    for column, width in zip(fractions.T, widths, strict=True):
        word = word << width | np.rint(np.clip(column, 0, 1) * (2**width - 1)).astype(np.uint32)
    return word


def _between(ends: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    return ends[:, 0] + (ends[:, 1] - ends[:, 0]) * fractions


def _ranged(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each chunk's lows and highs, and how far between them each value lies."""
    columns = np.pad(values.T.astype(np.float64, order="C"), ((0, 0), (0, -len(values) % CHUNK_SIZE)), "edge")
    chunks = columns.reshape(len(columns), -1, CHUNK_SIZE)
    low, high = chunks.min(axis=2), chunks.max(axis=2)
    chunks -= low[..., None]
    chunks /= np.where(high > low, high - low, 1)[..., None]
    return np.vstack([low, high]).T, chunks.reshape(len(columns), -1).T[: len(values)]
