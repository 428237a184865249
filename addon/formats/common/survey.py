"""Recentring of survey coordinates: at five million, float32 resolves only half a metre."""

from math import floor, log10

import numpy as np

from ...core.capture import Vector

FAR = 10_000  # from here on, float32 resolves no better than a millimetre
REMOTENESS = 50  # in radii of the capture, so that one that is merely large, or in millimetres, stays put
SAMPLE_SIZE = 4096


def survey_offset(position: np.ndarray, usable: np.ndarray, stated: Vector | None = None) -> Vector:
    """A round point in the bulk of a far-away capture, or zero. Medians ignore stray and sky splats.

    An origin that the file states comes first, unless another program has since moved the splats away from it.
    """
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


def added(first: Vector, second: Vector) -> Vector:
    return (first[0] + second[0], first[1] + second[1], first[2] + second[2])


def offset_note(offset: Vector) -> str:
    return "survey coordinates recentred on ({:.0f}, {:.0f}, {:.0f})".format(*offset)
