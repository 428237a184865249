"""Times selecting and painting, and each step of a brush against a frame."""

import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Any

import bpy
import numpy as np

from addon.core.capture import Capture

from .measure import ms
from .scenes import SCENES
from .viewport import Viewport, extension, seconds

_RADIUS, _STEPS, _STRIDE = 25, 6, 60  # pixels, but for the steps


def _stroke(name: str, viewport: Viewport, sight: Callable[[], Any], stroke_on: Callable) -> dict:
    """Across the middle of the view. Each step ends with the frame that shows it, and is set against a still one."""
    counts, draw = viewport.drawing.device.counts, partial(viewport.draw_ours, 0, moving=True)
    start = time.perf_counter()
    trail = extension("features.select.strokes").Trail(sight())
    stroke, pressed = stroke_on(trail.sight), time.perf_counter() - start
    draw()
    before, times, touched = counts.copy(), [], 0
    for ends in pairwise(
        np.divide(viewport.scene.size, 2) + np.outer(np.arange(_STEPS + 1) - _STEPS / 2, (_STRIDE, 0))
    ):
        frame = seconds(partial(viewport.draw_ours, 1))  # in turns, so that a busy machine slows both
        start = time.perf_counter()
        seen, shares = trail.touched(*ends, _RADIUS)
        stroke.dab(seen.rows, shares)
        draw()
        times.append((time.perf_counter() - start) / frame)
        touched += len(shares)
    work = counts - before
    return {
        f"{name}: a step with its redraw, median and longest": f"{median(times):.2f}, {max(times):.2f} frames",
        f"{name}: splats touched, uploaded": f"{touched:,}, {work['uploaded splats'] + work['uploaded marks']:,}",
        f"{name}: press, release": f"{ms(pressed)}, {ms(seconds(stroke.finish))}",
    }


def _column(name: str) -> dict[str, str]:
    scene, splats = SCENES[name]()
    viewport, api, painting = Viewport(scene), extension("api"), extension("features.paint.painting")
    obj = extension("features.files.importing").add_capture(bpy.context, name, Capture(splats, up=(0, 0, 1)))
    del splats
    bpy.context.view_layer.objects.active = obj
    viewport.draw_ours(0, moving=True)
    frame = min(seconds(partial(viewport.draw_ours, each)) for each in (1, 0))
    sight = partial(extension("features.select.sight").Sight, bpy.context, obj, viewport.camera(0), None, False)
    column = {"Editing": scene.name, "A still frame": ms(frame), "The index, at first use": ms(seconds(sight))}
    for label, share in (("all", 1), ("a ninth", 3)):
        region, (width, height) = np.zeros(scene.size[::-1], bool), np.divide(scene.size, 2 * share).astype(int)
        region[len(region) // 2 - height :][: 2 * height, scene.size[0] // 2 - width :][:, : 2 * width] = True
        box = partial(api.under, obj, scene.view(0), scene.projection, region)
        column[f"A box over {label} of the view"] = ms(seconds(box))
    column["Storing that selection"] = ms(seconds(partial(api.select, obj, box())))
    column["Growing it"] = ms(seconds(bpy.ops.object.splats_select_more))  # type: ignore[attr-defined]
    selecting = partial(extension("features.select.strokes").SelectingStroke, mode="ADD")
    paint = partial(painting.PaintStroke, paint=painting.Paint("radiance:dc", np.ones(3), 1.0, 0.5))
    api.select(obj, np.arange(len(obj.data.vertices)) == 0)
    for label, stroke_on in (("Brush", selecting), ("Paint", paint)):
        column |= _stroke(label, viewport, sight, stroke_on)
    return column


def measure() -> list[dict[str, str]]:
    return [_column(name) for name in ("1M", "6M")]
