"""Finds the ground in a cloud of points that is roughly upright."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.transforms import bulk_box

STEEPEST = 45  # degrees; beyond it, a room's wall is nearer to level than its floor

# Lengths are in units of the median distance from the cloud's middle.
_REACH = 30
_TOLERANCES = (0.02, 0.06)  # for smooth ground, and failing that for rough
_LEAST_SHARE = 0.02
_LEAST_POINTS = 30
_MOST_PLANES = 12
_SQUARES = 12  # along each side of rough land
_GUESSES, _VOTERS, _PATCH = 200, 2500, 20


class Plane(NamedTuple):
    point: np.ndarray
    normal: np.ndarray  # of unit length, never downwards

    def heights(self, points: np.ndarray) -> np.ndarray:
        return (points - self.point) @ self.normal


class _Surface(NamedTuple):
    plane: Plane
    support: int
    area: float

    def is_raised_above(self, other: "_Surface") -> bool:
        """As a table or a ceiling is above the floor, but not the floor above a small pit."""
        is_above = other.plane.heights(self.plane.point) > 0 > self.plane.heights(other.plane.point)
        return bool(is_above) and other.area > self.area / 4


def _guesses(points: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points and normals: of small patches, which find small planes, and of wide triangles, which find rough ones."""
    seeds, second, third = points[random.integers(len(points), size=(3, _GUESSES))]
    farness = (points**2).sum(axis=1) - 2 * seeds @ points.T
    patches = points[np.argpartition(farness, _PATCH, axis=1)[:, :_PATCH]]
    corners = np.stack([seeds, second, third], axis=1)
    middles, normals = [], []
    for groups in (patches, corners):
        middles.append(groups.mean(axis=1))
        normals.append(np.linalg.svd(groups - middles[-1][:, None], full_matrices=False)[2][:, 2])
    return np.vstack(middles), np.vstack(normals)


def _refined(plane: Plane, points: np.ndarray, tolerance: float) -> Plane:
    """Least squares with Tukey's weights, in a band that narrows to the surface's own thickness."""
    band = 2 * tolerance
    for _ in range(15):
        distances = np.abs(plane.heights(points))
        near = distances < band
        if np.count_nonzero(near) < 3:
            break
        weights = (1 - (distances[near] / band) ** 2) ** 2
        middle = weights @ points[near] / weights.sum()
        offsets = points[near] - middle
        normal = np.linalg.eigh(offsets.T * weights @ offsets)[1][:, 0]
        plane = Plane(middle, normal if normal[2] >= 0 else -normal)
        band = float(np.clip(6 * np.median(distances[near]), tolerance / 10, 2 * tolerance))
    return plane


def _stands_out(heights: np.ndarray) -> bool:
    """Denser than the layers beside it, and not a few leaves in the midst of a plant. Heights are in tolerances."""
    below, just_below, within, just_above, above = np.bincount(np.digitize(heights, [-3, -1, 1, 3]), minlength=5)
    return bool(within > 2.5 * max(just_below, just_above) and within > min(below, above) / 3)


