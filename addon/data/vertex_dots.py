"""Keeps Blender from drawing a dot for every splat, by displaying as bounds what holds only splats.

An imported object starts that way. This covers the rest, such as one whose Geometry Nodes pull in a
capture's geometry, and undoes it if the object comes to hold anything else.
"""

import bpy

from . import datablock


def hide(obj: bpy.types.Object) -> None:
    obj.display_type = "BOUNDS"
    obj.splat_layout.shown_as_bounds = True


def _is_other_geometry(obj: bpy.types.Object) -> bool:
    if obj.type == "MESH":
        return bool(obj.data.polygons or (obj.data.vertices and not datablock.holds_splats(obj.data)))
    return obj.type != "EMPTY"


def follow_updates(depsgraph: bpy.types.Depsgraph) -> None:
    updated = (update.id.original for update in depsgraph.updates if update.is_updated_geometry)
    changed = {
        obj
        for obj in updated
        if isinstance(obj, bpy.types.Object)
        and obj.mode == "OBJECT"
        and (obj.modifiers or datablock.is_splat_object(obj))
    }
    if not changed or not datablock.any_in_file():
        return
    with_dots, with_other = set(), set()
    for instance in depsgraph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in changed and owner not in with_other:
            if _is_other_geometry(instance.object):
                with_other.add(owner)
            elif datablock.is_splat_object(instance.object) and instance.object.display_type != "BOUNDS":
                with_dots.add(owner)
    for obj in with_other:
        if obj.is_property_set("splat_layout") and obj.splat_layout.shown_as_bounds:
            obj.display_type, obj.splat_layout.shown_as_bounds = "TEXTURED", False
    for obj in with_dots - with_other:
        if not obj.splat_layout.shown_as_bounds:  # otherwise the user has chosen the dots
            hide(obj)
