"""Orders points so that neighbours in the order are neighbours in space."""

import numpy as np

from .depth_sort import large_stable_order
from .splats import blocks
from .transforms import bulk_box

_CELLS = 1024
# A cell's number with two zero bits after each of its own.
_SPREAD = sum(((np.arange(_CELLS, dtype=np.uint32) >> bit) & 1) << (3 * bit) for bit in range(10))


def morton_order(points: np.ndarray) -> np.ndarray:
    """Row indices along a Z-order curve whose cells are finest in the bulk, and reach to any distance."""
    low, high = bulk_box(points).astype(np.float32)
    radius = max(float(np.max(high - low)) / 2, 1e-20)
    codes = np.empty(len(points), np.uint32)
    with np.errstate(all="ignore"):  # NaN may go to any cell
        for rows in blocks(len(points)):
            offsets = (points[rows].T.copy() - (low + high)[:, None] / 2) / np.float32(radius)
            cells = ((offsets / (1 + np.abs(offsets)) + 1) * (_CELLS / 2)).astype(np.int32)
            x, y, z = np.take(_SPREAD, cells, mode="clip")
            codes[rows] = x | y << 1 | z << 2
    return large_stable_order(codes)
