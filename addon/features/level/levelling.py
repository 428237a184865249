"""Turning, moving and scaling a capture, so that it stands on Z = 0 at its real size."""

import bpy
import numpy as np

from ...core.splats import Splats
from ...core.transforms import bulk_box, moved, upright
from ...data import datablock
from ...data.objects import move, world_matrix
from ...scene.snapshot import snapshot_of
from .ground import SAMPLE, STEEPEST, find_ground

_AT_ZERO = 5e-4  # of the bulk's width: a floor this near to Z = 0 was put there, and stays exactly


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


def _sample(context: bpy.types.Context, obj: bpy.types.Object) -> Splats:
    snapshot = snapshot_of(context)
    has_splats = snapshot.read_own(obj, lambda own: datablock.shows_splats(own.data))
    if not has_splats or not len(splats := snapshot.splats_of(obj, most_bands=0)):
        raise datablock.SplatDataError("it shows no splats")
    # At random, because every nth row of a regular grid can be one line.
    return splats[np.random.default_rng(0).choice(len(splats), min(len(splats), SAMPLE), replace=False)]


def turn_over(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    """Half a turn about the line along X through the middle of the bulk."""
    # The middle is found in object space, so that the second turn finds the same one.
    middle = moved(bulk_box(_sample(context, obj).position).mean(axis=0), world_matrix(obj))
    move(obj, _turn_about(middle, np.diag([1.0, -1, -1])))


def _world_sample(context: bpy.types.Context, obj: bpy.types.Object) -> tuple[np.ndarray, np.ndarray]:
    """Centres and opacities. Of an object that only instances splats, those of the first instance."""
    snapshot = snapshot_of(context)
    instances = [each for each in snapshot.placements if each.owner == obj and datablock.is_splat_object(each.maker)]
    if instances and not datablock.is_splat_object(obj):
        splats, matrix = _sample(context, instances[0].maker), instances[0].matrices[0]
    else:
        splats, matrix = _sample(context, obj), world_matrix(obj)
    splats = splats[splats.finite_rows()]
    return moved(splats.position, matrix), splats.opacity


def footing(context: bpy.types.Context, obj: bpy.types.Object) -> np.ndarray:
    """The world point under the middle of the bulk: on the ground, or with none, at the bulk's bottom."""
    points, opacity = _world_sample(context, obj)
    low, high = bulk_box(points)
    foot = np.array([*(low + high)[:2] / 2, low[2]])
    if ground := find_ground(points, opacity):
        foot[2] -= ground.heights(foot) / ground.normal[2]
    if abs(foot[2]) < _AT_ZERO * np.max(high - low):
        foot[2] = 0
    return foot


def scale_about(obj: bpy.types.Object, pivot: np.ndarray, factor: float) -> str | None:
    """Returns a sentence if that took a change to a constraint."""
    motion = _turn_about(pivot, factor * np.eye(3))
    wanted = motion @ world_matrix(obj)
    pins = [
        each for each in obj.constraints if isinstance(each, bpy.types.CopyLocationConstraint) and not each.use_offset
    ]
    try:
        move(obj, motion)
        return None
    except datablock.SplatDataError:
        if not pins or obj.library:
            raise
    # The origin must move for the floor to stay, and with an offset it still follows its target.
    for pin in pins:
        pin.use_offset = True
    try:
        move(obj, wanted @ np.linalg.pinv(world_matrix(obj)))
    except datablock.SplatDataError:
        for pin in pins:
            pin.use_offset = False
        raise
    return f"Switched on Offset in the constraint '{pins[0].name}', to keep the floor in place."


def level(context: bpy.types.Context, obj: bpy.types.Object) -> float:
    """Finds the ground and puts it at Z = 0. Returns the turn, in radians."""
    ground = find_ground(*_world_sample(context, obj))
    if ground is None:
        raise datablock.SplatDataError(
            f"it shows no flat ground within {STEEPEST}° of level, so it is left as it is; "
            "if it has one, turn it roughly upright or use Level by Three Points"
        )
    put_on_ground(obj, *ground)
    return float(np.arccos(min(ground.normal[2], 1)))
