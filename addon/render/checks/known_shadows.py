"""A tiny scene whose shadows are known: a plate over a shelf of splats, with a floor below them, seen from above."""

from dataclasses import replace

import numpy as np

from ...core.appearance import GAMMA, Appearance
from ...core.splats import Splats
from ..device.state import Device
from ..inputs import Camera, Group, copies_of
from ..passes.occluders import Rectangle
from ..renderer import Frame, Renderer
from ..shadows.bodies import Body
from ..shadows.casts import contact_of, shadow_of
from ..shadows.lamps import AMBIENT, DARKEST, Lamp
from ..shadows.shading import Shadows
from ..store.upload import Upload
from ..triangles import Triangles

_SIZE = 120, 36  # a unit is a pixel
_CAMERA = Camera(np.eye(4), np.array([[2 / 120, 0, 0, -1], [0, 2 / 36, 0, 0], [0, 0, -0.01, 0], [0, 0, 0, 1]]), _SIZE)
_SUN = Lamp(True, (0, 0, 0), (0.8, 0, -0.6), (0, 1, 0), power=2.0, softness=0.02)
_BOUNDS = np.array([(0, -18, -45), (120, 18, 0)])


def _splats() -> Splats:
    """The shelf ends at x = 72."""
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(0, 124, 3), np.arange(-21, 22, 3)))
    splats = Splats.zeros(len(x), 0)
    splats.position[:] = np.column_stack([x, y, np.where(x < 72, 0, -45)])
    splats.scale[:], splats.rotation[:, 0], splats.opacity[:] = (2.5, 2.5, 0.01), 1, 1
    return splats


def _plate(x: float, height: float) -> Body:
    corners = np.array([(x + side, y, height) for side in (-6, 6) for y in (-6, 6)], np.float32)
    shape = Triangles(corners, np.array([(0, 1, 2), (2, 1, 3)]))
    return Body(((shape, 1),), np.eye(4)[None], shape.box[None], np.array([(0, 12, 12)]), 1)


def is_right(device: Device) -> bool:
    """The high plate's shadow falls at x = 50, and would go on to the floor at 110. The low one darkens x = 12."""
    group = Group(Upload(device, _splats()), copies_of(np.eye(4)[None], Appearance()), Appearance().crops)
    plain, renderer = Frame([group], _CAMERA, None, "AUTO"), Renderer(device)
    casts = [cast for cast in (shadow_of(_plate(30, 15), _SUN, _BOUNDS), contact_of(_plate(12, 0.5))) if cast]
    shadows = Shadows([_SUN], casts, dict.fromkeys(range(len(casts)), Rectangle(0, 0, *_SIZE)))
    lit, shaded = (
        renderer.render(frame).read()[_SIZE[1] // 2, :, 0] for frame in (plain, replace(plain, shadows=shadows))
    )
    expected = np.array([1 - DARKEST, 1 - DARKEST * _SUN.power / (_SUN.power + AMBIENT)]) ** (1 / GAMMA)
    is_untouched = all(np.array_equal(lit[part], shaded[part]) for part in (slice(37, 40), slice(60, None)))
    return is_untouched and np.allclose((shaded / lit)[[12, 50]], expected, atol=0.02)
