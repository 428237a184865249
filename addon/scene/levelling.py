"""Turning and moving a capture so that it stands on Z = 0. Only the object's transform changes."""

import bpy
import numpy as np
from mathutils import Matrix

from ..core.transforms import upright
from . import datablock


def _turn_about(point: np.ndarray, turn: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn, point - turn @ point
    return matrix


def _world_matrix(obj: bpy.types.Object) -> np.ndarray:
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world, float)


def _is_at(obj: bpy.types.Object, matrix: np.ndarray) -> bool:
    error, size = np.abs(_world_matrix(obj) - matrix), np.abs(matrix)
    return bool(error[:3, :3].max() <= 1e-4 * size[:3, :3].max() and error[:3, 3].max() <= 1e-3 * size[:3].max())


def _move(obj: bpy.types.Object, motion: np.ndarray) -> None:
    """By a world-space matrix."""
    if obj.library:
        raise datablock.SplatDataError("it is linked from another file")
    wanted = motion @ _world_matrix(obj)
    basis, parent_inverse = obj.matrix_basis.copy(), obj.matrix_parent_inverse.copy()
    obj.matrix_world = Matrix(wanted)
    if obj.parent and not _is_at(obj, wanted):
        # Under an unevenly scaled parent a turn is a shear, which only the parent inverse can hold.
        correction = obj.matrix_world.inverted_safe() @ Matrix(wanted)
        obj.matrix_parent_inverse @= obj.matrix_basis @ correction @ obj.matrix_basis.inverted_safe()
    if not _is_at(obj, wanted):
        obj.matrix_basis, obj.matrix_parent_inverse = basis, parent_inverse
        bpy.context.view_layer.update()
        raise datablock.SplatDataError("a constraint, a driver or a flat parent holds it in place")


def put_on_ground(obj: bpy.types.Object, point: np.ndarray, normal: np.ndarray) -> None:
    """Turns the world-space plane about `point` until `normal` is +Z, and moves it to Z = 0."""
    point = np.array(point, float)
    motion = _turn_about(point, upright(np.array(normal, float)))
    motion[2, 3] -= point[2]
    _move(obj, motion)
