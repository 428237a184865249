"""Writes a node tree as nested calls."""

from collections.abc import Sequence

import bpy
from bpy.types import NodeSocket


class Builder:
    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree

    def node(self, kind: str, *inputs: object, **properties: object) -> bpy.types.Node:
        """`inputs` are sockets or values, in the node's order; None skips one."""
        node = self.tree.nodes.new(kind)
        for name, setting in properties.items():
            setattr(node, name, setting)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node

    def add(self, kind: str, *inputs: object, **properties: object) -> NodeSocket:
        return next(socket for socket in self.node(kind, *inputs, **properties).outputs if socket.enabled)

    def math(self, operation: str, *inputs: object) -> NodeSocket:
        return self.add("ShaderNodeMath", *inputs, operation=operation)

    def vector(self, operation: str, *inputs: object) -> NodeSocket:
        return self.add("ShaderNodeVectorMath", *inputs, operation=operation)

    def parts(self, vector: NodeSocket) -> Sequence[NodeSocket]:
        return list(self.node("ShaderNodeSeparateXYZ", vector).outputs)
