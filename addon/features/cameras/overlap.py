"""Whether the points that were triangulated from the photos lie on the splats."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.transforms import bulk_box, thinned

_CELLS_ACROSS = (2048, 512, 128, 32)  # the points' accuracy is unknown, so several are tried
_MOST_IN_A_CELL = 100  # splats, on average: coarser cells would hide a real offset
_TABLE_BITS = 24
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_DETOURS = 4.0 * np.array([[0.9, 0.3, 0.3], [-0.3, 0.9, -0.3], [-0.3, 0.3, 0.9], [-0.3, -0.9, -0.3]])  # in cells
_CLEAR = 5  # standard deviations
_LEAST_CONTRAST, _PEAK, _NEARLY_ALL = 1.7, 1.1, 0.9
_NUDGE = 1.5  # cells


class Overlap(NamedTuple):
    is_clear: bool
    excess: float  # the points on splats beyond chance, over all sizes of cell


class _Grid(NamedTuple):
    cell: float
    occupied: np.ndarray  # by `_slots`


class Occupancy:
    """The cells that hold splats. Chance is what the same points hit when they are moved a few cells aside."""

    def __init__(self, positions: np.ndarray) -> None:
        self._box = bulk_box(positions)
        size = float(np.linalg.norm(self._box[1] - self._box[0])) or 1.0
        self._box += np.array([[-0.02], [0.02]]) * size
        inside = thinned(self._inside(positions), 1_000_000)
        self._grids: list[_Grid] = []
        for across in _CELLS_ACROSS:
            grid = _Grid(size / across, np.zeros(1 << _TABLE_BITS, bool))
            grid.occupied[_slots(inside / grid.cell)] = True
            if self._grids and len(inside) > _MOST_IN_A_CELL * np.count_nonzero(grid.occupied):
                break
            self._grids.append(grid)

    def overlap(self, points: np.ndarray) -> Overlap:
        """Points outside the splats' box count for nothing, as the capture may be cropped."""
        inside, is_clear, excess = self._inside(points), False, 0.0
        for cell, occupied in self._grids:
            # One point for each cell, or a single clump could decide.
            slots, first = np.unique(_slots(inside / cell), return_index=True)
            places = inside[first] / cell
            hits = int(np.count_nonzero(occupied[slots]))
            chance = np.mean([np.count_nonzero(occupied[_slots(places + detour)]) for detour in _DETOURS])
            if not is_clear and hits > _LEAST_CONTRAST * chance and hits - chance > _CLEAR * (hits + chance) ** 0.5:
                # A floor lies on itself wherever it slides, so it takes a peak, unless nothing misses.
                nudged = (np.count_nonzero(occupied[_slots(near)]) for near in _nudged(places, occupied[slots]))
                is_clear = hits > _NEARLY_ALL * len(places) or all(hits > _PEAK * count for count in nudged)
            excess += float(hits - chance)
        return Overlap(bool(is_clear), excess)

    def _inside(self, points: np.ndarray) -> np.ndarray:
        """From the box's low corner."""
        return points[((points >= self._box[0]) & (points <= self._box[1])).all(axis=1)] - self._box[0]


def _nudged(places: np.ndarray, is_hit: np.ndarray) -> Iterator[np.ndarray]:
    """Slid along and turned about each principal axis of the hits, and scaled, both ways."""
    arms = places - places[is_hit].mean(axis=0)
    axes = np.linalg.eigh(arms[is_hit].T @ arms[is_hit])[1].T
    for motion in (
        *(np.broadcast_to(axis, arms.shape) for axis in axes),
        *(np.cross(axis, arms) for axis in axes),
        arms,
    ):
        step = motion * (_NUDGE / np.sqrt(np.square(motion[is_hit]).sum(axis=1).mean() + 1e-30))
        yield from (places + step, places - step)


def _slots(places: np.ndarray) -> np.ndarray:
    """A hash of each one's cell."""
    x, y, z = (np.floor(places).astype(np.int64).view(np.uint64) * _MIXERS).T
    return ((x ^ y ^ z) * _MIXERS[0] >> np.uint64(64 - _TABLE_BITS)).astype(np.intp)
