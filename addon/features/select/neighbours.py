"""Which splats touch: those in adjoining cells of a grid that is about as fine as the smaller of them."""

from itertools import product

import numpy as np

from ...core.spatial import morton_order
from ...core.splats import Splats
from ...core.steps import Steps, between

_RUN = 32  # neighbours in Z-order, whose gaps tell how sparse they are
_GRIDS = 3  # that a splat lies in: its own, and the next finer ones
_SIDE = 1 << 20  # cells along each axis, so that a cell's three numbers fit one key
_STRIDES = np.array([_SIDE**2, _SIDE, 1])
_FORWARD = np.array(list(product((-1, 0, 1), repeat=3)))[14:] @ _STRIDES


def middle_sizes(scales: np.ndarray) -> np.ndarray:
    """The second of each splat's three deviations, which neither flatness nor a needle's length affects."""
    a, b, c = np.abs(scales.T.copy())
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _octaves(positions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    order = morton_order(positions)
    gaps = np.linalg.norm(np.diff(positions[order], axis=0), axis=1)
    runs = np.array_split(gaps, [max(len(gaps) // _RUN - 1, 0) * _RUN])
    last = np.median(runs[1]) if len(gaps) >= _RUN else np.float32(0)
    medians = np.append(np.median(runs[0].reshape(-1, _RUN), axis=1), last)
    spacing = np.empty(len(order))
    spacing[order] = medians.take(np.arange(len(order)) // _RUN, mode="clip")
    return np.frexp(np.maximum(np.maximum(sizes, 1.5 * spacing), 1e-20))[1]


def roots_of(pairs: np.ndarray, count: int) -> np.ndarray:
    """For each node of a graph with these (2, n) links, the lowest that it is joined to."""
    roots = np.arange(count, dtype=np.int32)
    while (pairs := pairs.compress(pairs[0] != pairs[1], axis=1)).size:
        roots[np.maximum(*pairs)] = np.minimum(*pairs)
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        pairs = roots[pairs]
    return roots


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
        offsets = positions - origin.astype(float)
        cells_of, pairs, count = np.empty((_GRIDS, len(positions)), np.int32), [np.zeros((2, 0), np.int32)], 0
        present, done = np.flatnonzero(np.bincount(octaves - octaves.min())) + octaves.min(), 0
        for octave in np.unique(present[:, None] - np.arange(_GRIDS)).tolist():
            yield done / cells_of.size
            rows = np.flatnonzero((octave <= octaves) & (octaves < octave + _GRIDS))
            places = np.floor(offsets[rows] * 2.0**-octave).clip(-(2**62), 2**62).astype(np.int64)
            cells, numbers = np.unique((places + _SIDE // 2) % _SIDE @ _STRIDES, return_inverse=True)
            cells_of[octaves[rows] - octave, rows] = count + numbers
            # Where no splat has its own grid, a coarser one joins all that this would.
            for step in _FORWARD if octave in present else ():
                found = np.searchsorted(cells, cells + step).clip(max=len(cells) - 1)
                met = np.flatnonzero(cells[found] == cells + step)
                pairs.append((count + np.array([met, found[met]])).astype(np.int32))
            count, done = count + len(cells), done + len(rows)
        return cls(cells_of, np.concatenate(pairs, axis=1))

    def touching(self, mask: np.ndarray) -> np.ndarray:
        """These splats, and those beside them."""
        is_held = np.zeros(self._count, bool)
        is_held[self._cells_of[:, mask]] = True
        is_held[self._pairs[:, is_held[self._pairs].any(axis=0)]] = True
        return is_held[self._cells_of].any(axis=0)

    def piece_of(self, row: int) -> np.ndarray:
        """All that a chain of neighbours joins to a splat."""
        own, *finer = self._cells_of
        roots = roots_of(np.hstack([self._pairs, *([own, each] for each in finer)]), self._count)
        return roots[own] == roots[own[row]]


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
    chosen, result = splats.position[mask], mask.copy()
    distances = _distances_from(np.array([chosen.min(axis=0), chosen.max(axis=0)]), splats.position)
    yield 0.1
    # The grids are the whole capture's, or shrinking would go by other neighbours than growing did.
    octaves, origin = _octaves(splats.position, middle_sizes(splats.scale)), splats.position[len(splats) // 2]
    rows = np.flatnonzero(distances <= np.ldexp(2.001, np.minimum(octaves, octaves[mask].max())))
    graph = yield from between(0.5, 0.9, Neighbours.in_grids(splats.position[rows], octaves[rows], origin))
    result[rows] = graph.touching(mask[rows]) if grows else ~graph.touching(~mask[rows])
    return result
