"""Notices when nodes that took another capture's geometry have been applied, and bakes in that capture's look."""

from collections import defaultdict

import bpy

from . import datablock, lenders
from .inventory import Changes, Inventory
from .settling import can_settle


def _content_of(mesh: bpy.types.Mesh) -> bytes:
    """Without the higher SH bands, which baking twice does not harm."""
    return datablock.fingerprint(datablock.read_stored(mesh, most_bands=0))


class AppliedNodes:
    """Objects are given by their session_uid."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._reached: dict[int, set[int]] | None = None  # by each object, the captures that its nodes could reach
        # By an object and its count, and then by its content before the baking, the captures that were baked in.
        self._baked: dict[tuple[int, int], dict[bytes, set[int]]] = defaultdict(dict)

    def forget(self) -> None:
        """Nodes that an undo takes away have not been applied."""
        self._reached = None

    def catch_up(self) -> None:
        """After a load or an undo, which no report need follow before the next edit."""
        if self._reached is None:
            self._reached = self._reached_now()

    def _reached_now(self) -> dict[int, set[int]]:
        inventory = self._inventory.current()
        reached = {uid: inventory.lenders_of(obj) for uid, obj in inventory.carriers.items() if obj.modifiers}
        return {uid: {obj.session_uid for obj in each} for uid, each in reached.items() if each}

    def _baked_before(self, uid: int, mesh: bpy.types.Mesh) -> set[int]:
        """Blender records an undo step before any handler runs, so an undo can return to splats that lack the look."""
        known = self._baked.get((uid, len(mesh.vertices)))
        return known.get(_content_of(mesh), set()) if known else set()

    def follow_changes(self, changes: Changes, depsgraph: bpy.types.Depsgraph) -> None:
        """A mesh that changes just as its nodes stop reaching a capture has had them applied."""
        before, captures = self._reached or {}, self._inventory.captures
        self._reached = now = self._reached_now() if changes.is_structural or self._reached is None else before
        for uid in {*before, *(uid for uid, _ in self._baked)} & captures.keys():
            if (mesh := captures[uid].data).session_uid not in changes.reshaped or not can_settle(mesh):
                continue
            reached = now.get(uid, set())
            lost = (before.get(uid, set()) - reached or self._baked_before(uid, mesh) - reached) & captures.keys()
            found = (lenders.Lender.of(captures[one], self._inventory, depsgraph, False) for one in lost)
            if styled := [one for one in found if not one.is_plain]:
                self._baked[uid, len(mesh.vertices)][_content_of(mesh)] = lost
                lenders.bake(mesh, styled)
