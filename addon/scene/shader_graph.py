"""Follows a material's links without running its nodes."""

from collections.abc import Iterable, Iterator

import bpy
import numpy as np

from ..core.appearance import LUMA

DEEPEST = 12  # shaders that feed one another; a cycle of links has no end

Groups = tuple[bpy.types.Node, ...]  # the group nodes that a socket lies in, the innermost last


def has_nodes(owner: bpy.types.Material | bpy.types.World) -> bool:
    return bool(owner.node_tree) and (bpy.app.version >= (5, 0) or owner.use_nodes)


def output_of(material: bpy.types.Material | None, engine: str) -> bpy.types.Node | None:
    """The node that this engine shades it by."""
    if material is None or not has_nodes(material):
        return None
    return material.node_tree.get_output_node("CYCLES" if engine == "CYCLES" else "EEVEE")


def override_of(layer: bpy.types.ViewLayer, engine: str) -> bpy.types.Material | None:
    """The material that this engine shades everything in the layer with."""
    has_overrides = engine == "CYCLES" or ("EEVEE" in engine and bpy.app.version >= (5, 0))
    return layer.material_override.original if has_overrides and layer.material_override else None


def _twin(socket: bpy.types.NodeSocket, sockets: Iterable[bpy.types.NodeSocket]) -> bpy.types.NodeSocket | None:
    return next((each for each in sockets if each.identifier == socket.identifier), None)


def source_of(socket: bpy.types.NodeSocket, groups: Groups) -> tuple[bpy.types.NodeSocket, Groups]:
    """The output that feeds an input, through reroutes, muted nodes and groups, or else the input with the value."""
    while link := next((each for each in socket.links if each.is_valid and not each.is_muted), None):
        node, output = link.from_node, link.from_socket
        if node.mute or node.type == "REROUTE":
            inputs = (each.from_socket for each in node.internal_links if each.to_socket == output)
            earlier = node.inputs[0] if node.type == "REROUTE" else next(inputs, None)
        elif isinstance(node, bpy.types.ShaderNodeGroup) and node.node_tree:
            ends = (each for each in node.node_tree.nodes if each.type == "GROUP_OUTPUT" and each.is_active_output)
            earlier, groups = _twin(output, [each for end in ends for each in end.inputs]), (*groups, node)
        elif node.type == "GROUP_INPUT" and groups:
            earlier, groups = _twin(output, groups[-1].inputs), groups[:-1]
        else:
            earlier = None
        if earlier is None:
            return output, groups
        socket = earlier
    return socket, groups


def shaders_at(socket: bpy.types.NodeSocket, groups: Groups, depth: int = 0) -> Iterator[tuple[bpy.types.Node, Groups]]:
    """Those that can have a share in what a Mix or an Add Shader gives."""
    source, groups = source_of(socket, groups)
    if not source.is_output or depth > DEEPEST:
        return
    if (node := source.node).type not in ("MIX_SHADER", "ADD_SHADER"):
        yield node, groups
        return
    share = constant_at(node.inputs[0], groups) if node.type == "MIX_SHADER" else None
    for each, leaves_out in zip(node.inputs[-2:], (1, 0), strict=True):
        if share != leaves_out:
            yield from shaders_at(each, groups, depth + 1)


def constant_at(socket: bpy.types.NodeSocket, groups: Groups) -> float | None:
    """From 0 to 1. None where it varies, as a texture does."""
    source = source_of(socket, groups)[0]
    if (source.is_output and source.node.type not in ("VALUE", "RGB")) or source.type not in ("VALUE", "RGBA"):
        return None
    value = source.default_value
    return float(np.clip(value if source.type == "VALUE" else np.dot(value[:3], LUMA), 0, 1))
