"""The composite pass: a finished picture onto the bound framebuffer, which blends in linear light."""

from dataclasses import dataclass

import numpy as np

from ..device.programs import Program, raster_state
from ..device.textures import Texture
from .occluders import Occluders, Rectangle

_PLAIN = Program(
    "composite/composite", constants={"strength": "FLOAT"}, samplers={"picture": "FLOAT_2D"}, defines={"OUTLINES": 0}
)
_WITH_OUTLINES = Program(
    "composite/composite",
    constants={"strength": "FLOAT", "active_colour": "VEC3", "selected_colour": "VEC3", "outline_width": "INT"}
    | {"overlays_origin": "VEC2", "depth_origin": "VEC2"},
    samplers=dict.fromkeys(["picture", "overlays", "scene_depth"], "FLOAT_2D"),
    defines={"OUTLINES": 1},
)


@dataclass
class Outlines:
    """Blender draws selection outlines just outside their meshes, with no depth to protect them."""

    overlays: np.ndarray  # the framebuffer's RGBA bytes
    scene_depth: Occluders | np.ndarray
    colours: tuple[np.ndarray, np.ndarray]
    width: int
    rectangle: Rectangle | None = None  # which the overlays cover, if not the whole picture


def composite(picture: Texture, strength: float, outlines: Outlines | None) -> None:
    device = picture.device
    with raster_state("ALPHA_PREMULT"):
        if outlines is None:
            _PLAIN.draw(device, picture=picture, strength=strength)
            return
        rectangle, depth = outlines.rectangle or Rectangle(0, 0, *picture.size), outlines.scene_depth
        depth = depth if isinstance(depth, Occluders) else Occluders(depth, from_depth_buffer=True)
        outlines.overlays[3::4] = 0x40  # in the alpha byte, this makes every pixel an ordinary float
        _WITH_OUTLINES.draw(
            device,
            picture=picture,
            strength=strength,
            overlays=Texture(device, rectangle.size, "R32F", outlines.overlays),
            overlays_origin=rectangle.origin,
            scene_depth=depth.texture(device),
            depth_origin=depth.origin,
            active_colour=outlines.colours[0],
            selected_colour=outlines.colours[1],
            outline_width=outlines.width,
        )
