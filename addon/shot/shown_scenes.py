"""Which scenes a render shows, through its strips and its compositor, and which of those hold splats."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ..data.inventory import Inventory


def compositor_trees(scene: bpy.types.Scene) -> list[bpy.types.NodeTree]:
    """Those that act on a render."""
    if hasattr(scene, "compositor_effects"):  # from Blender 5.3
        trees = [effect.node_group for effect in scene.compositor_effects if effect.enable_for_render]
    elif hasattr(scene, "compositing_node_group"):
        trees = [scene.compositing_node_group]
    else:
        trees = [scene.node_tree] if scene.use_nodes else []  # type: ignore[attr-defined]
    return [tree for tree in trees if tree and scene.render.use_compositing]


def _strips_in(owner: Any) -> list[Any]:
    """The picture strips of a sequence editor or a meta strip."""
    strips = getattr(owner, "strips" if hasattr(owner, "strips") else "sequences", ())  # renamed in Blender 4.4
    return [strip for strip in strips if strip.type != "SOUND"]


def shows_strips(scene: bpy.types.Scene) -> bool:
    """Blender then renders them in place of the camera's view, even if all are muted."""
    return scene.render.use_sequencer and bool(_strips_in(scene.sequence_editor))


def _in_nodes(trees: Iterable[bpy.types.NodeTree]) -> Iterator[bpy.types.Scene]:
    for node in (node for tree in trees for node in tree.nodes if not node.mute):
        if node.type == "R_LAYERS" and node.scene:
            yield node.scene
        elif node.type == "GROUP" and node.node_tree:
            yield from _in_nodes([node.node_tree])


def _through_camera(scene: bpy.types.Scene) -> list[bpy.types.Scene]:
    return [scene, *_in_nodes(compositor_trees(scene))]


def _in_strips(owner: Any, entered: set[bpy.types.Scene]) -> Iterator[bpy.types.Scene]:
    for strip in (strip for strip in _strips_in(owner) if not strip.mute):
        if strip.type == "META":
            yield from _in_strips(strip, entered)
        elif strip.type == "SCENE" and strip.scene:
            if strip.scene_input == "CAMERA":
                yield from _through_camera(strip.scene)
            elif strip.scene not in entered:
                entered.add(strip.scene)
                yield from _in_strips(strip.scene.sequence_editor, entered)


def carriers_in(scene: bpy.types.Scene, inventory: Inventory) -> list[bpy.types.Object]:
    """The captures, and what may instance one, also in the scene's background sets."""
    carriers = inventory.current().carriers
    own = [obj for obj in scene.objects if obj.session_uid in carriers] if carriers else []
    return own + (carriers_in(scene.background_set, inventory) if scene.background_set else [])


def shown_by(scene: bpy.types.Scene) -> list[bpy.types.Scene]:
    shown = _in_strips(scene.sequence_editor, {scene}) if shows_strips(scene) else _through_camera(scene)
    return list(dict.fromkeys(shown))


def composited_into(scene: bpy.types.Scene) -> list[bpy.types.Scene]:
    return list(dict.fromkeys(_through_camera(scene)))[1:]


def shown_with_splats(scene: bpy.types.Scene, inventory: Inventory) -> list[bpy.types.Scene]:
    return [each for each in shown_by(scene) if carriers_in(each, inventory)]
