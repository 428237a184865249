"""Splat files to `Capture`, and back. Nothing here knows of Blender."""

from .common.errors import SplatFileError
from .table import EXTENSIONS, read
from .writing import WRITERS, write, writer_for

__all__ = ["EXTENSIONS", "WRITERS", "SplatFileError", "read", "write", "writer_for"]
