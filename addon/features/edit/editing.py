"""Deletes, moves and copies the selected rows of a data block, as Edit Mode would: for all its users."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import bpy
import numpy as np

from ...core.motion.rest import checks_of
from ...core.splats import Splats
from ...core.transforms import bounding_box, is_identity, moved
from ...data import attributes, datablock, rows, selection
from ...data.datablock import SplatDataError
from ...data.extension import session
from ...data.objects import world_matrix
from ...render.device.programs import CompileError
from ...render.device.textures import GpuMemoryError
from ...render.routes import Part, works
from ...render.store.upload import Upload
from ...scene.placement import GeometryKey
from ...scene.snapshot import snapshot_of
from . import geometry

_ROUNDING = 1e-6  # of a column's largest value


def selected_rows(obj: bpy.types.Object) -> np.ndarray:
    bpy.context.view_layer.update()  # which settles the shapes
    if not len(found := np.flatnonzero(selection.selection_of(obj))):
        raise SplatDataError("none of its splats is selected")
    return found


def check_movable(obj: bpy.types.Object, copies: bool) -> None:
    datablock.check_editable(obj)
    if np.linalg.matrix_rank(world_matrix(obj)[:3, :3]) < 3:
        raise SplatDataError("it is scaled flat")
    if copies:
        rows.check_unbound(obj.data)


@contextmanager
def _editing(obj: bpy.types.Object, origins: np.ndarray, fresh: Splats) -> Iterator[None]:
    """For an edit that keeps the rest right itself, and whose outcome is known: see `Upload.edited`."""

    def edited(upload: Upload) -> Upload | None:
        with suppress(GpuMemoryError, CompileError):  # the next redraw deals with those
            if upload.stride == 1 and works(Part.PATCHING, drawing.renderer.broken):
                return upload.edited(origins, fresh)
        return None

    mesh, inventory, drawing = obj.data, session().inventory, session().drawing
    key = GeometryKey.of_mesh(mesh, inventory)
    yield
    mesh.splat_layout.is_new = True  # which spares it the settling
    mesh.update()
    bpy.context.view_layer.update()
    mesh.splat_layout.is_new = False  # Blender reports no object that is disabled
    if not key.is_current(inventory):
        drawing.uploads.carry_over(key, GeometryKey.of_mesh(mesh, inventory), edited)


def keep_only(obj: bpy.types.Object, keep: np.ndarray) -> None:
    with _editing(obj, np.flatnonzero(keep), Splats.empty(0, datablock.degree_of(obj.data))):
        rows.keep_rows(obj.data, keep)


def delete(obj: bpy.types.Object) -> int:
    """Returns how many splats went."""
    datablock.check_editable(obj)
    gone = selected_rows(obj)
    keep_only(obj, ~selection.selection_of(obj))
    return len(gone)


def pivot_among(points: np.ndarray, scene: bpy.types.Scene) -> np.ndarray:
    """By the scene's Transform Pivot Point."""
    if (kind := scene.tool_settings.transform_pivot_point) == "CURSOR":
        return np.array(scene.cursor.location)
    return (bounding_box(points) if kind == "BOUNDING_BOX_CENTER" else points).mean(axis=0)


def selected_points(obj: bpy.types.Object) -> np.ndarray:
    """In world space."""
    return geometry.finite(moved(datablock.read_rows(obj, "position", selected_rows(obj)), world_matrix(obj)))


def _named(splats: Splats) -> dict[str, np.ndarray]:
    return {name: values for name, _, values in datablock.columns(splats)} | splats.extras


def _carry(splats: Splats, matrix: np.ndarray, stretch: np.ndarray) -> dict[str, np.ndarray]:
    """In place. Returns the columns that change: a turn keeps the scales, and an even scale the rotations and SH."""
    columns = _named(splats)
    before = {} if is_identity(matrix[:3, :3]) else {name: values.copy() for name, values in columns.items()}
    geometry.carry(splats, matrix, stretch)
    changed = {"position": splats.position, datablock.REST_POSITION: splats.position}
    for name in before.keys() - changed.keys():
        if np.allclose(columns[name], before[name], 0, _ROUNDING * np.abs(before[name]).max()):
            columns[name][:] = before[name]
        else:
            changed[name] = columns[name]
    return changed | ({datablock.REST_CHECK: checks_of(splats)} if changed.keys() & {"rotation", "scale"} else {})


def transform(context: bpy.types.Context, obj: bpy.types.Object, motion: np.ndarray, copies: bool) -> int:
    """The selected splats or copies of them, by a world-space matrix. Returns how many of them crops now hide."""
    check_movable(obj, copies)
    mesh, chosen, world = obj.data, selected_rows(obj), world_matrix(obj)
    matrix, splats = np.linalg.solve(world, motion @ world), datablock.read_some(obj, chosen)
    appearance = snapshot_of(context).appearance_of(obj)
    with np.errstate(all="ignore"):
        was_finite, was_shown = splats.finite_rows(), appearance.kept(splats.position)
        changed = _carry(splats, matrix, datablock.stretch_of(mesh)) if np.isfinite(matrix).all() else {}
    if not changed or not splats.finite_rows()[was_finite].all():
        raise SplatDataError("these values would take the splats out of the range of numbers")
    origins = np.arange(len(mesh.vertices) + copies * len(chosen))
    targets = origins[len(mesh.vertices) :].copy() if copies else chosen
    origins[targets] = -1
    with _editing(obj, origins, splats):
        if copies:
            rows.append_copies(mesh, chosen)
            attributes.write(mesh, selection.SELECTED, "BOOLEAN", origins < 0)
        for name, values in changed.items():
            rows.write_rows(mesh, name, targets, values)
        rows.move_shape_keys(mesh, targets, lambda points: moved(points, matrix))
    return int(np.count_nonzero(was_shown & ~appearance.kept(splats.position)))
