"""Bounds that a reader checks before it allocates."""

from .errors import SplatFileError

MAX_SPLATS = 500_000_000  # Blender counts the floats of a quaternion attribute in a signed 32-bit integer
MAX_HEADER_BYTES = 1 << 20


def check_count(count: int) -> None:
    if count == 0:
        raise SplatFileError("it holds no splats")
    if count > MAX_SPLATS:
        raise SplatFileError(f"it holds {count:,} splats, and the limit is {MAX_SPLATS:,}")
