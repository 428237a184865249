"""How much light a material stops."""

import pytest

from support.blender import bpy, module
from support.materials import principled

WHITE = 1, 1, 1, 1


def opacity(material):
    return pytest.approx(module("scene.opacity").opacity_of(material), abs=1e-3)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({}, 1),
        ({"Alpha": 0.4}, 0.4),
        ({"Transmission Weight": 1, "Roughness": 0, "Base Color": WHITE}, 0.1),
        ({"Transmission Weight": 1, "Roughness": 0, "Base Color": (0.5, 0.5, 0.5, 1)}, 0.55),
        ({"Transmission Weight": 1, "Metallic": 1}, 1),
    ],
)
def test_a_principled_shader(inputs, expected):
    assert opacity(principled(inputs)) == expected


def test_a_texture_in_the_alpha_counts_as_opaque():
    material = principled({"Alpha": 0})
    nodes = material.node_tree.nodes
    link = material.node_tree.links.new(
        nodes.new("ShaderNodeTexNoise").outputs[0], nodes["Principled BSDF"].inputs["Alpha"]
    )
    assert opacity(material) == 1
    link.is_muted = True
    assert opacity(material) == 0


def test_glass_that_shadow_rays_pass_and_smoke_stop_nothing():
    material = principled({})
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    kinds = "BsdfGlass", "BsdfTransparent", "LightPath", "MixShader", "VolumeScatter"
    glass, clear, path, mix, smoke = (nodes.new(f"ShaderNode{kind}") for kind in kinds)
    link(glass.outputs[0], mix.inputs[1]), link(clear.outputs[0], mix.inputs[2])
    link(path.outputs["Is Shadow Ray"], mix.inputs[0])
    surface = link(mix.outputs[0], nodes["Material Output"].inputs["Surface"])
    assert opacity(material) == 0
    mix.mute = True
    assert opacity(material) == 0.1
    material.node_tree.links.remove(surface)
    link(smoke.outputs[0], nodes["Material Output"].inputs["Volume"])
    assert opacity(material) == 0


def test_values_reach_a_shader_through_a_group_and_a_reroute():
    tree, material = bpy.data.node_groups.new("Group", "ShaderNodeTree"), principled({})
    tree.interface.new_socket("Alpha", socket_type="NodeSocketFloat")
    tree.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    given, shader, result = map(tree.nodes.new, ("NodeGroupInput", "ShaderNodeBsdfPrincipled", "NodeGroupOutput"))
    tree.links.new(given.outputs[0], shader.inputs["Alpha"]), tree.links.new(shader.outputs[0], result.inputs[0])
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    group, reroute = nodes.new("ShaderNodeGroup"), nodes.new("NodeReroute")
    group.node_tree = tree
    group.inputs[0].default_value = 0.3
    link(group.outputs[0], reroute.inputs[0]), link(reroute.outputs[0], nodes["Material Output"].inputs["Surface"])
    assert opacity(material) == 0.3
