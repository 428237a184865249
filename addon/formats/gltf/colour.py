"""Between glTF's linear colour and the sRGB that splats are drawn in."""

import numpy as np

from ...core import sh
from ...core.splats import Splats, blocks
from ...core.srgb import to_srgb

SRGB, LINEAR = "srgb_rec709_display", "lin_rec709_display"
SAMPLES_PER_COEFFICIENT = 4


def convert_to_srgb(splats: Splats) -> None:
    """In place. Exact for the DC term alone; with bands, the nearest fit over all directions."""
    basis = sh.basis(_spiral(SAMPLES_PER_COEFFICIENT * splats.sh.shape[1]), splats.degree).astype(np.float32)
    fit = np.linalg.pinv(basis)
    for rows in blocks(len(splats), 1024):
        seen = np.tensordot(basis, splats.sh[rows].transpose(1, 0, 2), 1) + 0.5
        splats.sh[rows] = np.tensordot(fit, to_srgb(seen) - 0.5, 1).transpose(1, 0, 2)


def _spiral(count: int) -> np.ndarray:
    """Evenly spread directions, a golden angle apart."""
    z = (2 * np.arange(count) + 1) / count - 1
    around = np.sqrt(1 - z * z) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(count))
    return np.column_stack([around.real, around.imag, z])
