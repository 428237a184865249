"""Lists, for each screen tile, the splats that reach it."""

from dataclasses import dataclass

import numpy as np

from ...core.depth_sort import stable_order


@dataclass
class TileLists:
    tiles: np.ndarray  # the numbers of the tiles that have any splats, counted row by row
    starts: np.ndarray  # tiles[i] has entries[starts[i] : ends[i]]
    ends: np.ndarray
    entries: np.ndarray


def _runs(firsts: np.ndarray, lengths: np.ndarray, step: int) -> np.ndarray:
    """first, first + step, first + 2 step and so on, for each run. uint32 wraps on the way, harmlessly."""
    before = np.cumsum(lengths, dtype=np.uint32) - lengths.astype(np.uint32)
    values = np.repeat(firsts - before * np.uint32(step), lengths)
    values += np.arange(0, len(values) * step, step).astype(np.uint32)
    return values


def tile_lists(boxes: np.ndarray, labels: np.ndarray, columns: int) -> TileLists:
    """`boxes` is (n, 4) in tiles: left, bottom, width and height. Each list holds `labels` in their order."""
    left, bottom, width, height = boxes.T.astype(np.intp)
    row_starts = _runs((bottom * columns + left).astype(np.uint32), height, columns)
    tiles = _runs(row_starts, np.repeat(width, height), 1)
    lengths = np.bincount(tiles)
    used, ends = np.flatnonzero(lengths), np.cumsum(lengths)
    entries = np.repeat(labels, width * height).take(stable_order(tiles))
    return TileLists(used, (ends - lengths)[used], ends[used], entries)


def reaches_any(boxes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Which boxes hold a true tile of the (rows, columns) mask."""
    totals = np.pad(wanted, (1, 0)).cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    left, bottom, width, height = boxes.T.astype(np.intp)
    low = bottom * totals.shape[1] + left
    high = low + height * totals.shape[1]
    return totals.take(high + width) - totals.take(high) > totals.take(low + width) - totals.take(low)
