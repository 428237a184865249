"""The scene's world as a shader on a mesh, in a direction that each vertex gives."""

import bpy
from bpy.types import NodeSocket

from ...data.node_builder import Builder
from ...features.light.worlds import hide_from_sharp_rays
from ...scene.shader_graph import has_nodes
from .stage import Stage

HEADING = "heading"  # the attribute that holds the direction


def _as_group(stage: Stage, world: bpy.types.World) -> bpy.types.NodeTree:
    tree = stage.kept(world.node_tree.copy())
    hide_from_sharp_rays(tree)
    nodes, output = Builder(tree), tree.get_output_node("EEVEE")
    heading = nodes.vector("NORMALIZE", nodes.node("ShaderNodeAttribute", attribute_name=HEADING).outputs["Vector"])
    places = [link.to_socket for link in tree.links if link.from_node.type == "TEX_COORD" and not link.is_muted]
    textures = [
        node.inputs["Vector"] for node in tree.nodes if node.type.startswith("TEX_") and "Vector" in node.inputs
    ]
    for socket in places + [each for each in textures if not each.is_linked]:
        tree.links.new(heading, socket)
    tree.interface.new_socket("Surface", in_out="OUTPUT", socket_type="NodeSocketShader")
    nodes.node("NodeGroupOutput", *[link.from_socket for link in (output.inputs["Surface"].links if output else ())])
    for node in [node for node in tree.nodes if node.type == "OUTPUT_WORLD"]:
        tree.nodes.remove(node)
    return tree


def shader_of(stage: Stage, nodes: Builder) -> NodeSocket:
    world = stage.scene.world
    if world and has_nodes(world):
        return nodes.add("ShaderNodeGroup", node_tree=_as_group(stage, world))
    return nodes.add("ShaderNodeEmission", (*(world.color if world else (0, 0, 0)), 1))
