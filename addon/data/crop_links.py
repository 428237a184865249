"""Keeps each capture's list of crops equal to its children, and gives a duplicate crops of its own."""

import bpy

from . import crops, datablock
from .inventory import Changes, Inventory


def _link_beside(crop: bpy.types.Object, capture: bpy.types.Object) -> None:
    for collection in capture.users_collection:
        if not collection.library and not collection.override_library:
            collection.objects.link(crop)


def _copy_for(capture: bpy.types.Object, crop: bpy.types.Object) -> bpy.types.Object:
    copy = crop.copy()
    copy.parent, copy.matrix_parent_inverse = capture, crop.matrix_parent_inverse
    _link_beside(copy, capture)
    return copy


class CropLinks:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        # The session_uids of a capture and a crop that has been its child in a collection. They outlast an undo.
        self._known: set[tuple[int, int]] = set()

    def _adopt_strays(self, capture: bpy.types.Object) -> bool:
        """Make Instances Real copies a capture and its crops, but drops their parenting."""
        strays = [crop for crop in crops.listed(capture) if (capture.session_uid, crop.session_uid) not in self._known]
        strays = [crop for crop in strays if not crop.library and not datablock.is_splat_object(crop.parent)]
        for crop in strays:
            place = capture.matrix_world.inverted_safe() @ crop.matrix_world @ crop.matrix_basis.inverted_safe()
            crop.parent, crop.matrix_parent_inverse = capture, place
        return bool(strays)

    def _own_crops(self, capture: bpy.types.Object, placed: set[bpy.types.Object]) -> list[bpy.types.Object]:
        own = []
        for crop in self._inventory.crops.get(capture.session_uid, []):
            is_known = (capture.session_uid, crop.session_uid) in self._known
            if crop.parent != capture:
                own += [] if is_known else [_copy_for(capture, crop)]  # or else the user has given it away
            elif crop not in placed and is_known:  # the user has deleted it, and only the list keeps it alive
                crops.discard({crop})
            else:
                own.append(crop)
                if crop not in placed:  # a script has appended the capture
                    _link_beside(crop, capture)
        return own

    def follow_changes(self, changes: Changes) -> bool:
        captures, found = self._inventory.captures, self._inventory.crops
        due = changes.recropped & captures.keys()
        return (
            changes.is_structural or any(crops.listed(captures[uid]) != found.get(uid) for uid in due)
        ) and self.follow_all()

    def follow_all(self) -> bool:
        """True if it has changed which crops there are."""
        found = self._inventory.current().crops
        due = [obj for uid, obj in self._inventory.captures.items() if uid in found or crops.listed(obj)]
        due = [obj for obj in due if not obj.library and not obj.override_library]
        holders = crops.all_collections() if due else []
        placed = {obj for holder in holders for obj in holder.objects}
        due = [obj for obj in due if obj in placed]
        if has_changed := sum(map(self._adopt_strays, due)) > 0:
            self._inventory.forget()
            found = self._inventory.current().crops
        for capture in due:
            own = self._own_crops(capture, placed)
            has_changed |= own != found.get(capture.session_uid, [])
            self._known |= {(capture.session_uid, crop.session_uid) for crop in own}
            if own != crops.listed(capture):
                capture.splat_layout.crops.clear()
                for crop in own:
                    capture.splat_layout.crops.add().crop = crop
        return has_changed
