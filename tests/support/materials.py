"""Materials for props."""

from .blender import bpy


def principled(inputs):
    material = bpy.data.materials.new("Material")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    for name, value in inputs.items():
        material.node_tree.nodes["Principled BSDF"].inputs[name].default_value = value
    return material
