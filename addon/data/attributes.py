"""Point attributes of a mesh, to and from numpy."""

import bpy
import numpy as np

# By Blender's type: the field that holds the values, and one point's worth of them.
KINDS = {
    "FLOAT": ("value", "f4"),
    "INT": ("value", "i4"),
    "INT8": ("value", "i1"),
    "INT16_2D": ("value", "2i2"),
    "INT32_2D": ("value", "2i4"),
    "BOOLEAN": ("value", "?"),
    "FLOAT2": ("vector", "2f4"),
    "FLOAT_VECTOR": ("vector", "3f4"),
    "FLOAT4": ("vector", "4f4"),
    "FLOAT_COLOR": ("color", "4f4"),
    "BYTE_COLOR": ("color", "4f4"),
    "FLOAT4X4": ("value", "16f4"),
    "QUATERNION": ("value", "4f4"),
}


def has(mesh: bpy.types.Mesh, name: str, kind: str) -> bool:
    attribute = mesh.attributes.get(name)
    return attribute is not None and (attribute.data_type, attribute.domain) == (kind, "POINT")


def read(mesh: bpy.types.Mesh, name: str, into: np.ndarray | None = None) -> np.ndarray:
    attribute = mesh.attributes[name]
    field, row = KINDS[attribute.data_type]
    values = np.empty(len(mesh.vertices), row) if into is None else into
    attribute.data.foreach_get(field, values.reshape(-1))
    return values


def write(mesh: bpy.types.Mesh, name: str, kind: str, values: np.ndarray) -> None:
    if name in mesh.attributes and not has(mesh, name, kind):
        mesh.attributes.remove(mesh.attributes[name])
    attribute, (field, row) = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT"), KINDS[kind]
    attribute.data.foreach_set(field, np.ascontiguousarray(values, np.dtype(row).base).reshape(-1))
