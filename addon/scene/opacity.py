"""How much of a lamp's light a material stops, as far as its nodes tell without being run."""

from collections.abc import Iterable

import bpy
import numpy as np

from ..core.appearance import LUMA

_REFLECTED = 0.1  # by the two sides of a clear pane
_DEEPEST = 12  # shaders that feed one another; a cycle of links has no end

Groups = tuple[bpy.types.Node, ...]  # the group nodes that a socket lies in, the innermost last


def _twin(socket: bpy.types.NodeSocket, sockets: Iterable[bpy.types.NodeSocket]) -> bpy.types.NodeSocket | None:
    return next((each for each in sockets if each.identifier == socket.identifier), None)


def _source(socket: bpy.types.NodeSocket, groups: Groups) -> tuple[bpy.types.NodeSocket, Groups]:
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


def _number(socket: bpy.types.NodeSocket, groups: Groups) -> float | None:
    """From 0 to 1, as a shadow ray finds it. None where it varies, as a texture does."""
    source = _source(socket, groups)[0]
    if source.is_output and source.node.type == "LIGHT_PATH":
        return float(source.identifier == "Is Shadow Ray")
    if source.is_output and source.node.type in ("FRESNEL", "LAYER_WEIGHT"):
        return _REFLECTED
    if (source.is_output and source.node.type not in ("VALUE", "RGB")) or source.type not in ("VALUE", "RGBA"):
        return None
    value = source.default_value
    return float(np.clip(value if source.type == "VALUE" else np.dot(value[:3], LUMA), 0, 1))


def _passed(socket: bpy.types.NodeSocket, groups: Groups, depth: int = 0) -> float:
    """The share of light that goes through the shader at this input. Of what varies, it takes the darker case."""
    source, groups = _source(socket, groups)
    if not source.is_output or depth > _DEEPEST:
        return 0.0
    node = source.node

    def number(name: str | int, otherwise: float) -> float:
        found = _number(node.inputs[name], groups)
        return otherwise if found is None else found

    def through_glass(colour: str) -> float:
        return (1 - _REFLECTED) * number(colour, 0.5) * (1 - number("Roughness", 0.5) ** 2)

    if node.type == "BSDF_TRANSPARENT":
        return number("Color", 0)
    if node.type in ("BSDF_GLASS", "BSDF_REFRACTION"):
        return through_glass("Color")
    if node.type == "BSDF_PRINCIPLED":
        glass = number("Transmission Weight", 0)
        passed = glass and glass * (1 - number("Metallic", 1)) * through_glass("Base Color")
        return 1 - number("Alpha", 1) * (1 - passed)
    if node.type not in ("MIX_SHADER", "ADD_SHADER"):
        return 0.0
    first, second = (_passed(each, groups, depth + 1) for each in node.inputs[-2:])
    if node.type == "ADD_SHADER":
        return min(first + second, 1)
    return first + (second - first) * number(0, float(second < first))


def opacity_of(material: bpy.types.Material | None) -> float:
    if material is None:
        return 1.0
    if not material.node_tree or (bpy.app.version < (5, 0) and not material.use_nodes):
        return float(material.diffuse_color[3])
    if not (output := material.node_tree.get_output_node("EEVEE") or material.node_tree.get_output_node("CYCLES")):
        return 1.0
    surface, volume = output.inputs["Surface"], output.inputs["Volume"]
    if volume.is_linked and not surface.is_linked:  # the faces only hold smoke
        return 0.0
    return 1 - _passed(surface, ())
