"""Counts the fragments of a frame, with the rasterisers' own shaders."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np


def fragments(extension: Callable[[str], ModuleType], renderer: Any, frame: Any) -> tuple[float, float, float]:
    """Those in front of an opaque pixel, those that the tiles blend, and those that the quads blend."""
    device, size, full = renderer.device, frame.camera.size, extension("render.detail").FULL
    renderer.load(frame)
    _, order = renderer.sorted(frame, full, renderer.route_of(frame))
    walls = extension("render.passes.walls").Walls.of(device, frame.occluders, frame.camera, size)
    canvas = extension("render.passes.canvas").Canvas(device, size, "RGBA16F")
    extension("render.passes.tiles").draw(renderer.scratch, canvas, order, walls, full, counts=True)
    by_tiles, needed = extension("render.device.read_back").read_back(canvas.front).reshape(-1, 4)[:, :2].sum(0, float)

    canvas.has_front, tally = (
        False,
        extension("render.device.textures").Texture(device, size, "R32F", np.zeros(size, "f4")),
    )
    quads = extension("render.passes.quads")
    quads.draw(canvas, order, walls, full, rings=False, as_depth=False, skips=True, tally=tally)
    return needed, by_tiles, tally.read().sum(dtype=float)
