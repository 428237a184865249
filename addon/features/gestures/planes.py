"""The plane of a fuzzy surface, from samples that also catch whatever stands beside it."""

from itertools import product

import numpy as np

_TRIALS = 96
_FEWEST = 6
_BAND = 0.06  # of the samples' reach: how far from a plane its own samples lie
_REFITS = 3
_NEIGHBOURS = 6  # of a grid's cell, in each direction
_DOUBT = 4  # times the roughness, since the bumps of a scan are about as wide as the samples reach
_LEAST_SQUARING, _MOST_SQUARING = np.radians(1), np.radians(13)


def _fitted(offsets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The normals, middles and roughness, as an angle, of planes through (..., n, 3) samples."""
    shares = (weights / weights.sum(axis=-1, keepdims=True))[..., None]
    middles = np.sum(shares * offsets, axis=-2, keepdims=True)
    variances, axes = np.linalg.eigh((shares * (offsets - middles)).swapaxes(-1, -2) @ (offsets - middles))
    deviations = np.sqrt(np.abs(variances))
    return axes[..., 0], middles, np.arctan2(deviations[..., 0], deviations[..., 1])


def _squared(normals: np.ndarray, roughness: np.ndarray) -> np.ndarray:
    """Exactly level or plumb, where the fuzz can explain the difference."""
    limits = np.sin(np.clip(_DOUBT * roughness, _LEAST_SQUARING, _MOST_SQUARING))[..., None]
    aside = np.linalg.norm(normals[..., :2], axis=-1, keepdims=True)
    kept = normals * (np.concatenate([aside, aside, np.abs(normals[..., 2:])], axis=-1) >= limits)
    return kept / np.linalg.norm(kept, axis=-1, keepdims=True)


def normal_at(point: np.ndarray, samples: np.ndarray, reach: float) -> np.ndarray | None:
    """Of the best plane through about `point`, either way round. `reach` is the samples' usual distance from it."""
    offsets = (samples - point) / reach
    if len(offsets) < _FEWEST:
        return None
    # Near samples count for more, or a ledge would lose to the wall behind it.
    weights = 1 / (0.1 + np.sum(offsets**2, axis=1))
    pairs = np.random.default_rng(0).choice(offsets, (2, _TRIALS), p=weights / weights.sum())
    normals = np.cross(*pairs)
    lengths = np.linalg.norm(normals, axis=1)
    if not lengths.any():
        return None
    normals = normals[lengths > 0] / lengths[lengths > 0, None]
    normal, middle = normals[(np.exp(-((normals @ offsets.T / _BAND) ** 2)) @ weights).argmax()], np.zeros(3)
    for _ in range(_REFITS):
        is_own = np.abs((offsets - middle) @ normal) < _BAND
        if is_own.sum() < _FEWEST:
            return None
        normal, middle, roughness = _fitted(offsets, is_own)
    return _squared(normal, roughness)


def normals_of(grid: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """As `normal_at` but rougher, for a (rows, columns, 3) grid with NaN for gaps, whose cells are this wide."""
    padded = np.pad(grid, [(_NEIGHBOURS,) * 2] * 2 + [(0, 0)], constant_values=np.nan)
    shifts = product(range(0, 2 * _NEIGHBOURS + 1, 2), repeat=2)
    around = np.stack([padded[y:, x:][: len(grid), : grid.shape[1]] for y, x in shifts], axis=2)
    offsets = (around - grid[..., None, :]) / (_NEIGHBOURS * widths[..., None, None])
    offsets = np.nan_to_num(offsets, nan=1e3)
    weights = nearness = np.exp(-np.sum(offsets**2, axis=-1) / 8) + 1e-30
    for _ in range(_REFITS):
        normals, _, roughness = _fitted(offsets, weights)
        weights = nearness / (1 + ((offsets @ normals[..., None])[..., 0] / (2 * _BAND)) ** 2) ** 2
    return _squared(normals, roughness)