def _breadth(along: np.ndarray) -> float:
    """Of (n, 2) shuffled points. It is taken patch by patch, so that the rim of a pot is as narrow as a line."""
    along = along[:_VOTERS]
    count = max(len(along) // 6, _PATCH)
    farness = np.linalg.norm(along - along[:_PATCH, None], axis=2)
    patches = along[np.argpartition(farness, count, axis=1)[:, :count]]
    patches -= patches.mean(axis=1, keepdims=True)
    across = np.einsum("pni,pi->pn", patches, np.linalg.svd(patches, full_matrices=False)[2][:, 1])
    return float(np.median(np.subtract(*np.quantile(across, [0.85, 0.15], axis=1))))


def _is_perched(plane: Plane, axes: np.ndarray, sides: np.ndarray, cloud: np.ndarray) -> bool:
    """Whether the capture goes on far beneath it and far above it, as a potted plant does from its soil."""
    heights, far = plane.heights(cloud), sides.max() / 2
    is_in_line = (np.abs((cloud - plane.point) @ axes) < sides).all(axis=1)
    return bool(min(np.mean(is_in_line & (heights < -far)), np.mean(is_in_line & (heights > far))) > _LEAST_SHARE)


def _surfaces(points: np.ndarray, tolerance: float) -> Iterator[_Surface]:
    """The planes of a shuffled cloud, about in the order of their support."""
    random = np.random.default_rng(0)
    least = max(_LEAST_SHARE * len(points), _LEAST_POINTS)
    cloud = points
    for _ in range(_MOST_PLANES):
        if len(points) < least:
            return
        voters = points[:_VOTERS].astype(np.float32)
        middles, normals = _guesses(voters, random)
        distances = np.abs(normals @ voters.T - (middles * normals).sum(axis=1, keepdims=True))
        # Votes just beside a slab count against it, or a slice through dense clutter would win.
        votes = 2 * (distances < tolerance).sum(axis=1) - (distances < 2 * tolerance).sum(axis=1)
        plane = _refined(Plane(middles[votes.argmax()], normals[votes.argmax()]), points, tolerance)
        heights = plane.heights(points)
        support = np.count_nonzero(np.abs(heights) < tolerance)
        # In the whole cloud, since taking slabs out leaves slabs behind.
        if support >= least and _stands_out(plane.heights(cloud) / tolerance):
            offsets = points[np.abs(heights) < tolerance] - plane.point
            axes = np.linalg.svd(offsets, full_matrices=False)[2][:2].T
            along = offsets @ axes
            sides = np.subtract(*np.quantile(along, [0.85, 0.15], axis=0))
            if _breadth(along) > 4 * tolerance and not _is_perched(plane, axes, sides, cloud):
                yield _Surface(plane, int(support), float(sides.prod()))
        points = points[np.abs(heights) > 2 * tolerance]


def find_ground(points: np.ndarray, weights: np.ndarray, steepest: float = STEEPEST) -> Plane | None:
    """The lowest large plane within `steepest` degrees of level. A weight is a point's chance to count."""
    random = np.random.default_rng(0)
    counts = np.isfinite(points).all(axis=1) & (weights > 0)
    points, weights = points[counts].astype(np.float64), weights[counts]
    if len(points) < _LEAST_POINTS:
        return None
    points = random.permutation(points[random.random(len(points)) * np.quantile(weights, 0.75) <= weights])
    middle = np.median(points, axis=0)
    distances = np.linalg.norm(points - middle, axis=1)
    if not (unit := np.median(distances)):
        return None
    points = (points[distances < _REACH * unit] - middle) / unit
    for tolerance in _TOLERANCES:
        level = [one for one in _surfaces(points, tolerance) if one.plane.normal[2] > np.cos(np.radians(steepest))]
        if level:
            lowest = [one for one in level if not any(map(one.is_raised_above, level))] or level
            point, normal = max(lowest, key=lambda one: one.support * one.area).plane
            return Plane(middle + unit * point, normal)
    return None


def rough_ground(points: np.ndarray) -> Plane:
    """The plane through the low parts of land that has no flat one, such as hills or a wood seen from the air."""
    low, high = bulk_box(points)
    squares = np.floor((points[:, :2] - low[:2]) / (high - low + 1e-30)[:2] * _SQUARES)
    numbers = np.where(((squares >= 0) & (squares < _SQUARES)).all(axis=1), squares @ (_SQUARES, 1), -1)
    order = np.lexsort((points[:, 2], numbers))
    found, starts, counts = np.unique(numbers[order], return_index=True, return_counts=True)
    feet = points[order[(starts + counts // 6)[found >= 0]]].astype(np.float64)
    terms, weights = np.column_stack([(feet - low)[:, :2], np.ones(len(feet))]), np.ones(len(feet))
    for _ in range(20):  # least absolute deviations, so that roofs and crowns count for little
        fit = np.linalg.lstsq(terms * weights[:, None], feet[:, 2] * weights, rcond=None)[0]
        weights = 1 / np.sqrt(np.abs(terms @ fit - feet[:, 2]) + 1e-3 * np.max(high - low))
    normal, middle = np.array([*-fit[:2], 1]), terms.mean(axis=0)
    return Plane(np.array([*low[:2] + middle[:2], middle @ fit]), normal / np.linalg.norm(normal))
