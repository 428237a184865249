"""Keeps Blender from drawing a dot or a ball for every splat, by displaying as bounds what holds only splats.

An imported object starts that way. This covers the rest, such as one whose Geometry Nodes pull in a
capture's geometry, and undoes it if the object comes to hold anything else.
"""

from collections.abc import Iterator

import bpy

from . import datablock
from .inventory import Changes, Inventory, makes_instances


def hide(obj: bpy.types.Object) -> None:
    obj.display_type = "BOUNDS"
    obj.splat_layout.shown_as_bounds = True


def _is_other_geometry(obj: bpy.types.Object) -> bool:
    if obj.type == "MESH":
        return bool(obj.data.polygons or (obj.data.vertices and not datablock.holds_splats(obj.data)))
    return obj.type != "EMPTY" and not datablock.is_splat_cloud(obj.data)


def _was_hidden(obj: bpy.types.Object) -> bool:
    return obj.is_property_set("splat_layout") and obj.splat_layout.shown_as_bounds


def _parts(owners: set[bpy.types.Object], depsgraph: bpy.types.Depsgraph) -> Iterator[tuple[bpy.types.Object, ...]]:
    """Each evaluated owner with itself, and with one of its instances of each kind."""
    yield from ((owner, owner) for owner in owners)
    seen = set()
    for instance in depsgraph.object_instances if any(map(makes_instances, owners)) else ():
        if (owner := instance.parent) in owners and (kind := (owner, instance.object.data)) not in seen:
            seen.add(kind)
            yield owner, instance.object


def follow_changes(changes: Changes, depsgraph: bpy.types.Depsgraph, inventory: Inventory) -> None:
    changed = {
        obj.evaluated_get(depsgraph)
        for obj in (bpy.data.objects if changes.is_structural else inventory.carriers.values())
        if obj.session_uid in changes.reshaped
        and obj.mode == "OBJECT"
        and (obj.modifiers or datablock.is_splat_object(obj))
        and (obj.session_uid in inventory.carriers or _was_hidden(obj))
    }
    with_dots, with_other = set(), set()
    for owner, part in _parts(changed, depsgraph):
        if _is_other_geometry(part):
            with_other.add(owner.original)
        elif datablock.shows_splats(part.data) and part.display_type != "BOUNDS":
            with_dots.add(owner.original)
    for obj in filter(_was_hidden, with_other):
        obj.display_type, obj.splat_layout.shown_as_bounds = "TEXTURED", False
    for obj in with_dots - with_other:
        if not _was_hidden(obj):  # otherwise the user has chosen the dots
            hide(obj)
