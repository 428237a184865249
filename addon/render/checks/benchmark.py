"""A few seconds of timing on generated splats, for a bug report."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import numpy as np

from ...core.crops import CROP
from ..detail import FULL, MOVING, Detail
from ..device import stats
from ..device.read_back import wait_for_gpu
from ..inputs import Camera, Group, plain_copies
from ..renderer import Frame, Renderer
from ..routes import Part
from ..store.upload import Upload
from . import known_scene

SIZE = 1920, 1080
_SPLATS, _COPIES, _FRAMES = 62_500, 4, 3
COUNT = _SPLATS * _COPIES


def _stage_times(renderer: Renderer, group: Group, sort: str, detail: Detail) -> dict[str, float]:
    times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        wait_for_gpu()
        times[stage].append(time.perf_counter() - start)

    projection = np.diag([0.75, 1, 1, 1]) @ known_scene.CAMERA.projection
    picture = None
    with stats.unrecorded(timed):
        for step in range(1 + _FRAMES):
            view = known_scene.CAMERA.view.copy()
            view[0, 3] += 0.01 * step
            picture = renderer.render(Frame([group], Camera(view, projection, SIZE), None, sort), detail, picture)
    return {stage: median(seconds[1:]) for stage, seconds in times.items()}  # the first frame allocates


def run(broken: frozenset[Part]) -> dict[str, dict[str, float]]:
    """For each way of drawing, the median seconds of each stage."""
    renderer, copies = Renderer(), plain_copies(_COPIES)
    renderer.broken = broken
    copies["matrix"][:, :3, 3] = 0.2 * known_scene.scattered(_COPIES, 3)
    with stats.unrecorded():
        group = Group(Upload(known_scene.ball(_SPLATS, 3, 0.002)), copies, np.zeros(0, CROP))
    ways = {"Moving, automatic sort": ("AUTO", MOVING), "Still, CPU sort": ("NUMPY", FULL)}
    if Part.SORT not in broken:
        ways["Still, GPU sort"] = "GPU", FULL
    return {name: _stage_times(renderer, group, *way) for name, way in ways.items()}
