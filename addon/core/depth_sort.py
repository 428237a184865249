"""The depth sort on the CPU."""

import numpy as np


def nearest_first(depths: np.ndarray, limit: float) -> np.ndarray:
    """The uint32 indices of the float32 depths below `limit`, in stable ascending order."""
    kept = np.flatnonzero(depths < limit)
    bits = depths[kept].view(np.int32)
    sign = bits >> 31
    # Sorting depth and index as one integer is stable, and several times faster than argsort.
    pairs = np.empty((len(kept), 2), "<i4")
    pairs[:, 0] = kept
    pairs[:, 1] = ((bits & 0x7FFFFFFF) ^ sign) - sign
    pairs.view("<i8").ravel().sort()
    return pairs[:, 0].astype(np.uint32)
