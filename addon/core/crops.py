"""Boxes and spheres that keep some of the splats."""

import numpy as np

from .splats import blocks
from .transforms import moved

# `to_unit` takes a splat's centre to where the shape is the -1..1 cube or the unit sphere.
CROP = np.dtype([("to_unit", "f4", (3, 4)), ("is_sphere", "?"), ("keeps_inside", "?")])


def kept(positions: np.ndarray, crops: np.ndarray) -> np.ndarray:
    """Which centres every crop keeps."""
    keep = np.ones(len(positions), bool)
    for rows in blocks(len(positions)):
        for crop in crops:
            x, y, z = np.abs(moved(positions[rows], crop["to_unit"])).T
            distance = x * x + y * y + z * z if crop["is_sphere"] else np.maximum(np.maximum(x, y), z)
            keep[rows] &= (distance <= 1) == crop["keeps_inside"]
    return keep
