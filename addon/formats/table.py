"""The table of formats, and the choice among them by a file's content."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.capture import Capture
from . import ply
from .errors import SplatFileError
from .work import Progress, no_progress

OPENING_BYTES = 4096


class Format(NamedTuple):
    name: str
    extensions: tuple[str, ...]
    recognises: Callable[[bytes], bool]  # given the file's opening bytes
    read: Callable[[Path, Progress], Capture]


FORMATS = (Format("PLY", (".ply",), ply.recognises, ply.read),)
EXTENSIONS = tuple(dict.fromkeys(extension for entry in FORMATS for extension in entry.extensions))


def read(path: Path, progress: Progress = no_progress) -> Capture:
    """The file's splats, all finite, or a `SplatFileError`. `progress` rises to 1 on the calling thread."""
    try:
        # Files hold any bit pattern; rows that come out unusable are dropped, not warned about.
        with np.errstate(all="ignore"):
            capture = _format_of(path).read(path, progress)
    except FileNotFoundError as error:
        raise SplatFileError("it does not exist") from error
    except OSError as error:
        raise SplatFileError(f"the system cannot read it ({error.strerror or error})") from error
    except MemoryError as error:
        raise SplatFileError("there is not enough memory for it") from error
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
        if entry.recognises(opening):
            return entry
    claimed = [entry for entry in FORMATS if path.suffix.lower() in entry.extensions] or FORMATS
    raise SplatFileError(f"it is not a {' or '.join(entry.name for entry in claimed)} file")
