"""Makes rotation, scale and SH follow when Blender moves only the positions of a splat data block.

Apply Transform, Set Origin and Join all do that. The anchors are saved with the data, so this also
works after a redo, and for a file that was changed without the extension.
"""

from collections.abc import Iterator, Mapping, Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ..core.baking import resample_colours, reshape
from ..core.splats import Splats
from ..core.transforms import inverse_directions, is_identity, turn_and_stretch
from . import datablock
from .anchors import anchor_points
from .inventory import Changes, Inventory

# By the object's session_uid: its mesh's session_uid and its matrix, at the last update.
LastSeen = Mapping[int, tuple[int, np.ndarray]]


def _is_followed(mesh: bpy.types.Mesh) -> bool:
    return not mesh.is_editmode and datablock.holds_splats(mesh) and datablock.is_sound(mesh)


def _guesses(users: Sequence[bpy.types.Object], earlier: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The maps that would keep splats in place that had one of the `earlier` matrices."""
    return [np.array(obj.matrix_world.inverted_safe(), float) @ matrix for obj in users[:1] for matrix in earlier]


def _have_same_shapes(first: Splats, second: Splats) -> bool:
    pairs = (first.scale, second.scale), (first.rotation, second.rotation)
    return all(np.array_equal(*pair, equal_nan=True) for pair in pairs)


def _joined_parts(
    mesh: bpy.types.Mesh, users: Sequence[bpy.types.Object], last_seen: LastSeen
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """The rows, map and stretch of each part. Join appends whole meshes, and leaves them in the file."""
    sources = [other for other in bpy.data.meshes if _is_followed(other) and other.splat_layout.anchor_count]
    joined, start = datablock.read(mesh, most_bands=0), mesh.splat_layout.anchor_count
    while start < len(joined):
        for source in sources:
            anchors = datablock.anchors_of(source)
            part = joined[start : start + anchors.count]
            # Its positions alone would also fit a copy of it that has had a transform applied.
            if len(part) == anchors.count and _have_same_shapes(
                part, datablock.read(source, most_bands=0)[: len(part)]
            ):
                earlier = [matrix for uid, matrix in last_seen.values() if uid == source.session_uid]
                if (matrix := anchors.map_to(part.position, _guesses(users, earlier))) is not None:
                    yield slice(start, start + len(part)), matrix, datablock.stretch_of(source)
                    start += len(part)
                    break
        else:  # rows of an ordinary mesh have no opacity; any others were added by an edit
            opacity = joined.opacity[start:]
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


class AppliedTransforms:
    """Remembers where captures and crops were at the last update, to tell what has been applied since."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.forget()

    def forget(self) -> None:
        """After an undo, a changed matrix says nothing about the positions."""
        self._last_seen: dict[int, tuple[int, np.ndarray]] = {}
        self._crop_places: dict[int, tuple[Matrix, Matrix, float]] = {}

    def _carry_crops_over(self, parents: Sequence[bpy.types.Object], applied: np.ndarray) -> None:
        """Blender rebuilds each child's transform from its world matrix. That loses a shear, is out of date
        for a disabled crop, and is overwritten by keyframes."""
        for crop in (crop for parent in parents for crop in self._inventory.crops.get(parent.session_uid, [])):
            if place := self._crop_places.get(crop.session_uid):
                inverse, crop.matrix_basis, crop.empty_display_size = place
                crop.matrix_parent_inverse = Matrix(applied) @ inverse

    def _follow_whole(self, mesh: bpy.types.Mesh, positions: np.ndarray, users: Sequence[bpy.types.Object]) -> None:
        anchors = datablock.anchors_of(mesh)
        earlier = [self._last_seen[obj.session_uid][1] for obj in users[:1] if obj.session_uid in self._last_seen]
        applied = [guess for guess in _guesses(users, earlier) if not np.allclose(guess, np.eye(4), atol=2e-6)]
        matrix = anchors.map_to(positions, [*applied, np.eye(4)])
        if matrix is None:
            return
        if (anchor_points(positions) != anchors.points).any():
            mesh.splat_layout.applied = (matrix @ datablock.applied_matrix(mesh)).ravel()
        if any(matrix is guess for guess in applied):
            self._carry_crops_over(users, matrix)
        if not is_identity(matrix[:3, :3]):
            _bake_whole(mesh, matrix[:3, :3])

    def follow(self, mesh: bpy.types.Mesh, users: Sequence[bpy.types.Object] = ()) -> None:
        """`users` are objects with this mesh whose matrix may have changed along with it."""
        if not _is_followed(mesh):
            return
        if not datablock.is_marked(mesh):  # Join or a modifier has brought splats into an ordinary mesh
            mesh.splat_layout.version = datablock.FORMAT_VERSION
        positions, count = datablock.positions_of(mesh), mesh.splat_layout.anchor_count
        if 0 < count == len(positions):
            self._follow_whole(mesh, positions, users)
        elif count < len(positions) and (parts := list(_joined_parts(mesh, users, self._last_seen))):
            _bake_parts(mesh, parts)
        datablock.set_anchors(mesh, positions)

    def follow_changes(self, changes: Changes) -> None:
        captures = self._inventory.captures
        due = captures.keys() if changes.is_structural else changes.touched & captures.keys()
        objects = [captures[uid] for uid in sorted(due, key=lambda uid: uid not in changes.touched)]
        for mesh in {obj.data for obj in objects if obj.data.session_uid in changes.reshaped}:
            self.follow(mesh, [obj for obj in objects if obj.data == mesh])
        for obj in objects:
            self._last_seen[obj.session_uid] = obj.data.session_uid, np.array(obj.matrix_world, float)
        for crop in (crop for uid in due | changes.recropped for crop in self._inventory.crops.get(uid, [])):
            place = crop.matrix_parent_inverse.copy(), crop.matrix_basis.copy(), crop.empty_display_size
            self._crop_places[crop.session_uid] = place

    def follow_all(self) -> None:
        for mesh in bpy.data.meshes:
            self.follow(mesh)
