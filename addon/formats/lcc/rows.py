"""LCC's rows: 32 bytes for a splat, and 64 for its three SH bands."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.splats import Splats
from ..common.fixed_rows import visit_fixed
from ..common.progress import Progress
from ..common.rgba_rows import read_rows

_FIELDS = [("position", "<f4", 3), ("colour", "u1", 3), ("opacity", "u1"), ("scale", "<u2", 3), ("rotation", "<u4")]
SHAPE = np.dtype([*_FIELDS, ("normal", "<u2", 3)])
BANDS = np.dtype([("bands", "<u4", 15), ("padding", "<u4")])
BOTH = np.dtype(SHAPE.descr + BANDS.descr)

_CHANNELS = ((0, 2047), (11, 1023), (21, 2047))  # where red, green and blue start in a word, and their largest codes
# The top two bits name the one of x, y, z and w that is left out. These pick wxyz from the stored three and that one.
_ORDERS = np.array([[2, 3, 0, 1], [2, 0, 3, 1], [2, 0, 1, 3], [3, 0, 1, 2]])


class Rows(NamedTuple):
    path: Path
    start: int  # in bytes
    types: np.dtype
    limits: np.ndarray  # (2, 3): the values of the lowest and of the highest code, of the scales or of the SH


def read_shapes(stored: Rows, splats: Splats, progress: Progress) -> None:
    low, span = stored.limits[0], stored.limits[1] - stored.limits[0]

    def decode(_first: int, values: np.ndarray, part: Splats) -> None:
        part.position[:] = values["position"]
        part.scale[:] = np.abs(low + values["scale"] * (span / 65535))
        part.rotation[:] = _quaternions(values["rotation"])

    read_rows(stored.path, stored.start, stored.types, decode, splats, progress)


def read_bands(stored: Rows, splats: Splats, progress: Progress) -> None:
    low, high = stored.limits.astype(np.float32)

    def store(rows: slice, values: np.ndarray) -> None:
        words = values["bands"].T.copy()  # each coefficient is contiguous in `splats` too
        for channel, (shift, most) in enumerate(_CHANNELS):
            codes = (words >> shift & most).astype(np.float32)
            splats.sh[rows, 1:, channel] = (codes * ((high[channel] - low[channel]) / most) + low[channel]).T

    visit_fixed(stored.path, stored.start, stored.types, len(splats), store, progress)


def _quaternions(words: np.ndarray) -> np.ndarray:
    parts = np.empty((4, len(words)), np.float32)
    parts[:3] = [words >> shift & 1023 for shift in (0, 10, 20)]
    parts[:3] = (parts[:3] / 1023 - 0.5) * 2**0.5
    parts[3] = np.sqrt(np.maximum(1 - np.square(parts[:3]).sum(axis=0), 0))
    return np.take_along_axis(parts.T, _ORDERS.take(words >> 30, axis=0), axis=1)
