"""Finds the depth at which the splats of each pixel reach an opacity.

A mean of their depths would float between a near and a far surface. So each pixel gets a wall, which bisection moves.
"""

from dataclasses import replace

import numpy as np

from .detail import Detail
from .inputs import Camera
from .passes.occluders import Occluders
from .renderer import Frame, Renderer


def level_of(camera: Camera, depth: np.ndarray) -> np.ndarray:
    """A measure of depth in which a pixel is equally wide everywhere."""
    return np.log(depth) if camera.is_perspective else depth


def depth_at(camera: Camera, level: np.ndarray) -> np.ndarray:
    return np.exp(level) if camera.is_perspective else level


def whole_span(camera: Camera) -> np.ndarray:
    """The levels of its clip planes."""
    (a, b), (c, d) = camera.projection[2:, 2:]
    # With extreme clipping, Blender's float32 matrix puts the far plane at infinity.
    return level_of(camera, np.array([(b + d) / (a + c), (b - d) / min(a - c, -1e-12)]))


def bracket(
    renderer: Renderer,
    frame: Frame,
    detail: Detail,
    span: np.ndarray,
    precision: float,
    opacity: float | np.ndarray = 0.5,
) -> tuple[np.ndarray, np.ndarray]:
    """The levels just before and just beyond it, bottom row first. One stays at the span's end if it is not within."""
    near, far = (np.full(frame.camera.size[::-1], end) for end in span)
    picture = None
    for _ in range(int(np.log2((span[1] - span[0]) / precision)) + 1):
        wall = (near + far) / 2
        walls = Occluders(depth_at(frame.camera, wall).astype(np.float32), from_depth_buffer=False)
        picture = renderer.render(replace(frame, occluders=walls), detail, picture)
        is_covered = picture.read()[::-1, :, 3] > opacity
        near, far = np.where(is_covered, near, wall), np.where(is_covered, wall, far)
    return near, far
