"""A few seconds of timing on generated splats, for a bug report."""

from collections.abc import Iterator

from ..costs import Costs
from ..detail import FULL, MOVING
from ..device.state import Device
from ..routes import Part
from . import timing

SIZE = 1920, 1080
_COPIES = 16
COUNT = timing.SPLATS * _COPIES
_WAYS = {
    "Still, tiles, GPU sort": ("GPU", "TILES", FULL),
    "Still, quads, GPU sort": ("GPU", "QUADS", FULL),
    "Still, quads, CPU sort": ("NUMPY", "QUADS", FULL),
    "Moving, automatic": ("AUTO", "AUTO", MOVING),
}


def run(device: Device, broken: frozenset[Part], costs: Costs) -> Iterator[tuple[str, dict[str, float]]]:
    """Each way of drawing that works, with the seconds of each stage."""
    trial = timing.Trial(device, broken)
    trial.renderer.costs = costs
    for name, (sort, raster, detail) in _WAYS.items():
        frame = trial.frame(_COPIES, SIZE, sort, raster)
        route = trial.renderer.route_of(frame)
        if sort == "AUTO" or (route.raster, route.gpu_sort) == (raster, sort == "GPU"):
            trial.renderer.load(frame, with_levels=detail != FULL)
            yield name, trial.stages(frame, detail)
