"""Point attributes of a mesh or a point cloud, to and from numpy."""

import bpy
import numpy as np

Points = bpy.types.Mesh | bpy.types.PointCloud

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


def count(data: Points) -> int:
    return len(data.points if isinstance(data, bpy.types.PointCloud) else data.vertices)


def named(data: Points, name: str) -> bpy.types.Attribute | None:
    """In Blender 4.5, a look-up by name, even with `in`, parts the array from the undo steps that share it."""
    index = data.attributes.find(name)
    return data.attributes[index] if index >= 0 else None


def has(data: Points, name: str, kind: str) -> bool:
    attribute = named(data, name)
    return attribute is not None and (attribute.data_type, attribute.domain) == (kind, "POINT")


def read(data: Points, name: str, into: np.ndarray | None = None) -> np.ndarray:
    attribute = data.attributes[name]
    field, row = KINDS[attribute.data_type]
    values = np.empty(count(data), row) if into is None else into
    attribute.data.foreach_get(field, values.reshape(-1))
    return values


def write(data: Points, name: str, kind: str, values: np.ndarray) -> None:
    if name in data.attributes and not has(data, name, kind):
        data.attributes.remove(data.attributes[name])
    attribute, (field, row) = data.attributes.get(name) or data.attributes.new(name, kind, "POINT"), KINDS[kind]
    attribute.data.foreach_set(field, np.ascontiguousarray(values, np.dtype(row).base).reshape(-1))
