"""Geometry Nodes modifiers for tests."""

import bpy


class Nodes:
    def __init__(self, obj):
        self.tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        self.geometry = self.tree.nodes.new("NodeGroupInput").outputs[0]
        self.modifier = obj.modifiers.new("Nodes", "NODES")
        self.modifier.node_group = self.tree

    def add(self, kind, inputs, **properties):
        node = self.tree.nodes.new(kind)
        for name, value in properties.items():
            setattr(node, name, value)
        for name, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node

    def output(self, socket):
        self.add("NodeGroupOutput", {0: socket})


def transform_geometry(obj, matrix):
    nodes, (place, turn, scale) = Nodes(obj), matrix.decompose()
    inputs = {"Geometry": nodes.geometry, "Translation": place, "Rotation": turn.to_euler(), "Scale": scale}
    nodes.output(nodes.add("GeometryNodeTransform", inputs).outputs[0])
    return nodes


def to_points(obj):
    nodes = Nodes(obj)
    nodes.output(nodes.add("GeometryNodeMeshToPoints", {0: nodes.geometry}).outputs[0])


def instance_on(points, source, as_instance=True, realize=False, turn=False):
    """A new object that puts a copy of `source` on each point, and with `turn` by its place as Euler angles."""
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata(points, [], [])
    obj = bpy.data.objects.new("Instancer", mesh)
    bpy.context.scene.collection.objects.link(obj)
    nodes = Nodes(obj)
    info = nodes.add("GeometryNodeObjectInfo", {"Object": source, "As Instance": as_instance})
    inputs = {"Points": nodes.geometry, "Instance": info.outputs["Geometry"]}
    inputs |= {"Rotation": nodes.add("GeometryNodeInputPosition", {}).outputs[0]} if turn else {}
    result = nodes.add("GeometryNodeInstanceOnPoints", inputs).outputs[0]
    nodes.output(nodes.add("GeometryNodeRealizeInstances", {0: result}).outputs[0] if realize else result)
    return obj
