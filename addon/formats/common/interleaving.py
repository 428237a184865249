"""Files keep a splat's SH coefficients together, and `Splats` keep each coefficient together."""

import numpy as np

from ...core.splats import blocks
from .fixed_rows import BLOCK_ROWS


def copy_sh(source: np.ndarray, target: np.ndarray) -> None:
    """Between (n, coefficients, 3) of any layouts. Assigning would loop over the three channels, and be far slower."""
    for rows in blocks(len(source), BLOCK_ROWS):
        for channel in range(3):
            target[rows, :, channel] = source[rows, :, channel]


def by_splat(sh: np.ndarray) -> np.ndarray:
    together = np.empty(sh.shape, sh.dtype)
    copy_sh(sh, together)
    return together
