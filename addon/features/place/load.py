"""Objects that are moved as one, and their shape."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import bpy
import numpy as np
from mathutils import Matrix

from ...core.transforms import box_corners, bulk_box, moved, thinned, upright
from ...data import datablock
from ...data.objects import move, world_matrix
from ...scene.snapshot import snapshot_of
from .footprint import Footprint, points_on

SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}
_BOX_BOTTOM = np.array([(0, 2, 4), (2, 4, 6)])  # two triangles of `box_corners`
_MOST_DETAILED = 32  # instances; further ones count as their boxes' corners


def roots(objects: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    """Those that no other of them carries along."""
    carried = {child for obj in objects for child in obj.children_recursive}
    return [obj for obj in objects if obj not in carried]


def _points_of(evaluated: bpy.types.Object) -> np.ndarray:
    """In the object's own space. The corners of a turned object's box would hold it off the ground."""
    if evaluated.type in ("MESH", "CURVE", "SURFACE", "FONT"):
        with datablock.temporary_mesh(evaluated) as mesh:
            if mesh and len(positions := datablock.positions_of(mesh)):
                if datablock.holds_splats(mesh):
                    return box_corners(bulk_box(positions))
                triangles = np.empty(3 * len(mesh.loop_triangles), np.int32)
                mesh.loop_triangles.foreach_get("vertices", triangles)
                return np.vstack([positions, points_on(positions[triangles.reshape(-1, 3)])])
    return np.array(evaluated.bound_box)


def _world_points(context: bpy.types.Context, members: set[bpy.types.Object]) -> Iterator[np.ndarray]:
    depsgraph = context.evaluated_depsgraph_get()
    for obj in (obj for obj in members if obj.type in SOLID_TYPES and obj.visible_get()):
        if datablock.is_splat_object(obj) and len(splats := snapshot_of(context).splats_of(obj, most_bands=0)):
            corners = box_corners(bulk_box(moved(thinned(splats.position, 20_000), np.array(obj.matrix_world))))
            yield np.vstack([corners, points_on(corners[_BOX_BOTTOM])])
        else:
            yield moved(_points_of(obj.evaluated_get(depsgraph)), np.array(obj.matrix_world))
    ours = (each for each in depsgraph.object_instances if each.is_instance and each.parent.original in members)
    for index, each in enumerate(each for each in ours if each.object.type in SOLID_TYPES):
        points = _points_of(each.object) if index < _MOST_DETAILED else np.array(each.object.bound_box)
        yield moved(points, np.array(each.matrix_world))


class Load:
    def __init__(self, context: bpy.types.Context, objects: Sequence[bpy.types.Object]) -> None:
        self.members = {member for obj in objects for member in (obj, *obj.children_recursive)}
        origins = np.array([obj.matrix_world.translation for obj in objects])
        self._points = np.concatenate(list(_world_points(context, self.members)) or [origins])
        self._start = {obj: (np.array(obj.matrix_world), obj.matrix_basis.copy()) for obj in roots(objects)}

    @property
    def box(self) -> tuple[np.ndarray, np.ndarray]:
        return self._points.min(axis=0), self._points.max(axis=0)

    @cached_property
    def as_it_is(self) -> tuple[Footprint, np.ndarray]:
        """A footprint, and the 3x3 turn of the world in which it was taken."""
        return Footprint(self._points), np.eye(3)

    @cached_property
    def straightened(self) -> tuple[Footprint, np.ndarray]:
        """The same without the lean that an earlier alignment has left, which would otherwise add to the next."""
        axes = next(iter(self._start.values()))[0][:3, :3].T
        up = axes[np.argmax(np.abs(axes[:, 2]) / (np.linalg.norm(axes, axis=1) + 1e-30))]
        turn = upright(up * np.sign(up[2])) if up[2] else np.eye(3)
        before, after = np.ptp(self._points, axis=0), np.ptp(self._points @ turn.T, axis=0)
        # An object's axes need not be those of its shape. Where they are, they give it a tighter box.
        return (Footprint(self._points @ turn.T), turn) if after.prod() < before.prod() else self.as_it_is

    def move(self, motion: np.ndarray) -> np.ndarray:
        """From where they started, as far as constraints let them. Returns how far that is from the goal, by axis."""
        shortfall = np.zeros(3)
        for obj, (world, _) in self._start.items():
            wanted = motion @ world
            if obj.constraints or obj.parent:
                move(obj, wanted @ np.linalg.pinv(world_matrix(obj)), may_stay=True)
                missed = np.abs(world_matrix(obj) - wanted)[:3, 3]
                shortfall = np.maximum(shortfall, missed * (missed > 1e-3 * np.abs(wanted[:3]).max()))
            else:  # far quicker, since it needs no update
                obj.matrix_world = Matrix(wanted)
        return shortfall

    def put_back(self) -> None:
        for obj, (_, basis) in self._start.items():
            obj.matrix_basis = basis
