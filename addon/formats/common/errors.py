"""What the readers refuse a file with."""

from ...core.errors import SplatFileError

__all__ = ["TRUNCATED", "SplatFileError"]

TRUNCATED = "it is shorter than its header says"
