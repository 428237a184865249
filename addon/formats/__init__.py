"""Splat files to `Capture`, and back. Nothing here knows of Blender."""

from .common.columns import ANTIALIASED_COLUMN
from .common.commented import CommentedCapture, comments_of
from .common.errors import SplatFileError
from .reading import read
from .table import EXTENSIONS, WRITERS
from .writing import write, writer_for

__all__ = [
    "ANTIALIASED_COLUMN",
    "EXTENSIONS",
    "WRITERS",
    "CommentedCapture",
    "SplatFileError",
    "comments_of",
    "read",
    "write",
    "writer_for",
]
