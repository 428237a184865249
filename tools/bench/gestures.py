"""Times what the extension adds to Blender's own gestures, in frames of the same scene."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import bpy
import numpy as np

from addon import formats
from addon.core.capture import Capture
from addon.core.splats import Splats

from .measure import frame_time, ms
from .scenes import Scene
from .viewport import Viewport, extension, seconds


def measure(make: Callable[[], tuple[Scene, Splats]], folder: Path, frames: int) -> dict[str, str]:
    scene, splats = make()
    formats.write(folder / "scene.ply", Capture(splats, up=(0, 0, 1)))
    del splats
    viewport = Viewport(scene)
    bpy.ops.import_scene.splats(filepath=str(folder / "scene.ply"))  # type: ignore[attr-defined]
    shares = product((0.5, 0.35, 0.65), (0.4, 0.3, 0.5))
    pixels = [tuple(np.multiply(share, scene.size).astype(int)) for share in shares]

    def probe() -> Any:
        return extension("features.gestures.view_probe").probe_of(bpy.context, camera=viewport.camera(0))

    def point(pixel: tuple) -> None:
        probe().point_at(pixel)

    def plane(pixel: tuple) -> None:
        if (found := (one := probe()).point_at(pixel)) is not None:
            one.normal_at(pixel, found)

    def first_uses(when: str) -> dict[str, float]:
        viewport.draw_ours(0)
        return {f"{name}, first after {when}": seconds(partial(work, pixels[0])) for name, work in kinds.items()}

    kinds = {"A point": point, "A point and its normal": plane}
    times = first_uses("the import")
    hits = [pixel for pixel in pixels if probe().point_at(pixel) is not None]
    times |= {name: median(seconds(partial(work, pixel)) for pixel in hits) for name, work in kinds.items()}
    times["The whole view"] = seconds(lambda: probe().tiles())
    mesh: Any = bpy.data.objects["scene"].data
    mesh.vertices[0].co.z += 0.01
    times |= first_uses("an edit")
    still, moving = (frame_time(partial(viewport.draw_ours, sort="GPU", moving=each), frames) for each in (False, True))
    row = {"Scene": scene.name, "A still frame, a moving one": f"{ms(still)}, {ms(moving)}"}
    return row | {name: f"{ms(time)}: {time / still:.2f}, {time / moving:.2f}" for name, time in sorted(times.items())}
