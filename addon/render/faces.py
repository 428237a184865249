"""Ways to cover all directions with pinhole views that fade into each other.

Directions are unit vectors (3, pixels) in view space, or zeros where a pixel sees nothing.
"""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

_FADE = 0.15  # a face counts until its cosine to a pixel is this far below the nearest face's
_SLICES = 32  # which leaves a ray at most a tenth of the eyes' radius from its own start
_SLICE_FADE = math.radians(6)


class Faces(Protocol):
    turns: np.ndarray  # (faces, 3, 3), from view space to each one's
    eyes: np.ndarray  # (faces, 3), in view space

    def near(self, directions: np.ndarray) -> np.ndarray:
        """The rising indices of at least those faces that have a share in any."""
        ...

    def share(self, directions: np.ndarray, face: int, near: np.ndarray) -> np.ndarray:
        """The shares of all faces add up to 1."""
        ...


def bearings(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """Directions, by their angles to the right and upwards."""
    level = np.cos(latitude)
    return np.stack(np.broadcast_arrays(level * np.sin(longitude), np.sin(latitude), -level * np.cos(longitude)))


def _turns_to(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    back, right = -bearings(longitude, latitude).T, bearings(longitude + math.pi / 2, 0 * latitude).T
    return np.stack([right, np.cross(back, right), back], axis=1)


class Dodecahedron:
    """For rays from one point. A cube's faces are a third wider, and stretch their corners twice as much."""

    def __init__(self) -> None:
        ring = np.radians(np.arange(0, 360, 72))
        ahead = np.column_stack([(0, 0, -math.sqrt(5)), [2 * np.sin(ring), 2 * np.cos(ring), -np.ones(5)]])
        x, y, z = np.hstack([ahead, -ahead]) / math.sqrt(5)
        self.turns, self.eyes = _turns_to(np.arctan2(x, -z), np.arcsin(y)), np.zeros((12, 3))

    def _margins(self, directions: np.ndarray, faces: np.ndarray | slice) -> np.ndarray:
        cosines = -self.turns[faces, 2].astype(np.float32) @ directions
        cosines -= np.maximum(cosines.max(axis=0) - _FADE, 0)
        return np.maximum(cosines, 0, out=cosines)

    def near(self, directions: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self._margins(directions, slice(None)).any(axis=1))

    def share(self, directions: np.ndarray, face: int, near: np.ndarray) -> np.ndarray:
        weights = self._margins(directions, near) ** 2
        return weights[np.searchsorted(near, face)] / np.maximum(weights.sum(axis=0), 1e-30)


def _between(angles: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.clip((angles - low) / _SLICE_FADE + 0.5, 0, 1) - np.clip((angles - high) / _SLICE_FADE + 0.5, 0, 1)


class Slices:
    """For spherical stereo, whose eye circles as it looks around. Each narrow slice is seen from its own place."""

    def __init__(self, eyes_for: Callable[[np.ndarray], np.ndarray], latitudes: Sequence[float]) -> None:
        """The slices are cut across at those latitudes, north and south."""
        cuts = np.unique([*latitudes, *np.negative(latitudes), -math.pi / 2, math.pi / 2])
        self._cuts = [-math.pi, *cuts[1:-1].tolist(), math.pi]  # nothing fades at the poles
        middles = np.meshgrid(np.arange(_SLICES) * math.tau / _SLICES, (cuts[1:] + cuts[:-1]) / 2)
        self.turns = _turns_to(*map(np.ravel, middles))
        self.eyes = eyes_for(-self.turns[:, 2].T).T

    def near(self, directions: np.ndarray) -> np.ndarray:
        x, y, z = directions.compress(directions.any(axis=0), axis=1)
        longitude, latitude = np.arctan2(x, -z), np.arcsin(y.clip(-1, 1))
        either_way = np.array([[-_SLICE_FADE / 2], [0], [_SLICE_FADE / 2]])
        slices = np.rint((longitude + either_way) * (_SLICES / math.tau)).astype(int) % _SLICES
        rings = np.searchsorted(self._cuts, latitude + either_way) - 1
        some = np.arange(rings.min(initial=len(self._cuts)), rings.max(initial=0) + 1)
        return (some[:, None] * _SLICES + np.flatnonzero(np.bincount(slices.ravel()))).ravel()

    def share(self, directions: np.ndarray, face: int, near: np.ndarray) -> np.ndarray:
        (ring, index), (x, y, z) = divmod(face, _SLICES), directions
        aside = (np.arctan2(x, -z) + (math.pi - index * math.tau / _SLICES)) % math.tau - math.pi
        across = _between(aside, -math.pi / _SLICES, math.pi / _SLICES)
        return across * _between(np.arcsin(y.clip(-1, 1)), *self._cuts[ring : ring + 2]) * directions.any(axis=0)
