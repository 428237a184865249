"""Crops: empties that are children of a splat object."""

from collections.abc import Sequence, Set

import bpy
import numpy as np

from ..core.appearance import CROP
from . import animation

_NOWHERE = np.column_stack([np.zeros((4, 3)), [2, 2, 2, 1]])  # takes every point outside the shape


def is_crop(obj: bpy.types.Object) -> bool:
    """Also one that is switched off, so that it stays listed."""
    is_marked = obj.type == "EMPTY" and obj.is_property_set("splat_layout") and obj.splat_layout.is_property_set("crop")
    return is_marked and obj.parent is not None and obj.users > 0


def listed(capture: bpy.types.Object) -> list[bpy.types.Object]:
    """The crops that it refers to. Those of a fresh duplicate or an override are another object's children."""
    return (
        [link.crop for link in capture.splat_layout.crops if link.crop]
        if capture.is_property_set("splat_layout")
        else []
    )


def all_collections() -> list[bpy.types.Collection]:
    return [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]


def discard(crops: Set[bpy.types.Object]) -> None:
    """Without freeing them, which is not safe in a handler. Their children stay where they are."""
    if not crops:
        return
    # One search for all, since `children` and `users_collection` each go through the whole file.
    for child in [obj for obj in bpy.data.objects if obj.parent in crops]:
        place, child.parent = child.matrix_world.copy(), None
        child.matrix_world = place
    for crop in crops:
        crop.parent = None
    for collection in all_collections():
        for crop in [obj for obj in collection.objects if obj in crops]:
            collection.objects.unlink(crop)


def is_animated(crop: bpy.types.Object) -> bool:
    """By keyframes, drivers or constraints."""
    return bool(crop.animation_data or crop.constraints)


def state_of(crop: bpy.types.Object) -> tuple:
    """All that decides what it keeps, unless it is animated."""
    place = crop.matrix_parent_inverse @ crop.matrix_basis
    return place, crop.empty_display_size, crop.empty_display_type, crop.splat_layout.crop, len(crop.constraints)


def _to_unit(crop: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    """From the parent's space."""
    crop = crop.evaluated_get(depsgraph)
    is_stale = not crop.is_evaluated or (crop.hide_render if depsgraph.mode == "RENDER" else crop.hide_viewport)
    basis = animation.keyed_basis(crop, depsgraph.scene_eval.frame_float) if is_stale else crop.matrix_basis
    # `matrix_local` rests on `matrix_world`, which goes stale while the crop is disabled in viewports.
    local = crop.matrix_local if crop.constraints else crop.matrix_parent_inverse @ basis
    shape = np.array(local, float) @ np.diag([*[crop.empty_display_size] * 3, 1])
    return np.linalg.inv(shape) if abs(np.linalg.det(shape)) > 1e-36 else _NOWHERE


def rows_of(crops: Sequence[bpy.types.Object], depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    """Of CROP, in their parent's space."""
    rows = [
        (_to_unit(crop, depsgraph)[:3], crop.empty_display_type == "SPHERE", keeps == "INSIDE")
        for crop in crops
        if (keeps := crop.evaluated_get(depsgraph).splat_layout.crop) != "OFF"
    ]
    return np.array(rows, CROP)
