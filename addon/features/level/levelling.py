"""Turning, moving and scaling a capture, so that it stands on Z = 0 at its real size."""

import bpy
import numpy as np

from ...core.baking import bake
from ...core.splats import Splats
from ...core.transforms import bulk_box, moved, upright
from ...data import datablock
from ...data.objects import move, world_matrix
from ...scene.snapshot import snapshot_of
from .ground import STEEPEST, find_ground
from .orientation import Found, UndecidedError, ground_of, sample_of, solid_centres

_AT_ZERO = 5e-4  # of the bulk's width: a floor this near to Z = 0 was put there, and stays exactly


def _turn_about(point: np.ndarray, turn: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn, point - turn @ point
    return matrix


def put_on_ground(obj: bpy.types.Object, point: np.ndarray, normal: np.ndarray) -> None:
    """Turns the world-space plane about `point` until `normal` is +Z, and moves it to Z = 0."""
    if not np.any(normal):
        raise datablock.SplatDataError("the normal is zero")
    point, normal = np.array(point, float), np.array(normal, float)
    # From nearly upside down, the shortest turn would leave the walls at any heading.
    over = np.diag([1.0, -1, -1]) if normal[2] < -np.hypot(*normal[:2]) else np.eye(3)
    motion = _turn_about(point, upright(over @ normal) @ over)
    motion[2, 3] -= point[2]
    move(obj, motion)


def _sample(context: bpy.types.Context, obj: bpy.types.Object) -> Splats:
    snapshot = snapshot_of(context)
    has_splats = snapshot.read_own(obj, lambda own: datablock.shows_splats(own.data))
    if not has_splats or not len(splats := snapshot.splats_of(obj, most_bands=0)):
        raise datablock.SplatDataError("it shows no splats")
    return sample_of(splats)


def turn(context: bpy.types.Context, obj: bpy.types.Object, axis: int, quarters: int) -> None:
    """Anticlockwise about the line along a world axis through the middle of the bulk."""
    along = np.eye(3)[axis]
    quarter = np.outer(along, along) + np.cross(np.eye(3), along)
    # The middle is found in object space, so that the second turn finds the same one.
    middle = moved(bulk_box(_sample(context, obj).position).mean(axis=0), world_matrix(obj))
    move(obj, _turn_about(middle, np.linalg.matrix_power(quarter, quarters % 4)))


def _world_sample(context: bpy.types.Context, obj: bpy.types.Object) -> tuple[Splats, np.ndarray]:
    """Also the matrix that took it there. Of an object that only instances splats, the first instance's."""
    snapshot = snapshot_of(context)
    instances = [each for each in snapshot.placements if each.owner == obj and datablock.is_splat_object(each.maker)]
    if instances and not datablock.is_splat_object(obj):
        splats, matrix = _sample(context, instances[0].maker), instances[0].matrices[0]
    else:
        splats, matrix = _sample(context, obj), world_matrix(obj)
    bake(splats, matrix)
    return splats, matrix


def footing(context: bpy.types.Context, obj: bpy.types.Object) -> np.ndarray:
    """The world point under the middle of the bulk: on the ground, or with none, at the bulk's bottom."""
    sample = _world_sample(context, obj)[0]
    low, high = bulk_box(sample.position)
    foot = np.array([*(low + high)[:2] / 2, low[2]])
    if ground := find_ground(sample.position, sample.opacity):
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


def _ground(obj: bpy.types.Object, sample: Splats, matrix: np.ndarray, keep_upright: bool) -> Found:
    if not keep_upright:
        usual = matrix[:3, :3] @ datablock.facts_of(obj.data).ply_up
        return ground_of(sample, usual / (np.linalg.norm(usual) or 1))
    if ground := find_ground(sample.position, sample.opacity):
        return Found(ground, is_top_sure=True)
    raise UndecidedError(f"it shows no flat ground within {STEEPEST}° of level")


def level(context: bpy.types.Context, obj: bpy.types.Object, keep_upright: bool) -> tuple[Found, np.ndarray]:
    """Finds the ground and puts it at Z = 0. Returns it, and some of the splats' centres, as they lay before."""
    sample, matrix = _world_sample(context, obj)
    try:
        found = _ground(obj, sample, matrix, keep_upright)
    except UndecidedError as cause:
        advice = (
            "use Level by Three Points"
            if keep_upright
            else "once it is upright, use Level as It Stands or Level by Three Points"
        )
        raise datablock.SplatDataError(f"{cause}, so it is left as it is; {advice}") from None
    put_on_ground(obj, *found.ground)
    return found, solid_centres(sample)
