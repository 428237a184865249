"""Which splats a view layer shows, where they are and how they look."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import bpy
import numpy as np
from mathutils import Matrix

from ..core.appearance import CROP, Appearance
from ..core.splats import MAX_DEGREE, Splats
from ..data import crops, datablock, properties
from ..data.extension import session
from ..data.inventory import Changes, Inventory, makes_instances
from .placement import GeometryKey, Look, Placement


def snapshot_of(context: bpy.types.Context) -> "Snapshot":
    return session().snapshot(context.evaluated_depsgraph_get())


class Snapshot:
    """It reads again only what has changed. Python can list instances only all together, so it does that last."""

    def __init__(self, inventory: Inventory, depsgraph: bpy.types.Depsgraph) -> None:
        self.inventory, self.depsgraph = inventory, depsgraph
        self._objects: dict[int, Placement | None] | None = None  # for each carrier in the view layer
        self._instances: list[Placement] | None = None
        self._sources: set[int] = set()  # the owners and makers of the instances
        self._links: set[tuple] = set()
        self._hidden = self._hidden_among(inventory.carriers)
        self._changes: Changes | None = None

    def follow(self, changes: Changes) -> None:
        """They are looked at only when someone asks, since Blender may evaluate once more after its report."""
        self._changes = self._changes.joined(changes) if self._changes else changes

    @property
    def placements(self) -> list[Placement]:
        """Whichever viewport shows them."""
        changes, self._changes, carriers = self._changes, None, self.inventory.carriers
        if changes:
            self._catch_up(changes)
        if self._objects is None:
            objects = self.depsgraph.objects if carriers else ()
            self._objects = {uid: self._own(obj) for obj in objects if (uid := obj.original.session_uid) in carriers}
        if self._instances is None:
            self._instances, self._links = self._walk(), self.inventory.links(self.depsgraph)
            self._sources = {obj.session_uid for each in self._instances for obj in (each.owner, each.maker)}
        return [*filter(None, self._objects.values()), *self._instances]

    def _catch_up(self, changes: Changes) -> None:
        carriers, animated = self.inventory.carriers, self.inventory.animated
        touched, due = changes.touched & carriers.keys(), (changes.touched | changes.recropped) & carriers.keys()
        asked = set(carriers) if changes.has_scene else touched | animated
        toggled = self._hidden_among(asked) ^ (self._hidden & asked)
        self._hidden ^= toggled
        if changes.is_structural or toggled:
            self._objects = None
        elif self._objects:
            self._objects |= {uid: self._own(self._evaluated(carriers[uid])) for uid in due & self._objects.keys()}
        if (
            not self._sources.isdisjoint(touched | toggled)
            or not toggled.isdisjoint(animated)  # perhaps inside an instanced collection
            or any(makes_instances(carriers[uid]) for uid in touched & changes.reshaped | toggled)
            or (
                (changes.has_collections or changes.is_structural)
                and self._links != self.inventory.links(self.depsgraph)
            )
        ):
            self._instances = None
        elif self._instances and (changes.is_structural or not due.isdisjoint(self._sources)):
            self._instances = list(map(self._restyled, self._instances))

    def shown_in(self, viewport: bpy.types.SpaceView3D | None) -> list[Placement]:
        """With no viewport, to a camera. Solid shading knows nothing of rays, and so shows more, as of meshes."""
        layer, is_render = self.depsgraph.view_layer, self.depsgraph.mode == "RENDER"
        is_solid = viewport is not None and viewport.shading.type in ("SOLID", "WIREFRAME")
        return [
            each
            for each in self.placements
            if (is_render or each.owner.visible_get(view_layer=layer, viewport=viewport))
            and (is_solid or (each.look.is_seen_by_camera and not each.owner.indirect_only_get(view_layer=layer)))
        ]

    def appearance_of(self, obj: bpy.types.Object) -> Appearance:
        return properties.appearance_of(self._evaluated(obj), crops=self._crops_of(obj))

    def splats_of(self, obj: bpy.types.Object, most_bands: int = MAX_DEGREE) -> Splats:
        """In object space, after modifiers and crops."""
        splats = datablock.read_object(self._evaluated(obj), most_bands)
        keep = self.appearance_of(obj).kept(splats.position)
        return splats if keep.all() else splats[keep]

    def sources(self, placements: Iterable[Placement]) -> Iterator[tuple[Placement, bpy.types.Object]]:
        """For each geometry among them, an object to read it from, which is valid until the next."""
        wanted = {each.key: each for each in sorted(placements, key=lambda each: each.to_owner is None)}
        for each in [each for each in wanted.values() if each.to_owner is None]:
            yield wanted.pop(each.key), self._evaluated(each.maker)
        for instance, _ in self._batches() if wanted else ():
            if first := wanted.pop(self._key(instance.instance_object, instance), None):
                yield first, instance.object
            if not wanted:
                return

    def _evaluated(self, obj: bpy.types.Object) -> bpy.types.Object:
        return obj.evaluated_get(self.depsgraph)

    def _hidden_among(self, uids: Iterable[int]) -> set[int]:
        """Blender does not list these, and hiding them, by hand or by keyframes, changes no structure."""
        layer, objects = self.depsgraph.view_layer, (self.inventory.carriers[uid] for uid in uids)
        return {
            obj.session_uid for obj in objects if obj.hide_get(view_layer=layer) or self._evaluated(obj).hide_viewport
        }

    def _crops_of(self, obj: bpy.types.Object) -> np.ndarray:
        return crops.rows_of(self.inventory.crops.get(obj.session_uid, []), self.depsgraph)

    def _key(self, maker: bpy.types.Object, instance: bpy.types.DepsgraphObjectInstance | None) -> GeometryKey:
        """Not by the mesh's address, which Blender may change without a report."""
        is_own = instance is None or instance.object.data == maker.data
        place = () if instance is None or is_own else (instance.parent.original.session_uid, *instance.persistent_id)
        return GeometryKey.of(maker, (self.depsgraph.as_pointer(), *place), self.inventory, self.depsgraph.mode)

    def _look(self, owner: bpy.types.Object, maker: bpy.types.Object, is_instance: bool) -> Look:
        appearance, outer = self.appearance_of(maker), np.zeros(0, CROP)
        if is_instance:
            outer = self._crops_of(owner)
            appearance = replace(appearance, crops=outer[:0]) if maker == owner else appearance
        return Look(appearance, outer, self._evaluated(owner).visible_camera and self._evaluated(maker).visible_camera)

    def _restyled(self, each: Placement) -> Placement:
        look = self._look(each.owner, each.maker, is_instance=True)
        return each if look.signature() == each.look.signature() else replace(each, look=look)

    def _placed(self, maker: bpy.types.Object, instance: bpy.types.DepsgraphObjectInstance | None = None) -> Placement:
        """The settings are the evaluated maker's: reading an instance's own leaks memory."""
        obj, parent = (instance.object, instance.parent) if instance else (maker, None)
        # Nodes such as Delete Geometry make a new mesh, without the capture's properties.
        is_stripped = not datablock.is_marked(obj.data) and datablock.is_splat_object(maker.original)
        facts = datablock.facts_of(maker.original.data if is_stripped else obj.data)
        owner, matrices = (parent or maker).original, np.array([obj.matrix_world], float)
        to_owner = np.array(parent.matrix_world.inverted_safe(), float) if parent else None
        look = self._look(owner, maker.original, parent is not None)
        return Placement(owner, maker.original, self._key(maker, instance), facts, matrices, to_owner, look)

    def _own(self, obj: bpy.types.Object) -> Placement | None:
        is_shown = obj.show_instancer_for_render if self.depsgraph.mode == "RENDER" else obj.show_instancer_for_viewport
        is_shown = is_shown or not (obj.is_instancer or obj.particle_systems)
        return self._placed(obj) if is_shown and datablock.holds_splats(obj.data) else None

    def _batches(self) -> Iterator[tuple[bpy.types.DepsgraphObjectInstance, list]]:
        """The first of each owner's instances of some splats, and a list that gathers all their matrices."""
        carriers = self.inventory.carriers
        owners = {self._evaluated(obj) for obj in carriers.values()}
        batches: dict[tuple, list | None] = {}
        for instance in self.depsgraph.object_instances:
            if (parent := instance.parent) in owners and instance.show_self:
                _, maker, data = kind = parent, instance.instance_object, instance.object.data
                if kind not in batches:
                    batches[kind] = None
                    if datablock.holds_splats(data) and maker.original.session_uid in carriers:
                        batches[kind] = matrices = list[Matrix]()
                        yield instance, matrices
                if (batch := batches[kind]) is not None:
                    batch.append(instance.matrix_world.copy())

    def _walk(self) -> list[Placement]:
        if self.depsgraph.mode != "RENDER" and not any(map(makes_instances, self.inventory.carriers.values())):
            return []
        found = [(self._placed(one.instance_object, one), batch) for one, batch in self._batches()]
        flat = chain.from_iterable
        return [
            replace(each, matrices=np.fromiter(flat(row[:] for row in flat(batch)), float).reshape(-1, 4, 4))
            for each, batch in found
        ]
