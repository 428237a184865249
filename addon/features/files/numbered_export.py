"""Exports an animated scene as numbered files."""

import re
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

import bpy

from ... import formats
from ...core.capture import USUAL_UP, Capture
from ...core.splats import Splats
from ...core.steps import Steps, between
from ...data.datablock import SplatDataError
from ...scene.snapshot import snapshot_of
from . import exporting


def path_at(path: Path, frame: int) -> Path:
    """As for a render, the number replaces the last run of #, or else is added. An index numbers its folder."""
    writer = formats.writer_for(path)
    name, ending = path.parent.name, ""
    if not writer.has_parts:
        name, ending = path.name[: -len(writer.ending)], path.name[-len(writer.ending) :]
    start, marks, end = re.split("(#+)(?!.*#)", name if "#" in name else f"{name}_####")
    numbered = f"{start}{frame:0{len(marks)}}{end}{ending}"
    return path.parent.parent / numbered / path.name if writer.has_parts else path.with_name(numbered)


def frames_of(scene: bpy.types.Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1, scene.frame_step)


def _nothing(path: Path) -> Capture:
    """Viewers refuse a file with no splats, and a hole in the numbers is a missing frame."""
    splats = Splats.zeros(1, 0)
    splats.rotation[:, 0], splats.scale[:] = 1, 1e-4
    return Capture(splats, formats.writer_for(path).up or USUAL_UP)


def export(
    scene: bpy.types.Scene, objects: Collection[bpy.types.Object], path: Path, bands: int, count: int
) -> Steps[tuple[str, list[str]]]:
    """As `exporting.export`, for each of the scene's frames. The files that are done stay if it stops."""
    empty, notes = list[Path](), dict[str, None]()
    paths = {frame: path_at(path, frame) for frame in frames_of(scene)}
    exporting.check_unread(snapshot_of(bpy.context), objects, paths.values())
    with ExitStack() as stack:
        stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        for index, (frame, target) in enumerate(paths.items()):
            scene.frame_set(frame)
            steps = exporting.export(snapshot_of(bpy.context), objects, target, bands, count)
            try:
                notes |= dict.fromkeys((yield from between(index / len(paths), (index + 1) / len(paths), steps))[1])
            except exporting.NothingShownError:
                empty.append(target)
                if len(empty) == len(paths):
                    raise
                yield (index + 1) / len(paths)
            except (formats.SplatFileError, SplatDataError) as error:
                raise SplatDataError(f"at frame {frame}, {error}") from None
    for target in empty:
        formats.write(target, _nothing(target))
    content = f"{len(paths):,} numbered file{'s' * (len(paths) > 1)}"
    return content + f", {len(empty):,} with nothing to show" * bool(empty), list(notes)
