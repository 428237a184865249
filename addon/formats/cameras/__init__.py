"""The cameras that a capture was trained from."""

from .choice import read

__all__ = ["read"]
