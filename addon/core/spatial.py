"""Orders points so that neighbours in the order are neighbours in space."""

import numpy as np

from . import parallel
from .depth_sort import large_stable_order
from .splats import blocks
from .transforms import bulk_box

_BITS = 10  # of each axis, in each of a code's two words
# A cell's number with two zero bits after each of its own.
_SPREAD = sum(((np.arange(1 << _BITS, dtype=np.uint32) >> bit) & 1) << (3 * bit) for bit in range(_BITS))


def morton_order(points: np.ndarray, fine: bool = False) -> np.ndarray:
    """Row indices along a Z-order curve whose cells are smallest in the bulk, and reach to any distance.

    The bulk is about 500 cells wide, or 500,000 if `fine`, which takes twice as long.
    """
    low, high = bulk_box(points).astype(np.float32)
    radius = np.float32(max(float(np.max(high - low)) / 2, 1e-20))
    words = np.empty((1 + fine, len(points)), np.uint32)

    def encode(rows: slice) -> None:
        offsets = (points[rows].T.copy() - (low + high)[:, None] / 2) / radius
        cells = ((offsets / (1 + np.abs(offsets)) + 1) * 2 ** (2 * _BITS - 1)).astype(np.int32)
        for word, digits in zip(words, (cells >> _BITS, cells & (1 << _BITS) - 1), strict=False):
            x, y, z = np.take(_SPREAD, digits, mode="clip")  # NaN may go to any cell
            word[rows] = x | y << 1 | z << 2

    parallel.each(encode, list(blocks(len(points))))
    order = large_stable_order(words[-1])
    return order.take(large_stable_order(words[0].take(order))) if fine else order
