"""What a capture is called."""

import re
from pathlib import Path

from .table import ARCHIVE_EXTENSIONS, EXTENSIONS

FOLDER_INDEXES = ("meta.json", "lod-meta.json", "meta.lcc", "meta.lcc2")  # these names say nothing of the capture


def name_of(path: Path) -> str:
    """The name for the capture in a file or a folder."""
    if path.is_dir():
        return path.resolve().name
    return path.resolve().parent.name if path.name.lower() in FOLDER_INDEXES else name_without_endings(path)


def name_without_endings(path: Path) -> str:
    while path.suffix.lower() in ARCHIVE_EXTENSIONS and Path(path.stem).suffix.lower() in EXTENSIONS:
        path = Path(path.stem)
    return re.sub(r"(?i)(?<=.)\.compressed$", "", path.stem)


def is_index(path: Path) -> bool:
    """Whether the file stands for its whole folder."""
    return path.name.lower() in FOLDER_INDEXES or path.suffix.lower() in (".lcc", ".lcc2")
