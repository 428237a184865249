"""Which splats touch: those in adjoining cells of a grid that is about as fine as the smaller of them."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ...core.spatial import morton_order
from ...core.splats import Splats, blocks
from ...core.steps import Steps, between, in_rounds
from ...core.transforms import bounding_box

_RUN = 32  # neighbours in Z-order, whose gaps tell how sparse they are
_GRIDS = 3  # that a splat lies in: its own, and the next finer ones
_SIDE = 1 << 20  # cells along each axis, so that a cell's three numbers fit one key
_STRIDES = np.array([_SIDE**2, _SIDE, 1])
_COLUMNS = np.array(list(product((-1, 0, 1), repeat=2))) @ _STRIDES[:2]  # around a cell, each of three keys in a row


def middle_sizes(scales: np.ndarray) -> np.ndarray:
    """The second of each splat's three deviations, which neither flatness nor a needle's length affects."""
    a, b, c = np.abs(scales.T.copy())
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _octaves(positions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    order = morton_order(positions)
    x, y, z = np.square(np.diff(positions.take(order, axis=0), axis=0)).T
    gaps = np.sqrt(x + y + z)
    runs = np.array_split(gaps, [max(len(gaps) // _RUN - 1, 0) * _RUN])
    last = np.median(runs[1]) if len(gaps) >= _RUN else np.float32(0)
    medians = np.append(np.median(runs[0].reshape(-1, _RUN), axis=1), last)
    least = np.frexp(np.maximum(1.5 * medians.astype(float), 1e-20))[1].astype(np.int16)
    by_spacing = np.empty(len(order), np.int16)
    by_spacing[order] = np.pad(least, (0, 2), "edge").repeat(_RUN)[: len(order)]
    return np.maximum(np.frexp(np.maximum(sizes, 1e-20))[1].astype(np.int16), by_spacing)


def roots_of(pairs: np.ndarray, count: int) -> np.ndarray:
    """For each node of a graph with these (2, n) links, the lowest that it is joined to."""
    roots = np.arange(count)
    while (pairs := pairs.compress(pairs[0] != pairs[1], axis=1)).size:
        roots[np.maximum(*pairs)] = np.minimum(*pairs)
        while not np.array_equal(higher := roots.take(roots), roots):
            roots = higher
        pairs = roots.take(pairs)
    return roots


class _Grid(NamedTuple):
    rows: np.ndarray  # of the splats that lie in it
    numbers: np.ndarray  # of their cells
    cell_count: int
    pairs: np.ndarray  # (2, n) of adjoining cells


def _keys(points: np.ndarray, origin: np.ndarray, octave: int) -> np.ndarray:
    offsets = points.T.astype(float, order="C") - origin[:, None]
    x, y, z = np.floor(offsets * 2.0**-octave).clip(-(2**62), 2**62).astype(np.int64) + _SIDE // 2 & _SIDE - 1
    return (x * _SIDE + y) * _SIDE + z


def _adjoining(cells: np.ndarray, is_own: np.ndarray) -> np.ndarray:
    """Among sorted keys. Where neither of two cells holds a splat whose own grid this is, a coarser one joins them."""
    own, pairs = np.flatnonzero(is_own), []
    keys, padded = cells[own], np.append(cells, [np.iinfo(np.int64).max] * 3)
    for column in _COLUMNS:
        first = np.searchsorted(cells, keys + (column - 1))
        for found in (first, first + 1, first + 2):
            met = np.flatnonzero(padded.take(found) <= keys + (column + 1))
            ends = np.array([own.take(met), found.take(met)], np.int32)
            pairs.append(ends.compress((ends[0] < ends[1]) | ~is_own.take(ends[1]), axis=1))
    return np.concatenate(pairs, axis=1)


def _grid(positions: np.ndarray, octaves: np.ndarray, origin: np.ndarray, octave: int) -> _Grid:
    rows = np.flatnonzero((octave <= octaves) & (octaves < octave + _GRIDS)).astype(np.int32)
    keys = np.concatenate([_keys(positions.take(rows[some], axis=0), origin, octave) for some in blocks(len(rows))])
    order = np.argsort(keys)
    rows, keys = rows.take(order), keys.take(order)
    is_first = np.append(True, keys[1:] != keys[:-1])
    cells, numbers = keys[is_first], is_first.cumsum(dtype=np.int32) - 1
    is_own = np.zeros(len(cells), bool)
    is_own[numbers[octaves.take(rows) == octave]] = True
    return _Grid(rows, numbers, len(cells), _adjoining(cells, is_own))


class Neighbours:
    """A graph of the occupied cells."""

    def __init__(self, cells_of: np.ndarray, pairs: np.ndarray) -> None:
        self._cells_of, self._pairs = cells_of, pairs  # (grids, splats), and (2, n) of adjoining cells
        self._count = int(cells_of.max(initial=0)) + 1

    @classmethod
    def of(cls, positions: np.ndarray, sizes: np.ndarray) -> Steps["Neighbours"]:
        return cls.in_grids(positions, _octaves(positions, sizes), positions[len(positions) // 2])

    @classmethod
    def in_grids(cls, positions: np.ndarray, octaves: np.ndarray, origin: np.ndarray) -> Steps["Neighbours"]:
        """Whether two splats touch then depends on no third."""
        present = (np.flatnonzero(np.bincount(octaves - octaves.min())) + octaves.min()).tolist()
        grids = yield from in_rounds(partial(_grid, positions, octaves, origin), present)
        cells_of, count = np.full((_GRIDS, len(positions)), -1, np.int32), 0
        for octave, grid in zip(present, grids, strict=True):
            cells_of[octaves.take(grid.rows) - octave, grid.rows] = count + grid.numbers
            grid.pairs[:] += count
            count += grid.cell_count
        # A grid that is no splat's own would join nothing more.
        return cls(np.where(cells_of < 0, cells_of[0], cells_of), np.hstack([grid.pairs for grid in grids]))

    def touching(self, mask: np.ndarray) -> np.ndarray:
        """These splats, and those beside them."""
        is_held = np.zeros(self._count, bool)
        is_held[self._cells_of.compress(mask, axis=1)] = True
        is_held[self._pairs.compress(is_held.take(self._pairs).any(axis=0), axis=1)] = True
        return is_held[self._cells_of].any(axis=0)

    def piece_of(self, row: int) -> np.ndarray:
        """All that a chain of neighbours joins to a splat."""
        (own, *finer), links, is_linked = self._cells_of, [self._pairs], np.zeros(self._count, bool)
        is_linked[own] = is_linked[self._pairs] = True
        for cells in finer:  # each lies within one cell of a coarser grid, so one link does for all its splats
            rows = np.flatnonzero(is_linked.take(cells) & (cells != own))
            coarser = np.full(self._count, -1, np.int32)
            coarser[cells.take(rows)] = own.take(rows)
            held = np.flatnonzero(coarser >= 0)
            links.append(np.array([held, coarser.take(held)], np.int32))
        numbers = is_linked.cumsum() - 1  # most of the finer cells are linked to nothing
        roots = roots_of(numbers.take(np.hstack(links)), int(numbers[-1]) + 1).take(numbers.take(own))
        return roots == roots[row]


def _distances_from(box: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Along the axis on which each is farthest outside."""
    x, y, z = (np.maximum(low - axis, axis - high) for axis, low, high in zip(positions.T, *box, strict=True))
    return np.maximum(np.maximum(x, y), z)


def nearest(distances: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argpartition(distances, count)[:count]) if count < len(distances) else np.arange(len(distances))


def stepped(splats: Splats, mask: np.ndarray, grows: bool) -> Steps[np.ndarray]:
    """The mask, grown or shrunk by one ring of neighbours."""
    if mask.all() or not mask.any():
        return mask
    distances, result = (
        _distances_from(bounding_box(splats.position.compress(mask, axis=0)), splats.position),
        mask.copy(),
    )
    yield 0.1
    # The grids are the whole capture's, or shrinking would go by other neighbours than growing did.
    octaves, origin = _octaves(splats.position, middle_sizes(splats.scale)), splats.position[len(splats) // 2]
    rows = np.flatnonzero(distances <= np.ldexp(2.001, np.minimum(octaves, octaves[mask].max())))
    graph = yield from between(0.5, 0.9, Neighbours.in_grids(splats.position.take(rows, axis=0), octaves[rows], origin))
    result[rows] = graph.touching(mask[rows]) if grows else ~graph.touching(~mask[rows])
    return result
