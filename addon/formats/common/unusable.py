"""Finding and dropping the rows that cannot be drawn."""

import numpy as np

from ...core.splats import Splats, blocks
from .errors import SplatFileError


def usable_rows(splats: Splats) -> np.ndarray:
    """False at NaN and at infinity, except in scale and opacity, where infinity has a meaning.

    Normalise the rotations first: that turns a zero one into NaN.
    """
    usable = ~np.isnan(splats.opacity)
    for good in (~np.isnan(splats.scale), *map(np.isfinite, (splats.position, splats.rotation, splats.sh))):
        if not good.all():  # far faster than reducing row by row, and nearly always enough
            usable &= good.all(axis=1).reshape(len(usable), -1).all(axis=1)
    return usable


def check_any(usable: np.ndarray) -> None:
    if not usable.any():
        raise SplatFileError("it holds no usable splats: each has an invalid number or a zero rotation")


def drop_unusable(splats: Splats, usable: np.ndarray) -> Splats:
    """Closes the gaps in place, keeping the order, and returns a view of the rows that are left."""
    if usable.all():
        return splats
    arrays = (splats.position, splats.scale, splats.rotation, splats.opacity, *splats.sh.transpose(1, 0, 2))
    end = 0
    for rows in blocks(len(splats)):
        kept = np.flatnonzero(usable[rows])
        if end + len(kept) < rows.stop:
            for array in arrays:
                source = array[rows] if len(kept) == len(usable[rows]) else array[rows].take(kept, axis=0)
                array[end : end + len(kept)] = source
        end += len(kept)
    return splats[:end]


def dropped_note(count: int) -> str:
    return f"dropped {count:,} {'splat' if count == 1 else 'splats'} with an invalid number or a zero rotation"
