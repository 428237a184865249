"""How much of a lamp's light a material stops, as far as its nodes tell without being run."""

import bpy

from .shader_graph import DEEPEST, Groups, constant_at, has_nodes, output_of, source_of

_REFLECTED = 0.1  # by the two sides of a clear pane


def _number(socket: bpy.types.NodeSocket, groups: Groups) -> float | None:
    """From 0 to 1, as a shadow ray finds it. None where it varies, as a texture does."""
    source = source_of(socket, groups)[0]
    if source.is_output and source.node.type == "LIGHT_PATH":
        return float(source.identifier == "Is Shadow Ray")
    if source.is_output and source.node.type in ("FRESNEL", "LAYER_WEIGHT"):
        return _REFLECTED
    return constant_at(socket, groups)


def _passed(socket: bpy.types.NodeSocket, groups: Groups, depth: int = 0) -> float:
    """The share of light that goes through the shader at this input. Of what varies, it takes the darker case."""
    source, groups = source_of(socket, groups)
    if not source.is_output or depth > DEEPEST:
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
    if not has_nodes(material):
        return float(material.diffuse_color[3])
    if not (output := output_of(material, "EEVEE") or output_of(material, "CYCLES")):
        return 1.0
    surface, volume = output.inputs["Surface"], output.inputs["Volume"]
    if volume.is_linked and not surface.is_linked:  # the faces only hold smoke
        return 0.0
    return 1 - _passed(surface, ())
