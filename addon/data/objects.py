"""Selecting and moving objects, whatever their parents and constraints."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix

from .datablock import SplatDataError


def select_only(context: bpy.types.Context, objects: Sequence[bpy.types.Object]) -> None:
    if context.object and context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for obj in context.selected_objects:
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[-1]


def world_matrix(obj: bpy.types.Object) -> np.ndarray:
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world, float)


def _assign(obj: bpy.types.Object, wanted: Matrix) -> None:
    obj.matrix_world = wanted


def _move_in_own_space(obj: bpy.types.Object, wanted: Matrix) -> None:
    """Assigning knows nothing of a constraint, such as Child Of, that would then act twice."""
    obj.matrix_basis @= obj.matrix_world.inverted_safe() @ wanted


def _move_parent_inverse(obj: bpy.types.Object, wanted: Matrix) -> None:
    """Under an unevenly scaled parent a turn is a shear, which only the parent inverse can hold."""
    _assign(obj, wanted)
    correction = Matrix(world_matrix(obj)).inverted_safe() @ wanted
    obj.matrix_parent_inverse @= obj.matrix_basis @ correction @ obj.matrix_basis.inverted_safe()


def move(obj: bpy.types.Object, motion: np.ndarray, may_stay: bool = False) -> None:
    """By a world-space matrix, or not at all. With `may_stay`, a constraint may keep the origin where it is."""
    if obj.library:
        raise SplatDataError("it is linked from another file")
    wanted = motion @ world_matrix(obj)
    tolerance = np.full((3, 4), 1e-4 * np.abs(wanted[:3, :3]).max())
    before = obj.matrix_basis.copy(), obj.matrix_parent_inverse.copy()
    near = 1e-3 * np.abs(wanted[:3]).max()
    for origin_tolerance in (near, np.inf) if may_stay else (near,):
        tolerance[:, 3] = origin_tolerance
        for attempt in (_assign, _move_in_own_space, _move_parent_inverse):
            attempt(obj, Matrix(wanted))
            if (np.abs(world_matrix(obj) - wanted)[:3] <= tolerance).all():
                return
            obj.matrix_basis, obj.matrix_parent_inverse = before
            bpy.context.view_layer.update()
    raise SplatDataError("a constraint, a driver or a flat parent holds it in place")
