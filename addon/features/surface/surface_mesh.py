"""The surface mesh: a child of a splat object that stands for it in snapping, physics and shadows."""

import bpy
import numpy as np

from ...core.steps import Steps, between
from ...data import datablock
from ...scene.snapshot import snapshot_of
from ..clean import floaters
from .skin import DEFAULT_RESOLUTION, surface_of

_UNSEEN = "Unseen Surface"
_STRAYS = floaters.Limits(least_opacity=None, largest_size=None, keep_background=False)


def is_surface(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and obj.is_property_set("splat_layout") and obj.splat_layout.is_surface


def find(capture: bpy.types.Object) -> bpy.types.Object | None:
    return next((child for child in capture.children if is_surface(child) and child.users_collection), None)


def _instancing_nothing() -> bpy.types.NodeTree:
    """Nodes that pass their geometry on, with one empty instance."""
    if known := bpy.data.node_groups.get((_UNSEEN, None)):
        return known
    tree = bpy.data.node_groups.new(_UNSEEN, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    join, instance = "GeometryNodeJoinGeometry", "GeometryNodeGeometryToInstance"
    nothing, instanced, given, joined, result = map(
        tree.nodes.new, (join, instance, "NodeGroupInput", join, "NodeGroupOutput")
    )
    for source, target in ((nothing, instanced), (instanced, joined), (given, joined), (joined, result)):
        tree.links.new(source.outputs[0], target.inputs[0])
    return tree


def _make_instancer(obj: bpy.types.Object) -> None:
    """Snapping skips hidden objects, Bounds and the faces of Wire, but not an instancer that is not shown."""
    obj.instance_type = "NONE"  # older files instance on the faces, which copies every child to each of them
    if _UNSEEN not in obj.modifiers:
        obj.modifiers.new(_UNSEEN, "NODES").node_group = _instancing_nothing()


def _add(capture: bpy.types.Object, scene: bpy.types.Scene) -> bpy.types.Object:
    name = f"{capture.name} Surface"
    obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    obj.parent, obj.splat_layout.is_surface, obj.is_shadow_catcher = capture, True, True
    # The scan has its light baked in, and a room's shell must not keep out the lamps and the world.
    obj.visible_shadow = obj.visible_diffuse = obj.visible_glossy = False
    obj.visible_transmission = obj.visible_volume_scatter = False
    obj.show_instancer_for_render = False  # it would hide the splats in F12; our own render switches it on
    for collection in {scene.collection if each.library else each for each in capture.users_collection}:
        collection.objects.link(obj)
    return obj


def write_quads(mesh: bpy.types.Mesh, vertices: np.ndarray, quads: np.ndarray) -> None:
    mesh.clear_geometry()
    mesh.vertices.add(len(vertices))
    mesh.loops.add(quads.size)
    mesh.polygons.add(len(quads))
    mesh.attributes["position"].data.foreach_set("vector", vertices.ravel())
    mesh.loops.foreach_set("vertex_index", quads.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_flat()  # smooth normals would bend around the rim, where the two sides meet


def build(
    context: bpy.types.Context, capture: bpy.types.Object, resolution: int = DEFAULT_RESOLUTION, show: bool = False
) -> Steps[bpy.types.Object]:
    """Adds the capture's surface mesh, or replaces its geometry. Viewports draw it only if `show`."""
    obj = find(capture)
    if obj and (obj.library or obj.data.library or obj.data.override_library):
        raise datablock.SplatDataError("its surface mesh is linked from another file")
    if obj and obj.data.is_editmode:
        raise datablock.SplatDataError("its surface mesh is in Edit Mode")
    splats = snapshot_of(context).splats_of(capture, most_bands=0)
    yield 0.05
    if (keep := (yield from between(0.05, 0.25, floaters.kept(splats, _STRAYS)))).any():
        splats.opacity[~keep] = 0
    surface = yield from between(0.25, 0.95, surface_of(splats, resolution))
    if surface is None:
        raise datablock.SplatDataError("its splats are too faint or too sparse to make a surface")
    obj = obj or _add(capture, context.scene)
    if obj.data.users > 1:  # a duplicate of the capture has crops of its own
        obj.data = obj.data.copy()
    write_quads(obj.data, surface.vertices, surface.quads)
    _make_instancer(obj)
    # The geometry is in the capture's space, wherever Apply Transform or the user has left the child.
    obj.matrix_parent_inverse.identity()
    obj.matrix_basis.identity()
    obj.show_instancer_for_viewport = show
    context.view_layer.update()
    return obj
