"""Bounds on what a file may claim, checked before anything large is allocated."""

import numpy as np

from ..core.splats import Splats
from .errors import SplatFileError

MAX_SPLATS = 500_000_000  # keeps four floats a splat within a signed 32-bit index
MAX_HEADER_BYTES = 1 << 20


def allocate(count: int, degree: int) -> Splats:
    """Uninitialised rows in the layout of `Splats.zeros`. Check first that the file can hold so many."""
    if count == 0:
        raise SplatFileError("it holds no splats")
    if count > MAX_SPLATS:
        raise SplatFileError(f"it holds {count:,} splats, and the limit is {MAX_SPLATS:,}")
    # numpy 1 asks for huge pages for `empty` but not for `zeros`, which then takes far longer to fill.
    model = vars(Splats.zeros(2, degree)).values()
    return Splats(*(np.empty_like(array, shape=(count, *array.shape[1:])) for array in model))
