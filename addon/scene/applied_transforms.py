"""Makes rotation, scale and SH follow when Blender moves only the positions of a splat data block.

Apply Transform, Set Origin and Join all do that. The anchors are saved with the data, so this also
works after a redo, and for a file that was changed without the extension.
"""

from collections.abc import Iterator, Sequence

import bpy
import numpy as np

from ..core.anchors import anchor_points
from ..core.baking import resample_colours, reshape
from ..core.transforms import inverse_directions, is_identity, turn_and_stretch
from . import datablock

# By the object's session_uid: its mesh's session_uid and its matrix, at the last update.
_last_seen: dict[int, tuple[int, np.ndarray]] = {}


def _guesses(users: Sequence[bpy.types.Object], earlier: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The maps that would keep splats in place that had one of the `earlier` matrices."""
    return [np.array(obj.matrix_world.inverted_safe(), float) @ matrix for obj in users[:1] for matrix in earlier]


def _joined_parts(
    mesh: bpy.types.Mesh, positions: np.ndarray, users: Sequence[bpy.types.Object]
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """The rows, map and stretch of each part. Join appends whole meshes, and leaves them in the file."""
    sources = [other for other in bpy.data.meshes if datablock.is_marked(other) and other.splat_layout.anchor_count]
    start = mesh.splat_layout.anchor_count
    while start < len(positions):
        for source in sources:
            anchors = datablock.anchors_of(source)
            rows = slice(start, start + anchors.count)
            if rows.stop <= len(positions):
                earlier = [matrix for uid, matrix in _last_seen.values() if uid == source.session_uid]
                if (matrix := anchors.map_to(positions[rows], _guesses(users, earlier))) is not None:
                    yield rows, matrix, datablock.stretch_of(source)
                    start = rows.stop
                    break
        else:  # rows of an ordinary mesh have no opacity; any others were added by an edit
            opacity = datablock.read(mesh, most_bands=0).opacity[start:]
            if opacity[0] or not opacity.any():
                return
            start += int(np.flatnonzero(opacity)[0])


def _bake_parts(mesh: bpy.types.Mesh, parts: Sequence[tuple[slice, np.ndarray, np.ndarray]]) -> None:
    splats, own_stretch = datablock.read(mesh), datablock.stretch_of(mesh)
    for rows, matrix, stretch in parts:
        reshape(splats[rows], matrix[:3, :3])
        resample_colours(splats[rows], stretch @ inverse_directions(own_stretch @ matrix[:3, :3]))
    datablock.write(mesh, splats)


def _bake_whole(mesh: bpy.types.Mesh, linear: np.ndarray) -> None:
    splats = datablock.read(mesh)
    reshape(splats, linear)
    # SH can be turned exactly but not stretched, so the stretch is kept for drawing.
    turn, stretch = turn_and_stretch(datablock.stretch_of(mesh) @ inverse_directions(linear))
    resample_colours(splats, turn)
    mesh.splat_layout.stretch = stretch.ravel()
    datablock.write(mesh, splats)


def follow(mesh: bpy.types.Mesh, users: Sequence[bpy.types.Object] = ()) -> None:
    """`users` are objects with this mesh whose matrix may have changed along with it."""
    if mesh.is_editmode or not datablock.is_marked(mesh) or not mesh.vertices:
        return
    try:
        datablock.check(mesh)
    except datablock.SplatDataError:
        return
    positions, anchors = datablock.positions_of(mesh), datablock.anchors_of(mesh)
    if len(positions) == anchors.count:
        earlier = [_last_seen[obj.session_uid][1] for obj in users[:1] if obj.session_uid in _last_seen]
        matrix = anchors.map_to(positions, [*_guesses(users, earlier), np.eye(4)])
        if matrix is not None and (anchor_points(positions) != anchors.points).any():
            mesh.splat_layout.applied = (matrix @ datablock.applied_matrix(mesh)).ravel()
        if matrix is not None and not is_identity(matrix[:3, :3]):
            return _bake_whole(mesh, matrix[:3, :3])
    elif 0 < anchors.count < len(positions) and (parts := list(_joined_parts(mesh, positions, users))):
        return _bake_parts(mesh, parts)
    datablock.set_anchors(mesh, positions)


def follow_updates(depsgraph: bpy.types.Depsgraph) -> None:
    updates = [(update.id.original, update.is_updated_geometry) for update in depsgraph.updates]
    objects = [
        block for block, _ in updates if isinstance(block, bpy.types.Object) and datablock.holds_splats(block.data)
    ]
    for block, is_new_geometry in updates:
        if is_new_geometry and datablock.holds_splats(block):
            follow(block, [obj for obj in objects if obj.data == block])
    for obj in objects:
        _last_seen[obj.session_uid] = obj.data.session_uid, np.array(obj.matrix_world, float)


def follow_all() -> None:
    for mesh in bpy.data.meshes:
        follow(mesh)


def forget() -> None:
    """After an undo, a changed matrix says nothing about the positions."""
    _last_seen.clear()
