"""Converts to and from the splat point clouds of Blender 5.3 and later.

Blender's own Convert does the change of type, so the object keeps its parent, children, constraints
and animation. The attributes agree, except that `radiance:base` holds the DC term and the opacity.
"""

import bpy
import numpy as np

from ...data import datablock, vertex_dots
from ..files.importing import select_only

BASE = "radiance:base"


def is_available() -> bool:
    return hasattr(bpy.types, "GeometryNodePointsSetType")


def is_native(obj: bpy.types.Object) -> bool:
    return is_available() and obj.type == "POINTCLOUD" and obj.data.type == "GAUSSIAN_SPLAT"


def _convert(context: bpy.types.Context, obj: bpy.types.Object, target: str) -> None:
    select_only(context, [obj])
    bpy.ops.object.convert(target=target)


def _remove(data: bpy.types.ID, *names: str) -> None:
    for name in names:
        if name in data.attributes:
            data.attributes.remove(data.attributes[name])


def from_native(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    for name in (BASE, "scale", "rotation"):
        if name not in obj.data.attributes:
            raise datablock.SplatDataError(f"its attribute '{name}' is missing")
    _convert(context, obj, "MESH")
    mesh = obj.data
    base = np.empty((len(mesh.vertices), 4), np.float32)
    stored = mesh.attributes[BASE]
    stored.data.foreach_get("color" if stored.data_type == "FLOAT_COLOR" else "vector", base.ravel())
    _remove(mesh, BASE, datablock.DC, "opacity")
    mesh.attributes.new(datablock.DC, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", base[:, :3].ravel())
    mesh.attributes.new("opacity", "FLOAT", "POINT").data.foreach_set("value", base[:, 3].copy())
    datablock.set_anchors(mesh, datablock.positions_of(mesh))
    mesh.splat_layout.version = datablock.FORMAT_VERSION
    vertex_dots.hide(obj)


def to_native(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    splats = datablock.read_plain(obj.evaluated_get(context.evaluated_depsgraph_get()))
    _convert(context, obj, "POINTCLOUD")
    cloud = obj.data
    _remove(cloud, BASE, datablock.DC, "opacity")
    base = np.column_stack([splats.sh[:, 0], splats.opacity])
    cloud.attributes.new(BASE, "FLOAT4", "POINT").data.foreach_set("vector", base.ravel())
    for name, _, values in datablock.columns(splats):
        if name.startswith("radiance:sh_"):  # with the stretch fitted in
            cloud.attributes[name].data.foreach_set("vector", values.ravel())
    cloud.type = "GAUSSIAN_SPLAT"
    obj.display_type = "TEXTURED"
