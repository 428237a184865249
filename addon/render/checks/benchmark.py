"""A few seconds of timing on generated splats, for a bug report."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import numpy as np

from ...core.appearance import Appearance
from ..detail import FULL, MOVING
from ..device.read_back import wait_for_gpu
from ..device.state import Device
from ..inputs import Camera, Group, copies_of
from ..renderer import Frame, Renderer
from ..routes import Part
from ..store.upload import Upload
from . import known_scene

SIZE = 1920, 1080
_SPLATS, _COPIES, _FRAMES = 62_500, 4, 3
COUNT = _SPLATS * _COPIES


class Stopwatch:
    """A device's timer. It waits for the GPU after each stage."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        wait_for_gpu(self._device)
        self.seconds[stage].append(time.perf_counter() - start)


def run(device: Device, broken: frozenset[Part]) -> Iterator[tuple[str, dict[str, float]]]:
    """Each way of drawing, with the median seconds of each stage."""
    stopwatch, matrices, plain = Stopwatch(device), np.tile(np.eye(4), (_COPIES, 1, 1)), Appearance()
    renderer = Renderer(device.aside(stopwatch))
    renderer.broken, matrices[:, :3, 3] = broken, 0.2 * known_scene.scattered(_COPIES, 3)
    group = Group(Upload(renderer.device, known_scene.ball(_SPLATS, 3, 0.002)), copies_of(matrices, plain), plain.crops)
    projection, picture = np.diag([0.75, 1, 1, 1]) @ known_scene.CAMERA.projection, None
    ways = {"Moving, automatic sort": ("AUTO", MOVING), "Still, CPU sort": ("NUMPY", FULL)}
    if Part.SORT not in broken:
        ways["Still, GPU sort"] = "GPU", FULL
    for name, (sort, detail) in ways.items():
        stopwatch.seconds.clear()
        for step in range(1 + _FRAMES):  # the first frame allocates
            view = known_scene.CAMERA.view.copy()
            view[0, 3] += 0.01 * step
            picture = renderer.render(Frame([group], Camera(view, projection, SIZE), None, sort), detail, picture)
        yield name, {stage: median(seconds[1:]) for stage, seconds in stopwatch.seconds.items()}
