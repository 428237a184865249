"""Reads a multilayer EXR with Blender alone, where only the compositor can see an image's layers."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import bpy

PASSES = {"Combined": "RGBA", "Depth": "Z", "Shadow Catcher": "RGB"}  # those that a merge needs


def _sockets(tree: bpy.types.NodeTree, image: bpy.types.Image, layer: str) -> Iterator[bpy.types.NodeSocket]:
    node = tree.nodes.new("CompositorNodeImage")
    node.image = image
    with suppress(TypeError):  # the file has no such layer
        node.layer = layer
        yield from (socket for socket in node.outputs if socket.enabled and socket.name in PASSES)


def _write(tree: bpy.types.NodeTree, socket: bpy.types.NodeSocket, folder: Path) -> None:
    node = tree.nodes.new("CompositorNodeOutputFile")
    if bpy.app.version < (5, 0):
        node.base_path = str(folder)
    else:
        node.directory, node.format.media_type = str(folder), "IMAGE"
        node.file_output_items.new("RGBA", "Image")
    node.format.file_format, node.format.color_mode = "OPEN_EXR", "RGBA"
    node.format.color_depth, node.format.exr_codec = "32", "NONE"
    tree.links.new(socket, node.inputs[0])


def unpack(path: Path, layers: list[str], folder: Path) -> dict[tuple[str, str], Path]:
    """Writes a plain EXR for each layer and pass, below an empty folder."""
    with ExitStack() as stack:
        image = bpy.data.images.load(str(path))
        stack.callback(bpy.data.images.remove, image)
        image.colorspace_settings.is_data = True
        scene = bpy.data.scenes.new("Unpacking")  # each scene has a Render Result of its own
        stack.callback(bpy.data.scenes.remove, scene)
        scene.render.compositor_device, scene.render.resolution_percentage = "CPU", 1  # files get the image's size
        if bpy.app.version < (5, 0):
            scene.use_nodes = True
            tree = scene.node_tree  # type: ignore[attr-defined]
            tree.nodes.clear()
        else:
            tree = scene.compositing_node_group = bpy.data.node_groups.new("Unpacking", "CompositorNodeTree")
            stack.callback(bpy.data.node_groups.remove, tree)
        sockets = {(layer, socket.name): socket for layer in layers for socket in _sockets(tree, image, layer)}
        for index, socket in enumerate(sockets.values()):
            _write(tree, socket, folder / str(index))
        bpy.ops.render.render(scene=scene.name)
        return {key: next((folder / str(index)).iterdir()) for index, key in enumerate(sockets)}
