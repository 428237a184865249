"""What a material can show besides itself."""

import pytest

from support.blender import module
from support.materials import principled


def traits(material):
    finish = module("scene.finishes").finish_of(material, "CYCLES")
    return {name for name, has in finish._asdict().items() if has}


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({}, set()),
        ({"Metallic": 1}, {"reflects"}),
        ({"Roughness": 0.1}, {"reflects"}),
        ({"Roughness": 0.1, "Specular IOR Level": 0}, set()),
        ({"Coat Weight": 1}, {"reflects"}),
        ({"Transmission Weight": 1}, {"refracts"}),
        ({"Transmission Weight": 1, "Metallic": 1}, {"reflects"}),
        ({"Alpha": 0.5}, {"is_blended"}),
    ],
)
def test_a_principled_shader(inputs, expected):
    assert traits(principled(inputs)) == expected


def test_what_a_texture_decides_is_possible():
    material = principled({})
    nodes = material.node_tree.nodes
    material.node_tree.links.new(
        nodes.new("ShaderNodeTexNoise").outputs[0], nodes["Principled BSDF"].inputs["Metallic"]
    )
    assert traits(material) == {"reflects"}


def test_a_mix_has_both_sides_unless_its_factor_leaves_one_out():
    material = principled({})
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    bent, clear, mix = (nodes.new(f"ShaderNode{kind}") for kind in ("BsdfRefraction", "BsdfTransparent", "MixShader"))
    link(bent.outputs[0], mix.inputs[1]), link(clear.outputs[0], mix.inputs[2])
    link(mix.outputs[0], nodes["Material Output"].inputs["Surface"])
    for factor, expected in ((0, {"refracts"}), (0.5, {"refracts", "is_blended"}), (1, {"is_blended"})):
        mix.inputs[0].default_value = factor
        assert traits(material) == expected
