"""The draw pass for a hardware GPU: sorted records to pixels, as instanced quads."""

from ..detail import Detail
from ..device.programs import Program, drawing_to, raster_state
from ..device.sorting import Order
from ..device.textures import Texture
from ..inputs import Camera
from .occluders import WALL_CONSTANTS, WALL_SAMPLERS, Occluders
from .project import Records

_QUADS = 128

_PROGRAMS = {
    rings: Program(
        "draw/quads",
        constants=WALL_CONSTANTS | {"size": "VEC2", "count": "INT", "fringe": "FLOAT", "as_depth": "INT"},
        samplers={"order": "FLOAT_2D", "records": "UINT_2D", "colours": "UINT_2D"} | WALL_SAMPLERS,
        defines={"QUADS": _QUADS, "RINGS": int(rings)},
        smooth={"offset": "VEC2"},
        flat={"paint": "VEC4", "view_depth": "FLOAT"} | ({"per_pixel": "VEC2"} if rings else {}),
    )
    for rings in (False, True)
}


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
    no_walls = {"nothing": 0.0, "unproject": (0, 0, 0, 1), "scene_depth": order.table}  # which is then not read
    walls = occluders.uniforms(picture.device, camera) if occluders and order.count else no_walls
    with drawing_to(picture) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
        if not order.count:
            return
        with raster_state("ALPHA_PREMULT"):
            _PROGRAMS[rings].draw(
                picture.device,
                _QUADS,
                -(-order.count // _QUADS),
                size=camera.size,
                count=order.count,
                fringe=detail.fringe,
                as_depth=int(as_depth),
                order=order.table,
                records=records.shapes,
                colours=records.colours,
                **walls,
            )
