"""Bounds of runs of neighbouring splats, as a tree.

A chunk is CHUNK rows of a level's tables. One of a merged level stands for FAN_IN of the level below.
"""

import numpy as np

from ...core import parallel
from ...core.splats import blocks
from . import packing

CHUNK, FAN_IN = 32, 6

_TIED_SHARE = 0.05

# A row of bounds: the box of the splats' centres, and their largest deviation.
MIDDLE, HALF, SCALE = slice(0, 3), slice(3, 6), 6


def in_groups(rows: np.ndarray, size: int) -> np.ndarray:
    """The last row fills the last group."""
    if missing := -len(rows) % size:
        rows = np.concatenate([rows, rows[-1:].repeat(missing, axis=0)])
    return rows.reshape(-1, size, *rows.shape[1:])


def _extremes(places: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """For each chunk, the largest of -x, -y, -z, x, y, z and the deviation."""
    # numpy reduces fastest over the first axis.
    places, shapes = (in_groups(rows, CHUNK).view(np.complex128)[..., 0].T.copy() for rows in (places, shapes))
    points, halves = places.view(np.float32), shapes.view(np.int16)
    low, high = (extreme(points, axis=0).reshape(-1, 4)[:, :3] for extreme in (np.min, np.max))
    return np.column_stack([-low, high, packing.largest_scales(halves.max(axis=0).reshape(-1, 8))])


def bounds_of(places: np.ndarray, shapes: np.ndarray) -> list[np.ndarray]:
    """Of packed tables. Each level has a row of bounds for each chunk, and the last has one."""
    parts = parallel.each(lambda rows: _extremes(places[rows], shapes[rows]), list(blocks(len(places), 1024 * CHUNK)))
    levels = [np.concatenate(parts).astype(np.float64)]
    while len(levels[-1]) > 1:
        levels.append(in_groups(levels[-1], FAN_IN).max(axis=1))
    for level in levels:
        low, high = -level[:, MIDDLE], level[:, HALF].copy()
        level[:, MIDDLE], level[:, HALF] = (low + high) / 2, (high - low) / 2
    return levels


def tied_axes(places: np.ndarray) -> np.ndarray:
    """Along which of x, y and z many neighbours have exactly the same place, as on a grid."""
    rows = np.arange(0, len(places) - 1, max(len(places) // 4096, 1))
    return np.count_nonzero(places[rows, :3] == places[rows + 1, :3], axis=0) > _TIED_SHARE * len(rows)
