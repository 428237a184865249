"""Stands objects on the splat surface."""

from collections.abc import Sequence
from contextlib import suppress

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...core.transforms import upright
from ...data.datablock import SplatDataError
from ...scene import picking
from .columns import Columns
from .footprint import Footprint
from .ground import MIDDLE, Ground, find_ground
from .load import Load, roots

Point = Sequence[float] | np.ndarray

_UP = Vector((0, 0, 1))
_HELD = "a constraint holds it in place"


def _frame_at(location: Point, normal: Point | None) -> Matrix:
    return Matrix.LocRotScale(location, None if normal is None else _UP.rotation_difference(normal), None)


def _ground_at(
    context: bpy.types.Context, load: Load, footprint: Footprint, frame: np.ndarray, reach: float
) -> Ground | None:
    """In the space of the 4x4 `frame`, within `reach` above and below it."""
    viewport = context.space_data if isinstance(context.space_data, bpy.types.SpaceView3D) else None
    origins = frame[:3, 3] + footprint.spots @ frame[:3, :2].T
    hits = picking.hits_on_lines(context, origins, frame[:3, 2], reach, viewport, load.members)
    return find_ground(footprint.spots, Columns(len(origins), *hits))


def _tilted(frame: np.ndarray, ground: Ground) -> np.ndarray:
    """The frame at the same place whose Z is the ground's normal."""
    tilted = frame.copy()
    tilted[:3, :3] = upright(frame[:3, :3] @ (*-ground.slope, 1)).T
    return tilted


def _stand(load: Load, align: bool, frame: np.ndarray, ground: Ground | None) -> np.ndarray:
    """On the ground, or with none, at the frame's origin. Returns what constraints held back, by axis."""
    footprint, turn = load.straightened if align else load.as_it_is
    to_frame = np.eye(4)
    to_frame[:3, :3], to_frame[:3, 3] = turn, -footprint.foot
    to_frame[2, 3] += footprint.rest_height(ground) if ground else 0
    return load.move(frame @ to_frame)


def stand_at(context: bpy.types.Context, load: Load, location: Point, normal: Point | None) -> np.ndarray:
    """Over a point, on the whole footprint. With a normal, up turns to the surface. Returns as `_stand` does."""
    footprint, _ = load.as_it_is if normal is None else load.straightened
    frame = np.array(_frame_at(location, normal), float)

    def ground_here() -> Ground | None:
        """Not the floor far beneath a point on a wall, a ledge or in the air."""
        ground = _ground_at(context, load, footprint, frame, float(np.ptp(footprint.spots)))
        return ground if ground and abs(ground.heights[MIDDLE]) < 2 * ground.skin else None

    ground = ground_here()
    if ground and normal is not None:  # the normal at one point knows nothing of the rest
        frame = _tilted(frame, ground)
        ground = ground_here()
    return _stand(load, normal is not None, frame, ground)


def place(
    context: bpy.types.Context, objects: Sequence[bpy.types.Object], location: Point, normal: Point | None
) -> None:
    """Raises SplatDataError, with nothing changed, if constraints hold them altogether."""
    load, before = Load(context, objects), [np.array(obj.matrix_world) for obj in objects]
    try:
        shortfall = stand_at(context, load, location, normal)
        if shortfall.any() and np.allclose(before, [obj.matrix_world for obj in objects], atol=1e-5):
            raise SplatDataError(_HELD)
    except SplatDataError:
        load.put_back()
        raise
    if shortfall[:2].any() and not shortfall[2]:  # the ground may be at another height where they were held
        drop(context, objects, align=False)


def _drop(context: bpy.types.Context, obj: bpy.types.Object, align: bool) -> None:
    load = Load(context, [obj])
    footprint, _ = load.as_it_is
    frame = np.array(_frame_at(footprint.foot + np.array([0, 0, footprint.height / 2]), None), float)
    ground = _ground_at(context, load, footprint, frame, np.inf)
    if ground is None:
        raise SplatDataError("there are no splats below or above it")
    if align:
        frame[2, 3] += ground.heights[MIDDLE]
        frame = _tilted(frame, ground)
        # The second search starts over the highest bump.
        frame[:3, 3] += frame[:3, 2] * np.max(ground.heights - ground.heights[MIDDLE] - footprint.spots @ ground.slope)
        ground = _ground_at(context, load, load.straightened[0], frame, np.inf)
    shortfall = _stand(load, align, frame, ground)
    if shortfall[2]:
        load.put_back()
        raise SplatDataError(_HELD)
    if align and shortfall.any():  # it has turned, but is held beside the place that was measured
        with suppress(SplatDataError):
            _drop(context, obj, align=False)


def drop(context: bpy.types.Context, objects: Sequence[bpy.types.Object], align: bool) -> list[str]:
    """Rests each object on the surface below it or, if it has sunk, above it. Returns a sentence for each left."""
    missed = []
    for obj in roots(objects):
        try:
            _drop(context, obj, align)
        except SplatDataError as error:
            missed.append(f"Cannot drop {obj.name}: {error}.")
    return missed


def place_cursor(scene: bpy.types.Scene, location: Point, normal: Point | None) -> None:
    if normal is None:
        scene.cursor.location = location
    else:
        scene.cursor.matrix = _frame_at(location, normal)


def centre_orbit(view: bpy.types.RegionView3D, point: np.ndarray) -> None:
    """Pans so that the point is in the middle, at the distance that it had."""
    if view.view_perspective == "CAMERA":
        view.view_matrix, view.view_perspective = view.view_matrix.copy(), "PERSP"
    if view.is_perspective:
        view.view_distance = -(view.view_matrix @ Vector(point)).z
    view.view_location = point
