"""The nodes that turn a splat mesh into Blender's own splats, with the node form of its appearance."""

from collections.abc import Mapping, Sequence

import bpy
from bpy.types import NodeSocket

from ...core.appearance import GAMMA, LUMA
from ...core.sh import DC
from ...data import datablock
from ...data.node_builder import Builder
from . import converting

_BLACK = (-0.5 / DC,) * 3  # as a DC term


class _Builder(Builder):
    def __init__(self, tree: bpy.types.NodeTree, defaults: Mapping[str, float]) -> None:
        super().__init__(tree)
        self.defaults = defaults
        self.inputs = tree.nodes.new("NodeGroupInput").outputs

    def input(self, name: str) -> NodeSocket:
        return self.inputs.get(name) or self.math("ADD", self.defaults[name], 0)

    def read(self, name: str, kind: str = "FLOAT_VECTOR") -> NodeSocket:
        return self.add("GeometryNodeInputNamedAttribute", name, data_type=kind)

    def store(self, points: NodeSocket, name: str, value: NodeSocket, kind: str = "FLOAT_VECTOR") -> NodeSocket:
        return self.add("GeometryNodeStoreNamedAttribute", points, None, name, value, data_type=kind)


def _kept_by(nodes: _Builder, crop: str) -> NodeSocket:
    cells = [nodes.input(f"{crop} {column} {row}") if row < 3 else None for column in range(4) for row in range(4)]
    to_crop = nodes.node("FunctionNodeInvertMatrix", nodes.add("FunctionNodeCombineMatrix", *cells))
    local = nodes.add("FunctionNodeTransformPoint", nodes.add("GeometryNodeInputPosition"), to_crop.outputs["Matrix"])
    x, y, z = nodes.parts(nodes.vector("ABSOLUTE", local))
    box, sphere = nodes.math("MAXIMUM", nodes.math("MAXIMUM", x, y), z), nodes.vector("LENGTH", local)
    distance = nodes.add("GeometryNodeSwitch", nodes.input(f"{crop} is sphere"), box, sphere, input_type="FLOAT")
    is_beyond = nodes.math("GREATER_THAN", distance, nodes.input(f"{crop} size"))
    is_inside = nodes.math("GREATER_THAN", to_crop.outputs["Invertible"], is_beyond)  # a flat crop holds nothing
    # Keeping the inside (1) drops what is outside (0), and keeping the outside (2) drops what is inside (1).
    is_dropped = nodes.math("COMPARE", nodes.input(f"{crop} keeps"), nodes.math("ADD", is_inside, 1), 0.5)
    return nodes.math("SUBTRACT", 1, is_dropped)


def _gains(nodes: _Builder) -> NodeSocket:
    light = nodes.math("POWER", 2, nodes.input("exposure"))
    channels = [nodes.math("MULTIPLY", light, nodes.input(f"tint {channel}")) for channel in range(3)]
    return nodes.add("ShaderNodeCombineXYZ", *(nodes.math("POWER", channel, 1 / GAMMA) for channel in channels))


def _graded(nodes: _Builder, colour: NodeSocket, gains: NodeSocket) -> NodeSocket:
    """As `Appearance.bake`."""
    colour = nodes.vector("MULTIPLY", colour, gains)
    grey = nodes.vector("DOT_PRODUCT", colour, LUMA)
    return nodes.vector("MULTIPLY_ADD", nodes.vector("SUBTRACT", colour, grey), nodes.input("saturation"), grey)


def _with_radiance(nodes: _Builder, points: NodeSocket, degree: int) -> NodeSocket:
    gains = _gains(nodes)
    above_black = nodes.vector("SUBTRACT", nodes.read(datablock.DC), _BLACK)
    dc = nodes.vector("ADD", _graded(nodes, above_black, gains), _BLACK)
    opacity = nodes.math("MULTIPLY", nodes.read("opacity", "FLOAT"), nodes.input("opacity"))
    base = nodes.add("FunctionNodeCombineColor", *nodes.parts(dc), opacity)
    points = nodes.store(points, converting.BASE, base, "FLOAT_COLOR")
    for band in range(1, degree + 1):
        band_gains = nodes.vector("MULTIPLY", gains, nodes.math("GREATER_THAN", nodes.input("bands"), band - 0.5))
        for index in range(band**2 - 1, (band + 1) ** 2 - 1):
            name = f"radiance:sh_{index}"
            points = nodes.store(points, name, _graded(nodes, nodes.read(name), band_gains))
    return points


def _as_vertices(nodes: _Builder, geometry: NodeSocket) -> NodeSocket:
    """The splats of a point cloud. Instances are led past, since a node that enters one cuts it off from its object."""
    parts = {socket.identifier: socket for socket in nodes.node("GeometryNodeSeparateComponents", geometry).outputs}
    is_splat = nodes.node("GeometryNodeInputNamedAttribute", datablock.DC).outputs["Exists"]
    splats, others = nodes.node("GeometryNodeSeparateGeometry", parts.pop("Point Cloud"), is_splat).outputs
    joined = nodes.node("GeometryNodeJoinGeometry", nodes.add("GeometryNodePointsToVertices", splats))
    for socket in (others, *parts.values()):
        nodes.tree.links.new(socket, joined.inputs[0])
    return joined.outputs[0]


def _add_geometry_sockets(tree: bpy.types.NodeTree) -> None:
    for side in () if tree.interface.items_tree else ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")


def build_vertices_only(tree: bpy.types.NodeTree) -> None:
    _add_geometry_sockets(tree)
    nodes = _Builder(tree, {})
    nodes.node("NodeGroupOutput", _as_vertices(nodes, nodes.input("Geometry")))


def sockets_of(tree: bpy.types.NodeTree) -> dict[str, str]:
    """The identifier of each number that it takes, by name."""
    return {item.name: item.identifier for item in tree.interface.items_tree if item.name != "Geometry"}


def build(tree: bpy.types.NodeTree, defaults: Mapping[str, float], names: Sequence[str], degree: int) -> None:
    """It keeps the sockets that it has, since they hold other objects' numbers."""
    tree.animation_data_clear()
    tree.nodes.clear()
    _add_geometry_sockets(tree)
    present = sockets_of(tree)
    for name in [name for name in names if name not in present]:
        socket = tree.interface.new_socket(name, socket_type="NodeSocketFloat")
        socket.default_value, socket.hide_in_modifier = defaults.get(name, 0), True
    nodes = _Builder(tree, defaults)
    geometry = _as_vertices(nodes, nodes.input("Geometry"))
    # The vertices of an ordinary mesh, joined in or made by a modifier, have no opacity.
    is_kept = is_splat = nodes.math("GREATER_THAN", nodes.read("opacity", "FLOAT"), 0)
    for crop in [name.removesuffix(" keeps") for name in sockets_of(tree) if name.endswith(" keeps")]:
        is_kept = nodes.math("MULTIPLY", is_kept, _kept_by(nodes, crop))
    points = nodes.add("GeometryNodeMeshToPoints", geometry, is_kept)
    points = nodes.store(points, "scale", nodes.vector("MULTIPLY", nodes.read("scale"), nodes.input("size")))
    splats = nodes.add("GeometryNodePointsSetType", _with_radiance(nodes, points, degree), "3D Gaussian Splat")
    joined = nodes.node("GeometryNodeJoinGeometry", splats)
    tree.links.new(nodes.add("GeometryNodeDeleteGeometry", geometry, is_splat), joined.inputs[0])
    nodes.node("NodeGroupOutput", joined.outputs[0])
