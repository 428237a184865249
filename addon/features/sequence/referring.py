"""Makes a capture refer to files on disk, reads them anew, and takes their splats into the .blend."""

import secrets
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np

from ... import formats
from ...core.capture import Capture
from ...core.splats import Splats
from ...core.transforms import moved, thinned
from ...data import attributes, datablock, disk, extras
from ...data.datablock import SplatDataError
from ...data.extension import session
from .numbering import Numbering, numbering_of

_STAND_IN_POINTS = 1000
_UNIT_CLIP_FRAMES = 50  # over which Spacetime Gaussians' time runs from 0 to 1
_MOST_MOMENTS = 1_000_000
_NAME_OTHERS = (".json", ".gltf", ".lcc", ".lcc2", ".usd", ".usda", ".usdc")


def stand_in(positions: np.ndarray) -> Splats:
    """A few blank points with the same bounds. Blender moves them as it would the splats."""
    outermost = [row for axis in positions.T for row in (axis.argmin(), axis.argmax())]
    rows = np.union1d(thinned(np.arange(len(positions)), _STAND_IN_POINTS), outermost)
    blank = Splats.zeros(len(rows), 0)
    blank.position[:], blank.rotation[:, 0] = positions[rows], 1
    return blank


def _new_holder(name: str, path: Path) -> bpy.types.Image:
    """Blender remaps, finds and packs only the paths of its own data blocks. An image is read only once it is shown."""
    holder = bpy.data.images.new(f".{name}", 1, 1)  # the dot keeps it out of menus
    holder.source, holder.filepath_raw = "FILE", str(path)
    if bpy.data.filepath and bpy.context.preferences.filepaths.use_relative_paths:
        with suppress(ValueError):  # on another drive
            holder.filepath_raw = bpy.path.relpath(str(path))
    return holder


def _frames_of(capture: Capture, scene: bpy.types.Scene) -> int:
    """Of a 4D capture. A time that does not run from 0 to 1 is taken for seconds."""
    assert capture.clip
    first, last = capture.clip.span
    frames = _UNIT_CLIP_FRAMES if (first, last) == (0, 1) else (last - first) * scene.render.fps / scene.render.fps_base
    return round(min(max(frames, 2), _MOST_MOMENTS))


def refer(mesh: bpy.types.Mesh, numbering: Numbering, capture: Capture, scene: bpy.types.Scene) -> None:
    """The mesh holds a `stand_in` for the capture, which was read from the numbering's path."""
    stored, path = mesh.splat_layout.disk, numbering.path
    attributes.write(mesh, datablock.STAND_IN, "BOOLEAN", np.ones(len(mesh.vertices), bool))
    stored.points, stored.count, stored.degree = len(mesh.vertices), len(capture.splats), capture.splats.degree
    stored.slot, stored.numbers = numbering.slot, " ".join(numbering.numbers)
    stored.moments = _frames_of(capture, scene) if capture.clip else 0
    stored.first_time, stored.last_time = capture.clip.span if capture.clip else (0, 0)
    holder = stored.holder = stored.holder or _new_holder(mesh.name, path)
    # Pack Resources says that it skips a sequence. Of anything else it would pack the one file, and seem to be done.
    is_whole = not (numbering.numbers or path.is_dir() or path.suffix.lower() in _NAME_OTHERS)
    if holder.source != (source := "FILE" if is_whole else "SEQUENCE") and not holder.library:
        holder.source = source
    mesh.update()


def pack(mesh: bpy.types.Mesh) -> bool:
    """False where Blender cannot, as for a file of more than 2 GB."""
    holder = mesh.splat_layout.disk.holder
    with suppress(RuntimeError):
        if holder.source == "FILE":
            holder.pack()
    return holder.packed_file is not None


def summary_of(mesh: bpy.types.Mesh) -> str:
    stored, length = mesh.splat_layout.disk, disk.length_of(mesh)
    if stored.moments:
        return f"a 4D capture of {length:,} frames"
    return f"{length:,} frames, one of them with {stored.count:,} splats" if length > 1 else f"{stored.count:,} splats"


def _check_replaceable(obj: bpy.types.Object) -> None:
    datablock.check_local(obj)
    if obj.data.shape_keys:
        raise SplatDataError("it has shape keys, so remove those first")


def _replace_points(mesh: bpy.types.Mesh, splats: Splats) -> None:
    mesh.clear_geometry()
    datablock.write(mesh, splats)
    mesh.splat_layout.is_new = True
    session().drawing.frames.clear()


def reload(context: bpy.types.Context, obj: bpy.types.Object) -> list[str]:
    """Also looks for a sequence's files anew. Returns notes."""
    _check_replaceable(obj)
    mesh, stored, path = obj.data, obj.data.splat_layout.disk, disk.path_of(obj.data)
    file = disk.file_at(mesh, path)._replace(reloaded=secrets.token_hex(4))  # a count could come again after an undo
    repacks = file.is_packed and path.is_file()  # as for an image
    try:
        numbering = numbering_of(path) if stored.is_sequence else Numbering.lone(path)
    except formats.SplatFileError as error:
        raise SplatDataError(str(error)) from None
    capture = session().disk_files.capture_in(file._replace(is_packed=False) if repacks else file)
    if not len(capture.splats):
        raise SplatDataError(f"its file {path} holds no splats")
    if repacks:
        stored.holder.reload()
    blank = stand_in(capture.splats.position)
    blank.position[:] = moved(
        blank.position, disk.excerpt_of(obj, context.evaluated_depsgraph_get()).matrix_for(capture)
    )
    _replace_points(mesh, blank)
    stored.reloaded, mesh.splat_layout.antialiased = file.reloaded, capture.antialiased
    extras.set_comments(mesh, capture.comments)
    refer(mesh, numbering, capture, context.scene)
    session().disk_files.offer(disk.file_at(mesh, path), capture)
    return numbering.notes


def embed(context: bpy.types.Context, obj: bpy.types.Object) -> int:
    """What it shows now, for all the users of its mesh. Returns how many splats that is."""
    _check_replaceable(obj)
    mesh, holder = obj.data, obj.data.splat_layout.disk.holder
    splats = session().disk_files.splats_of(disk.excerpt_of(obj, context.evaluated_depsgraph_get()), with_extras=True)
    if not len(splats):
        raise SplatDataError("it has no splats at this frame")
    _replace_points(mesh, splats)
    extras.write(mesh, splats.extras)
    mesh.splat_layout.disk.holder = None
    mesh.splat_layout.property_unset("disk")
    if holder and not holder.users:
        bpy.data.images.remove(holder)
    session().disk_files.forget_deleted(session().inventory.current())
    return len(splats)
