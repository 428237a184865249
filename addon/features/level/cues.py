"""How much speaks for each end of an axis being the top of a capture."""

from typing import NamedTuple

import numpy as np

from .surfaces import Surfaces, sideways_of

_ENDS = np.array([1.0, -1.0])
_LEAST_IN_COLUMN = 6


def _quantiles(values: np.ndarray, weights: np.ndarray, *shares: float) -> np.ndarray:
    order = np.argsort(values)
    return np.interp(shares, np.cumsum(weights[order]), values[order])


class _Columns(NamedTuple):
    """The squares of a plan, each with what is above it."""

    side: float
    of_points: np.ndarray
    ends: np.ndarray  # (2, rows, columns): the bottom and the top of each, or NaN where it is nearly empty

    @classmethod
    def of(cls, points: np.ndarray, weights: np.ndarray, width: float) -> "_Columns":
        side = max(width / np.clip(np.sqrt(len(points)) / 9, 4, 20), 0.02)
        squares = ((points[:, :2] - points[:, :2].min(axis=0)) / side).astype(int)
        shape = squares.max(axis=0) + 1
        columns = squares[:, 0] * shape[1] + squares[:, 1]
        order = np.argsort(100 * columns + points[:, 2])
        totals = np.bincount(columns, weights, shape.prod())
        wanted = np.cumsum(totals) - np.outer([0.94, 0.06], totals)
        ends = points[order[np.searchsorted(np.cumsum(weights[order]), wanted).clip(0, len(order) - 1)], 2]
        ends[:, np.bincount(columns, minlength=shape.prod()) < _LEAST_IN_COLUMN] = np.nan
        return cls(side, columns, ends.reshape(2, *shape))

    def share_in_one_layer(self, end: int, thickness: float) -> float:
        heights = np.sort(self.ends[end][np.isfinite(self.ends[end])])
        within = np.searchsorted(heights, heights + thickness) - np.arange(len(heights))
        return within.max() / len(heights) if len(heights) else 0

    def share_taller_than(self, height: float) -> float:
        spans = self.ends[1] - self.ends[0]
        return float(np.sum(spans > height) / (np.isfinite(spans).sum() or 1))

    def roughness(self, end: int) -> float:
        steps = np.abs(np.concatenate([np.diff(self.ends[end], axis=axis).ravel() for axis in (0, 1)]))
        steps = steps[np.isfinite(steps)]
        return np.minimum(steps / self.side, 2).mean() + 0.01 if len(steps) else 1


def _posts(normals: np.ndarray, trust: np.ndarray) -> float:
    """Trunks, legs and jars face every way around the upright axis, while a box faces only along the others."""
    is_oblique = normals[:, :2].min(axis=1) > 0.35 * np.hypot(normals[:, 0], normals[:, 1])
    rise, few = normals[:, 2], 0.003 * trust.sum() + 1e-9
    around, beside = (trust @ (is_oblique & band) for band in (rise < 0.15, (rise > 0.2) & (rise < 0.5)))
    return np.log((around + few) / (beside / 2 + few))


def _furniture(columns: _Columns, heights: np.ndarray, weights: np.ndarray) -> float:
    """From 1 where things stand to -1 where they hang. A wall does both, and does not count."""
    low, high = (np.bincount(columns.of_points, weights * (np.abs(heights - band) < 0.16)) for band in (0.26, 0.74))
    excess = (low - high) * np.abs(low - high) / (low + high + 3 / len(heights))
    return excess.sum() / (np.abs(excess).sum() + 0.01)


def _tops(columns: _Columns, heights: np.ndarray, surfaces: Surfaces) -> tuple[float, float]:
    """How much brighter and finer the tops of things are than their feet: light comes from above, and so do cameras."""
    bottoms, tops = columns.ends.reshape(2, -1)[:, columns.of_points]
    rises, weights = np.nan_to_num(np.clip((heights - bottoms) / (tops - bottoms + 1e-9), 0, 1)), surfaces.weights
    sums, totals = (np.bincount(columns.of_points, values * weights) for values in (rises, 1))
    rises = weights * (rises - (sums / (totals + 1e-30))[columns.of_points])
    sizes = np.log(surfaces.sizes)
    spread = np.sqrt(np.average((sizes - weights @ sizes) ** 2, weights=weights)) + 0.1
    return 30 * rises @ surfaces.colours.mean(axis=1), -6 * rises @ sizes / spread


def _ceiling(heights: np.ndarray, level: np.ndarray, surfaces: Surfaces) -> tuple[float, float]:
    """How far above the mean the lamps are, and how much coarser the ceiling is than the floor."""
    lamps = surfaces.weights * (surfaces.colours.mean(axis=1) > 0.97)
    ceiling, floor = level * (heights > 0.7), level * (heights < 0.3)
    sizes = np.log(surfaces.sizes)
    sizes -= level @ sizes / (level.sum() + 1e-12)
    coarser = ceiling @ sizes / (ceiling.sum() + 0.003) - floor @ sizes / (floor.sum() + 0.003)
    return lamps @ (heights - surfaces.weights @ heights) / (lamps.sum() + 0.003), np.clip(coarser, -0.7, 0.7)


def _sharpness(is_apart: np.ndarray, sizes: np.ndarray) -> float:
    """1 where the splats apart from a layer are as fine as its own, and 0 where they are a blur, or too few to tell."""
    if not 0.02 < is_apart.mean() < 0.5:
        return 0
    return float(np.clip(1.5 - 2.5 * np.log(np.median(sizes[is_apart]) / np.median(sizes[~is_apart])), 0, 1))


