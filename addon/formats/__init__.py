"""Splat files to `Capture`, and back. Nothing here knows of Blender."""

from .common.errors import SplatFileError
from .naming import name_of
from .reading import read, read_in_steps
from .table import EXTENSIONS, WRITERS, Writer
from .writing import expected_size, write, write_in_steps, writer_for

__all__ = [
    "EXTENSIONS",
    "WRITERS",
    "SplatFileError",
    "Writer",
    "expected_size",
    "name_of",
    "read",
    "read_in_steps",
    "write",
    "write_in_steps",
    "writer_for",
]
