"""Tells a file's format by its content."""

from pathlib import Path

from .common import archives
from .common.errors import SplatFileError
from .table import FORMATS, Format, load

OPENING_BYTES = 4096
PACKED_FORMATS = ("spz.reader", "usd.reader")  # themselves gzip and zip


def opening_of(path: Path, size: int = OPENING_BYTES) -> bytes:
    with path.open("rb") as stream:
        return stream.read(size)


def is_archive(path: Path, opening: bytes) -> bool:
    return archives.has_magic(opening) and not any(load(name).recognises(path, opening) for name in PACKED_FORMATS)


def format_of(path: Path, opening: bytes) -> Format | None:
    return next((entry for entry in FORMATS if load(entry.reader).recognises(path, opening)), None)


def unrecognised(path: Path) -> SplatFileError:
    claimed = [entry for entry in FORMATS if path.suffix.lower() in entry.extensions] or FORMATS
    return SplatFileError(f"it is not a {' or '.join(entry.name for entry in claimed)} file")
