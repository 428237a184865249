"""Plain F12 shows splat objects through Blender's own splat type, by a render-only modifier.

The modifier and its nodes are derived from the scene. They are saved all the same, because a linked
object can use only nodes from a library. Older Blenders, which lack a node, remove them on sight.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy

from ...data import datablock
from ...data.crops import is_crop
from . import converting, f12_inputs, f12_nodes
from .f12_inputs import Input

MODIFIER_NAME = "Splat Layout Render"
_TREE_NAME = f".{MODIFIER_NAME}"  # the dot keeps it out of menus
_RECIPE = "splat_layout_recipe"

_suspensions = 0


def _is_ours(tree: bpy.types.NodeTree | None) -> bool:
    return tree is not None and _RECIPE in tree


def _modifier_of(obj: bpy.types.Object) -> bpy.types.NodesModifier | None:
    for modifier in obj.modifiers:
        if modifier.type == "NODES" and (modifier.name == MODIFIER_NAME or _is_ours(modifier.node_group)):
            return modifier
    return None


def _can_show(obj: bpy.types.Object) -> bool:
    if not (converting.is_available() and datablock.is_splat_object(obj)):
        return False
    try:
        datablock.check(obj.data)
    except datablock.SplatDataError:
        return False
    return True


def _add_modifier(obj: bpy.types.Object) -> bpy.types.NodesModifier:
    active = obj.modifiers.active
    modifier = obj.modifiers.new(MODIFIER_NAME, "NODES")
    modifier.show_in_editmode = modifier.show_expanded = modifier.show_group_selector = False
    modifier.use_pin_to_last = True
    obj.modifiers.active = active
    return modifier


def _fill(tree: bpy.types.NodeTree, inputs: Sequence[Input], degree: int, crop_count: int) -> None:
    tree.animation_data_clear()
    tree.nodes.clear()
    tree.interface.clear()
    f12_inputs.add_nodes(tree, inputs)
    f12_nodes.build(tree, degree, crop_count)


def _equip(obj: bpy.types.Object, crops: Sequence[bpy.types.Object]) -> None:
    """Writes only what differs, since every write makes Blender evaluate the object again."""
    modifier = _modifier_of(obj)
    if obj.library and not (modifier and modifier.node_group):
        return
    modifier = modifier or _add_modifier(obj)
    if modifier.show_viewport:
        modifier.show_viewport = False
    if modifier != obj.modifiers[-1] and not obj.modifiers[-1].use_pin_to_last:
        modifier.use_pin_to_last = True
    inputs, degree = f12_inputs.inputs_of(obj, crops), datablock.degree_of(obj.data)
    recipe = repr([obj.session_uid, degree, *(one.source and one.source.session_uid for one in inputs)])
    tree = modifier.node_group
    if not tree or tree.get(_RECIPE) != recipe:
        if not obj.library:  # a duplicate starts out with the nodes of its original
            tree = bpy.data.node_groups.new(_TREE_NAME, "GeometryNodeTree")
        tree[_RECIPE] = recipe
        _fill(tree, inputs, degree, len(crops))
        modifier.node_group = tree
    f12_inputs.update_nodes(tree, inputs)


def _withdraw_from(obj: bpy.types.Object) -> None:
    if modifier := _modifier_of(obj):
        if modifier.show_render:
            obj.modifiers.remove(modifier)
        elif modifier.node_group:  # it stays, empty, to record the user's choice
            modifier.name, modifier.node_group = MODIFIER_NAME, None


def _remove_unused_trees() -> None:
    for tree in [tree for tree in bpy.data.node_groups if not tree.users and _is_ours(tree)]:
        bpy.data.node_groups.remove(tree)


def withdraw() -> None:
    """Until the next `follow`, which could not put back the nodes of a linked object."""
    for obj in bpy.data.objects:
        if not obj.library:
            _withdraw_from(obj)
    _remove_unused_trees()


def follow() -> None:
    """Brings every object up to date, also those that no viewport evaluates."""
    if _suspensions or threading.current_thread() is not threading.main_thread():
        return
    if not datablock.any_in_file() and not any(map(_is_ours, bpy.data.node_groups)):
        return
    crops = defaultdict(list)
    for crop in filter(is_crop, bpy.data.objects):
        crops[crop.parent].append(crop)
    for obj in bpy.data.objects:
        if _can_show(obj):
            _equip(obj, crops[obj])
        else:
            _withdraw_from(obj)
    _remove_unused_trees()


def _linked_modifiers() -> dict[int, bpy.types.NodesModifier]:
    return {obj.session_uid: modifier for obj in bpy.data.objects if obj.library and (modifier := _modifier_of(obj))}


@contextmanager
def suspended() -> Iterator[None]:
    """Renders inside this block see the splat meshes, and not Blender's own splats."""
    global _suspensions
    switched_off = set()
    _suspensions += 1
    try:
        withdraw()  # merely switched off, they would pass for the user's choice in a file saved meanwhile
        for uid, modifier in _linked_modifiers().items():
            if modifier.show_render:
                switched_off.add(uid)
                modifier.show_render = False
        yield
    finally:
        _suspensions -= 1
        for uid, modifier in _linked_modifiers().items():
            if uid in switched_off:
                modifier.show_render = True
        follow()
