"""Draws a body's depth as a lamp sees it, or from above and below."""

from ..device.programs import FAR, Program, drawing_to, raster_state
from ..device.state import Device
from ..device.struct_table import StructTable
from ..device.textures import Texture
from .casts import Cast

_COPIES = StructTable("caster", {"to_view": (3, 4), "reach": ()})
_MAPS = {
    is_underside: Program(
        "shadows/map",
        generated={"generated/casters": _COPIES.glsl},
        defines={"UNDERSIDE": int(is_underside)},
        constants={"projection": "MAT4", "first": "INT"},
        samplers=dict.fromkeys([_COPIES.sampler, *["tops"] * is_underside], "FLOAT_2D"),
        smooth={"depth_and_reach": "VEC2"},
    )
    for is_underside in (False, True)
}


def map_of(device: Device, cast: Cast) -> Texture:
    """A texel is the depth of the nearest face, or FAR. For contact, its mesh's reach and the farthest depth follow."""
    body, camera = cast.body, cast.camera
    copies = {"to_view": (cast.view @ body.matrices)[:, :3], "reach": body.reaches}
    values = {_COPIES.sampler: _COPIES.upload(device, len(body.matrices), copies), "projection": camera.projection}
    depth = Texture(device, camera.size, "DEPTH_COMPONENT32F", brief=True)

    def drawn(format: str, tops: Texture | None = None) -> Texture:
        target, first = Texture(device, camera.size, format, brief=True), 0
        with drawing_to(target, depth=depth) as framebuffer, raster_state("NONE", "GREATER" if tops else "LESS", True):
            framebuffer.clear(color=(FAR, 0, FAR, 0), depth=0 if tops else 1)
            for shape, count in body.runs:
                _MAPS[tops is not None].draw_batch(device, shape.batch, count, first=first, tops=tops, **values)
                first += count
        return target

    device.counts["shadow maps"] += 1
    return drawn("R32F") if cast.lamp else drawn("RGBA32F", drawn("RG32F"))
