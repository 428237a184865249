"""Stretches a picture that was drawn with fewer pixels over the whole one."""

from ..device.programs import Program, drawing_to, raster_state
from ..device.textures import Texture
from . import walls
from .walls import Walls

_ENLARGE = Program(
    "canvas/enlarge",
    constants=walls.CONSTANTS | {"smaller_box": "VEC4"},
    samplers=walls.SAMPLERS | dict.fromkeys(["smaller", "smaller_walls"], "FLOAT_2D"),
)


def enlarge(smaller: Texture, its_walls: Walls, whole: Texture, solid: Walls) -> None:
    values = solid.uniforms() | {"smaller": smaller, "smaller_walls": its_walls.depths, "smaller_box": its_walls.box}
    with drawing_to(whole), raster_state():
        _ENLARGE.draw(whole.device, **values)
