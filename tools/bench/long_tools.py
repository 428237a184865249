"""Times the long tools, and the longest that each keeps Esc waiting."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from addon.core.capture import Capture
from addon.core.splats import Splats
from addon.core.steps import finish
from addon.core.transforms import bulk_box
from support.scenes import room

from .scenes import SCENES, MissingScanError
from .viewport import extension


def _varied_sizes() -> Splats:
    """A room whose splats span three orders of magnitude, and overlap hundreds of times."""
    splats, random = room(1000), np.random.default_rng(0)
    sizes = np.exp(random.normal(0, 1, (len(splats), 1)) + random.normal(0, 0.3, (len(splats), 3)))
    splats.scale[:] = 0.012 * sizes * (1, 1, 0.05)
    splats.position += random.normal(0, 0.003, splats.position.shape)
    splats.rotation += random.normal(0, 0.02, splats.rotation.shape)
    splats.opacity[:] = random.uniform(0.05, 0.99, len(splats))
    return splats


_CAPTURES: dict[str, Callable[[], Splats]] = {
    "6M outside": lambda: SCENES["6M"]()[1],
    "6M of varied sizes": _varied_sizes,
    "A real garden": lambda: SCENES["garden"]()[1],
}


def _exporting(obj: bpy.types.Object, path: Path) -> Generator:
    snapshot = extension("scene.snapshot").snapshot_of(bpy.context)
    yield from extension("features.files.exporting").export(snapshot, {obj}, path)


def _timed(steps: Generator) -> str:
    marks = [time.perf_counter()]
    ending = ", refused"
    with suppress(extension("data.datablock").SplatDataError):
        finish(steps, lambda _: marks.append(time.perf_counter()))
        ending = ""
    return f"{time.perf_counter() - marks[0]:.1f} s, {np.diff(marks).max(initial=0):.1f} s{ending}"


def _fitting_tools(splats: Splats, reference: bpy.types.Object) -> dict[str, str]:
    """On a second capture of the same size, with clicks that are 2% of its width off."""
    obj = extension("features.files.importing").add_capture(bpy.context, "Second", Capture(splats, up=(0, 0, 1)))
    low, high = bulk_box(splats.position)
    points = low + (high - low) * np.array([[0.2, 0.2, 0.3], [0.8, 0.3, 0.3], [0.5, 0.8, 0.3]])
    clicks = points, points + 0.02 * np.max(high - low) * np.eye(3)
    column = {
        "Align": _timed(extension("features.align.aligning").fitted(bpy.context, obj, reference, clicks)),
        "Match Colour": _timed(extension("features.colour.matching").match(bpy.context, obj, reference)),
    }
    bpy.data.batch_remove([obj, obj.data])
    return column


def _decimating(splats: Splats) -> str:
    obj = extension("features.files.importing").add_capture(bpy.context, "Fewer", Capture(splats, up=(0, 0, 1)))
    bpy.context.view_layer.update()
    timing = _timed(extension("features.decimate.decimating").decimate(bpy.context, obj, 0.25))
    bpy.data.batch_remove([obj, obj.data])
    return timing


def _column(name: str, splats: Splats, folder: Path) -> dict[str, str]:
    bpy.ops.wm.read_homefile(use_empty=True)
    obj = extension("features.files.importing").add_capture(bpy.context, name, Capture(splats, up=(0, 0, 1)))
    bpy.context.view_layer.objects.active = obj
    bpy.context.view_layer.update()
    limits = extension("features.clean.floaters").Limits()
    tools = {
        "Surface Mesh at 256": partial(extension("features.surface.surface_mesh").build, bpy.context, obj, 256),
        "Export to PLY": partial(_exporting, obj, folder / "export.ply"),
        "Export to SPZ": partial(_exporting, obj, folder / "export.spz"),
        "Export to SOG": partial(_exporting, obj, folder / "export.sog"),
        "Clean": partial(extension("features.clean.cleaning").clean, obj, limits),
    }
    column = {"Tool": name} | _fitting_tools(splats, obj) | {"Decimate to a quarter": _decimating(splats)}
    bpy.context.view_layer.objects.active = obj
    column |= {label: _timed(tool()) for label, tool in tools.items()}
    bpy.ops.object.splats_crop_add()  # type: ignore[attr-defined]
    return column | {"Apply Crop": _timed(extension("features.crop.cropping").apply(bpy.context, obj))}


def measure(folder: Path) -> list[dict[str, str]]:
    columns = []
    for name, make in _CAPTURES.items():
        with suppress(MissingScanError):
            columns.append(_column(name, make(), folder))
    return columns
