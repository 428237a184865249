"""The draw pass: sorted records to pixels, as instanced quads."""

import numpy as np

from .inputs import Camera
from .occluders import Occluders
from .programs import Program, drawing_to, raster_state
from .project import Records
from .sorting import Order
from .textures import Texture

_QUADS = 128

_OCCLUDERS = Program(
    "occluders",
    constants={"unproject": "VEC4", "nothing": "FLOAT"},
    samplers={"scene_depth": "FLOAT_2D"},
    writes_depth=True,
)


def _program(rings: bool) -> Program:
    return Program(
        "quads",
        constants={"size": "VEC2", "count": "INT"},
        samplers={"order": "FLOAT_2D", "records": "UINT_2D", "colours": "UINT_2D"},
        defines={"QUADS": _QUADS, "RINGS": int(rings)},
        smooth={"offset": "VEC2"},
        flat={"paint": "VEC4", "per_pixel": "VEC2"},
    )


def _write_occluders(occluders: Occluders, camera: Camera) -> None:
    if occluders.from_depth_buffer:
        (a, b), (c, d) = camera.projection[2:, 2:]
        unproject, nothing = (2 * d, -d - b, 2 * c, -c - a), 1.0
    else:
        unproject, nothing = (1, 0, 0, 1), float(np.finfo(np.float32).max)
    scene_depth = Texture(camera.size, "R32F", occluders.values)
    with raster_state(depth_test="ALWAYS", write_depth=True):
        _OCCLUDERS.draw(scene_depth=scene_depth, unproject=unproject, nothing=nothing)


def draw(
    picture: Texture, records: Records, order: Order, camera: Camera, occluders: Occluders | None, rings: bool
) -> None:
    depth = Texture(camera.size, "DEPTH_COMPONENT32F") if occluders else None
    with drawing_to(picture, depth) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
        if not order.count:
            return
        if occluders:
            _write_occluders(occluders, camera)
        with raster_state("ALPHA_PREMULT", "LESS" if occluders else "NONE"):
            _program(rings).draw(
                _QUADS,
                -(-order.count // _QUADS),
                size=camera.size,
                count=order.count,
                order=order.table,
                records=records.shapes,
                colours=records.colours,
            )
