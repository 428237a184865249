"""From the values that training optimises to the values that are drawn, in place, and back."""

import numpy as np

MAX_SCALE = 1e9  # stands in for infinity; its square still fits float32
TINY = float(np.finfo(np.float32).tiny)  # stands in for zero where a logarithm is taken
FLAT_THICKNESS = 1e-7  # the third scale of a 2DGS splat: too thin to see, yet with a finite logarithm
MAX_LOGIT = 20  # rounds to an opacity of 1


def activate_scale(scale: np.ndarray, *, is_log: bool) -> None:
    if is_log:
        np.exp(scale, out=scale)
    np.minimum(scale, MAX_SCALE, out=scale)


def activate_opacity(opacity: np.ndarray, *, is_logit: bool) -> None:
    if is_logit:
        # Rounded only once: near 1, every last bit counts when it is turned back into a logit.
        opacity[:] = 1 / (1 + np.exp(-opacity.astype(np.float64)))
    else:
        np.clip(opacity, 0, 1, out=opacity)


def log_scale(scale: np.ndarray) -> np.ndarray:
    """Finite, as other programs need it."""
    return np.log(np.maximum(scale, TINY, dtype=np.float64))


def logit(opacity: np.ndarray) -> np.ndarray:
    """Finite, as other programs need it."""
    wide = opacity.astype(np.float64)
    return np.minimum(np.log(np.maximum(wide, TINY) / np.maximum(1 - wide, TINY)), MAX_LOGIT)


def normalise_rotation(rotation: np.ndarray) -> None:
    wide = rotation.astype(np.float64)  # no float32 overflows or vanishes when squared here
    rotation[:] = wide / np.sqrt(np.einsum("ij,ij->i", wide, wide))[:, None]
