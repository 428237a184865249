"""The floors, tables and walls around a thing."""

from typing import NamedTuple

import numpy as np

_TRIES, _MOST = 300, 4
_TOLERANCE = 0.05  # of the radius
_LEAST_SHARE = 0.1  # of the area around the thing
_SECTORS, _LEAST_SECTORS = 12, 6  # a support lies on several sides of the thing, and a neighbour's face on one


class Support(NamedTuple):
    normal: np.ndarray  # towards the thing
    top: float  # of its slab, along the normal
    depth: float  # of its slab

    def holds(self, points: np.ndarray) -> np.ndarray:
        return points @ self.normal <= self.top


def _largest_plane(points: np.ndarray, areas: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Which points lie in it."""
    a, b, c = points[random.choice(len(points), (3, _TRIES), p=areas / areas.sum())]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    is_near = np.abs(normals @ points.T - np.sum(normals * a, axis=1)[:, None]) < _TOLERANCE * lengths[:, None]
    return is_near[(is_near @ areas).argmax()]


def surfaces_among(points: np.ndarray, areas: np.ndarray) -> list[Support]:
    """From points around a thing that is at the origin, out to a radius of 1."""
    found, random, least = [], np.random.default_rng(0), _LEAST_SHARE * areas.sum()
    for _ in range(_MOST):
        if len(points) < _SECTORS or areas[is_in := _largest_plane(points, areas, random)].sum() < least:
            break
        middle = np.average(points[is_in], axis=0, weights=areas[is_in])
        offsets = points[is_in] - middle
        normal, *across = np.linalg.eigh(offsets.T * areas[is_in] @ offsets)[1].T
        normal = normal * np.copysign(1, -normal @ middle)
        heights = (points - middle) @ normal
        thickness = 3 * np.median(np.abs(heights[np.abs(heights) < 2 * _TOLERANCE])) + 0.1 * _TOLERANCE
        sectors = np.floor(np.arctan2(*(across @ points[is_in].T)) * _SECTORS / (2 * np.pi))
        if len(np.unique(sectors)) >= _LEAST_SECTORS:
            found.append(Support(normal, float(normal @ middle + thickness), float(2 * thickness)))
        is_left = ~is_in & (np.abs(heights) > thickness)
        points, areas = points[is_left], areas[is_left]
    return found
