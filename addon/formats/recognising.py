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


def unrecognised(path: Path, opening: bytes) -> SplatFileError:
    if packing := archives.other_packing(opening):
        return SplatFileError(f"it is packed with {packing}; unpack it first")
    if opening.startswith(b"RIFF") and opening[8:12] == b"WEBP":
        return SplatFileError("it is a WebP picture; if it is part of a SOG, choose the meta.json beside it")
    if opening.startswith(b"version https://git-lfs"):
        return SplatFileError(f"{_not_any(path)}, only Git LFS's pointer to one")
    if path.suffix.lower() == ".bin":
        return SplatFileError("it is raw data; if it is part of an LCC or a glTF, choose the .lcc or .gltf beside it")
    return SplatFileError(_not_any(path))


def _not_any(path: Path) -> str:
    claimed = [entry for entry in FORMATS if path.suffix.lower() in entry.extensions] or FORMATS
    *others, last = (entry.name for entry in claimed)
    return f"it is not a {', '.join(others)}{' or ' * bool(others)}{last} file"
