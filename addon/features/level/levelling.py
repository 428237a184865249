"""Turning and moving a capture so that it stands on Z = 0. Only the object's transform changes."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.splats import Splats
from ...core.transforms import bulk_box, moved, upright
from ...data import crops, datablock
from .ground import SAMPLE, STEEPEST, find_ground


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


def _sample(context: bpy.types.Context, obj: bpy.types.Object) -> Splats:
    splats = crops.shown_splats(context, obj, most_bands=0)
    if not len(splats):
        raise datablock.SplatDataError("it shows no splats")
    # At random, because every nth row of a regular grid can be one line.
    return splats[np.random.default_rng(0).choice(len(splats), min(len(splats), SAMPLE), replace=False)]


def turn_over(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    """Half a turn about the line along X through the middle of the bulk."""
    # The middle is found in object space, so that the second turn finds the same one.
    middle = moved(bulk_box(_sample(context, obj).position).mean(axis=0), _world_matrix(obj))
    _move(obj, _turn_about(middle, np.diag([1.0, -1, -1])))


def level(context: bpy.types.Context, obj: bpy.types.Object) -> float:
    """Finds the ground and puts it at Z = 0. Returns the turn, in radians."""
    splats = _sample(context, obj)
    splats = splats[splats.finite_rows()]
    ground = find_ground(moved(splats.position, _world_matrix(obj)), splats.opacity)
    if ground is None:
        raise datablock.SplatDataError(
            f"it shows no flat ground within {STEEPEST}° of level; turn it roughly upright, or crop it to the floor"
        )
    put_on_ground(obj, *ground)
    return float(np.arccos(min(ground.normal[2], 1)))
