"""Times the frames of a sequence against the same splats as a still capture."""

from functools import partial
from pathlib import Path
from statistics import median

import bpy

from addon import formats
from addon.core.capture import Capture

from .measure import ms
from .scenes import SCENES
from .viewport import Viewport, seconds

_FILES = 3


def measure(folder: Path, frames: int) -> dict[str, str]:
    scene, splats = SCENES["1M"]()
    for number in range(_FILES):
        formats.write(folder / f"frame_{number}.ply", Capture(splats[number:], up=(0, 0, 1)))
    viewport, path = Viewport(scene), str(folder / "frame_0.ply")
    objects = {}
    for plays in (False, True):
        bpy.ops.import_scene.splats(filepath=path, sequence=plays)  # type: ignore[attr-defined]
        objects[plays] = bpy.data.objects[bpy.context.view_layer.objects.active.name]
    objects[True].splat_layout.loop = True

    def play(frame: int, moving: bool) -> None:
        bpy.context.scene.frame_set(frame)
        viewport.draw_ours(frame, sort="GPU", moving=moving)

    def time_of(plays: bool, frame: int, moving: bool) -> float:
        for kind, obj in objects.items():
            obj.hide_set(kind != plays)
        bpy.context.view_layer.update()
        return seconds(partial(play, frame, moving))

    time_of(False, 0, moving=True)
    uncached = median(time_of(True, frame, moving=False) for frame in range(_FILES))
    column = {"Sequence": f"{_FILES} PLY files of {len(splats):,} splats", "A frame from disk": ms(uncached)}
    for frame in range(_FILES):
        time_of(True, frame, moving=True)  # which builds its levels
    for name, moving in (("exact", False), ("simplified", True)):
        # In turns, so that a busy machine slows both.
        pairs = [[time_of(plays, frame, moving) for plays in objects] for frame in range(_FILES * frames)]
        still, cached = map(median, zip(*pairs, strict=True))
        column[f"A still capture, a cached frame: {name}"] = f"{ms(still)}, {ms(cached)}, {cached / still:.2f}x"
    return column
