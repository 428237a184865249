"""The composite pass: a finished picture onto the bound framebuffer, which blends in linear light."""

from ..device.programs import Program, raster_state
from ..device.textures import Texture

_PROGRAM = Program("composite/composite", constants={"strength": "FLOAT"}, samplers={"picture": "FLOAT_2D"})


def composite(picture: Texture, strength: float) -> None:
    with raster_state("ALPHA_PREMULT"):
        _PROGRAM.draw(picture.device, picture=picture, strength=strength)
