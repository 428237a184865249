"""The world that shows a panorama to all rays but the camera's. It is a copy, so the user's own stays as it is."""

from typing import Any

import bpy
import numpy as np

from ...data import images
from ...data.node_builder import Builder

_OWN = "splat_layout_own_world"  # on a lit world: the one that it was copied from, or 0
_ROLE = "splat_layout_light"  # on the nodes and images that we add
_LIGHT, _COVER = "Scan Light", "Scan Cover"


def is_lit(world: bpy.types.World | None) -> bool:
    return world is not None and _OWN in world


def _copy_of(own: bpy.types.World | None) -> bpy.types.World:
    world = own.copy() if own else bpy.data.worlds.new("")
    world.name, world.use_fake_user = f"{own.name} with Scan Light" if own else _LIGHT, False
    world[_OWN] = own[_OWN] if own and is_lit(own) else own or 0
    has_switch = bpy.app.version < (5, 0)
    if own is None or (has_switch and not world.use_nodes):
        if has_switch:
            world.use_nodes = True
        tree = world.node_tree
        tree.nodes.clear()
        plain, output = tree.nodes.new("ShaderNodeBackground"), tree.nodes.new("ShaderNodeOutputWorld")
        plain.inputs["Color"].default_value, output.location = (*(own.color[:] if own else (0, 0, 0)), 1), (200, 0)
        tree.links.new(plain.outputs[0], output.inputs["Surface"])
    is_plain = not any(node.type.startswith(("TEX_", "GROUP")) for node in world.node_tree.nodes)
    if is_plain and hasattr(world, "cycles") and world.cycles.sampling_method == "AUTOMATIC":
        # Cycles would map the light at 4096 pixels, which takes seconds in each frame.
        world.cycles.sampling_method, world.cycles.sample_map_resolution = "MANUAL", 512
    return world


def _add_node(tree: bpy.types.NodeTree, kind: str, role: str, place: tuple[float, float]) -> Any:
    node = tree.nodes.new(f"ShaderNode{kind}")
    node[_ROLE] = node.label = role
    node.location = place
    return node


def _add_nodes(tree: bpy.types.NodeTree) -> None:
    if not any(node.type == "OUTPUT_WORLD" for node in tree.nodes):
        tree.nodes.new("ShaderNodeOutputWorld")
    outputs = [node for node in tree.nodes if node.type == "OUTPUT_WORLD"]  # each engine may have its own
    x, y = outputs[0].location.x, min(node.location.y for node in tree.nodes) - 350
    light = _add_node(tree, "TexEnvironment", _LIGHT, (x - 500, y - 260))
    cover = _add_node(tree, "TexEnvironment", _COVER, (x - 500, y))  # that node gives no alpha
    path = _add_node(tree, "LightPath", "Ray", (x - 700, y))
    share = _add_node(tree, "Math", "Not for the Camera", (x - 200, y))
    glow = _add_node(tree, "Background", "Scan", (x - 200, y - 260))
    share.operation, share.use_clamp = "SUBTRACT", True
    tree.links.new(cover.outputs["Color"], share.inputs[0])
    tree.links.new(path.outputs["Is Camera Ray"], share.inputs[1])
    tree.links.new(light.outputs["Color"], glow.inputs["Color"])
    for output in outputs:
        mix, surface = _add_node(tree, "MixShader", "Scan over World", output.location), output.inputs["Surface"]
        output.location.x += 200
        tree.links.new(share.outputs[0], mix.inputs[0])
        for link in surface.links:
            tree.links.new(link.from_socket, mix.inputs[1])
        tree.links.new(glow.outputs[0], mix.inputs[2])
        tree.links.new(mix.outputs[0], surface)


def _remove_nodes(tree: bpy.types.NodeTree) -> None:
    for node in [node for node in tree.nodes if _ROLE in node]:
        if node.type == "MIX_SHADER" and node.inputs[1].is_linked:
            for socket in [link.to_socket for link in node.outputs[0].links]:
                tree.links.new(node.inputs[1].links[0].from_socket, socket)
        tree.nodes.remove(node)


def _is_whole(tree: bpy.types.NodeTree) -> bool:
    roles = {node.get(_ROLE) for node in tree.nodes if any(socket.is_linked for socket in node.outputs)}
    return len(roles - {None}) == 6


def _packed(name: str, values: np.ndarray, is_data: bool) -> bpy.types.Image:
    image = bpy.data.images.new(name, *values.shape[1::-1], float_buffer=not is_data, is_data=is_data)
    image[_ROLE] = name
    images.fill(image, np.dstack([values.clip(0, None), np.ones(values.shape[:2])]))
    image.pack()
    return image


def _remove_unused() -> None:
    bpy.data.batch_remove([world for world in bpy.data.worlds if is_lit(world) and not world.users])
    bpy.data.batch_remove([image for image in bpy.data.images if _ROLE in image and not image.users])


def light(scene: bpy.types.Scene, colours: np.ndarray, cover: np.ndarray) -> None:
    """`colours` (height, width, 3) are scene-linear. The scene's own world shows as far as `cover` is below 1."""
    world = scene.world
    is_shared = any(other.world == world for other in bpy.data.scenes if other != scene)
    if not is_lit(world) or is_shared or world.library or world.override_library:
        scene.world = world = _copy_of(world)
    if not _is_whole(world.node_tree):
        _remove_nodes(world.node_tree)
        _add_nodes(world.node_tree)
    textures = {node.get(_ROLE): node for node in world.node_tree.nodes}
    textures[_LIGHT].image = textures[_COVER].image = None
    _remove_unused()  # first, so that the new images get the same names
    textures[_LIGHT].image = _packed(_LIGHT, colours, is_data=False)
    textures[_COVER].image = _packed(_COVER, np.dstack([cover] * 3), is_data=True)


def hide_from_sharp_rays(tree: bpy.types.NodeTree) -> None:
    """In a copy of a lit world's nodes, for a render in which glass and mirrors get the splats in another way."""
    if _is_whole(tree):
        nodes = {node.get(_ROLE): node for node in tree.nodes}
        rays = nodes["Ray"].outputs
        unlit = Builder(tree).math("MAXIMUM", rays["Is Camera Ray"], rays["Is Singular Ray"])
        tree.links.new(unlit, nodes["Not for the Camera"].inputs[1])


def restore(scene: bpy.types.Scene) -> None:
    scene.world = scene.world[_OWN] or None
    _remove_unused()
