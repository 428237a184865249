"""Times the edits of selected splats, and measures what each uploads and adds to the undo history."""

import re
from functools import partial
from typing import Any

import bpy
import numpy as np

from addon.core.capture import Capture

from .scenes import SCENES
from .viewport import extension, seconds

_SELECTED = 20_000
_EDITS: dict[str, tuple[str, dict]] = {
    "Move": ("translate", {"offset": (0.1, 0, 0)}),
    "Scale": ("resize", {"scale": (1.1, 1.1, 1.1)}),
    "Rotate": ("rotate", {"angle": 0.5}),
    "Duplicate": ("duplicate", {"offset": (0, 0.1, 0)}),
    "Delete": ("delete", {}),
    "Extract as Prop": ("extract", {}),
}


def _upload() -> None:
    """What the next redraw must do before it can project any splat."""
    snapshot = extension("scene.snapshot").snapshot_of(bpy.context)
    for upload in extension("data.extension").session().drawing.uploads.of(snapshot, snapshot.shown_in(None))[0]:
        upload.load(1)


def _blenders_memory() -> float:
    """In MB. The process's own would count what its allocator keeps in reserve."""
    bpy.context.preferences.view.show_statusbar_memory = True
    ((number, unit),) = re.findall(r"Memory: ([\d.]+) (.)iB", bpy.context.screen.statusbar_info())
    return float(number) * 1024 ** " KMG".index(unit) / 1e6


def _lifting(obj: bpy.types.Object) -> dict[str, str]:
    lifts: list[Any] = []
    lift = partial(extension("features.edit.lift").Lift, bpy.context, obj, copies=False, scales=False, slides=False)
    steps = lambda: lifts.append(lift()), lambda: setattr(bpy.context.object.location, "x", 1), lambda: lifts[0].close()
    start, step, cancel = (seconds(each) + seconds(_upload) for each in steps)
    return {"Starting a drag, a step of it, and Esc": f"{start:.2f} s, {1000 * step:.1f} ms, {cancel:.2f} s"}


def measure(name: str) -> dict[str, str]:
    bpy.ops.wm.read_homefile(use_empty=True)
    api, counts = extension("api"), extension("data.extension").session().drawing.device.counts
    obj = extension("features.files.importing").add_capture(bpy.context, name, Capture(SCENES[name]()[1]))

    def select_near(row: int) -> None:
        points = extension("data.datablock").stored_column(obj, "position")
        distances = np.linalg.norm(points - points[row], axis=1)
        api.select(obj, distances <= np.partition(distances, _SELECTED)[_SELECTED])
        extension("data.objects").select_only(bpy.context, [obj])
        _upload()
        bpy.ops.ed.undo_push()

    select_near(0)
    column = {"Edit": name} | _lifting(obj)
    for label, (operator, values) in _EDITS.items():
        if not bpy.ops.object.splats_delete.poll():  # type: ignore[attr-defined]
            select_near(1000)
        uploaded, memory = counts["uploaded splats"], _blenders_memory()
        edit = partial(getattr(bpy.ops.object, f"splats_{operator}"), **values)
        time = seconds(edit) + seconds(bpy.ops.ed.undo_push) + seconds(_upload)
        uploaded = counts["uploaded splats"] - uploaded
        column[label] = f"{time:.2f} s, {uploaded:,} splats, {_blenders_memory() - memory:,.0f} MB"
    return column | {"Undo": f"{seconds(bpy.ops.ed.undo) + seconds(_upload):.2f} s"}
