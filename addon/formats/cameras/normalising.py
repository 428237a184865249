"""Where trainers, by default, move a scene before they train. The poses and the points decide it."""

from collections.abc import Sequence

import numpy as np

from ...core.photos import Photo
from ...core.transforms import upright

_Y_DOWN = (0.0, -1.0, 0.0)


def by_nerfstudio(photos: Sequence[Photo], is_colmap: bool) -> np.ndarray:
    """The cameras' mean up becomes +Z and their mean position the origin, and they then just fit within ±1."""
    first = upright(_Y_DOWN) if is_colmap else np.eye(3)
    turn = upright(first @ _mean_up(photos)) @ first
    positions = np.array([photo.position for photo in photos]) @ turn.T
    centre = positions.mean(axis=0)
    return _matrix(turn, centre, 1 / np.abs(positions - centre).max())


def by_gsplat(photos: Sequence[Photo], points: np.ndarray) -> np.ndarray:
    """Along the points' principal axes, about their median. Which way each axis points is left open."""
    turn = upright(_Y_DOWN).T @ upright(upright(_Y_DOWN) @ _mean_up(photos)) @ upright(_Y_DOWN)
    positions = np.array([photo.position for photo in photos]) @ turn.T
    views = np.array([photo.axes[:, 2] for photo in photos]) @ turn.T
    focus = np.median(positions - views * (positions * views).sum(axis=1, keepdims=True), axis=0)
    scale = 1 / np.median(np.linalg.norm(positions - focus, axis=1))
    axes = np.linalg.eigh(np.cov(points.T))[1].T[::-1]
    axes[0] *= np.linalg.det(axes)
    centre = np.median(points @ turn.T, axis=0) @ turn
    return _matrix(axes, axes @ centre, scale)


def _mean_up(photos: Sequence[Photo]) -> np.ndarray:
    return np.mean([photo.axes[:, 1] for photo in photos], axis=0)


def _matrix(turn: np.ndarray, centre: np.ndarray, scale: float) -> np.ndarray:
    return np.vstack([scale * np.column_stack([turn, -centre]), (0, 0, 0, 1)])
