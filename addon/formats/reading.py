"""Reads a file with the reader that recognises its content."""

from pathlib import Path

from ..core.capture import Capture
from .common.errors import SplatFileError, plain_errors
from .common.progress import Progress, no_progress
from .table import FORMATS, Format, load

OPENING_BYTES = 4096


def read(path: Path, progress: Progress = no_progress, level: int = 0) -> Capture:
    """The file's splats, all finite, or a `SplatFileError`. `progress` rises to 1 on the calling thread.

    `level` picks the level of detail, where a file has several; 0 is the finest.
    """
    with plain_errors("read"):
        try:
            reader = load(_format_of(path).reader)
            has_levels = hasattr(reader, "read_level")
            capture = reader.read_level(path, progress, level) if has_levels else reader.read(path, progress)
        except FileNotFoundError as error:
            raise SplatFileError("it does not exist") from error
    progress(1.0)
    return capture


def _format_of(path: Path) -> Format:
    if path.is_dir():  # Windows would report a lack of permission
        raise SplatFileError("it is a folder")
    with path.open("rb") as stream:
        opening = stream.read(OPENING_BYTES)
    if not opening:
        raise SplatFileError("it is empty")
    for entry in FORMATS:
        if load(entry.reader).recognises(path, opening):
            return entry
    claimed = [entry for entry in FORMATS if path.suffix.lower() in entry.extensions] or FORMATS
    raise SplatFileError(f"it is not a {' or '.join(entry.name for entry in claimed)} file")
