"""Measures one scene."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import bpy
import numpy as np
import psutil

from addon import formats
from addon.core.capture import Capture
from addon.core.splats import Splats, blocks
from support import reference

from . import counts, shadows
from .scenes import Scene
from .viewport import Viewport, extension, seconds

_PATCH = 24  # pixels a side
_MOST_COUNTED = 25_000_000  # splats; more take too much memory at degree 3
STAGES = "Blender", "depth", "choose", "project", "sort", "draw", "composite"


def _patches(count: int, size: tuple[int, int]) -> np.ndarray:
    """The reference renderer is too slow for every pixel, so it draws an even spread of patches."""
    spacing = _PATCH * max(round(3 * (count / 1e6) ** 0.25 * size[1] / 1080), 1)
    rows, columns = (np.arange(side) % spacing < _PATCH for side in size[::-1])
    return rows[:, None] & columns


def _reference(splats: Splats, scene: Scene, where: np.ndarray) -> np.ndarray:
    parts = [reference.Placed(splats[rows], np.eye(4)) for rows in blocks(len(splats), 200_000)]
    return reference.render(parts, scene.view(0), scene.projection, scene.size, where=where)


def _resident() -> float:
    return psutil.Process().memory_info().rss / 1e6


def _remove_splats() -> None:
    for obj in [obj for obj in bpy.data.objects if obj.name != "Cube"]:
        bpy.data.batch_remove([obj, obj.data])
    bpy.context.view_layer.update()


def _best_import(importer: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        _remove_splats()
        times.append(seconds(importer))
    return min(times)


def frame_time(draw: Callable[[int], None], frames: int) -> float:
    return median(seconds(partial(draw, frame)) for frame in range(1, frames + 1))


def ms(time: float) -> str:
    return f"{1000 * time:,.0f} ms"


def measure(make: Callable[[], tuple[Scene, Splats]], folder: Path, frames: int, native: bool) -> dict[str, str]:
    scene, splats = make()
    path, count, where = folder / "scene.ply", len(splats), _patches(len(splats), scene.size)
    formats.write(path, Capture(splats, up=(0, 0, 1)))
    expected = _reference(splats, scene, where)
    row = {"Scene": scene.name, "Splats": f"{count:,}, degree {splats.degree}"}
    viewport, repeats = Viewport(scene), 5 if count < 2e6 else 2
    counted = counts.of(splats, viewport) if count <= _MOST_COUNTED else {}
    del splats
    viewport.draw_blender(0)

    def score(picture: np.ndarray) -> str:
        return f"{reference.psnr(picture, expected, where):.1f} dB"

    theirs = None
    if native:
        before = _resident()
        row["Native: import"] = ms(_best_import(lambda: bpy.ops.wm.ply_import(filepath=str(path)), repeats))
        row["Native: first picture"] = ms(seconds(lambda: viewport.draw_blender(0)))
        theirs = frame_time(viewport.draw_blender, frames)
        row["Native: frame"] = ms(theirs)
        row["Native: memory"] = f"{_resident() - before:,.0f} MB"
        row["Native: PSNR"] = score(viewport.bare_blender_picture(0))
        _remove_splats()
        viewport.draw_blender(0)

    before = _resident()
    row["Import"] = ms(_best_import(lambda: bpy.ops.import_scene.splats(filepath=str(path)), repeats))  # type: ignore[attr-defined]
    row["First picture"] = ms(seconds(lambda: viewport.draw_ours(0)))
    row["Memory"] = f"{_resident() - before:,.0f} MB"
    row["Levels"] = ms(viewport.stages(lambda: viewport.draw_ours(0, moving=True)).get("merge", 0))
    for raster, moving in product(("AUTO", "OTHER"), (False, True)):
        if raster == "OTHER":
            raster = "QUADS" if row["Rasteriser"] == "tiles" else "TILES"
        name = ("Moving" if moving else "Still") + ("" if raster == "AUTO" else f", {raster.lower()}")
        draw = partial(viewport.draw_ours, sort="GPU", raster=raster, moving=moving)
        draw(0)
        ours = frame_time(draw, frames)
        before_work = viewport.drawing.device.counts.copy()
        stages = viewport.stages(partial(draw, 0))
        work = viewport.drawing.device.counts - before_work
        picture = extension("api").render(scene.view(0), scene.projection, scene.size, **draw.keywords)
        row[name] = ms(ours) + (f", {theirs / ours:.1f}x" if theirs else "") + f", {score(picture)}"
        row[f"{name}: stages"] = " / ".join(f"{1000 * stages.get(stage, 0):.0f}" for stage in STAGES)
        if raster == "AUTO" and not moving:
            row["Rasteriser"] = "tiles" if work["tiles"] else "quads"
        if raster == "AUTO" and moving:
            row["Moving: projected"] = f"{work['projected splats'] / 1e6:.2f}M"
            row["Moving: waits, pixels read"] = f"{work['wait']}, {work['depth pixels'] + work['overlay pixels']:,}"
    row["GPU memory"] = f"{viewport.drawing.device.bytes_held() / 1e6:,.0f} MB"
    row |= shadows.measure(viewport, frames)
    _remove_splats()
    return row | counted
