"""Bounds on what a file may claim, checked before anything large is allocated."""

from ...core.splats import Splats
from .errors import SplatFileError

MAX_SPLATS = 500_000_000  # keeps four floats a splat within a signed 32-bit index
MAX_HEADER_BYTES = 1 << 20
MAX_EXTRA_COLUMNS = 1024  # each becomes an attribute, and Blender slows down with their square


def check_count(count: int, excess: str = "it holds {count:,} splats, and the limit is {limit:,}") -> None:
    if count == 0:
        raise SplatFileError("it holds no splats")
    if count > MAX_SPLATS:
        raise SplatFileError(excess.format(count=count, limit=MAX_SPLATS))


def allocate(count: int, degree: int) -> Splats:
    check_count(count)
    return Splats.empty(count, degree)
