"""The temporary data blocks of one view layer's stand-ins."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from typing import Any, TypeVar

import bpy
import numpy as np

from ...data import images
from ...data.node_builder import Builder
from ...data.overrides import changed
from ...features.surface.surface_mesh import write_quads

T = TypeVar("T", bound=bpy.types.ID)

NAME = ".Splat Stand-In"  # the dot keeps it out of menus
_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")


class Stage:
    def __init__(self, layer: bpy.types.ViewLayer) -> None:
        self.layer, self.scene = layer, layer.id_data
        self._blocks: list[bpy.types.ID] = []
        self._settings = ExitStack()

    def close(self) -> None:
        self._settings.close()
        if self._blocks:
            bpy.data.batch_remove(self._blocks)

    def change(self, owner: Any, **values: Any) -> None:
        self._settings.enter_context(changed(owner, **values))

    def kept(self, block: T) -> T:
        self._blocks.append(block)
        return block

    @cached_property
    def _collection(self) -> bpy.types.Collection:
        scene, collection = self.scene, self.kept(bpy.data.collections.new(NAME))
        collection.hide_viewport, collection.lineart_usage = True, "EXCLUDE"
        scene.collection.children.link(collection)
        for layer in scene.view_layers:
            if layer != self.layer:
                next(each for each in layer.layer_collection.children if each.collection == collection).exclude = True
        return collection

    def _object(self, data: bpy.types.ID) -> bpy.types.Object:
        obj = self.kept(bpy.data.objects.new(NAME, self.kept(data)))
        self._collection.objects.link(obj)
        return obj

    def mesh(
        self, vertices: np.ndarray, quads: np.ndarray, material: bpy.types.Material, rays: Collection[str]
    ) -> bpy.types.Object:
        """Only those kinds of rays see it."""
        obj = self._object(bpy.data.meshes.new(NAME))
        write_quads(obj.data, vertices.reshape(-1, 3).astype(np.float32), quads)
        obj.data.materials.append(material)
        for kind in _RAYS:
            setattr(obj, f"visible_{kind}", kind in rays)
        obj.hide_probe_volume = True
        obj.hide_probe_sphere = obj.hide_probe_plane = "camera" in rays
        return obj

    def probe(self) -> bpy.types.Object:
        return self._object(bpy.data.lightprobes.new(NAME, "SPHERE"))

    def material(self) -> tuple[bpy.types.Material, Builder]:
        material = self.kept(bpy.data.materials.new(NAME))
        if bpy.app.version < (5, 0):
            material.use_nodes = True
        material.node_tree.nodes.clear()
        return material, Builder(material.node_tree)

    def image(self, picture: np.ndarray) -> bpy.types.Image:
        """Of scene-linear light, bottom row first."""
        size = picture.shape[1::-1]
        image = self.kept(bpy.data.images.new(NAME, *size, alpha=True, float_buffer=True, is_data=True))
        image.alpha_mode = "CHANNEL_PACKED"
        images.fill(image, picture[::-1])
        return image
