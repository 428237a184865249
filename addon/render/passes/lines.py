"""Lines on top of the viewport."""

from collections.abc import Sequence

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..device.programs import raster_state


def draw_lines(ends: np.ndarray, colour: Sequence[float] | np.ndarray, width: float) -> None:
    """`ends` is two world points for each line."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width)
    shader.uniform_float("color", (*colour, 1))
    with raster_state("ALPHA"):
        batch_for_shader(shader, "LINES", {"pos": ends.astype(np.float32)}).draw(shader)  # type: ignore[dict-item]
