"""Bounds on what a file may claim, checked before anything large is allocated."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from ...core.splats import Splats
from .errors import NoSplatsError, SplatFileError

MAX_SPLATS = 500_000_000  # keeps four floats a splat within a signed 32-bit index
MAX_HEADER_BYTES = 1 << 20
MAX_EXTRA_COLUMNS = 1024  # each becomes an attribute, and Blender slows down with their square
# Splats shrink to between a tenth and the whole of their size, and zeros to a thousandth.
EXPANSION, FREE_EXPANSION_BYTES = 200, 64 << 20
MAX_ARCHIVE_DEPTH = 3  # a .sog in a .tar.gz
MAX_FILES, MAX_SEARCHED_CAPTURES = 100_000, 2000  # in a folder or an archive

File = TypeVar("File")


def check_count(count: int, excess: str = "it holds {count:,} splats, and the limit is {limit:,}") -> None:
    if count == 0:
        raise NoSplatsError("it holds no splats")
    if count > MAX_SPLATS:
        raise SplatFileError(excess.format(count=count, limit=MAX_SPLATS))


def check_level(level: int, levels: int) -> None:
    if not 0 <= level < levels:
        known = f"levels of detail 0 to {levels - 1}" if levels > 1 else "only level of detail 0"
        raise SplatFileError(f"it has {known}, not {level}" if levels else "it holds no splats")


def at_most_files(files: Iterable[File]) -> Iterator[File]:
    for count, file in enumerate(files, 1):
        if count > MAX_FILES:
            raise SplatFileError(f"it holds more than {MAX_FILES:,} files")
        yield file


def allocate(count: int, degree: int) -> Splats:
    check_count(count)
    return Splats.empty(count, degree)
