"""Follows what moves only the positions of a splat data block: Apply Transform, Set Origin, Join and any edit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import bpy
import numpy as np
from mathutils import Matrix, Vector

from . import datablock, extras, joins, migrations, properties
from .applied_nodes import AppliedNodes
from .inventory import Changes, Inventory
from .joins import Seen
from .settling import can_settle, settle


class AppliedTransforms:
    """Remembers how captures and crops were at the last update, to tell what has been applied since."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.clear()

    def clear(self) -> None:
        self._seen: dict[int, Seen] = {}
        self.nodes = AppliedNodes(self._inventory)
        self._ever_seen: dict[int, Seen] = {}  # also before an undo, and those that have gone
        self._before_joins: dict[tuple[int, int], Seen | None] = {}  # by the object, and its count after the Join
        self._crop_places: dict[int, tuple[Matrix, Matrix, float]] = {}

    def forget(self) -> None:
        """After an undo, a changed matrix says nothing about the positions.

        Blender records a Join before any handler runs, so an undo can return to one that must be merged again.
        """
        self._seen, self._crop_places = {}, {}
        self.nodes.forget()

    def _carry_crops_over(self, parents: Sequence[bpy.types.Object], applied: np.ndarray) -> None:
        """Blender rebuilds each child's transform from its world matrix. That loses a shear, is out of date
        for a disabled crop, and is overwritten by keyframes."""
        for crop in (crop for parent in parents for crop in self._inventory.crops.get(parent.session_uid, [])):
            if place := self._crop_places.get(crop.session_uid):
                inverse, crop.matrix_basis, crop.empty_display_size = place
                crop.matrix_parent_inverse = Matrix(applied) @ inverse

    def _gone_from(self, scene: bpy.types.Scene) -> Iterator[Seen]:
        present = {obj.session_uid for obj in scene.objects}
        yield from (seen for uid, seen in self._ever_seen.items() if uid not in present)

    def _merge_join(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> set[int] | None:
        """The crops that it has discarded. None if nothing was joined."""
        key = obj.session_uid, len(obj.data.vertices)
        own = self._seen.get(obj.session_uid) or self._before_joins.get(key)
        is_other_undo = not own and obj.session_uid in self._ever_seen and key not in self._before_joins
        gone = self._gone_from(depsgraph.scene.original)
        if is_other_undo or not can_settle(obj.data) or not (parts := joins.parts_of(obj, own, gone)):
            return None
        self._before_joins[key] = own
        joins.discard(spent := joins.merge(obj, parts, own, depsgraph), obj)
        return spent

    def _settle(self, users: Sequence[bpy.types.Object]) -> None:
        """Their mesh. The first is the likeliest to have changed with it."""
        guesses = []
        if seen := self._seen.get(users[0].session_uid):
            guess = np.array(users[0].matrix_world.inverted_safe(), float) @ seen.matrix
            guesses = [] if np.allclose(guess, np.eye(4), atol=2e-6) else [guess]
        if (matrix := settle(users[0].data, guesses, users[0])) is not None and any(
            matrix is guess for guess in guesses
        ):
            self._carry_crops_over(users, matrix)

    def catch_up(self, depsgraph: bpy.types.Depsgraph) -> None:
        """With the captures that no report has named, as after a load or an undo."""
        captures = self._inventory.current().captures
        for uid in captures.keys() - self._seen.keys():
            if captures[uid].evaluated_get(depsgraph).is_evaluated:
                self._remember(captures[uid], depsgraph)

    def _first_point(self, obj: bpy.types.Object) -> tuple[Vector, object]:
        """And the revision of the mesh that it is from. It is read only when that is new, and not in Edit Mode."""
        seen, revision = self._seen.get(obj.session_uid), self._inventory.revision(obj.data.session_uid)
        if seen and (seen.revision is revision or obj.data.is_editmode):
            return seen.first, seen.revision
        with datablock.temporary_mesh(obj) as mesh:  # which leaves the positions shared
            return mesh.vertices[0].co.copy() if len(mesh.vertices) else Vector(), revision

    def _remember(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
        own, mesh = self._inventory.crops.get(obj.session_uid, []), obj.data
        self._ever_seen.pop(obj.session_uid, None)  # so that the latest comes last
        self._seen[obj.session_uid] = self._ever_seen[obj.session_uid] = Seen(
            len(mesh.vertices),
            *self._first_point(obj),
            np.array(obj.matrix_world, float),
            datablock.facts_of(mesh),
            extras.properties_of(mesh),
            properties.appearance_of(obj, crops=self._inventory.crop_rows(obj, depsgraph)),
            [crop.session_uid for crop in own],
        )
        for crop in own:
            place = crop.matrix_parent_inverse.copy(), crop.matrix_basis.copy(), crop.empty_display_size
            self._crop_places[crop.session_uid] = place

    def _migrate_linked(self) -> None:
        if any(obj.data.library for obj in self._inventory.current().captures.values()):
            for obj in self._inventory.deformable():
                migrations.migrate_linked(obj.data)

    def follow_changes(self, changes: Changes, depsgraph: bpy.types.Depsgraph) -> bool:
        """True if it has changed which objects there are."""
        captures, users, has_discarded = self._inventory.captures, defaultdict(list), False
        self.nodes.follow_changes(changes, depsgraph)
        due = (changes.touched | changes.recropped) & captures.keys()
        due |= captures.keys() - self._seen.keys() if changes.is_structural else set()
        if changes.reshaped:
            due |= {uid for uid, obj in captures.items() if obj.data.session_uid in changes.touched}
        active = getattr(depsgraph.view_layer.objects.active, "session_uid", None)
        for uid in sorted(due, key=lambda uid: (uid not in changes.moved, uid != active)):
            users[captures[uid].data].append(captures[uid])
        for mesh, objects in users.items():
            if mesh.splat_layout.is_new:
                mesh.splat_layout.is_new = False
            elif mesh.session_uid in changes.reshaped or mesh.splat_layout.version < datablock.FORMAT_VERSION:
                if (spent := self._merge_join(objects[0], depsgraph)) is None:
                    self._settle(objects)
                has_discarded |= bool(spent)
        if changes.reshaped:
            self._migrate_linked()
        for uid in due:
            self._remember(captures[uid], depsgraph)
        self.catch_up(depsgraph)
        return has_discarded

    def follow_all(self) -> None:
        for mesh in bpy.data.meshes:
            settle(mesh)
        self._inventory.forget()
        self._migrate_linked()
