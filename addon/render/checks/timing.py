"""Times both rasterisers on generated splats, so that each GPU can take the faster."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...core.appearance import Appearance
from ..costs import Costs
from ..detail import FULL, Detail
from ..device.read_back import wait_for_gpu
from ..device.state import Device
from ..inputs import Camera, Group, copies_of
from ..renderer import Frame, Renderer
from ..routes import Part
from ..store.upload import Upload
from . import known_scene

SPLATS = 16_384  # in a copy
_SIZE = 960, 540
_COPIES = 1, 4, 16, 64
_TRIES = 3
_LONG_ENOUGH = 0.03  # seconds more than the first load took, after which a heavier one tells nothing new


class Stopwatch:
    """A device's timer. It waits for the GPU after each stage."""

    def __init__(self, device: Device) -> None:
        self._device = device.aside()
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        wait_for_gpu(self._device)
        self.seconds[stage].append(time.perf_counter() - start)


class Trial:
    """Copies of a ball of splats, whose sizes on the screen vary as a capture's do."""

    def __init__(self, device: Device, broken: frozenset[Part]) -> None:
        self._stopwatch = Stopwatch(device)
        self.renderer = Renderer(device.aside(self._stopwatch))
        self.renderer.broken = broken
        splats = known_scene.ball(SPLATS, 3, 0.002)
        splats.scale[::16] *= 4
        splats.opacity *= 0.5
        self._upload = Upload(self.renderer.device, splats)

    def frame(self, copies: int, size: tuple[int, int], sort: str, raster: str) -> Frame:
        matrices, plain = np.tile(np.eye(4), (copies, 1, 1)), Appearance()
        matrices[:, :3, 3] = 0.2 * known_scene.scattered(copies, 3)
        camera = Camera(known_scene.CAMERA.view, np.diag([0.75, 1, 1, 1]) @ known_scene.CAMERA.projection, size)
        return Frame([Group(self._upload, copies_of(matrices, plain), plain.crops)], camera, None, sort, raster=raster)

    def stages(self, frame: Frame, detail: Detail = FULL) -> dict[str, float]:
        """The least seconds of each, since a first frame also compiles and allocates."""
        picture = None
        self._stopwatch.seconds.clear()
        for _ in range(_TRIES):
            self.renderer.forget_order()
            picture = self.renderer.render(frame, detail, picture)
        return {stage: min(seconds) for stage, seconds in self._stopwatch.seconds.items() if len(seconds) > 1}


def measure(device: Device, broken: frozenset[Part]) -> Costs:
    trial, costs = Trial(device, broken), Costs()
    for raster in {trial.renderer.route_of(trial.frame(1, _SIZE, "AUTO", each)).raster for each in ("QUADS", "TILES")}:
        loads = []
        for copies in _COPIES:
            before = trial.renderer.device.counts.copy()
            stages = trial.stages(trial.frame(copies, _SIZE, "AUTO", raster))
            work = trial.renderer.device.counts - before
            loads.append(
                [work["projected splats"] / _TRIES, work["weight"] / _TRIES, stages.pop("draw"), sum(stages.values())]
            )
            if loads[-1][2] - loads[0][2] > _LONG_ENOUGH:
                break
        projected, weight, drawing, ordering = np.maximum(np.subtract(loads[-1], loads[0]), 1e-9).tolist()
        costs.rasters[raster] = max(loads[0][2] - loads[0][1] * drawing / weight, 0), drawing / weight
        costs.per_projected = ordering / projected
    return costs
