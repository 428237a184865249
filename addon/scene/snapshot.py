"""Which splats a view layer shows, where they are and how they look."""

from collections.abc import Iterable

import bpy

from ..data.extension import session
from ..data.inventory import Changes, Inventory, makes_instances
from .placement import Placement
from .reader import Reader


def snapshot_of(context: bpy.types.Context) -> "Snapshot":
    return session().snapshot(context.evaluated_depsgraph_get())


class Snapshot(Reader):
    """Reads again only what has changed. Python can list instances only all together, so it avoids that most."""

    def __init__(self, inventory: Inventory, depsgraph: bpy.types.Depsgraph) -> None:
        super().__init__(inventory, depsgraph)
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
        self._objects |= {
            uid: self._with_current_excerpt(each) for uid, each in self._objects.items() if each and each.excerpt
        }
        self._instances = [self._with_current_excerpt(each) if each.excerpt else each for each in self._instances]
        return [*filter(None, self._objects.values()), *self._instances]

    def _catch_up(self, changes: Changes) -> None:
        carriers, animated = self.inventory.carriers, self.inventory.animated
        touched, due = changes.touched & carriers.keys(), (changes.touched | changes.recropped) & carriers.keys()
        # A crop is no input to the nodes that take its capture's geometry, so Blender does not report their object.
        recropped = [carriers[uid] for uid in changes.recropped & carriers.keys()]
        borrowers = (
            {uid for uid, obj in carriers.items() if any(map(recropped.__contains__, self.inventory.lenders_of(obj)))}
            if recropped
            else set()
        )
        touched, due = touched | borrowers, due | borrowers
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
        layer = self.depsgraph.view_layer
        is_solid = viewport is not None and viewport.shading.type in ("SOLID", "WIREFRAME")
        return [
            each
            for each in self.placements
            if self.shows(each.owner, viewport)
            and (is_solid or (each.look.is_seen_by_camera and not each.owner.indirect_only_get(view_layer=layer)))
        ]

    def shows(self, owner: bpy.types.Object, viewport: bpy.types.SpaceView3D | None) -> bool:
        """Of an object that the depsgraph lists."""
        layer, is_render = self.depsgraph.view_layer, self.depsgraph.mode == "RENDER"
        return is_render or owner.visible_get(view_layer=layer, viewport=viewport) or self._is_in_set(owner)

    def _is_in_set(self, obj: bpy.types.Object) -> bool:
        """Whether a background scene shows it."""
        scene = self.depsgraph.scene.original
        while scene := scene.background_set:
            if obj.visible_get(view_layer=next((each for each in scene.view_layers if each.use), scene.view_layers[0])):
                return True
        return False

    def _hidden_among(self, uids: Iterable[int]) -> set[int]:
        """Blender does not list these, and hiding them, by hand or by keyframes, changes no structure."""
        layer, objects = self.depsgraph.view_layer, (self.inventory.carriers[uid] for uid in uids)
        return {
            obj.session_uid for obj in objects if obj.hide_get(view_layer=layer) or self._evaluated(obj).hide_viewport
        }
