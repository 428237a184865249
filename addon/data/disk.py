"""Captures whose splats stay on disk: which file, and which moment of it, one shows. See docs/data-block.md."""

import os
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np

from ..core.capture import Capture
from ..core.playback import Playback, renumbered
from ..core.transforms import upright
from . import survey


class File(NamedTuple):
    """Equal files have equal content."""

    path: Path
    level: int
    holder: int  # the session_uid of the data block that has its path, and its bytes if it is packed
    is_packed: bool
    stamp: tuple[int, int] | None  # None while it is missing
    reloaded: str


class Excerpt(NamedTuple):
    """What a capture on disk shows at one time. Equal excerpts mean equal splats."""

    file: File
    time: float | None  # in a 4D capture
    up: tuple[float, ...]  # of the file that was imported
    offset: tuple[float, ...]  # the survey position of the object's origin, in the file's axes
    applied: tuple[float, ...]
    is_frame: bool  # one of several

    def matrix_for(self, capture: Capture) -> np.ndarray:
        """To the object's space. Each frame may state an up axis of its own, and is recentred by itself."""
        matrix = np.eye(4)
        if not np.allclose(capture.up, self.up):
            matrix[:3, :3] = upright(np.array(self.up)).T @ upright(capture.up)
        matrix[:3, 3] = matrix[:3, :3] @ capture.offset - self.offset
        return np.reshape(self.applied, (4, 4)) @ matrix


def length_of(mesh: bpy.types.Mesh) -> int:
    """In its own frames: 1 unless it plays."""
    stored = mesh.splat_layout.disk
    return (stored.numbers.count(" ") + 1) * max(stored.moments, 1)


def path_of(mesh: bpy.types.Mesh) -> Path:
    """Of a sequence, that of any one frame. Where its holder has been deleted, the one that it was imported from."""
    holder = mesh.splat_layout.disk.holder
    path = bpy.path.abspath(holder.filepath_raw, library=holder.library) if holder else mesh.splat_layout.source
    return Path(os.path.normpath(bpy.path.native_pathsep(path)))


def paths_of(mesh: bpy.types.Mesh) -> list[Path]:
    stored, path = mesh.splat_layout.disk, path_of(mesh)
    return [renumbered(path, stored.slot, digits) for digits in stored.numbers.split()] or [path]


def file_at(mesh: bpy.types.Mesh, path: Path) -> File:
    stored, holder = mesh.splat_layout.disk, mesh.splat_layout.disk.holder
    packed = holder.packed_file if holder and not stored.numbers else None
    stamp = (packed.size, packed.as_pointer()) if packed else _stamp_of(path)
    return File(path, stored.level, (holder or mesh).session_uid, bool(packed), stamp, stored.reloaded)


def _stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def excerpt_of(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Excerpt:
    """At the depsgraph's time, which in a render may be a subframe."""
    mesh, settings = obj.original.data, obj.evaluated_get(depsgraph).splat_layout
    stored, length, frame = mesh.splat_layout.disk, length_of(mesh), depsgraph.scene_eval.frame_current_final
    playback, path, time = Playback(settings.frame_start, settings.speed, settings.loop), path_of(mesh), None
    if stored.moments:
        index, moment = divmod(playback.place(frame, length) % length, stored.moments)
        time = stored.first_time + (stored.last_time - stored.first_time) * moment / stored.moments
    else:
        index = playback.whole_place(frame, length)
    if stored.numbers:
        path = renumbered(path, stored.slot, stored.numbers.split()[int(index)])
    space = stored.up[:], tuple(survey.offset_of(mesh)), mesh.splat_layout.applied[:]
    return Excerpt(file_at(mesh, path), time, *space, is_frame=length > 1)
