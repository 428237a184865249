"""Sums the light of many pictures, apart for the samples in which a pixel shows a mesh and for the others."""

from typing import Any, NamedTuple

import numpy as np

from ..device.programs import Program, drawing_to, raster_state
from ..device.state import Device
from ..device.textures import Texture
from .occluders import Occluders

_PROGRAM = Program(
    "exposure/exposure",
    constants={"times": "VEC2", "row_duration": "FLOAT", "ceiling": "FLOAT", "is_front": "INT"},
    samplers=dict.fromkeys(["picture", "meshes", "holdouts", "blocker"], "FLOAT_2D"),
    defines={"THROUGH_MESHES": 1e-3},
    outputs={"light": "VEC4", "shares": "VEC4"},
)


class Solids(NamedTuple):
    """The depth buffers of one sample, each of the whole picture."""

    meshes: Occluders | None = None
    holdouts: Occluders | None = None
    blocker: Occluders | None = None  # it hides the others from the engine


class Exposure:
    def __init__(self, device: Device, size: tuple[int, int], ceiling: float, row_duration: float = 1.0) -> None:
        """No colour counts for more than `ceiling`. A row is exposed for `row_duration` of the shutter."""
        self._device, self._constants = device, {"ceiling": ceiling, "row_duration": row_duration}
        self._nothing = Texture(device, (1, 1), "R32F", np.ones(1, np.float32))
        # The shares are those of the mesh, of the rest, of what no holdout takes of that, and of what passes there.
        self.front, self.behind, self.shares = (Texture(device, size, "RGBA32F") for _ in range(3))
        with drawing_to(self.front, self.behind, self.shares) as framebuffer:
            framebuffer.clear(color=(0, 0, 0, 0))

    def add(self, picture: Texture, solids: Solids, times: tuple[float, float], is_front: bool) -> None:
        """`picture` has the splats before the meshes if it `is_front`, and otherwise those before the holdouts."""
        values: dict[str, Any] = {"picture": picture, "times": times, "is_front": int(is_front), **self._constants}
        values |= {name: one.texture(self._device) if one else self._nothing for name, one in solids._asdict().items()}
        with drawing_to(self.front if is_front else self.behind, self.shares), raster_state("ADDITIVE_PREMULT"):
            _PROGRAM.draw(self._device, **values)
