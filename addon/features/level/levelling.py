"""Turning, moving and scaling a capture, so that it stands on Z = 0 at its real size."""

import bpy
import numpy as np

from ...core.splats import Splats
from ...core.transforms import bulk_box, moved, upright
from ...data import datablock
from ...data.objects import move, world_matrix
from ...scene.snapshot import snapshot_of
from .ground import SAMPLE, STEEPEST, find_ground


def _turn_about(point: np.ndarray, turn: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn, point - turn @ point
    return matrix


def put_on_ground(obj: bpy.types.Object, point: np.ndarray, normal: np.ndarray) -> None:
    """Turns the world-space plane about `point` until `normal` is +Z, and moves it to Z = 0."""
    if not np.any(normal):
        raise datablock.SplatDataError("the normal is zero")
    point = np.array(point, float)
    motion = _turn_about(point, upright(np.array(normal, float)))
    motion[2, 3] -= point[2]
    move(obj, motion)


def scale_about(obj: bpy.types.Object, pivot: np.ndarray, factor: float) -> None:
    move(obj, _turn_about(pivot, factor * np.eye(3)), may_stay=True)


def _sample(context: bpy.types.Context, obj: bpy.types.Object) -> Splats:
    splats = snapshot_of(context).splats_of(obj, most_bands=0)
    if not len(splats):
        raise datablock.SplatDataError("it shows no splats")
    # At random, because every nth row of a regular grid can be one line.
    return splats[np.random.default_rng(0).choice(len(splats), min(len(splats), SAMPLE), replace=False)]


def turn_over(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    """Half a turn about the line along X through the middle of the bulk."""
    # The middle is found in object space, so that the second turn finds the same one.
    middle = moved(bulk_box(_sample(context, obj).position).mean(axis=0), world_matrix(obj))
    move(obj, _turn_about(middle, np.diag([1.0, -1, -1])))


def level(context: bpy.types.Context, obj: bpy.types.Object) -> float:
    """Finds the ground and puts it at Z = 0. Returns the turn, in radians."""
    splats = _sample(context, obj)
    splats = splats[splats.finite_rows()]
    ground = find_ground(moved(splats.position, world_matrix(obj)), splats.opacity)
    if ground is None:
        raise datablock.SplatDataError(
            f"it shows no flat ground within {STEEPEST}° of level; turn it roughly upright, or crop it to the floor"
        )
    put_on_ground(obj, *ground)
    return float(np.arccos(min(ground.normal[2], 1)))
