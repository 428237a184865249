"""Adding crops, and deleting what they hide."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.steps import Steps, between
from ...data import datablock
from ...data.crops import is_crop
from ...data.rows import blank_rows, gather_rows, keep_rows
from ...scene.snapshot import snapshot_of
from . import deformed

SHAPES = {"BOX": "CUBE", "SPHERE": "SPHERE"}


def add(obj: bpy.types.Object, matrix: np.ndarray, shape: str, invert: bool) -> bpy.types.Object:
    """`matrix` takes the -1..1 cube or the unit sphere to world space."""
    bpy.context.view_layer.update()
    crop = bpy.data.objects.new(f"{obj.name} Crop", None)
    crop.empty_display_type, crop.empty_display_size = SHAPES[shape], 1  # type: ignore[assignment]
    crop.splat_layout.crop = "OUTSIDE" if invert else "INSIDE"
    crop.parent, crop.matrix_basis = obj, Matrix(matrix)
    # The basis cannot hold a shear, so the parent inverse takes what is left.
    rest = Matrix(matrix) @ crop.matrix_basis.inverted_safe()
    crop.matrix_parent_inverse = obj.matrix_world.inverted_safe() @ rest
    for collection in obj.users_collection:
        (bpy.context.scene.collection if collection.library else collection).objects.link(crop)
    bpy.context.view_layer.update()
    return crop


def apply(context: bpy.types.Context, obj: bpy.types.Object) -> Steps[int]:
    """Deletes the cropped splats and the crops. Returns how many splats went."""
    datablock.check_editable(obj)
    shown = deformed.shown_positions(context, obj)
    keep = snapshot_of(context).appearance_of(obj).kept(shown)
    if not keep.any():
        raise datablock.SplatDataError("its crops keep no splats")
    needed = deformed.needed_rows(context, obj, keep, shown)
    gathered = yield from between(0.2, 0.8, gather_rows(obj.data, needed))
    if obj.data.users > 1:  # its linked duplicates have crops of their own
        obj.data = obj.data.copy()
    keep_rows(obj.data, needed, gathered)
    if (is_blank := ~keep[needed]).any():
        blank_rows(obj.data, is_blank)
    used = [crop for crop in obj.children if is_crop(crop) and crop.splat_layout.crop != "OFF"]
    for crop in used:
        for child in crop.children:  # it stays where it is
            child.parent, child.matrix_parent_inverse = obj, crop.matrix_local @ child.matrix_parent_inverse
    bpy.data.batch_remove(used)
    return int(np.count_nonzero(~keep))
