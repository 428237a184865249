"""Draws a body's depth as a lamp sees it, or from above and below."""

from ..device.programs import FAR, Program, drawing_to, raster_state
from ..device.state import Device
from ..device.struct_table import StructTable
from ..device.textures import Texture
from .casts import Cast

_COPIES = StructTable("caster", {"to_view": (3, 4), "reach": ()})
_MAP = Program(
    "shadows/map",
    generated={"generated/casters": _COPIES.glsl},
    constants={"projection": "MAT4", "first": "INT"},
    samplers={_COPIES.sampler: "FLOAT_2D"},
    smooth={"depth_and_reach": "VEC2"},
)


def maps_of(device: Device, cast: Cast) -> list[Texture]:
    """Of the nearest faces, and for contact of the farthest too. A texel is a depth, or FAR, and the mesh's reach."""
    body, camera = cast.body, cast.camera
    values = {"to_view": (cast.view @ body.matrices)[:, :3], "reach": body.reaches}
    shared = {_COPIES.sampler: _COPIES.upload(device, len(body.matrices), values), "projection": camera.projection}
    depth, maps = Texture(device, camera.size, "DEPTH_COMPONENT32F", brief=True), []
    for test, nothing in [("LESS", 1)] if cast.lamp else [("LESS", 1), ("GREATER", 0)]:
        maps.append(Texture(device, camera.size, "R32F" if cast.lamp else "RG32F", brief=True))
        with drawing_to(maps[-1], depth=depth) as framebuffer, raster_state(depth_test=test, write_depth=True):
            framebuffer.clear(color=(FAR, 0, 0, 0), depth=nothing)
            first = 0
            for shape, count in body.runs:
                _MAP.draw_batch(device, shape.batch, count, first=first, **shared)
                first += count
    device.counts["shadow maps"] += len(maps)
    return maps
