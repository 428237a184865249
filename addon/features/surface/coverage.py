"""Spreads the splats' area over a grid, in a time that large, overlapping splats do not multiply.

A splat takes a sample for each cell that it covers, so millions of large ones would take billions. After a fair
share of them, the others are sampled only if they reach a cell that is not yet filled. Where even those are too many,
as in a thick fog, most of a splat must lie in such cells.
"""

import numpy as np

from ...core import parallel
from ...core.splats import Splats, blocks
from ...core.steps import STEP_ROWS, Steps
from .discs import Discs, areas_of
from .grid import Cells, Grid

_SMALL = 0.5  # cells; a splat with a lower standard deviation is one sample
_DISCS = 1 << 15  # in one batch
_SAMPLES = 1 << 17  # in one thread's task
_FAIR_SHARE, _TOO_MANY = 16_000_000, 80_000_000  # samples
_FILLED, _FILLED_IN_FOG = 1.0, 0.5  # the area of a cell that needs no more: in a sheet, and amid others like it
# Where a splat is probed, and from how many samples on. Each ring is turned against the last.
_PROBES = {
    0: 0.7 * np.exp(2j * np.pi * (np.arange(4) + 0.5) / 4),
    64: np.append(0.9 * np.exp(2j * np.pi * np.arange(4) / 4), 0),
    1024: 0.45 * np.exp(2j * np.pi * (np.arange(8) + 0.25) / 8),
}


def _in_cells(splats: Splats, rows: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(3, n) centres and standard deviations, and the opacities."""
    centres = ((splats.position.take(rows, axis=0) - grid.origin) / grid.cell).T.astype(np.float32, order="C")
    sizes = np.ascontiguousarray(np.abs(splats.scale.take(rows, axis=0)).T / np.float32(grid.cell))
    return centres, sizes, np.minimum(splats.opacity.take(rows), 1)


def _add_small(splats: Splats, rows: np.ndarray, grid: Grid) -> None:
    def binned(some: slice) -> Cells:
        centres, sizes, opacity = _in_cells(splats, rows[some], grid)
        return grid.binned(centres, areas_of(sizes, opacity))

    for cells in parallel.each(binned, list(blocks(len(rows), STEP_ROWS // parallel.THREADS))):
        grid.add(cells)


def _discs(splats: Splats, rows: np.ndarray, grid: Grid) -> Discs:
    """Those that can reach the grid."""
    centres, sizes, opacity = _in_cells(splats, rows, grid)
    discs, middle = Discs.of(centres, sizes, splats.rotation.take(rows, axis=0), opacity), grid.shape[:, None] / 2
    is_near = (np.abs(centres - middle) < middle + discs.reach * np.abs(discs.axes).sum(axis=0)).all(axis=0)
    return discs if is_near.all() else discs[np.flatnonzero(is_near)]


def _lacking(discs: Discs, places: np.ndarray, grid: Grid, filled: float) -> np.ndarray:
    """For each, the share of these places where a cell is not yet filled."""
    return np.mean([grid.lacks(discs.at(complex(place)), filled) for place in places], axis=0)


def _needed(discs: Discs, grid: Grid, sampled: int) -> Discs:
    if sampled < _FAIR_SHARE:
        return discs
    if sampled > _TOO_MANY:
        return discs[np.flatnonzero(_lacking(discs, _PROBES[0], grid, _FILLED_IN_FOG) > 0.5)]
    is_needed = np.zeros(len(discs), bool)
    for least, places in _PROBES.items():
        rows = np.flatnonzero(~is_needed & (discs.totals >= least))
        probed = discs if len(rows) == len(discs) else discs[rows]
        is_needed[rows] = _lacking(probed, places, grid, _FILLED) > 0
    return discs[np.flatnonzero(is_needed)]


def _add_some(discs: Discs, grid: Grid) -> Discs:
    """Returns the rest."""
    tasks = (np.cumsum(discs.totals, dtype=np.int64) - discs.totals) // _SAMPLES
    *parts, rest = np.split(np.arange(len(discs)), np.searchsorted(tasks, np.arange(1, 5)))
    for cells in parallel.each(lambda rows: grid.binned(*discs[rows].samples()), parts):
        grid.add(cells)
    return discs[rest]


def cover(splats: Splats, rows: np.ndarray, sizes: np.ndarray, grid: Grid) -> Steps[None]:
    """With these rows, which are finite and not faint. `sizes` are their largest standard deviations."""
    is_small = sizes < _SMALL * grid.cell
    small, large = rows[is_small], rows[~is_small]
    share = len(small) / max(len(small) + 8 * len(large), 1)  # of the time
    batches, sampled = -(-len(large) // _DISCS), 0
    for batch in range(batches):
        discs = _discs(splats, large[batch::batches], grid)  # from all over the capture
        while True:
            yield (1 - share) * batch / batches
            if not len(discs := _needed(discs, grid, sampled)):
                break
            rest = _add_some(discs, grid)
            sampled, discs = sampled + int(discs.totals.sum() - rest.totals.sum()), rest
    for some in blocks(len(small), STEP_ROWS):
        _add_small(splats, small[some], grid)
        yield 1 - share + share * some.stop / len(small)
