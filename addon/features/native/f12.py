"""Plain F12 shows splat objects through Blender's own splat type, by a render-only modifier.

The modifier and its nodes are derived from the scene. They are saved all the same, because a linked
object can use only nodes from a library. Older Blenders, which lack a node, remove them on sight.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import bpy

from ...data import datablock
from ...data.inventory import Changes, Inventory
from . import converting, f12_inputs, f12_nodes

MODIFIER_NAME = "Splat Layout Render"
_TREE_NAME = f".{MODIFIER_NAME}"  # the dot keeps it out of menus
_RECIPE = "splat_layout_recipe"
_VERTICES_ONLY = (-1, 0)  # a recipe that fits no capture, so that loading clears away one that was saved


def _is_ours(tree: bpy.types.NodeTree | None) -> bool:
    return tree is not None and _RECIPE in tree


def _recipe_of(tree: bpy.types.NodeTree) -> tuple:
    """The SH degree, and the number of inputs."""
    return tuple(tree.get(_RECIPE, ()))


def _serves(tree: bpy.types.NodeTree | None, degree: int, inputs: Collection[str]) -> bool:
    if tree is None or _recipe_of(tree)[:1] != (degree,):
        return False
    takes_clouds = any(node.type == "POINTS_TO_VERTICES" for node in tree.nodes)  # those of older files do not
    return takes_clouds and set(inputs) <= f12_nodes.sockets_of(tree).keys()


def _modifier_of(obj: bpy.types.Object) -> bpy.types.NodesModifier | None:
    for modifier in obj.modifiers:
        if modifier.type == "NODES" and (modifier.name == MODIFIER_NAME or _is_ours(modifier.node_group)):
            return modifier
    return None


def _add_modifier(obj: bpy.types.Object) -> bpy.types.NodesModifier:
    active = obj.modifiers.active
    modifier = obj.modifiers.new(MODIFIER_NAME, "NODES")
    modifier.show_in_editmode = modifier.show_expanded = modifier.show_group_selector = False
    modifier.use_pin_to_last = True
    obj.modifiers.active = active
    return modifier


def _degree_shown(data: bpy.types.ID | None) -> int | None:
    if converting.is_available() and datablock.holds_splats(data) and datablock.is_sound(data):
        return None if datablock.is_on_disk(data) else datablock.degree_of(data)
    return None


def _is_in_place(obj: bpy.types.Object, degree: int | None) -> bool:
    last = obj.modifiers[-1] if obj.modifiers else None
    if not (last and last.type == "NODES" and last.node_group):
        return False
    return not last.show_viewport and _recipe_of(last.node_group)[:1] == (degree,)


def _equip(obj: bpy.types.Object, degree: int, crops: list[bpy.types.Object]) -> None:
    """Writes only what differs, since every write makes Blender evaluate the object again."""
    modifier = _modifier_of(obj)
    if obj.library and not (modifier and modifier.node_group):
        return
    modifier = modifier or _add_modifier(obj)
    if modifier.show_viewport:
        modifier.show_viewport = False
    if modifier != obj.modifiers[-1] and not obj.modifiers[-1].use_pin_to_last:
        modifier.use_pin_to_last = True
    # Captures that need the same inputs share their nodes, and each has its own numbers on its modifier.
    inputs, tree = f12_inputs.inputs_of(obj, crops), modifier.node_group
    recipe = degree, len(inputs)
    if not obj.library and not _serves(tree, degree, inputs):  # a change of nodes makes Blender rebuild its relations
        shared = (each for each in bpy.data.node_groups if _recipe_of(each) == recipe and not each.library)
        tree = next(shared, None) or bpy.data.node_groups.new(_TREE_NAME, "GeometryNodeTree")
    if not _serves(tree, degree, inputs):
        f12_nodes.build(tree, f12_inputs.DEFAULTS, list(inputs), degree)
        tree[_RECIPE] = degree, len(f12_nodes.sockets_of(tree))
    if modifier.node_group != tree:
        modifier.node_group = tree
    f12_inputs.feed(modifier, f12_nodes.sockets_of(tree), inputs)


def _withdraw_from(obj: bpy.types.Object) -> None:
    modifier = _modifier_of(obj)
    f12_inputs.remove_drivers(obj, modifier.name if modifier else MODIFIER_NAME)  # Convert leaves them behind
    if modifier and modifier.show_render:
        obj.modifiers.remove(modifier)
    elif modifier and modifier.node_group:  # it stays, empty, to record the user's choice
        modifier.name, modifier.node_group = MODIFIER_NAME, None


def _remove_unused_trees() -> None:
    for tree in [tree for tree in bpy.data.node_groups if not tree.users and _is_ours(tree)]:
        bpy.data.node_groups.remove(tree)


def _linked_modifiers() -> dict[int, bpy.types.NodesModifier]:
    return {obj.session_uid: modifier for obj in bpy.data.objects if obj.library and (modifier := _modifier_of(obj))}


def _may_have_changed(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, is_structural: bool) -> bool:
    """Blender says nothing of an object that it does not evaluate, nor which one has gained a keyframe."""
    return not obj.visible_get(view_layer=depsgraph.view_layer) or bool(is_structural and obj.animation_data)


class RenderModifiers:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._suspensions = inventory, 0

    @property
    def is_suspended(self) -> bool:
        return self._suspensions > 0

    def _follow(self, obj: bpy.types.Object, degree: int | None) -> None:
        if degree is None:
            _withdraw_from(obj)
        else:
            _equip(obj, degree, self._inventory.current().crops.get(obj.session_uid, []))

    def follow_all(self) -> None:
        if not self._suspensions:
            for obj in bpy.data.objects:
                if obj.modifiers or obj.session_uid in self._inventory.current().captures:
                    self._follow(obj, _degree_shown(obj.data))
            _remove_unused_trees()

    def follow_changes(self, changes: Changes, depsgraph: bpy.types.Depsgraph) -> None:
        if self._suspensions:
            return
        captures, due, degrees = self._inventory.captures, changes.touched | changes.recropped, {}
        # A new user of a mesh has all the others reported, with nothing changed.
        surely_due = changes.moved | changes.recropped if changes.is_structural else due
        for uid, obj in list(captures.items()):
            is_due = uid in surely_due or _may_have_changed(obj, depsgraph, changes.is_structural)
            if is_due or uid in due:
                if obj.data not in degrees:
                    degrees[obj.data] = _degree_shown(obj.data)
                if is_due or not _is_in_place(obj, degrees[obj.data]):
                    self._follow(obj, degrees[obj.data])
        if changes.is_structural and any(map(_is_ours, bpy.data.node_groups)):
            for obj in bpy.data.objects:
                if (obj.modifiers or obj.animation_data) and obj.session_uid not in captures:
                    _withdraw_from(obj)
        if degrees or changes.is_structural:
            _remove_unused_trees()

    def withdraw(self) -> None:
        """Until the next `follow_all`, which could not put back the nodes of a linked object."""
        for obj in bpy.data.objects:
            if not obj.library:
                _withdraw_from(obj)
        _remove_unused_trees()

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Renders inside this block see the splat meshes, and not Blender's own splats."""
        switched_off = set()
        self._suspensions += 1
        try:
            self.withdraw()  # merely switched off, they would pass for the user's choice in a file saved meanwhile
            for uid, modifier in _linked_modifiers().items():
                if modifier.show_render:
                    switched_off.add(uid)
                    modifier.show_render = False
            yield
        finally:
            self._suspensions -= 1
            for uid, modifier in _linked_modifiers().items():
                if uid in switched_off:
                    modifier.show_render = True
            self._inventory.forget()
            self.follow_all()

    @contextmanager
    def without_point_clouds(self) -> Iterator[None]:
        """While suspended. Splats that nodes leave in a point cloud become vertices, or they would render as balls."""
        tree = bpy.data.node_groups.new(_TREE_NAME, "GeometryNodeTree")
        tree[_RECIPE] = _VERTICES_ONLY
        f12_nodes.build_vertices_only(tree)
        try:
            for obj in list(self._inventory.current().carriers.values()):
                if not obj.library and any(each.type == "NODES" and each.node_group for each in obj.modifiers):
                    modifier = _add_modifier(obj)
                    modifier.show_viewport, modifier.node_group = False, tree
            yield
        finally:
            for obj in bpy.data.objects:
                with_nodes = (each for each in obj.modifiers if each.type == "NODES" and each.node_group)
                for added in [each for each in with_nodes if _recipe_of(each.node_group) == _VERTICES_ONLY]:
                    obj.modifiers.remove(added)
            _remove_unused_trees()
