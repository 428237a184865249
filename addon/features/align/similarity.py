"""4x4 maps that turn, move and scale evenly."""

import numpy as np

from ...core.quaternions import to_matrices

_NARROWEST = 0.02  # of a triangle: its height over its longest side


def scale_of(matrix: np.ndarray) -> float:
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3]))))


def about(point: np.ndarray, linear: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Applies `linear` about `point`, and takes that to `target`."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, target - linear @ point
    return matrix


def small_motion(pivot: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """From a shift, a turn about each axis and the logarithm of a scale."""
    turn = to_matrices(np.array([[2, *amounts[3:6]]]))[0]
    return about(pivot, np.exp(amounts[6]) * turn, pivot + amounts[:3])


def is_triangle(corners: np.ndarray) -> bool:
    sides = corners - np.roll(corners, 1, axis=0)
    return bool(np.linalg.norm(np.cross(*sides[:2])) > _NARROWEST * np.square(sides).sum(axis=1).max())


def through(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Takes the points nearest to their targets. The scale is the ratio of the spreads, which no error shrinks."""
    arms, target_arms = points - points.mean(axis=0), targets - targets.mean(axis=0)
    left, _, right = np.linalg.svd(target_arms.T @ arms)
    left[:, 2] *= np.linalg.det(left @ right)
    scale = np.linalg.norm(target_arms) / np.linalg.norm(arms)
    return about(points.mean(axis=0), scale * left @ right, targets.mean(axis=0))
