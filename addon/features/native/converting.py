"""Converts to and from the splat point clouds of Blender 5.3 and later.

Blender's own Convert does the change of type, so the object keeps its parent, children, constraints
and animation. The attributes agree, except that `radiance:base` holds the DC term and the opacity.
"""

from dataclasses import replace

import bpy
import numpy as np

from ...core.appearance import LOOK
from ...core.baking import resample_colours
from ...core.steps import finish
from ...data import animation, attributes, datablock, extras, survey, vertex_dots
from ...data.objects import select_only
from ...scene.snapshot import snapshot_of
from ..crop import cropping

BASE = "radiance:base"
_KEPT = "splat_layout_facts"  # on the point cloud, for converting back


def is_available() -> bool:
    return hasattr(bpy.types, "GeometryNodePointsSetType")


def is_native(obj: bpy.types.Object) -> bool:
    return is_available() and obj.type == "POINTCLOUD" and obj.data.type == "GAUSSIAN_SPLAT"


def _convert(context: bpy.types.Context, obj: bpy.types.Object, target: str) -> None:
    select_only(context, [obj])
    bpy.ops.object.convert(target=target)


def _remove(data: bpy.types.Mesh | bpy.types.PointCloud, *names: str) -> None:
    for name in names:
        if name in data.attributes:
            data.attributes.remove(data.attributes[name])


def from_native(context: bpy.types.Context, obj: bpy.types.Object) -> None:
    for name in (BASE, "scale", "rotation"):
        if name not in obj.data.attributes:
            raise datablock.SplatDataError(f"its attribute '{name}' is missing")
    kept = obj.data[_KEPT].to_dict() if _KEPT in obj.data else {}
    _convert(context, obj, "MESH")
    mesh = obj.data
    mesh.splat_layout.antialiased = bool(kept.pop("antialiased", False))
    mesh.id_properties_ensure().update(kept)
    base = np.empty((len(mesh.vertices), 4), np.float32)
    stored = mesh.attributes[BASE]
    stored.data.foreach_get("color" if stored.data_type == "FLOAT_COLOR" else "vector", base.ravel())
    _remove(mesh, BASE, datablock.DC, "opacity")
    mesh.attributes.new(datablock.DC, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", base[:, :3].ravel())
    mesh.attributes.new("opacity", "FLOAT", "POINT").data.foreach_set("value", base[:, 3].copy())
    datablock.write(mesh, datablock.read_stored(mesh))
    vertex_dots.hide(obj)


def to_native(context: bpy.types.Context, obj: bpy.types.Object) -> str | None:
    """Blender's splats have no crops or settings, so those are applied like the modifiers. Returns a warning."""
    datablock.check_embedded(obj)
    # An animated setting stays on the object: one frame's value would spoil the splats for all the others.
    paths = animation.animated_paths(obj)
    animated = [name for name in LOOK if f"splat_layout.{name}" in paths]
    appearance = snapshot_of(context).appearance_of(obj)
    appearance = replace(appearance, **{name: LOOK[name]["default"] for name in animated})
    datablock.check(mesh := obj.evaluated_get(context.evaluated_depsgraph_get()).data)
    if len(appearance.crops) and not appearance.kept(datablock.positions_of(mesh)).any():
        raise datablock.SplatDataError("its crops keep no splats")
    facts, custom = datablock.facts_of(obj.data), {key: list(obj.data[key]) for key in survey.KEYS if key in obj.data}
    custom |= extras.properties_of(obj.data)
    if len(appearance.crops):
        if obj.data.users > 1:
            obj.data = obj.data.copy()
        _convert(context, obj, "MESH")
        finish(cropping.apply(context, obj))
    evaluated = obj.evaluated_get(context.evaluated_depsgraph_get())
    splats = datablock.read_object(evaluated, extras=datablock.normals_of(evaluated.data))
    appearance.bake(splats)
    resample_colours(splats, facts.stretch)
    _convert(context, obj, "POINTCLOUD")
    cloud = obj.data
    _remove(cloud, BASE, datablock.DC, "opacity")
    base = np.column_stack([splats.sh[:, 0], splats.opacity])
    cloud.attributes.new(BASE, "FLOAT4", "POINT").data.foreach_set("vector", base.ravel())
    for name, kind, values in datablock.columns(splats):
        if name in ("scale", "rotation") or name.startswith("radiance:sh_"):
            cloud.attributes[name].data.foreach_set(attributes.KINDS[kind][0], values.ravel())
    datablock.write_normals(cloud, splats)
    datablock.remove_rest(cloud)
    cloud.type, obj.display_type = "GAUSSIAN_SPLAT", "TEXTURED"
    cloud[_KEPT] = {"antialiased": facts.antialiased, **custom}
    for name in LOOK.keys() - animated:  # or converting back would apply them twice
        obj.splat_layout.property_unset(name)
    names = ", ".join(LOOK[name]["name"] for name in animated)
    return f"{obj.name} shows its animated {names} again only when it is converted back." if animated else None