def _human_scale(rises: np.ndarray, level: np.ndarray, ceiling: float) -> float:
    """Many scans are in metres: then tables and worktops are at 0.72 to 0.98, and a room is 2.2 to 3.5 high."""
    worktops = level @ (np.abs(rises - 0.85) < 0.13) / (level.sum() + 1e-9)
    beside = level @ (np.abs(np.abs(rises - 0.85) - 0.26) < 0.13) / (level.sum() + 1e-9) / 2
    is_room_high = np.interp(ceiling, [2.05, 2.25, 3.2, 4.2], [0, 1, 1, 0])
    return np.clip(8 * (worktops - beside), -0.5, 1) + is_room_high if 1 < ceiling < 6 else 0


def _sky(surfaces: Surfaces, axis: np.ndarray) -> float:
    """The ground hides the lower half of the background, and the upper half is blue or white."""
    rises, few = surfaces.background @ axis, 0.01 * len(surfaces.points)
    red, _, blue = surfaces.background_colours.T
    is_skylike = (blue > 0.55) & (blue > red - 0.02)
    above = np.sign(rises) @ (np.abs(rises) > 0.25) / (len(rises) + few)
    is_blue = (blue > 0.7) & (blue > red + 0.2)
    return above + sum(weight * rises @ sky / (sky.sum() + few / 3) for weight, sky in ((2, is_skylike), (12, is_blue)))


class Evidence(NamedTuple):
    scores: np.ndarray  # for an axis and for its opposite, as logarithms of odds
    has_base: np.ndarray  # for each: whether one ground lies under it, unlike the side of a statue's plinth
    headroom: float  # in the capture's units, if it is a closed room along this axis, and otherwise 0


def evidence(surfaces: Surfaces, axis: np.ndarray, others: list[np.ndarray]) -> Evidence:
    """`others` are the capture's main axes.

    The cues' weights are rounded from a logistic fit to real and generated scans: see docs/architecture.md.
    """
    second = np.cross(axis, sideways_of(axis, others))
    second /= np.linalg.norm(second)
    frame = np.array([np.cross(second, axis), second, axis])
    points, weights = surfaces.points @ frame.T, surfaces.weights
    normals, trust = np.abs(surfaces.normals @ frame.T), surfaces.flatness * weights

    width = np.sqrt(np.prod([np.ptp(_quantiles(points[:, across], weights, 0.03, 0.97)) for across in (0, 1)]))
    low, lower, middle, upper, high = _quantiles(points[:, 2], weights, 0.02, 0.25, 0.5, 0.75, 0.98)
    columns = _Columns.of(points, weights, width)
    # What is thinner than a column is wide has no top or bottom but noise.
    height = max(high - low, columns.side / 2)
    heights = np.clip(0.5 + (points[:, 2] - (low + high) / 2) / height, 0, 1)
    layer = max(0.08 * min(height, width), columns.side / 5)
    flat_ends = np.array([columns.share_in_one_layer(end, layer) for end in (0, 1)])
    tall = columns.share_taller_than(height / 2)
    closure = min(*flat_ends, tall)
    level, standing = (trust * (normals[..., 2] > 0.96)).sum(axis=0), (trust * (normals[..., 2] < 0.3)).sum(axis=0)
    few = 0.01 * trust.sum() + 1e-9

    for_the_axis = (
        1.9 * np.log((level.sum() + 2 * few) / (15 * few))
        + 1.8 * _posts(normals[0], trust[0])
        - 0.6 * np.log(min(columns.roughness(0), columns.roughness(1)) + 0.05)
        + 1.2 * flat_ends.sum()
        + 1.5 * closure * np.clip(np.log(width / height + 1e-9), -1, 1)  # a closed room is wider than high
    )
    # Under thin land, training leaves a blur that would pass for things standing on it.
    relief = min(15 * (upper - lower) / (width + 1e-9), 1)
    solidity = max(relief, _sharpness(np.abs(points[:, 2] - middle) > height / 4, surfaces.sizes))
    above_the_mean = heights - weights @ heights
    brighter, finer = _tops(columns, points[:, 2], surfaces)
    lamps, coarser = _ceiling(heights, level, surfaces)
    indoors = relief * min(standing.sum() / (level.sum() + few), 1) * min(3 * tall, 1)
    for_this_end = (
        0.6 * (flat_ends[0] - flat_ends[1])
        + (0.4 + 1.4 * solidity) * (1 - closure**2) * (high + low - 2 * middle) / height
        + 4.5 * (standing @ above_the_mean / (standing.sum() + few) - level @ above_the_mean / (level.sum() + few))
        + solidity * (0.5 + 2.2 * closure) * _furniture(columns, heights, weights)
        + 1.3 * brighter
        + (2.6 - 1.4 * relief) * finer
        + indoors * (3.0 * lamps + 1.5 * coarser)
        + 0.5 * _sky(surfaces, axis)
    )
    rises = surfaces.unit * np.array([points[:, 2] - low, high - points[:, 2]])
    for_each_end = indoors * np.array([_human_scale(each, level, surfaces.unit * height) for each in rises])
    is_closed = closure > 0.7 and columns.side < high - low < width
    return Evidence(
        for_the_axis + _ENDS * for_this_end + 1.8 * for_each_end,
        (flat_ends > 0.45) | (width > 2 * height),
        float((high - low) * surfaces.unit if is_closed else 0),
    )
