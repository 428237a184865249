"""Tells the deeper layers of the surface that is seen from whatever lies behind it.

A scanned surface is a slab of many layers, and only the first few show. So the splats of each cell of the screen are
counted by their depth behind the front, and the surface ends where they thin out. A cell with too few to tell a gap
from chance takes the answer of a larger one.
"""

from collections.abc import Iterator

import numpy as np

_CELL, _LEVELS = 8, 5
TILE = _CELL << _LEVELS - 1  # pixels a side. No answer depends on a splat in another tile

# In sizes of the front's splats. A thicker surface needs a wider gap to end.
_EDGES = np.array([-3, 1.25, 2.5, 3.75, *5.25 * 1.35 ** np.arange(10)], np.float32)
_WIDTHS = np.diff(_EDGES.clip(-0.5))
_SKIN = 3  # a splat within this many of its own sizes of the front, or a step within this many, is part of it
_THIN = 0.04  # of the densest step so far
_TELLING = 30  # splats that a gap should have held. Real layers are clumped, so fewer are often missing by chance
_SIZED = 10  # splats that a size is taken from


def _pyramid(cells: np.ndarray) -> Iterator[np.ndarray]:
    """Sums over ever larger cells, from (rows, columns, k)."""
    for _ in range(_LEVELS):
        yield cells
        if len(cells) % 2 == 0 == cells.shape[1] % 2:
            cells = cells[::2, ::2] + cells[1::2, ::2] + cells[::2, 1::2] + cells[1::2, 1::2]


def _finest(answers: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """For each smallest cell, from each level's values and whether it is sure of them."""
    found = answers[-1][0]
    for values, is_sure in answers[-2::-1]:
        found = np.where(is_sure, values, found.repeat(2, axis=0).repeat(2, axis=1))
    return found.ravel()


def _sums(keys: np.ndarray, weights: np.ndarray | None, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    return _pyramid(np.bincount(keys, weights, int(np.prod(shape))).reshape(shape).astype(np.float32))


def _last_step(counts: np.ndarray, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    densities = masses / _WIDTHS
    peaks = np.maximum.accumulate(densities, axis=2)
    is_gap = densities < _THIN * peaks
    is_gap[..., _SKIN] |= peaks[..., _SKIN - 1] == 0
    is_gap[..., -1] = True
    last = is_gap.argmax(axis=2)[..., None]
    expected = (counts.cumsum(axis=2) - counts) / np.maximum(_WIDTHS.cumsum() - _WIDTHS, 1) * _WIDTHS
    is_bare = np.take_along_axis(peaks, last - 1, 2) == 0  # something else is in front
    return np.where(is_bare, -1, last)[..., 0], np.take_along_axis(expected, last, 2)[..., 0] >= _TELLING


def in_front_surface(
    pixels: np.ndarray, behind: np.ndarray, sizes: np.ndarray, opacity: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """A mask. `pixels` are (2, n) integers within `size`, which is whole tiles, and `behind` counts from the front."""
    shape = size[1] // _CELL, size[0] // _CELL
    cells = pixels[1] // _CELL * shape[1] + pixels[0] // _CELL
    skin = np.flatnonzero(np.abs(behind) < _SKIN * sizes)
    sums = zip(_sums(cells[skin], np.log(sizes[skin]), shape), _sums(cells[skin], None, shape), strict=True)
    means = [(np.where(count, total / np.maximum(count, 1), -60), count >= _SIZED) for total, count in sums]
    units = np.exp(_finest(means), dtype=np.float32)[cells]
    depths = behind / units
    near = np.flatnonzero((_EDGES[0] <= depths) & (depths < _EDGES[-1]))
    steps = np.searchsorted(_EDGES, depths[near], side="right") - 1
    keys, stack = cells[near] * len(_WIDTHS) + steps, (*shape, len(_WIDTHS))
    masses = opacity[near].clip(0.05, 1) * (sizes[near] / units[near]).clip(0.5, 2) ** 2
    last = _finest(list(map(_last_step, _sums(keys, None, stack), _sums(keys, masses, stack))))
    is_taken = behind <= 0
    is_taken[near] |= steps <= last[cells[near]]
    return is_taken
