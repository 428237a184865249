"""A mesh that takes the captures' place while Blender frames, so that all else about framing stays Blender's."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import bpy
import numpy as np

from ...core.transforms import box_corners, bulk_box, moved, thinned
from ...data import datablock
from ...data.extension import session
from ...data.inventory import makes_instances
from ...scene.placement import Placement
from ...scene.snapshot import snapshot_of


def _bodies(context: bpy.types.Context, placements: Sequence[Placement]) -> Iterator[np.ndarray]:
    """World corners of the bulk of what the crops keep."""
    samples = {}
    for each, source in snapshot_of(context).sources(placements):
        with datablock.points_of(source) as data:
            samples[each.key] = thinned(datablock.positions_of(data), 200_000).copy()
        with suppress(datablock.SplatDataError):  # for a missing file, its stand-in serves
            if each.excerpt:
                samples[each.key] = session().disk_files.sample_of(each.excerpt).position
    for each in placements:
        points = samples[each.key]
        shown = points[each.appearance(0).kept(points)]
        if len(points):
            corners = box_corners(bulk_box(shown if len(shown) else points))
            yield (corners @ each.matrices[:, :3, :3].transpose(0, 2, 1) + each.matrices[:, None, :3, 3]).reshape(-1, 3)


def _other_parts(context: bpy.types.Context, owners: set[bpy.types.Object]) -> Iterator[np.ndarray]:
    """World corners of what these instance besides splats."""
    for each in context.evaluated_depsgraph_get().object_instances if any(map(makes_instances, owners)) else ():
        is_ours = (each.parent if each.is_instance else each.object).original in owners
        if is_ours and any(each.object.dimensions) and not datablock.shows_splats(each.object.data):
            yield moved(np.array(each.object.bound_box), np.array(each.matrix_world))


@contextmanager
def standing_in(context: bpy.types.Context, placements: Sequence[Placement]) -> Iterator[None]:
    """Hides the placements' owners, and shows a selected mesh that spans their bodies."""
    owners = {each.owner for each in placements}
    corners = [*_bodies(context, placements), *_other_parts(context, owners)]
    with ExitStack() as restore:
        if corners:
            points = np.concatenate(corners)
            mesh = bpy.data.meshes.new("Bodies")
            mesh.from_pydata([points.min(axis=0), points.max(axis=0)], [], [])
            obj = bpy.data.objects.new(mesh.name, mesh)
            restore.callback(bpy.data.batch_remove, [obj, mesh])
            context.scene.collection.objects.link(obj)
            context.view_layer.update()
            if context.space_data.local_view:
                obj.local_view_set(context.space_data, True)
            obj.select_set(True)
            for owner in owners:
                restore.callback(owner.select_set, owner.select_get())
                restore.callback(owner.hide_set, False)
                owner.select_set(False)
                owner.hide_set(True)
        yield
