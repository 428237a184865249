"""Orders points so that neighbours in the order are neighbours in space."""

from typing import NamedTuple

import numpy as np

from . import parallel
from .depth_sort import large_stable_order
from .splats import blocks
from .transforms import bulk_box

_BITS = 13  # of each axis
# A cell's number with two zero bits after each of its own.
_SPREAD = sum(((np.arange(1 << _BITS, dtype=np.int64) >> bit) & 1) << (3 * bit) for bit in range(_BITS))
_DRIFT = 0.25  # of a grid's radius


class Grid(NamedTuple):
    """Its cells are smallest in the bulk, which is about 4000 of them wide, and reach to any distance."""

    middle: np.ndarray
    radius: np.float32

    @classmethod
    def around(cls, points: np.ndarray) -> "Grid":
        low, high = bulk_box(points).astype(np.float32) / 2
        return cls(low + high, np.float32(max(float(np.max(high - low)), 1e-20)))

    def is_like(self, other: "Grid") -> bool:
        return max(np.abs(self.middle - other.middle).max(), abs(self.radius - other.radius)) <= _DRIFT * self.radius


def morton_order(points: np.ndarray, grid: Grid | None = None) -> np.ndarray:
    """Row indices along a Z-order curve."""
    (middle, radius), keys = grid or Grid.around(points), np.empty(len(points), np.int64)

    def encode(rows: slice) -> None:
        offsets = (points[rows].T.copy() - middle[:, None]) / radius
        cells = ((offsets / (1 + np.abs(offsets)) + 1) * 2 ** (_BITS - 1)).astype(np.intp)
        x, y, z = np.take(_SPREAD, cells, mode="clip")  # NaN may go to any cell
        keys[rows] = x | y << 1 | z << 2

    parallel.each(encode, list(blocks(len(points))))
    return large_stable_order(keys.view(np.uint64))
