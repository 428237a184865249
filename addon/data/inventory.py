"""Which of a file's objects have to do with splats, and which of those a report from Blender concerns."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from . import datablock
from .crops import is_animated, is_crop, listed, rows_of, state_of

_PASSES_ON = {"OBJECT", "COLLECTION", "NODETREE", "PARTICLE"}
_INSTANCING_MODIFIERS = ("NODES", "PARTICLE_SYSTEM")
_IS_INPUT_RAW = bpy.app.version < (5, 2)  # a modifier's inputs are custom properties
_INSTANCES_CHILDREN = ("VERTS", "FACES")


class Changes(NamedTuple):
    """Data blocks are given by their session_uid."""

    is_structural: bool  # objects may have come, gone or been linked anew
    has_collections: bool
    has_scene: bool
    touched: set[int]
    moved: set[int]  # also by a change of their settings, or new
    reshaped: set[int]  # their geometry is new
    recropped: set[int]  # their crops may have changed

    def joined(self, later: "Changes") -> "Changes":
        return Changes._make(map(operator.or_, self, later))


def makes_instances(obj: bpy.types.Object) -> bool:
    return obj.instance_type != "NONE" or any(
        modifier.type in _INSTANCING_MODIFIERS and modifier.show_viewport for modifier in obj.modifiers
    )


def _can_take_from(user: bpy.types.ID, used: bpy.types.ID) -> bool:
    """An object's children and its constraints' owners use it too, but take no geometry from it."""
    if isinstance(user, bpy.types.Object) and isinstance(used, bpy.types.Object):
        return any(modifier.type in _INSTANCING_MODIFIERS for modifier in user.modifiers)
    return True


def _takers(captures: Iterable[bpy.types.Object]) -> dict[bpy.types.ID, set[bpy.types.ID]]:
    """For the captures and all that their splats can pass through, what takes them from it."""
    takers: dict[bpy.types.ID, set[bpy.types.ID]] = {}
    fresh: set[bpy.types.ID] = set(captures)
    while fresh:
        for used, users in bpy.data.user_map(subset=fresh, value_types=_PASSES_ON).items():
            takers[used] = {user for user in users if _can_take_from(user, used)}
            if isinstance(used, bpy.types.Object) and used.parent and used.parent.instance_type in _INSTANCES_CHILDREN:
                takers[used].add(used.parent)
        fresh = set().union(*takers.values()) - takers.keys()
    return takers


class Inventory:
    """Searches the file only when Blender has rebuilt its relations, which costs Blender far more."""

    def __init__(self) -> None:
        self._revisions: dict[int, object] = defaultdict(object)
        self._kept: set[int] = set()  # what Blender is about to report as new geometry, though it is not
        self.marks_revision = object()  # changes with the selection, or with what is hidden
        self._crop_states: dict[int, list[tuple]] = {}
        self.forget()

    def forget(self) -> None:
        self._is_stale = True
        self._meshes: set[int] = set()
        self._takers: dict[bpy.types.ID, set[bpy.types.ID]] = {}
        self._lenders: dict[bpy.types.ID, list[bpy.types.Object]] | None = None
        self._scenes: dict[int, bool] = {}
        self.captures: dict[int, bpy.types.Object] = {}
        self.carriers: dict[int, bpy.types.Object] = {}  # the captures, and what may instance or copy one
        self.animated: set[int] = set()  # carriers
        self.crops: dict[int, list[bpy.types.Object]] = {}  # by their parent

    def current(self) -> "Inventory":
        if self._is_stale:
            self._is_stale = False
            self._meshes = {mesh.session_uid for mesh in bpy.data.meshes if datablock.holds_splats(mesh)}
            for obj in bpy.data.objects if self._meshes else ():
                if (data := obj.data) and data.session_uid in self._meshes and obj.users:
                    self.captures[obj.session_uid] = obj
                elif not data and is_crop(obj):
                    self.crops.setdefault(obj.parent.session_uid, []).append(obj)
            for uid, obj in self.captures.items():
                if borrowed := [crop for crop in listed(obj) if is_crop(crop) and crop.parent != obj]:
                    self.crops.setdefault(uid, []).extend(borrowed)
            self._takers = _takers(self.captures.values())
            self.carriers = {obj.session_uid: obj for obj in self._takers if isinstance(obj, bpy.types.Object)}
            self.animated = {uid for uid, obj in self.carriers.items() if obj.animation_data}
        return self

    def has_capture(self, scene: bpy.types.Scene) -> bool:
        if scene.session_uid not in self.current()._scenes:
            self._scenes[scene.session_uid] = any(obj.session_uid in self.captures for obj in scene.objects)
        return self._scenes[scene.session_uid]

    def crop_rows(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> np.ndarray:
        """Of CROP, in the object's space."""
        return rows_of(self.crops.get(obj.session_uid, []), depsgraph)

    def lenders_of(self, obj: bpy.types.Object) -> list[bpy.types.Object]:
        """The other captures whose geometry its nodes can reach."""
        if not any(modifier.type == "NODES" and modifier.show_viewport for modifier in obj.modifiers):
            return []
        if self._lenders is None:
            self._lenders = defaultdict(list)
            for capture in self.captures.values():
                reached: set[bpy.types.ID] = {capture}
                fresh = self._takers[capture]
                while fresh := fresh - reached:
                    reached |= fresh
                    fresh = set().union(*(self._takers[taker] for taker in fresh))
                for taker in reached - {capture}:
                    self._lenders[taker].append(capture)
        return self._lenders.get(obj, [])

    def deformable(self) -> list[bpy.types.Object]:
        """The captures whose points a modifier or a shape key can move, be it another object's."""
        modified = [obj for obj in self.carriers.values() if any(each.show_viewport for each in obj.modifiers)]
        found = {*modified, *(lender for obj in modified for lender in self.lenders_of(obj))}
        return [obj for obj in self.captures.values() if obj in found or obj.data.shape_keys]

    def revision(self, session_uid: int) -> object:
        """Of a mesh's or an object's geometry. It is equal to no other, in this inventory or another."""
        return self._revisions[session_uid]

    @contextmanager
    def keeping_splats(self, mesh: bpy.types.Mesh, is_painted: bool = False) -> Iterator[None]:
        """For a change to its marks, after which no cache need read it again, unless nodes make something of it.

        If it `is_painted`, the caller brings the caches of the mesh itself up to date, but not those of modifiers.
        """
        bpy.context.view_layer.update()  # so that no earlier edit passes for this one
        users = [obj for obj in self.current().captures.values() if obj.data == mesh and not makes_instances(obj)]
        self._kept = {mesh.session_uid, *(obj.session_uid for obj in users if not is_painted)}
        try:
            yield
            mesh.update_tag()
            bpy.context.view_layer.update()
        finally:
            self._kept = set()

    def forget_geometry(self, names: set[str]) -> None:
        for block in (block for obj in self.current().carriers.values() for block in (obj, obj.data) if block):
            if block.name in names:
                self._revisions.pop(block.session_uid, None)

    def forget_deforming(self, scene: bpy.types.Scene) -> None:
        """For another time in a render, where Blender reports nothing."""
        for obj in bpy.data.objects:
            if obj.session_uid in self._revisions and obj.is_deform_modified(scene, "RENDER"):
                del self._revisions[obj.session_uid]

    def links(self, depsgraph: bpy.types.Depsgraph) -> set[tuple]:
        """What decides the instances of splats, and can change with no report on their instancer."""
        if not any(map(makes_instances, self.carriers.values())):
            return set()
        return {
            (
                used.session_uid,
                frozenset(user.session_uid for user in users),
                isinstance(used, bpy.types.Object) and used.evaluated_get(depsgraph).is_evaluated,
                getattr(used, "hide_viewport", False),
                tuple(getattr(used, "instance_offset", ())),
            )
            for used, users in self._takers.items()
        }

    def _has_gained_splats(self, block: bpy.types.ID) -> bool:
        """A script can do that with no change to Blender's relations, by attributes or by a modifier's input."""
        if isinstance(block, bpy.types.Mesh):
            return block.session_uid not in self._meshes and datablock.holds_splats(block)
        modifiers = getattr(block, "modifiers", ())
        inputs = (value for each in modifiers if each.type == "NODES" and _IS_INPUT_RAW for value in each.values())
        return any(isinstance(one, bpy.types.ID) and block not in self._takers.get(one, [block]) for one in inputs)

    def follow(self, depsgraph: bpy.types.Depsgraph) -> Changes | None:
        """None if the report cannot concern splats."""
        has_collections, has_scene = depsgraph.id_type_updated("COLLECTION"), depsgraph.id_type_updated("SCENE")
        is_structural = self._is_stale or (has_collections and has_scene)
        if not (is_structural or self.captures or depsgraph.id_type_updated("MESH")):
            self._revisions.clear()
            return None
        touched, moved, reshaped, is_relinked = set(), set(), set(), False
        for update in depsgraph.updates:
            is_reshaped = update.is_updated_geometry
            if is_structural and not (is_reshaped or update.is_updated_transform):
                continue  # such a report lists every object
            block = update.id.original
            touched.add(block.session_uid)
            if update.is_updated_transform:
                moved.add(block.session_uid)
            if is_reshaped and block.session_uid not in self._kept:
                self._revisions.pop(block.session_uid, None)
                reshaped.add(block.session_uid)
                is_relinked = is_relinked or (not is_structural and self._has_gained_splats(block))
        known = self.captures
        if is_structural := is_structural or is_relinked:
            self.forget()
        # Blender says nothing of a disabled crop, and in a structural report not what else has changed.
        before = self._crop_states
        self._crop_states = {uid: list(map(state_of, each)) for uid, each in self.current().crops.items()}
        recropped = {uid for uid in before.keys() | self.crops.keys() if before.get(uid) != self._crop_states.get(uid)}
        recropped |= {uid for uid, each in self.crops.items() if any(map(is_animated, each))}
        moved |= self.captures.keys() - known.keys() if is_structural else set()
        return Changes(is_structural, has_collections, has_scene, touched, moved, reshaped, recropped)
