"""The picture while it is drawn in slices from near to far, and what its nearer slices hide."""

import math
from typing import Any

from ..device.programs import Program, drawing_to
from ..device.state import Device
from ..device.textures import Texture
from . import walls
from .walls import Walls

_SQUARE = 8  # pixels a side
_WINDOW_SIZES = 5

# What a pass must declare to read shaders/canvas/hidden.glsl.
DEFINES = {"SQUARE": _SQUARE, "WINDOW_SIZES": _WINDOW_SIZES}
CONSTANTS = {"has_horizons": "INT"}
SAMPLERS = {"horizons": "FLOAT_2D"}

_HORIZON = Program(
    "canvas/horizon",
    group_size=64,
    defines=DEFINES,
    constants=walls.CONSTANTS | {"opaque": "FLOAT", "has_front": "INT"},
    samplers=walls.SAMPLERS | {"front": "FLOAT_2D"},
    images={"horizon": "RG32F"},
)
_WIDEN = Program(
    "canvas/widen", group_size=64, defines=DEFINES, samplers={"horizon": "FLOAT_2D"}, images={"horizons": "RG32F"}
)


class Canvas:
    """No texture is both read and written, so each slice is drawn on the back one, which then becomes the front."""

    def __init__(self, device: Device, size: tuple[int, int], format: str) -> None:
        self.device, self.size, self.format = device, size, format
        self.front, self.has_front = Texture(device, size, format), False
        self._others: dict[str, Texture] = {}
        self._smaller: Canvas | None = None

    def shrunk(self, factor: float) -> "Canvas":
        """One with fewer pixels, or itself."""
        if (size := (math.ceil(self.size[0] / factor), math.ceil(self.size[1] / factor))) == self.size:
            return self
        if not self._smaller or self._smaller.size != size:
            self._smaller = Canvas(self.device, size, self.format)
        return self._smaller

    def other(self, name: str, format: str, size: tuple[int, int] | None = None) -> Texture:
        if name not in self._others:
            self._others[name] = Texture(self.device, size or self.size, format)
        return self._others[name]

    def clear(self) -> None:
        with drawing_to(self.front) as framebuffer:
            framebuffer.clear(color=(0, 0, 0, 0))

    def next_target(self) -> Texture:
        return self.other("back", self.format) if self.has_front else self.front

    def finish_slice(self) -> None:
        if self.has_front:
            self.front, self._others["back"] = self._others["back"], self.front
        self.has_front = True

    def horizons(self, solid: Walls, opaque: float) -> dict[str, Any]:
        """The values for CONSTANTS and SAMPLERS."""
        columns, rows = (-(-side // _SQUARE) for side in self.size)
        horizons = self.other("horizons", "RG32F", (columns, rows * _WINDOW_SIZES))
        hides_some = self.has_front or solid.rectangle.area > 0
        if hides_some:
            horizon = self.other("horizon", "RG32F", (columns, rows))
            front = {"front": self.front, "has_front": int(self.has_front), "opaque": opaque}
            _HORIZON.dispatch(self.device, horizon.length, horizon=horizon, **front, **solid.uniforms())
            _WIDEN.dispatch(self.device, horizons.length, horizon=horizon, horizons=horizons)
        return {"horizons": horizons, "has_horizons": int(hides_some)}
