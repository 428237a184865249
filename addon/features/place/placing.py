"""Stands objects on the splat surface."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...core.transforms import box_corners, bulk_box, moved
from ...data import datablock
from ...data.objects import move, world_matrix
from ...scene import picking
from ...scene.ray_index import Ray
from ...scene.snapshot import snapshot_of

Point = Sequence[float] | np.ndarray

_SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}
_UP = Vector((0, 0, 1))


def _frame_at(location: Point, normal: Point | None) -> Matrix:
    return Matrix.LocRotScale(location, None if normal is None else _UP.rotation_difference(normal), None)


def roots(objects: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    """Those that no other of them carries along."""
    carried = {child for obj in objects for child in obj.children_recursive}
    return [obj for obj in objects if obj not in carried]


def _extreme_points(context: bpy.types.Context, obj: bpy.types.Object) -> np.ndarray:
    """In the object's own space. The corners of a turned object's box would hold it off the ground."""
    if datablock.is_splat_object(obj) and len(splats := snapshot_of(context).splats_of(obj, most_bands=0)):
        return box_corners(bulk_box(splats.position))
    if obj.type == "MESH" and len(
        positions := datablock.positions_of(obj.evaluated_get(context.evaluated_depsgraph_get()).data)
    ):
        return positions
    return np.array(obj.bound_box)


class Load:
    """Objects that move as one, by the middle of their underside."""

    def __init__(self, context: bpy.types.Context, objects: Sequence[bpy.types.Object]) -> None:
        self._start = {obj: (obj.matrix_world.copy(), obj.matrix_basis.copy()) for obj in roots(objects)}
        self.members = {member for obj in objects for member in (obj, *obj.children_recursive)}
        points = [
            moved(_extreme_points(context, obj), np.array(obj.matrix_world))
            for obj in self.members
            if obj.type in _SOLID_TYPES and obj.visible_get()
        ]
        for instance in context.evaluated_depsgraph_get().object_instances:
            if (
                instance.is_instance
                and instance.parent.original in self.members
                and instance.object.type in _SOLID_TYPES
            ):
                points.append(moved(np.array(instance.object.bound_box), np.array(instance.matrix_world)))
        everything = np.concatenate(points or [np.array([obj.matrix_world.translation for obj in objects])])
        low, high = everything.min(axis=0), everything.max(axis=0)
        self.foot, self.height = Vector((*(low + high)[:2] / 2, low[2])), float(high[2] - low[2])

    def stand_on(self, location: Point, normal: Point | None) -> None:
        """With a normal, up turns to it. Raises SplatDataError if a constraint holds one of them."""
        motion = _frame_at(location, normal) @ Matrix.Translation(-self.foot)
        for obj, (world, _) in self._start.items():
            if obj.constraints:
                move(obj, np.array(motion @ world) @ np.linalg.pinv(world_matrix(obj)))
            else:  # far quicker, since it needs no update
                obj.matrix_world = motion @ world

    def put_back(self) -> None:
        for obj, (_, basis) in self._start.items():
            obj.matrix_basis = basis


def drop(context: bpy.types.Context, objects: Sequence[bpy.types.Object], align: bool) -> list[str]:
    """Stands each object on the surface below it or, if it has sunk, above it. Returns a sentence for each left."""
    missed, viewport = [], context.space_data if isinstance(context.space_data, bpy.types.SpaceView3D) else None
    for obj in roots(objects):
        load = Load(context, [obj])
        middle = np.array(load.foot + _UP * load.height / 2)
        rays = (Ray(middle, sign * np.array(_UP)) for sign in (-1, 1))
        hit = next(filter(None, (picking.cast(context, ray, 0.5, viewport, load.members) for ray in rays)), None)
        try:
            if hit is None:
                raise datablock.SplatDataError("there are no splats below or above it")
            load.stand_on(hit.location, hit.normal * np.copysign(1, hit.normal[2]) if align else None)
        except datablock.SplatDataError as error:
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
