"""Splat files in, `Capture` out. Nothing here knows of Blender."""

from .errors import SplatFileError
from .table import EXTENSIONS, read

__all__ = ["EXTENSIONS", "SplatFileError", "read"]
