"""Chooses the 256 values that the bytes of one of SOG's images stand for."""

import heapq
from collections.abc import Callable

import numpy as np

from ...core import parallel
from ...core.splats import blocks

SIZE = 256
_DROPPED_BITS = 12  # values that share the rest differ by less than one part in 2000
_CELLS = 1 << 32 - _DROPPED_BITS
_REFINEMENTS = 16
_COUNTED_VALUES, _CACHED_VALUES = 1 << 20, 1 << 17

Curve = Callable[[np.ndarray], np.ndarray]


def _cells(values: np.ndarray) -> np.ndarray:
    return (values.view(np.uint32) >> _DROPPED_BITS).astype(np.intp)


def _counted(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, how many values lie in it, and one of them."""

    def count(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own, examples = values[rows].ravel(), np.empty(_CELLS, np.float32)
        cells = _cells(own)
        examples[cells] = own
        counts = np.bincount(cells)
        used = np.flatnonzero(counts > 0)
        return used, counts[used], examples[used]

    counts, examples = np.zeros(_CELLS), np.zeros(_CELLS, np.float32)
    for used, more, latest in parallel.results(count, list(blocks(len(values), _COUNTED_VALUES // values[0].size))):
        counts[used] += more
        examples[used] = latest
    return counts, examples


def quantised(
    values: np.ndarray, stored_as: Curve = np.asarray, importance: Curve = np.ones_like, tolerance: float = 0
) -> tuple[list[float], np.ndarray]:
    """A rising codebook for float32 values, and the byte of each. Up to 256 different ones can stay exact.

    The codebook holds them `stored_as`, and the `importance` of such a value weighs its error.
    No more entries are used than bring the root of the mean squared error within the `tolerance`.
    """
    counts, examples = _counted(values)
    used = np.flatnonzero(counts > 0)
    stored, places = np.unique(stored_as(examples[used].astype(np.float64)), return_inverse=True)
    weights = np.bincount(places, counts[used]) * importance(stored)
    entries = _entries(stored, weights / weights.sum(), tolerance)

    byte_of_cell, codes = np.zeros(len(counts), np.uint8), np.empty(values.shape, np.uint8)
    byte_of_cell[used] = np.searchsorted(_borders(entries), stored)[places]

    def encode(rows: slice) -> None:
        codes[rows] = byte_of_cell.take(_cells(values[rows]))

    parallel.each(encode, list(blocks(len(values), _CACHED_VALUES // values[0].size)))
    return [float(f"{entry:.7g}") for entry in np.pad(entries, (0, SIZE - len(entries)), "edge")], codes


def _borders(entries: np.ndarray) -> np.ndarray:
    return (entries[1:] + entries[:-1]) / 2


def _entries(values: np.ndarray, weights: np.ndarray, tolerance: float) -> np.ndarray:
    """Halves the range that errs most, until there are enough, and then evens them out by Lloyd's method."""

    def measured(start: int, end: int) -> tuple[float, int, int, int]:
        own, shares = values[start:end], weights[start:end]
        mean = (shares * own).sum() / shares.sum()
        cut = start + min(max(int(own.searchsorted(mean)), 1), len(own) - 1)
        return -float((shares * (own - mean) ** 2).sum()) * (len(own) > 1), start, cut, end

    ranges = [measured(0, len(values))]
    while len(ranges) < SIZE and -sum(each[0] for each in ranges) > tolerance**2:
        _, start, cut, end = heapq.heappop(ranges)
        heapq.heappush(ranges, measured(start, cut))
        heapq.heappush(ranges, measured(cut, end))
    starts = np.sort([each[1] for each in ranges])
    moments = weights * values
    for _ in range(_REFINEMENTS):
        entries = np.add.reduceat(moments, starts) / np.add.reduceat(weights, starts)
        starts = np.unique(np.append(0, np.searchsorted(values[:-1], _borders(entries))))
    return entries
