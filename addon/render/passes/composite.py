"""The composite pass: a finished picture onto the bound framebuffer, which blends in linear light."""

from dataclasses import dataclass

import numpy as np

from ..device.programs import Program, raster_state
from ..device.textures import Texture

_PLAIN = Program(
    "composite/composite", constants={"strength": "FLOAT"}, samplers={"picture": "FLOAT_2D"}, defines={"OUTLINES": 0}
)
_WITH_OUTLINES = Program(
    "composite/composite",
    constants={"strength": "FLOAT", "active_colour": "VEC3", "selected_colour": "VEC3", "outline_width": "INT"},
    samplers=dict.fromkeys(["picture", "overlays", "scene_depth"], "FLOAT_2D"),
    defines={"OUTLINES": 1},
)


@dataclass
class Outlines:
    """Blender draws selection outlines just outside their meshes, with no depth to protect them."""

    overlays: np.ndarray  # the framebuffer's RGBA bytes
    scene_depth: np.ndarray
    colours: tuple[np.ndarray, np.ndarray]
    width: int


def composite(picture: Texture, strength: float, outlines: Outlines | None) -> None:
    device = picture.device
    with raster_state("ALPHA_PREMULT"):
        if outlines is None:
            _PLAIN.draw(device, picture=picture, strength=strength)
            return
        outlines.overlays[3::4] = 0x40  # in the alpha byte, this makes every pixel an ordinary float
        _WITH_OUTLINES.draw(
            device,
            picture=picture,
            strength=strength,
            overlays=Texture(device, picture.size, "R32F", outlines.overlays),
            scene_depth=Texture(device, picture.size, "R32F", outlines.scene_depth),
            active_colour=outlines.colours[0],
            selected_colour=outlines.colours[1],
            outline_width=outlines.width,
        )
