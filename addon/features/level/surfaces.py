"""A capture as points on its surfaces, and the axes that those surfaces face."""

from typing import NamedTuple

import numpy as np

from ...core.quaternions import to_matrices
from ...core.sh import DC
from ...core.spatial import morton_order
from ...core.splats import Splats
from ...core.transforms import thinned, upright

_LEAST_SPLATS = 200
_BODY = 3.0  # in median distances from the middle; the rest is background
_PATCH = 16  # neighbours
_VOTERS, _TRIED = 3000, 250
_APART = np.cos(np.radians(25))
_SHARPNESS = 40  # of a vote, which falls to a half at about 8°


class Surfaces(NamedTuple):
    """Lengths are in units of the median distance from the middle."""

    points: np.ndarray
    weights: np.ndarray  # they sum to 1
    sizes: np.ndarray
    colours: np.ndarray
    normals: np.ndarray  # (2, n, 3): each splat's own thinnest axis, and that of its neighbours together
    flatness: np.ndarray  # (2, n): how far each of those can be trusted, from 0 to 1
    background: np.ndarray  # the directions of the far splats
    background_colours: np.ndarray
    unit: float


def _patches(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The normal and flatness of each run of neighbours, once for each of its points."""
    groups = points.reshape(-1, _PATCH, 3)
    groups = groups - groups.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(groups.transpose(0, 2, 1) @ groups)
    flatness = 1 - 2 * np.sqrt(np.abs(spreads[:, 0]) / np.maximum(spreads[:, 1], 1e-12))
    return axes[:, :, 0].repeat(_PATCH, axis=0), np.maximum(flatness, 0).repeat(_PATCH)


def surfaces_of(splats: Splats) -> Surfaces | None:
    """Of a random sample of a capture. None if it has too few splats, or no extent."""
    splats = splats[splats.finite_rows() & (splats.opacity > 0.02)]
    if len(splats) < _LEAST_SPLATS:
        return None
    offsets = splats.position - np.median(splats.position, axis=0).astype(np.float64)
    distances = np.linalg.norm(offsets, axis=1)
    if not (unit := np.median(distances)):
        return None
    colours, is_far = np.clip(0.5 + DC * splats.sh[:, 0], 0, 1), distances > _BODY * unit
    rows = np.flatnonzero(~is_far)
    rows = rows[: len(rows) // _PATCH * _PATCH]
    rows = rows[morton_order(offsets[rows].astype(np.float32))]
    points, scales = offsets[rows] / unit, np.abs(splats.scale[rows]) / unit + 1e-12

    each, order = np.arange(len(rows)), np.argsort(scales, axis=1).T
    (thin, middling, long), axes = scales[each, order], to_matrices(splats.rotation[rows])
    # Between counting splats, which favours fine detail, and their areas, which favours blur.
    sizes = np.sqrt(middling * long)
    sizes = np.minimum(sizes, np.quantile(sizes, 0.95))
    weights = splats.opacity[rows] * sizes
    normals, flatness = _patches(points)
    return Surfaces(
        points,
        weights / weights.sum(),
        sizes,
        colours[rows],
        np.stack([axes[each, :, order[0]], normals]),
        np.stack([np.maximum(1 - 2 * thin / middling, 0), flatness]),
        offsets[is_far] / distances[is_far, None],
        colours[is_far],
        float(unit),
    )


def _nearness(cosines: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (cosines**2 - 1))


def sideways_of(axis: np.ndarray, axes: list[np.ndarray]) -> np.ndarray:
    """The first of the axes that lies roughly across this one, or else any that does."""
    return next((other for other in axes if abs(other @ axis) < 0.5), upright(axis)[0])


def main_axes(surfaces: Surfaces) -> list[np.ndarray]:
    """The unit vectors, of either sign, that most surface faces, and the one across the first two."""
    normals, weights = surfaces.normals.reshape(-1, 3), (surfaces.flatness * surfaces.weights).ravel() + 1e-15
    chosen = np.random.default_rng(0).choice(len(normals), _VOTERS, p=weights / weights.sum())
    voters = normals[chosen].astype(np.float32)
    tried = thinned(voters, _TRIED)
    votes = _nearness(tried @ voters.T).sum(axis=1)
    axes: list[np.ndarray] = []

    def add(axis: np.ndarray) -> None:
        if all(abs(axis @ other) < _APART for other in axes):
            axes.append(axis)

    # The slopes of hills face every way but up, while the land as a whole is thin.
    spreads, directions = np.linalg.eigh(np.cov(surfaces.points.T, aweights=surfaces.weights))
    if spreads[0] < 0.04 * spreads[1]:
        add(directions[:, 0])
    for _ in range(3):
        start = axis = tried[votes.argmax()].astype(np.float64)
        for _ in range(6):
            cosines = voters @ axis
            axis = (_nearness(cosines) * cosines) @ voters
            axis /= np.linalg.norm(axis)
        add(axis)
        votes[np.maximum(np.abs(tried @ axis), np.abs(tried @ start)) > _APART] = 0
    second = sideways_of(axes[0], axes)
    add(second)
    add((across := np.cross(axes[0], second)) / np.linalg.norm(across))
    return axes
