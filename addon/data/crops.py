"""Crops: empties that are children of a splat object."""

from collections import defaultdict
from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ..core.crops import CROP, kept
from ..core.splats import MAX_DEGREE, Splats
from . import animation, datablock

SHAPES = {"BOX": "CUBE", "SPHERE": "SPHERE"}

_NOWHERE = np.column_stack([np.zeros((4, 3)), [2, 2, 2, 1]])  # takes every point outside the shape


def is_crop(obj: bpy.types.Object) -> bool:
    """Also one that is switched off, so that it stays listed."""
    is_marked = obj.type == "EMPTY" and obj.is_property_set("splat_layout") and obj.splat_layout.is_property_set("crop")
    return is_marked and obj.parent is not None and obj.users > 0


def _to_unit(crop: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    """From the parent's space."""
    crop = crop.evaluated_get(depsgraph)
    is_stale = not crop.is_evaluated or (crop.hide_render if depsgraph.mode == "RENDER" else crop.hide_viewport)
    basis = animation.keyed_basis(crop, depsgraph.scene_eval.frame_float) if is_stale else crop.matrix_basis
    # `matrix_local` rests on `matrix_world`, which goes stale while the crop is disabled in viewports.
    local = crop.matrix_local if crop.constraints else crop.matrix_parent_inverse @ basis
    shape = np.array(local, float) @ np.diag([*[crop.empty_display_size] * 3, 1])
    return np.linalg.inv(shape) if abs(np.linalg.det(shape)) > 1e-36 else _NOWHERE


class Crops:
    """The crops of every object, as rows of CROP."""

    def __init__(self, depsgraph: bpy.types.Depsgraph) -> None:
        self._depsgraph = depsgraph
        self._rows: dict[bpy.types.Object, list[tuple]] = defaultdict(list)
        for crop in filter(is_crop, bpy.data.objects):
            if (keeps := crop.evaluated_get(depsgraph).splat_layout.crop) != "OFF":
                row = _to_unit(crop, depsgraph)[:3], crop.empty_display_type == "SPHERE", keeps == "INSIDE"
                self._rows[crop.parent].append(row)

    def of(self, obj: bpy.types.Object) -> list[tuple]:
        return self._rows.get(obj, [])

    def of_instance(self, instancer: bpy.types.Object, matrix: np.ndarray) -> list[tuple]:
        """The instancer's crops, in the space of its instance at `matrix`."""
        if not self.of(instancer):
            return []
        to_instancer = np.array(instancer.evaluated_get(self._depsgraph).matrix_world.inverted_safe()) @ matrix
        return [(to_unit @ to_instancer, *kind) for to_unit, *kind in self.of(instancer)]


class Places:
    """Where the crops were at the last update.

    When a parent's transform is applied, Blender rebuilds each child's from its world matrix. That loses a
    shear, is out of date for a disabled crop, and is overwritten by keyframes.
    """

    def __init__(self) -> None:
        self._places: dict[int, tuple[Matrix, Matrix, float]] = {}

    def remember(self) -> None:
        self._places = {
            crop.session_uid: (crop.matrix_parent_inverse.copy(), crop.matrix_basis.copy(), crop.empty_display_size)
            for crop in filter(is_crop, bpy.data.objects)
        }

    def carry_over(self, parents: Sequence[bpy.types.Object], applied: np.ndarray) -> None:
        for crop in (child for parent in parents for child in parent.children if child.session_uid in self._places):
            inverse, crop.matrix_basis, crop.empty_display_size = self._places[crop.session_uid]
            crop.matrix_parent_inverse = Matrix(applied) @ inverse

    def clear(self) -> None:
        self._places.clear()


def _kept_by(obj: bpy.types.Object, positions: np.ndarray, depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    return kept(positions, np.array(Crops(depsgraph).of(obj), CROP))


def shown_splats(context: bpy.types.Context, obj: bpy.types.Object, most_bands: int = MAX_DEGREE) -> Splats:
    """In object space, after modifiers and crops."""
    depsgraph = context.evaluated_depsgraph_get()
    splats = datablock.read_object(obj.evaluated_get(depsgraph), most_bands)
    keep = _kept_by(obj, splats.position, depsgraph)
    return splats if keep.all() else splats[keep]


def add(obj: bpy.types.Object, matrix: np.ndarray, shape: str, invert: bool) -> bpy.types.Object:
    """`matrix` takes the -1..1 cube or the unit sphere to world space."""
    bpy.context.view_layer.update()
    crop = bpy.data.objects.new(f"{obj.name} Crop", None)
    crop.empty_display_type, crop.empty_display_size = SHAPES[shape], 1
    crop.splat_layout.crop = "OUTSIDE" if invert else "INSIDE"
    crop.parent, crop.matrix_basis = obj, Matrix(matrix)
    # The basis cannot hold a shear, so the parent inverse takes what is left.
    rest = Matrix(matrix) @ crop.matrix_basis.inverted_safe()
    crop.matrix_parent_inverse = obj.matrix_world.inverted_safe() @ rest
    for collection in obj.users_collection:
        (bpy.context.scene.collection if collection.library else collection).objects.link(crop)
    bpy.context.view_layer.update()
    return crop


def apply(context: bpy.types.Context, obj: bpy.types.Object) -> int:
    """Deletes the cropped splats and the crops. Returns how many splats went."""
    datablock.check_editable(obj)
    depsgraph, positions = context.evaluated_depsgraph_get(), datablock.positions_of(obj.data)
    if not np.array_equal(positions, datablock.positions_of(obj.evaluated_get(depsgraph).data), equal_nan=True):
        raise datablock.SplatDataError("its modifiers or shape keys move the splats, so apply those first")
    keep = _kept_by(obj, positions, depsgraph)
    if not keep.any():
        raise datablock.SplatDataError("its crops keep no splats")
    if obj.data.users > 1:  # its linked duplicates have crops of their own
        obj.data = obj.data.copy()
    datablock.keep_rows(obj.data, keep)
    used = [crop for crop in obj.children if is_crop(crop) and crop.splat_layout.crop != "OFF"]
    for crop in used:
        for child in crop.children:  # it stays where it is
            child.parent, child.matrix_parent_inverse = obj, crop.matrix_local @ child.matrix_parent_inverse
    bpy.data.batch_remove(used)
    return int(np.count_nonzero(~keep))
