"""The depth at which the splats become half opaque, drawn on the GPU from what the viewport has uploaded."""

from dataclasses import replace

import numpy as np

from ...render.detail import MOVING
from ...render.passes.occluders import Occluders
from ...render.renderer import Frame, Renderer

_SPLITS = 2
_OPACITY = 0.5
_WORTH_MERGING = 500_000  # splats


def front_of(renderer: Renderer, frame: Frame) -> np.ndarray:
    """(height, width), bottom row first, and infinite where they stay clearer.

    A drawn depth is a mean, which floats between a haze and the wall behind it. So a wall at that mean splits each
    pixel's splats in two, and the part in which they become half opaque is split again.
    """
    frame, picture = replace(frame, as_depth=True), None
    renderer.load(frame, with_levels=frame.count > _WORTH_MERGING)
    detail = replace(MOVING, coarseness=1.0 if frame.count > _WORTH_MERGING else 0.01)

    def before(wall: np.ndarray | None) -> np.ndarray:
        """The weighted sum of the depths, and the opacity."""
        nonlocal picture
        walls = None if wall is None else Occluders(wall, from_depth_buffer=False)
        picture = renderer.render(replace(frame, occluders=walls), detail, picture)
        return picture.read()[::-1, :, 2:]

    def mean() -> np.ndarray:
        depths, opacity = (far - near).transpose(2, 0, 1)
        return np.divide(depths, opacity, out=np.full_like(depths, np.inf), where=far[..., 1] > _OPACITY)

    far = before(None)
    near = np.zeros_like(far)
    for _ in range(_SPLITS):
        split = before(mean())
        is_covered = split[..., 1:] > _OPACITY
        near, far = np.where(is_covered, near, split), np.where(is_covered, split, far)
    return mean()
