"""Bounds on what a file may claim, checked before anything large is allocated."""

from ...core.splats import Splats
from .errors import SplatFileError

MAX_SPLATS = 500_000_000  # keeps four floats a splat within a signed 32-bit index
MAX_HEADER_BYTES = 1 << 20


def allocate(count: int, degree: int) -> Splats:
    """Uninitialised rows. Check first that the file can hold so many."""
    if count == 0:
        raise SplatFileError("it holds no splats")
    if count > MAX_SPLATS:
        raise SplatFileError(f"it holds {count:,} splats, and the limit is {MAX_SPLATS:,}")
    return Splats.empty(count, degree)
