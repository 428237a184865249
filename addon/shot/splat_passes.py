"""The splats' colour, depth and mask as outputs of the Render Layers node. Blender lists them there as AOVs."""

from contextlib import ExitStack
from typing import Literal

import bpy
import numpy as np
from bpy.props import BoolProperty

COLOUR, DEPTH, MASK = "Splat Color", "Splat Depth", "Splat Mask"
_TYPES: dict[str, Literal["COLOR", "VALUE"]] = {COLOUR: "COLOR", DEPTH: "VALUE", MASK: "VALUE"}
NAMES = tuple(_TYPES)


def of(splats: np.ndarray, distances: np.ndarray) -> dict[str, np.ndarray]:
    return {COLOUR: splats, DEPTH: distances[..., None], MASK: splats[..., 3:]}


def _has_them(layer: bpy.types.ViewLayer) -> bool:
    return all(name in layer.aovs for name in _TYPES)


def _set(layer: bpy.types.ViewLayer, wanted: bool) -> None:
    for name, kind in _TYPES.items():
        if wanted and name not in layer.aovs:
            aov = layer.aovs.add()
            aov.name, aov.type = name, kind
        elif not wanted and name in layer.aovs:
            layer.aovs.remove(layer.aovs[name])


class SplatPassesPanel(bpy.types.Panel):
    bl_idname, bl_label = "VIEWLAYER_PT_splat_passes", "Splats"
    bl_space_type, bl_region_type, bl_context = "PROPERTIES", "WINDOW", "view_layer"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.engine != "BLENDER_WORKBENCH"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.column(heading="Passes").prop(context.view_layer, "use_pass_splats")


def start(on_close: ExitStack) -> None:
    switch = BoolProperty(
        name="Color, Depth and Mask",
        description="Give the compositor and multilayer files the splats that the camera sees, as passes of their own",
        get=_has_them,
        set=_set,
    )
    setattr(bpy.types.ViewLayer, "use_pass_splats", switch)  # noqa: B010
    on_close.callback(delattr, bpy.types.ViewLayer, "use_pass_splats")


CLASSES = [SplatPassesPanel]
