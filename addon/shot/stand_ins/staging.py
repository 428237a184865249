"""Puts the stand-ins into a scene, and takes them out again."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...render.triangles import Triangles
from ...scene.view_transform import Transform
from ..takes import Shot


@contextmanager
def staged(shot: Shot, splat_light: Transform) -> Iterator[dict[str, Triangles]]:
    """Gives the blocker of each view layer that has one, in world space."""
    yield {}
