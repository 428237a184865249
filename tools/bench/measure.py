"""Measures one scene."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import bpy
import numpy as np
import psutil

from addon import formats
from addon.core.capture import Capture
from addon.core.splats import Splats, blocks
from support import reference

from .scenes import SIZE, Scene
from .viewport import Viewport, extension, seconds

_PATCH = 24  # pixels a side


def _patches(count: int) -> np.ndarray:
    """The reference renderer is too slow for every pixel, so it draws an even spread of patches."""
    spacing = _PATCH * max(round(3 * (count / 1e6) ** 0.25), 1)
    rows, columns = (np.arange(side) % spacing < _PATCH for side in SIZE[::-1])
    return rows[:, None] & columns


def _reference(splats: Splats, scene: Scene, where: np.ndarray) -> np.ndarray:
    parts = [reference.Placed(splats[rows], np.eye(4)) for rows in blocks(len(splats), 200_000)]
    return reference.render(parts, scene.view(0), scene.projection, SIZE, where=where)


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


def _frame_time(draw: Callable[[int], None], frames: int) -> float:
    return median(seconds(partial(draw, frame)) for frame in range(1, frames + 1))


def _ms(time: float) -> str:
    return f"{1000 * time:,.0f} ms"


def measure(make: Callable[[], tuple[Scene, Splats]], folder: Path, frames: int, native: bool) -> dict[str, str]:
    scene, splats = make()
    path, count, where = folder / "scene.ply", len(splats), _patches(len(splats))
    formats.write(path, Capture(splats, up=(0, 0, 1)))
    expected = _reference(splats, scene, where)
    row = {"Scene": scene.name, "Splats": f"{count:,}, degree {splats.degree}"}
    del splats
    viewport, repeats = Viewport(scene), 5 if count < 2e6 else 2
    viewport.draw_blender(0)

    def score(picture: np.ndarray) -> str:
        return f"{reference.psnr(picture, expected, where):.1f} dB"

    theirs = None
    if native:
        before = _resident()
        row["Native: import"] = _ms(_best_import(lambda: bpy.ops.wm.ply_import(filepath=str(path)), repeats))
        row["Native: first picture"] = _ms(seconds(lambda: viewport.draw_blender(0)))
        theirs = _frame_time(viewport.draw_blender, frames)
        row["Native: frame"] = _ms(theirs)
        row["Native: memory"] = f"{_resident() - before:,.0f} MB"
        row["Native: PSNR"] = score(viewport.bare_blender_picture(0))
        _remove_splats()
        viewport.draw_blender(0)

    before = _resident()
    row["Import"] = _ms(_best_import(lambda: bpy.ops.import_scene.splats(filepath=str(path)), repeats))  # type: ignore[attr-defined]
    row["First picture"] = _ms(seconds(lambda: viewport.draw_ours(0)))
    row["Memory"] = f"{_resident() - before:,.0f} MB"
    is_software = extension("render.routes").is_software_gpu()
    ways = {"Full": ("AUTO", False), "Moving": ("AUTO", True)} | (
        {"Quads": ("GPU", False), "Quads moving": ("GPU", True)} if is_software else {}
    )
    for name, (sort, moving) in ways.items():
        viewport.draw_ours(0, sort, moving)
        viewport.stopwatch.seconds.clear()
        ours = _frame_time(partial(viewport.draw_ours, sort=sort, moving=moving), frames)
        row[f"{name}: frame"] = _ms(ours) + (f", {theirs / ours:.1f}x" if theirs else "")
        row[f"{name}: {' / '.join(viewport.stopwatch.seconds)}"] = " / ".join(
            f"{1000 * median(t):.0f}" for t in viewport.stopwatch.seconds.values()
        )
        row[f"{name}: GPU memory"] = f"{viewport.drawing.device.bytes_held() / 1e6:,.0f} MB"
        row[f"{name}: PSNR"] = score(
            extension("api").render(scene.view(0), scene.projection, SIZE, sort=sort, moving=moving)
        )
    return row
