"""Splats of a colour like that of others."""

import numpy as np

from ...core.sh import DC
from ...core.splats import Splats

_STEPS = 64  # of each channel
_MOST_SHADES = 48
_TYPICAL = 0.9  # of the samples' opacity; the rest is strays, which would let in every colour


def of_like_colour(splats: Splats, samples: np.ndarray, tolerance: float) -> np.ndarray:
    """A mask. `tolerance` is a distance between colours whose channels go from 0 to 1."""
    red, green, blue = np.rint((splats.sh[:, 0] * DC + 0.5).clip(0, 1) * (_STEPS - 1)).astype(np.int32).T
    shades, colours = (red * _STEPS + green) * _STEPS + blue, np.indices((_STEPS,) * 3, np.float32).reshape(3, -1)
    weights = np.bincount(shades[samples], splats.opacity[samples].clip(0.01), _STEPS**3)
    common = np.argsort(-weights, kind="stable")
    common = common[: np.searchsorted(weights[common].cumsum(), _TYPICAL * weights.sum()) + 1]
    gaps, farthest = np.full(_STEPS**3, np.inf), common[0]
    for _ in range(min(_MOST_SHADES, len(common))):  # spread over all the common shades
        gaps = np.minimum(gaps, np.linalg.norm(colours - colours[:, farthest, None], axis=0))
        farthest = common[gaps[common].argmax()]
    return (gaps <= tolerance * (_STEPS - 1))[shades] | samples
