"""Colour matching, as a linear map of the stored sRGB values, so that it bakes exactly into the SH."""

from collections.abc import Sequence

import numpy as np

from . import sh
from .splats import Splats, blocks

LUMA = (0.2126, 0.7152, 0.0722)
_GAMMA = 2.2


def gains(exposure: float, tint: Sequence[float]) -> tuple[float, ...]:
    """What multiplies the stored values, for an exposure and a tint that multiply linear light."""
    return tuple((2**exposure * channel) ** (1 / _GAMMA) for channel in tint)


def grade(splats: Splats, channel_gains: Sequence[float], saturation: float) -> None:
    """In place."""
    matrix = (saturation * np.eye(3) + (1 - saturation) * np.array(LUMA)) * channel_gains
    if (matrix == np.eye(3)).all():
        return
    for rows in blocks(len(splats)):
        splats.sh[rows] = splats.sh[rows] @ matrix.T.astype(np.float32)
        splats.sh[rows, 0] += sh.dc_from_colour(matrix @ np.full(3, 0.5))
