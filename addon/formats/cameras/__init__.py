"""The cameras that a capture was trained from."""

from .reader import read

__all__ = ["read"]
