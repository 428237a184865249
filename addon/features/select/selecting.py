"""Selections that look at the whole capture. Each is a mask of the stored rows, among those that show."""

import bpy
import numpy as np

from ...core.splats import Splats
from ...core.steps import Steps
from ...data import datablock, selection
from ...scene.snapshot import snapshot_of
from . import likeness, neighbours, pieces
from .parts import selectable

_NEARLY_ALL = 0.75


def shown_rows(context: bpy.types.Context, obj: bpy.types.Object) -> np.ndarray:
    selection.check_markable(obj)
    viewport = context.space_data if isinstance(context.space_data, bpy.types.SpaceView3D) else None
    return selectable(snapshot_of(context), obj, viewport)


def _shown(context: bpy.types.Context, obj: bpy.types.Object) -> tuple[np.ndarray, Splats]:
    is_shown, splats = shown_rows(context, obj), datablock.read_object(obj, most_bands=0)
    is_shown &= splats.finite_rows()
    return is_shown, splats if is_shown.all() else splats[is_shown]


def _spread(is_shown: np.ndarray, mask: np.ndarray) -> np.ndarray:
    whole = np.zeros_like(is_shown)
    whole[is_shown] = mask
    return whole


def _samples(obj: bpy.types.Object, is_shown: np.ndarray) -> np.ndarray:
    if not (samples := selection.selection_of(obj)[is_shown]).any():
        raise datablock.SplatDataError("no splats are selected")
    return samples


def stepped(context: bpy.types.Context, obj: bpy.types.Object, grows: bool) -> Steps[np.ndarray]:
    is_shown, splats = _shown(context, obj)
    return _spread(is_shown, (yield from neighbours.stepped(splats, _samples(obj, is_shown), grows)))


def piece_at(context: bpy.types.Context, obj: bpy.types.Object, row: int, lifts_off: bool) -> Steps[np.ndarray]:
    is_shown, splats = _shown(context, obj)
    if not is_shown[row]:
        return np.zeros_like(is_shown)
    piece = yield from pieces.piece_of(splats, int(np.count_nonzero(is_shown[:row])), lifts_off)
    if lifts_off and piece.mean() > _NEARLY_ALL:
        raise datablock.SplatDataError(
            "this is joined to nearly all of the capture, so use Box or Brush, or switch off Stop at Surfaces"
        )
    return _spread(is_shown, piece)


def of_like_colour(context: bpy.types.Context, obj: bpy.types.Object, tolerance: float) -> np.ndarray:
    is_shown, splats = _shown(context, obj)
    return _spread(is_shown, likeness.of_like_colour(splats, _samples(obj, is_shown), tolerance))


def sizes_of(obj: bpy.types.Object) -> np.ndarray:
    """Each splat's largest deviation, in the scene's units."""
    x, y, z = np.abs(datablock.stored_column(obj, "scale")).T
    return np.maximum(np.maximum(x, y), z) * np.float32(np.abs(obj.matrix_world.to_scale()).mean())
