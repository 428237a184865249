"""Cycles denoises a picture's colour but not its alpha or the world's pass, which would speckle a mesh's edge."""

import numpy as np

from .caught_shadows import blurred

_NOISE = 0.5  # the variance of alpha, as a share of what random samples would give
_MOST, _FALLOFF = 1.5, 0.75  # the largest change is the first, over the samples to the power of the second


def _nearby(values: np.ndarray) -> np.ndarray:
    return blurred(values, (1, 1))


def matching_alpha(meshes: np.ndarray, samples: int) -> np.ndarray:
    """At an edge, alpha grows evenly with the premultiplied colour. That counts as far as the rest is noise."""
    alpha, grey = meshes[..., 3], meshes[..., :3].mean(axis=2)
    mean_alpha, mean_grey = _nearby(alpha), _nearby(grey)
    spread = np.maximum(_nearby(grey**2) - mean_grey**2, 0) + 1e-4 * mean_grey**2 + 1e-9
    change = mean_alpha + (_nearby(grey * alpha) - mean_grey * mean_alpha) / spread * (grey - mean_grey) - alpha
    noise = _NOISE * _nearby(np.maximum(alpha * (1 - alpha), 0)) / samples
    change *= np.minimum(noise / (_nearby(change**2) + 1e-9), 1)
    most = _MOST / samples**_FALLOFF
    return np.clip(alpha + change.clip(-most, most), 0, 1)


def calmed(meshes: np.ndarray, world: np.ndarray, samples: int) -> None:
    """In place. The world takes what the meshes' alpha gives up."""
    before = meshes[..., 3].copy()
    if ((before > 0) & (before < 1)).any():
        meshes[..., 3] = matching_alpha(meshes, samples)
        freed = (before - meshes[..., 3]) / np.maximum(_nearby(1 - before), 1e-3)
        world += np.moveaxis(_nearby(np.moveaxis(world, 2, 0)) * freed, 0, 2)
