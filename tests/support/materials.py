"""Materials for props."""

from .blender import bpy


def principled(inputs):
    material = bpy.data.materials.new("Material")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    for name, value in inputs.items():
        material.node_tree.nodes["Principled BSDF"].inputs[name].default_value = value
    return material


def glass():
    return principled({"Transmission Weight": 1, "Roughness": 0, "Base Color": (1, 1, 1, 1)})


def chrome():
    return principled({"Metallic": 1, "Roughness": 0, "Base Color": (1, 1, 1, 1)})


def glowing_smoke():
    material = principled({})
    tree = material.node_tree
    tree.links.clear()
    smoke = tree.nodes.new("ShaderNodeVolumePrincipled")
    for name, value in {"Color": (0, 0, 0, 1), "Density": 0.3, "Emission Strength": 0.3}.items():
        smoke.inputs[name].default_value = value
    tree.links.new(smoke.outputs[0], tree.nodes["Material Output"].inputs["Volume"])
    return material
