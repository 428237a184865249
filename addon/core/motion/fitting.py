"""Fits an affine map to each of many small sets of points."""

from typing import NamedTuple

import numpy as np

from .. import parallel
from ..splats import blocks
from ..transforms import thinned
from .windows import Ranges

FEWEST_AFFINE = 5  # any four points are some affine map of any other four
_ROUNDING = 4e-6  # float32 rounds to 6e-8, and Blender's matrices add to that
_DOUBT = 3  # along an axis whose variance is below so many times the misfit, the points decide little


class Moved(NamedTuple):
    before: np.ndarray
    after: np.ndarray
    slack: np.ndarray  # how far rounding can have taken each point

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, before: np.ndarray, after: np.ndarray) -> "Moved":
        sizes = (np.abs(before) + np.abs(after)) @ np.full(3, _ROUNDING, np.float32)
        return cls(before, after, sizes + np.median(np.nan_to_num(thinned(sizes, 1000))) + np.float32(1e-30))

    def all_fit(self, matrix: np.ndarray) -> bool:
        return bool(self.fit_one(np.flatnonzero(np.isfinite(self.slack)), matrix[:3]).all())

    def fit_one(self, rows: np.ndarray, one: np.ndarray) -> np.ndarray:
        """Which points of a list of rows one 3x4 map explains."""
        windows = Ranges.whole(rows).pieces()[0].windows()
        return self.fits(windows.rows, np.broadcast_to(one, (len(windows.rows), 3, 4)))[windows.is_new]

    def fits(self, rows: np.ndarray, maps: np.ndarray, leeway: float = 1) -> np.ndarray:
        """For (n, width) rows and (n, 3, 4) maps, which points each map explains."""

        def some_fit(some: slice) -> np.ndarray:
            before, after, slack = (each.take(rows[some], axis=0) for each in self)
            turned = maps[some].transpose(0, 2, 1).astype(np.float32)
            gaps = np.abs(before @ turned[:, :3] + turned[:, 3:] - after)
            return gaps @ np.ones(3, np.float32) <= leeway * slack

        return np.concatenate([np.zeros((0, rows.shape[1]), bool), *parallel.each(some_fit, _in_blocks(rows))])


def _in_blocks(rows: np.ndarray) -> list[slice]:
    return list(blocks(len(rows), -(-32768 // rows.shape[1])))


def _trace(matrices: np.ndarray) -> np.ndarray:
    return np.einsum("nii->n", matrices)


class Moments(NamedTuple):
    """Of each set's points, as six numbers: before, and after."""

    means: np.ndarray
    covariances: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, moved: Moved, rows: np.ndarray, is_counted: np.ndarray) -> "Moments":
        def of_some(some: slice) -> tuple[np.ndarray, np.ndarray]:
            before, after, slack = (each.take(rows[some], axis=0) for each in moved)
            weights = is_counted[some, None] / slack[:, None].astype(float) ** 2  # a far stray is rounded more coarsely
            weights /= np.maximum(weights.sum(axis=2, keepdims=True), 1e-300)
            points = np.concatenate([before, after], axis=2, dtype=float)
            points -= (means := weights @ points)
            return means[:, 0], (points.transpose(0, 2, 1) * weights) @ points

        means, covariances = map(np.concatenate, zip(*parallel.each(of_some, _in_blocks(rows)), strict=True))
        return cls(means, covariances, is_counted.sum(axis=1))

    @property
    def spreads(self) -> np.ndarray:
        """The variance of the points where they are now."""
        return _trace(self.covariances[:, 3:, 3:])

    def misfits(self, linear: np.ndarray) -> np.ndarray:
        """The variance that these 3x3 maps leave unexplained."""
        own, shared = self.covariances[:, :3, :3], self.covariances[:, 3:, :3]
        return np.maximum(self.spreads + np.sum((linear @ own - 2 * shared) * linear, axis=(1, 2)), 0)

    def fitted(self, likely: np.ndarray) -> np.ndarray:
        """(n, 3, 4). What flat or few points leave open is settled as a similarity, mirrored as the `likely` map is."""
        own, shared = self.covariances[:, :3, :3], self.covariances[:, 3:, :3]
        size = _trace(own)[:, None, None]
        least = 1e-13 * size + 1e-60

        def solved(doubt: np.ndarray, guess: np.ndarray) -> np.ndarray:
            return (shared + doubt * guess) @ np.linalg.inv(own + doubt * np.eye(3))

        doubt = _DOUBT * self.misfits(solved(least, likely))[:, None, None] + least
        doubt = doubt + 1e6 * size * (self.counts < FEWEST_AFFINE)[:, None, None]
        left, sizes, right = np.linalg.svd(shared + (1e-12 * size + least) * likely)
        factors = sizes.sum(axis=1) / (size + 3 * least).ravel()
        is_open = sizes[:, 2] < factors * (doubt + 1e-11 * size).ravel()
        left[is_open & (np.linalg.det(left @ right @ likely) < 0), :, 2] *= -1
        linear = solved(doubt, factors[:, None, None] * left @ right)
        return np.concatenate([linear, self.means[:, 3:, None] - linear @ self.means[:, :3, None]], axis=2)
