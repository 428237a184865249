"""The cameras that a capture was trained from."""

from .choice import read
from .photos import Lens, Photo, Shoot

__all__ = ["Lens", "Photo", "Shoot", "read"]
