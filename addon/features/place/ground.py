"""Tells the ground under a footprint from the floaters, walls and furniture that its lines also meet.

The lines stand on a square grid, and height 0 is where the search starts.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from .columns import Columns

SIDE = 17  # lines; an odd number puts one in the middle
MIDDLE = SIDE**2 // 2

_SKIN = 0.02  # how thick a surface may be, as a share of the footprint's width
_LONE_ALPHA = 0.25  # so that it takes three splats to stop a line
_VEIL = 0.1  # the opacity that may lie over a thin prop
_LEAST_SHARE = 0.25  # of the footprint, for a raised surface to hold a prop
_FEWEST_LINES = 3


class Ground(NamedTuple):
    heights: np.ndarray  # for each line; where one has found no ground, the plane stands in
    fuzz: float  # how far above those a mesh is plainly seen
    slope: np.ndarray  # along x and y
    skin: float


def _neighbours(values: np.ndarray) -> np.ndarray:
    """(8, lines), with NaN beyond the border."""
    padded = np.pad(values.reshape(SIDE, SIDE).astype(float), 1, constant_values=np.nan)
    shifts = [shift for shift in product(range(3), repeat=2) if shift != (1, 1)]
    return np.array([padded[x : x + SIDE, y : y + SIDE].ravel() for x, y in shifts])


def _first_surface(columns: Columns) -> np.ndarray:
    """From above. A splat or two in the air count only where nothing lies beneath."""
    solid = columns.first_solid(_LONE_ALPHA)
    return np.where(np.isnan(solid), columns.first_solid(1), solid)


def _surface_at(columns: Columns, rough: np.ndarray, skin: float) -> Columns:
    apart = np.abs(columns.height - rough[columns.line])
    return columns.only(apart < skin + np.minimum(2 * columns.deviation, skin))


def _usual_slope(spots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    slope = np.zeros(2)
    for axis, run in enumerate(np.ptp(spots, axis=0) / (SIDE - 1)):
        rises = np.diff(heights.reshape(SIDE, SIDE), axis=axis)
        if np.isfinite(rises).any():
            slope[axis] = np.nanmedian(rises) / run
    return slope


def _patches(heights: np.ndarray, step: float) -> Iterator[np.ndarray]:
    """Masks of the lines that are joined by steps no higher than `step`."""
    is_joined = np.abs(_neighbours(heights) - heights) <= step
    labels = np.arange(len(heights))
    joined = np.vstack([labels, np.where(is_joined, _neighbours(labels), labels).astype(int)])
    while not np.array_equal(labels, lowest := labels[joined].min(axis=0)):
        labels = lowest[lowest]
    for label in np.unique(labels[np.isfinite(heights)]):
        yield labels == label


def _without_spikes(rises: np.ndarray, skin: float) -> np.ndarray:
    """A bump lifts its neighbours too, but not a stalk, a speck or the foot of a wall."""
    third_highest = np.sort(np.nan_to_num(_neighbours(rises)), axis=0)[-3]
    return np.where(rises > 2 * np.maximum(third_highest, 0) + skin / 4, np.nan, rises)


def _holding(rises: np.ndarray, is_below: np.ndarray, cell: float, skin: float) -> tuple[np.ndarray, np.ndarray] | None:
    """Masks of the highest wide surface, and of all that can hold a prop. `rises` are free of the usual slope."""
    patches = [patch for patch in _patches(rises, cell + skin) if patch.sum() >= _FEWEST_LINES]
    # What lies wholly above the start counts only for a prop that has sunk.
    below = [patch for patch in patches if (patch & is_below).sum() >= _FEWEST_LINES]
    if not (patches := below or patches):
        return None
    levels = [np.median(rises[patch]) for patch in patches]
    # Those at one height count together, as two trestles carry a board.
    sizes = np.array([patch.sum() for patch in patches])
    sizes_at_level = (np.abs(np.subtract.outer(levels, levels)) <= skin) @ sizes
    is_wide = sizes_at_level >= min(_LEAST_SHARE * len(rises), sizes_at_level.max())
    level = np.max(levels, where=is_wide, initial=-np.inf)
    is_main = np.abs(np.subtract(levels, level)) <= skin
    is_low = np.subtract(levels, level) <= cell * np.sqrt(sizes) / 2
    return np.any(np.array(patches)[is_main], axis=0), np.any(np.array(patches)[is_main | is_low], axis=0)


def find_ground(spots: np.ndarray, columns: Columns) -> Ground | None:
    """Below height 0 or, failing that, above it. `spots` are the lines' x and y."""
    if not len(columns.line):
        return None
    extent = np.ptp(spots, axis=0)
    skin = _SKIN * extent.max() + 2 * float(np.median(columns.deviation))
    start, endless = np.full(columns.count, skin), np.full(columns.count, np.inf)
    down = _first_surface(columns.between(-endless, start))
    up = -_first_surface(columns.between(start, endless).upside_down())
    rough = np.where(np.isnan(down), up, down)
    heights = _surface_at(columns, rough, skin).level_under(0.5, rough - 2 * skin, rough + 2 * skin)
    is_wall = columns.between(rough + 2 * skin, rough + 5 * skin).opacity() > 0.9
    is_wall &= is_wall.sum() < np.isfinite(heights).sum() / 2  # or else it is thick growth
    heights[is_wall] = np.nan

    rises = heights - spots @ _usual_slope(spots, heights)
    holding = _holding(rises, np.isfinite(down), extent.max() / (SIDE - 1), skin)
    if holding is None:
        return None
    main, holds = holding
    middle = spots[main].mean(axis=0)
    slope = np.linalg.lstsq(spots[main] - middle, heights[main] - heights[main].mean(), rcond=1e-6)[0]
    plane = heights[main].mean() + (spots - middle) @ slope
    rises = _without_spikes(np.where(holds, heights - plane, np.nan), skin)
    rises[(_neighbours(is_wall) == 1).any(axis=0)] = np.nan  # a skirting is no bump
    heights = plane + np.nan_to_num(rises)
    clear = columns.between(-endless, heights + 2 * skin).level_under(_VEIL, heights, heights + 2 * skin)
    fuzz = (clear - heights)[np.isfinite(clear + rises)]
    # Not the thickest fuzz, which is some object's.
    return Ground(heights, float(np.quantile(fuzz, 0.75)) if len(fuzz) else 0.0, slope, skin)
