"""Recovers the affine map that moved a whole cloud, from a few of its earlier positions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..core.transforms import moved

ANCHOR_COUNT = 31
_TOLERANCE = 1e-5  # relative; float32 rounds to 6e-8, and Blender's matrices add to that
_FEWEST_TO_FIT = 8  # any four points are some affine map of any other four


def anchor_points(positions: np.ndarray) -> np.ndarray:
    """Evenly spaced rows and then the mean, which gives away a move that missed all those rows."""
    rows = np.linspace(0, len(positions) - 1, ANCHOR_COUNT).astype(int)
    mean = np.einsum("ij->j", positions, dtype=np.float64) / len(positions)
    return np.nan_to_num(np.vstack([positions[rows], mean]), posinf=0, neginf=0).astype(np.float32)


@dataclass
class Anchors:
    count: int  # of the cloud's points
    points: np.ndarray

    def map_to(self, positions: np.ndarray, guesses: Iterable[np.ndarray]) -> np.ndarray | None:
        """The 4x4 map that took the whole cloud to `positions`, or None if there is none.

        `guesses` are tried first: they are exact, and settle what a flat or tiny cloud leaves open.
        """
        before, after = self.points.astype(np.float64), anchor_points(positions).astype(np.float64)
        for guess in guesses:
            if _explains(guess, before, after):
                return guess
        if self.count < _FEWEST_TO_FIT:
            return None
        fitted = _fit(before[:-1], after[:-1])
        return fitted if fitted is not None and _explains(fitted, before, after) else None


def _magnitudes(points: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(points, axis=1)
    return lengths + np.median(lengths) + 1e-30


def _explains(matrix: np.ndarray, before: np.ndarray, after: np.ndarray) -> bool:
    rounding = _magnitudes(after) + _magnitudes(before @ matrix[:3, :3].T)
    return bool(np.all(np.linalg.norm(moved(before, matrix) - after, axis=1) <= _TOLERANCE * rounding))


def _fit(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    weights = 1 / _magnitudes(before)[:, None]  # a far stray is rounded more coarsely
    source_centre, target_centre = (np.average(p, axis=0, weights=weights[:, 0] ** 2) for p in (before, after))
    mixing, spreads, axes = np.linalg.svd((before - source_centre) * weights, full_matrices=False)
    rank = np.count_nonzero(spreads > _TOLERANCE)
    if rank < 2 or np.sum(mixing[:, :rank] ** 2, axis=1).max() > 0.9:
        return None  # a line, or one point alone decides an axis
    images = mixing[:, :rank].T @ ((after - target_centre) * weights) / spreads[:rank, None]
    if rank == 2:  # a flat cloud: its normal is taken to scale like its plane
        normal = np.cross(*images)
        images = np.vstack([images, normal / np.sqrt(np.linalg.norm(normal) + 1e-300)])
        axes[2] = np.cross(axes[0], axes[1])
    matrix = np.eye(4)
    matrix[:3, :3] = images.T @ axes
    matrix[:3, 3] = target_centre - matrix[:3, :3] @ source_centre
    return matrix
