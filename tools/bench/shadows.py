"""Times frames with live shadows and without."""

from collections.abc import Callable
from functools import partial
from statistics import median

import bpy
import numpy as np

from .viewport import Viewport, extension, seconds

_LEAD = 2  # frames that fill what is kept
_PROP_SIZE = 0.15  # of its distance, which makes it about a fifth as high as the picture


def _stand_prop(viewport: Viewport) -> bpy.types.Object:
    """On the splats below the middle of the picture, under a soft sun."""
    camera = np.linalg.inv(viewport.scene.view(0))
    eye, sight = camera[:3, 3], -camera[:3, 2] - 0.4 * camera[:3, 1] / viewport.scene.projection[1, 1]
    hit = extension("api").ray_cast(eye, sight)
    place = np.array(hit[1] if hit else viewport.scene.prop)
    size = _PROP_SIZE * float(np.linalg.norm(place - eye))
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0, 1))
    bpy.context.object.data.angle = 0.2
    bpy.ops.mesh.primitive_monkey_add(size=size, location=place + np.array([0, 0, size / 2]))
    return bpy.context.object


def _ratio(viewport: Viewport, step: Callable[[int], int], frames: int, moving: bool) -> str:
    """`step` makes a frame's change, and gives the number of its view. Off and on take turns, each with its picture."""
    pictures, times = {False: None, True: None}, {False: list[float](), True: list[float]()}
    for turn, shadows in enumerate([False, True] * (frames + _LEAD)):
        viewport.picture, is_coarse = pictures[shadows], moving and turn > 1  # the view has rested before
        draw = partial(viewport.draw_ours, step(turn), "GPU", moving=is_coarse, shadows=shadows)
        times[shadows].append(seconds(draw))
        pictures[shadows] = viewport.picture
    off, on = (median(each[_LEAD:]) for each in times.values())
    return f"{1000 * on:,.0f} ms, {on / off:.2f}x"


def measure(viewport: Viewport, frames: int) -> dict[str, str]:
    prop = _stand_prop(viewport)
    start = prop.location.x

    def slide(frame: int) -> int:
        prop.location.x = start + 0.05 * frame * prop.dimensions.x
        return 0

    return {
        "Shadows: a prop moves": _ratio(viewport, slide, frames, moving=False),
        "Shadows: a prop moves, coarse": _ratio(viewport, slide, frames, moving=True),
        "Shadows: the view moves, coarse": _ratio(viewport, lambda turn: turn % 4, frames, moving=True),
    }
