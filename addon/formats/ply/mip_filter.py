"""Mip-Splatting's 3D filter, which that trainer and its forks save beside the splats and apply as they draw."""

import numpy as np

from ...core.splats import Splats
from ..common.activation import activate_scale

COLUMN = "filter_3d"  # in any case


def apply_filter(splats: Splats, width: np.ndarray, axes: int) -> None:
    """Widens the first `axes` axes in place, and dims each splat by as much as it grew."""
    scale = splats.scale[:, :axes]
    widened = np.hypot(scale, width[:, None])
    splats.opacity *= np.where(widened == 0, 1, scale / widened).prod(axis=1)
    scale[:] = widened
    activate_scale(scale, is_log=False)
