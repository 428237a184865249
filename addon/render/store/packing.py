"""Packs splats into 32 to 80 bytes each, as shaders/store/stored_splat.glsl reads them.

place   x, y, z as float32; then a word of red as float16 below the opacity, negative for an antialiased splat
shape   in the low halves, green and blue as float16, and log2 of two scales;
        in the top halves, the rotation, and log2 of the third scale
sh 1-3  one for each band: the coefficients as signed bytes, relative to the splat's largest

All but the position are words as words.py stores them. shaders/store/merge.glsl writes the same for merged splats.
"""

import numpy as np

from ...core import parallel, sh
from ...core.appearance import MAX_DRAWN_DEGREE
from ...core.splats import ANTIALIASED, Splats, blocks
from ..device import words

LOG_SCALE_LIMIT = 32.0

_LARGEST_HALF = 60000.0
_SH_HEADROOM = 1.001 * 127 / words.TOP_BYTE_STEPS  # the range is rounded to a half float


def packed_bytes(count: int, degree: int) -> int:
    return count * 16 * (2 + min(degree, MAX_DRAWN_DEGREE))


def _sh_bytes(degree: int) -> np.ndarray:
    """For each byte of the SH tables, its row in a (coefficient, channel) list whose first two hold the range."""
    table = np.arange(48).reshape(16, 3)
    # Most words hold four coefficients of one channel. Three hold one coefficient, and a channel of the last.
    mixed = np.column_stack([table[[8, 13, 14]], table[15]])
    rows = np.concatenate([table[:4].T, table[4:8].T, mixed[:2], table[9:13].T, mixed[2:]]).ravel()
    return np.where(rows < 3 * (degree + 1) ** 2, rows, 2)[: 16 * degree]


def _pack_geometry(splats: Splats, place: np.ndarray, shape: np.ndarray) -> None:
    colour = np.clip(splats.sh[:, 0] * np.float32(sh.DC) + np.float32(0.5), -_LARGEST_HALF, _LARGEST_HALF)
    colour = colour.astype(np.float16).view(np.int16)
    w, *vector = splats.rotation.T.copy()
    length = np.sqrt(w * w + sum(part * part for part in vector))
    stereographic = words.TOP_HALF_STEPS / np.copysign(np.maximum(length + np.abs(w), np.float32(1e-20)), w)
    log_scale = np.log2(np.clip(np.abs(splats.scale), 2**-LOG_SCALE_LIMIT, 2**LOG_SCALE_LIMIT))
    log_scale = np.rint(log_scale * np.float32(words.TOP_HALF_STEPS / LOG_SCALE_LIMIT))

    place.view(np.float32)[:, :3] = splats.position
    place.view(np.int16)[:, 6] = colour[:, 0]
    place.view(np.int16)[:, 7] = np.clip(splats.opacity, 0, 1) * words.TOP_HALF_STEPS + 0.5
    if ANTIALIASED in splats.extras:
        place.view(np.int16)[splats.extras[ANTIALIASED], 7] *= -1
    halves = shape.view(np.int16)
    for axis, scale_half in enumerate((4, 6, 7)):
        halves[:, 2 * axis + 1] = np.rint(vector[axis] * stereographic)
        halves[:, scale_half] = log_scale[:, axis]
    halves[:, 0], halves[:, 2] = colour[:, 1], colour[:, 2]


def _pack_sh(splats: Splats, tables: np.ndarray) -> None:
    degree = len(tables)
    rest = splats.sh[:, 1 : (degree + 1) ** 2].transpose(1, 0, 2)
    red, green, blue = np.abs(rest).max(axis=0).T
    largest = np.clip(np.maximum(np.maximum(red, green), blue) * np.float32(_SH_HEADROOM), 1e-4, _LARGEST_HALF)
    largest = largest.astype(np.float16)
    steps = np.empty((len(rest) + 1, len(splats), 3), np.int8)
    scaled = rest * np.repeat(127 / largest.astype(np.float32), 3).reshape(-1, 3)
    steps[1:] = np.rint(scaled.clip(-words.TOP_BYTE_STEPS, words.TOP_BYTE_STEPS, out=scaled), out=scaled)
    steps[0, :, :2] = largest.view(np.int8).reshape(-1, 2)
    steps[0, :, 2] = 0
    for byte, row in enumerate(_sh_bytes(degree)):
        tables[byte // 16].view(np.int8)[:, byte % 16] = steps[row // 3, :, row % 3]


def pack(splats: Splats, places: np.ndarray, length: int) -> np.ndarray:
    """(tables, length, 4) words, with each splat in the row that `places` gives it."""
    degree = min(splats.degree, MAX_DRAWN_DEGREE)
    tables = np.zeros((2 + degree, length, 4), np.int32)

    def pack_rows(rows: slice) -> None:
        some = splats[rows]
        packed = np.empty((len(tables), len(some), 4), np.int32)
        _pack_geometry(some, packed[0], packed[1])
        if degree:
            _pack_sh(some, packed[2:])
        finite = some.finite_rows()
        if not finite.all():  # an edit or a modifier can produce NaN, which packs into arbitrary bits
            packed[:, ~finite] = 0
        words.store_in_place(packed[0, :, 3])
        words.store_in_place(packed[1:])
        targets = places[rows].astype(np.intp)
        for table, part in zip(tables, packed, strict=True):
            table.view(np.complex128).put(targets, part.view(np.complex128))  # the one type of a row's size

    parallel.each(pack_rows, list(blocks(len(splats))))
    return tables


def largest_scales(shapes: np.ndarray) -> np.ndarray:
    """Of rows of the shape table, as int16. Each half may be the largest among those of several splats."""
    third = shapes[:, 7] - shapes[:, 7].clip(-words.GAP >> 16, words.GAP >> 16)
    steps = np.maximum(np.maximum(shapes[:, 4], shapes[:, 6]), third)
    return np.exp2(steps * (LOG_SCALE_LIMIT / words.TOP_HALF_STEPS))
