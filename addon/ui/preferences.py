"""The extension's preferences."""

import bpy
from bpy.props import EnumProperty, IntProperty

from ..data import extension
from ..features.gpu_check import operators as gpu_check


def _fit_again(_self: bpy.types.AddonPreferences, _context: bpy.types.Context) -> None:
    extension.session().drawing.budget.forget_refusals()
    extension.session().viewports.redraw()


class Preferences(bpy.types.AddonPreferences):
    bl_idname = extension.EXTENSION

    sort: EnumProperty(
        name="Depth Sort",
        description="Where splats are sorted. The picture is the same",
        items=[
            ("AUTO", "Automatic", "On the GPU, unless it is a software one"),
            ("GPU", "GPU", "A radix sort in compute shaders"),
            ("NUMPY", "CPU", "With numpy, on every redraw"),
        ],
        update=lambda _self, _context: extension.session().viewports.redraw(),
    )
    frame_budget: IntProperty(
        name="Frame Budget (ms)",
        description="While the view moves, splats that take longer than this to draw are simplified",
        default=33,
        min=1,
        soft_max=200,
    )
    gpu_memory: IntProperty(
        name="GPU Memory (MB)",
        description="A scene that needs more than this is drawn with fewer splats",
        default=4700,
        min=1,
        soft_min=256,
        update=_fit_again,
    )
    frame_cache: IntProperty(
        name="Sequence Cache (MB)",
        description="Frames of sequences are kept up to this size, so that they play without being read again",
        default=2000,
        min=0,
        update=lambda _self, _context: extension.session().drawing.frames.trim(),
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ("sort", "frame_budget", "gpu_memory", "frame_cache"):
            self.layout.prop(self, name)
        gpu_check.draw(self.layout, context)


CLASSES = [Preferences]
