"""Recentring of survey coordinates: at five million, float32 resolves only half a metre."""

from math import floor, log10

import numpy as np

from ...core.baking import bake
from ...core.capture import Vector
from ...core.splats import Splats
from .activation import activate_scale

FAR = 10_000  # from here on, float32 resolves no better than a millimetre
REMOTENESS = 50  # in radii of the capture, so that one that is merely large, or in millimetres, stays put
SAMPLE_SIZE = 4096


def survey_offset(position: np.ndarray, usable: np.ndarray, stated: Vector | None = None) -> Vector:
    """A round point in the bulk of a far-away capture, or zero. Medians ignore stray and sky splats.

    An origin that the file states comes first, unless another program has since moved the splats away from it.
    """
    if not usable.any():
        return (0.0, 0.0, 0.0)
    step = max(1, int(np.count_nonzero(usable)) // SAMPLE_SIZE)
    sample = position[::step][usable[::step]]
    sample = (sample if len(sample) else position[usable]).astype(np.float64)
    centre = np.median(sample, axis=0)
    if stated and np.abs(centre - stated).max() < max(FAR, np.abs(centre).max()):
        return stated
    radius = np.median(np.abs(sample - centre).max(axis=1))
    if np.abs(centre).max() < max(FAR, REMOTENESS * radius):
        return (0.0, 0.0, 0.0)
    unit = 10.0 ** floor(log10(max(radius, 1)))
    x, y, z = (round(value / unit) * unit for value in centre.tolist())
    return (x, y, z)


def bake_recentred(splats: Splats, matrix: np.ndarray, offset: Vector) -> bool:
    """Takes the offset off the matrix, while that is float64. False if nothing is left to do."""
    matrix = matrix.copy()
    matrix[:3, 3] -= offset
    if np.array_equal(matrix, np.eye(4)):
        return False
    bake(splats, matrix)
    activate_scale(splats.scale, is_log=False)
    return True
