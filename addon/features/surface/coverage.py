"""How much splat area lies in each cell of a sparse grid, and where. Lengths are in cells."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core import parallel
from ...core.quaternions import to_matrices
from ...core.splats import Splats, blocks

FAINT = 0.1  # a splat counts only where its alpha is above this
STEPS = np.array([1 << 20, 1 << 10, 1], np.int32)  # what one cell along x, y and z adds to a key

_SMALL = 0.5  # a splat with a lower standard deviation is one sample
_SPACING = 0.8  # between the samples of one splat, so that they skip no cell
_BATCH = 1 << 18


@dataclass
class Grid:
    origin: np.ndarray
    cell: float
    shape: np.ndarray  # at most 1020 along each axis, to fit the keys


@dataclass
class Cells:
    keys: np.ndarray  # (n,)
    sums: np.ndarray  # (4, n): the opaque area, and that times x, y and z

    @classmethod
    def summed(cls, parts: list["Cells"]) -> "Cells":
        """With each key once, in order."""
        keys, slots = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
        rows = zip(*(part.sums for part in parts), strict=True)
        return cls(keys, np.array([np.bincount(slots, np.concatenate(row), len(keys)) for row in rows]))

    def at_corners(self) -> "Cells":
        """The sums of the eight cells around each corner. A corner has the key of the cell above it."""
        cells = self
        for step in STEPS:
            cells = Cells.summed([cells, Cells(cells.keys + step, cells.sums)])
        return cells


@dataclass
class _Discs:
    """Splats without their shortest axis, each to be sampled on a lattice."""

    centres: np.ndarray  # (3, n)
    axes: np.ndarray  # (2, 3, n), each one standard deviation long
    reach: np.ndarray  # (n,) in standard deviations
    counts: np.ndarray  # (2, n) samples along each axis
    areas: np.ndarray  # (n,) the integral of alpha

    def samples(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """(3, m) positions and their areas."""
        counts, reach = self.counts[:, rows], self.reach[rows]
        totals = counts[0] * counts[1]

        def each(values: np.ndarray) -> np.ndarray:
            return np.repeat(values, totals, axis=-1)

        numbers = np.arange(totals.sum(), dtype=np.int32) - each(np.cumsum(totals, dtype=np.int32) - totals)
        places = np.array(np.divmod(numbers, each(counts[1])), np.float32)
        steps = (2 * reach / counts).astype(np.float32)
        u, v = (places + 0.5) * each(steps) - each(reach)
        along, across = each(self.axes[..., rows])
        peaks = self.areas[rows] * np.minimum(steps / (2 * np.pi) ** 0.5, 1).prod(axis=0)
        return each(self.centres[:, rows]) + u * along + v * across, each(peaks) * np.exp(-0.5 * (u * u + v * v))

    def batches(self) -> list[slice]:
        ends = np.cumsum(self.counts[0] * self.counts[1], dtype=np.int64)
        starts = np.flatnonzero(np.diff(ends // _BATCH, prepend=-1))
        return [slice(*pair) for pair in pairwise([*starts, len(ends)])]


def _binned(points: np.ndarray, areas: np.ndarray, grid: Grid) -> Cells:
    inside = ((points >= 0) & (points < grid.shape[:, None].astype(np.float32))).all(axis=0)
    points, areas = points.compress(inside, axis=1), areas[inside]
    x, y, z = points.astype(np.int32) * STEPS[:, None]
    return Cells.summed([Cells(x + y + z, np.vstack([areas, areas * points]))])


def _cells_of(splats: Splats, grid: Grid) -> Cells:
    centres = ((splats.position - grid.origin) / grid.cell).T.astype(np.float32, order="C")
    longest = np.argsort(np.abs(splats.scale), axis=1)[:, 1:]
    sizes = np.abs(np.take_along_axis(splats.scale, longest, axis=1)).T / grid.cell
    opacity = np.minimum(splats.opacity, 1)
    areas = 2 * np.pi * opacity * sizes[0] * sizes[1]
    is_small = sizes[1] < _SMALL
    parts = [_binned(centres[:, is_small], areas[is_small], grid)]

    reach, middle = np.sqrt(2 * np.log(opacity / FAINT)), grid.shape[:, None] / 2
    large = np.flatnonzero(~is_small & (np.abs(centres - middle) < middle + reach * sizes[1]).all(axis=0))
    sizes, reach = sizes[:, large], reach[large]
    axes = np.take_along_axis(to_matrices(splats.rotation[large]), longest[large, None], axis=2).T * sizes[:, None]
    counts = np.maximum(np.rint(2 * reach * sizes / _SPACING), 1).astype(np.int32)
    discs = _Discs(centres[:, large], axes, reach, counts, areas[large])
    for batch in discs.batches():
        parts.append(_binned(*discs.samples(batch), grid))
        if len(parts) > 16:  # bounds the memory
            parts = [Cells.summed(parts)]
    return Cells.summed(parts)


def cover(splats: Splats, rows: np.ndarray, grid: Grid) -> Cells:
    """Of these rows, which are finite and not FAINT."""
    parts: list[Cells] = []
    for part in parallel.results(lambda block: _cells_of(splats[rows[block]], grid), list(blocks(len(rows), _BATCH))):
        parts = [Cells.summed([*parts, part])]
    return parts[0]
