"""The quad rasteriser: draws slices from near to far, each from far to near, and skips what earlier ones hide."""

from itertools import pairwise

import numpy as np

from ..detail import Detail
from ..device.programs import Program, drawing_to, raster_state
from ..device.read_back import COPY
from ..device.textures import Texture
from . import canvas, order, tickets, walls
from .canvas import Canvas
from .order import Order
from .walls import Walls

_QUADS = 128
_LAYERS_IN_A_SLICE = 10  # fragments for each pixel; a slice itself costs about three
_MOST_SLICES = 24

_PROGRAMS = {
    (rings, walled): Program(
        "quads/quads",
        constants=(walls.CONSTANTS if walled else {})
        | {"size": "VEC2", "fringe": "FLOAT"}
        | dict.fromkeys(["start", "end", "as_depth"], "INT")
        | canvas.CONSTANTS,
        samplers=order.SAMPLERS | canvas.SAMPLERS | (walls.SAMPLERS if walled else {}),
        defines={"QUADS": _QUADS, "RINGS": int(rings), "WALLED": int(walled), **tickets.DEFINES, **canvas.DEFINES},
        # In deviations; the view depth there; and, if it may meet a wall, one over that depth's deviation.
        smooth={"offset": "VEC4"},
        flat={"paint": "VEC4", "fade": "VEC2"} | ({"per_pixel": "VEC2"} if rings else {}),
    )
    for rings, walled in [(False, False), (False, True), (True, True)]
}
_SEAL = Program("canvas/seal", constants={"opaque": "FLOAT"}, samplers={"front": "FLOAT_2D"})


def _slices(splats: Order, size: tuple[int, int]) -> list[tuple[int, int]]:
    """Ranges of ranks, with equally many fragments. Where that would take too many, the nearest have the fewest."""
    # A square of side s reaches (1 + s / BIN)² bins on average.
    sides = tickets.BIN * (np.sqrt(np.diff(splats.weights) / order.RUN).clip(1) - 1)
    fill, lightest = np.cumsum(order.RUN * (sides**2 + 1)), _LAYERS_IN_A_SLICE * size[0] * size[1]
    count = int(np.clip(fill[-1] / lightest, 1, _MOST_SLICES))
    ends = np.geomspace(lightest, max(2 * fill[-1] / count - lightest, lightest), count).cumsum()
    cuts = order.RUN * (np.searchsorted(fill, ends[:-1] * fill[-1] / ends[-1]) + 1)
    return list(pairwise(np.unique([0, *cuts.clip(0, splats.count), splats.count]).tolist()))


def draw(
    target: Canvas,
    splats: Order,
    solid: Walls,
    detail: Detail,
    *,
    rings: bool,
    as_depth: bool,
    skips: bool,
    tally: Texture | None = None,
) -> None:
    """Unless it `skips`, it needs no compute shader. Each fragment that it blends adds 1 to the `tally`."""
    device, program = target.device, _PROGRAMS[rings, rings or solid.rectangle.area > 0]
    values = (
        splats.textures | solid.uniforms() | {"size": target.size, "fringe": detail.fringe, "as_depth": int(as_depth)}
    )
    for start, end in _slices(splats, target.size) if skips else [(0, splats.count)]:
        values |= target.horizons(solid, detail.opaque) if skips else {"horizons": values["order"], "has_horizons": 0}
        values |= {"start": start, "end": end}
        instances = -(-(end - start) // _QUADS)
        seal = target.other("seal", "DEPTH_COMPONENT16") if target.has_front else None
        test = "LESS" if seal else "NONE"
        with drawing_to(target.next_target(), depth=seal) as framebuffer:
            framebuffer.clear(color=(0, 0, 0, 0), **({"depth": 1} if seal else {}))
            if seal:
                with raster_state(depth_test="ALWAYS", write_depth=True):
                    _SEAL.draw(device, front=target.front, opaque=detail.opaque)
            with raster_state("ALPHA_PREMULT", test):
                program.draw(device, _QUADS, instances, **values)
            if seal:
                with raster_state("ALPHA_PREMULT"):
                    COPY.draw(device, original=target.front)
        if tally:
            with drawing_to(tally, depth=seal), raster_state("ADDITIVE_PREMULT", test):
                program.counting(True).draw(device, _QUADS, instances, **values)
        target.finish_slice()
