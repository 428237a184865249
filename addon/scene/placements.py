"""Finds the splats in an evaluated scene: objects, and instances of every kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np

from ..data import datablock
from ..data.crops import Crops
from . import changes


class GeometryKey(NamedTuple):
    """Equal keys mean equal splats."""

    source: int  # the session_uid of the mesh, or of the object where its modifiers make the splats
    revision: int
    address: int  # tells apart the meshes that one object's modifiers make

    def is_current(self) -> bool:
        return self.revision == changes.geometry_revision(self.source)


@dataclass
class Placement:
    """One copy of some splats. `evaluated` is valid only until the next one is found."""

    evaluated: bpy.types.Object
    marked: bpy.types.Mesh  # has the capture's properties
    settings: bpy.types.PropertyGroup
    owner: bpy.types.Object
    matrix: np.ndarray
    key: GeometryKey
    crops: list[tuple]  # rows of CROP, in the splats' own space


def geometry_key(evaluated: bpy.types.Object, maker: bpy.types.Object, for_render: bool = False) -> GeometryKey:
    original = maker.original
    if original.type == "MESH" and not any(
        modifier.show_render if for_render else modifier.show_viewport for modifier in maker.modifiers
    ):
        mesh = original.data
        if not mesh.shape_keys:
            return GeometryKey(mesh.session_uid, changes.geometry_revision(mesh.session_uid), 0)
    source = original.session_uid
    return GeometryKey(source, changes.geometry_revision(source), evaluated.data.as_pointer())


def maker_and_owner(instance: bpy.types.DepsgraphObjectInstance) -> tuple[bpy.types.Object, bpy.types.Object]:
    """The evaluated object whose geometry this is, and the original one that the user selects and hides."""
    if instance.is_instance:
        return instance.instance_object, instance.parent.original
    return instance.object, instance.object.original


def placements(depsgraph: bpy.types.Depsgraph) -> Iterator[Placement]:
    if not datablock.any_in_file():
        return  # spares scenes without splats a Python loop over all their instances
    crops = Crops(depsgraph)
    for instance in depsgraph.object_instances:
        evaluated = instance.object
        if instance.show_self and datablock.holds_splats(evaluated.data):
            maker, owner = maker_and_owner(instance)
            # The settings are the maker's: reading them from an instance's temporary object leaks memory.
            matrix = np.array(instance.matrix_world)
            own = crops.of(maker.original) if maker.original != owner or not instance.is_instance else []
            instancers = crops.of_instance(owner, matrix) if instance.is_instance else []
            key = geometry_key(evaluated, maker, depsgraph.mode == "RENDER")
            # Nodes such as Delete Geometry make a new mesh, without them.
            is_stripped = not datablock.is_marked(evaluated.data) and datablock.is_splat_object(maker.original)
            marked = maker.original.data if is_stripped else evaluated.data
            yield Placement(evaluated, marked, maker.splat_layout, owner, matrix, key, own + instancers)
