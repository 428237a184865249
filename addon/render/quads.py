"""The draw pass for a hardware GPU: sorted records to pixels, as instanced quads."""

from .detail import Detail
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


def _program(rings: bool, as_depth: bool) -> Program:
    return Program(
        "quads",
        constants={"size": "VEC2", "count": "INT", "fringe": "FLOAT"},
        samplers={"order": "FLOAT_2D", "records": "UINT_2D", "colours": "UINT_2D"},
        defines={"QUADS": _QUADS, "RINGS": int(rings), "AS_DEPTH": int(as_depth)},
        smooth={"offset": "VEC2"},
        flat={"paint": "VEC4", "per_pixel": "VEC2"},
    )


def draw(
    picture: Texture,
    records: Records,
    order: Order,
    camera: Camera,
    occluders: Occluders | None,
    detail: Detail,
    rings: bool,
    as_depth: bool,
) -> None:
    depth = Texture(camera.size, "DEPTH_COMPONENT32F") if occluders else None
    with drawing_to(picture, depth) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
        if not order.count:
            return
        if occluders:
            with raster_state(depth_test="ALWAYS", write_depth=True):
                _OCCLUDERS.draw(**occluders.uniforms(camera))
        with raster_state("ALPHA_PREMULT", "LESS" if occluders else "NONE"):
            _program(rings, as_depth).draw(
                _QUADS,
                -(-order.count // _QUADS),
                size=camera.size,
                count=order.count,
                fringe=detail.fringe,
                order=order.table,
                records=records.shapes,
                colours=records.colours,
            )
