"""The extension's preferences."""

import bpy
from bpy.props import EnumProperty

from ..scene import viewport


class Preferences(bpy.types.AddonPreferences):
    bl_idname = viewport.EXTENSION

    sort: EnumProperty(
        name="Depth Sort",
        description="Where splats are sorted. The picture is the same",
        items=[
            ("AUTO", "Automatic", "On the GPU, unless it is a software one"),
            ("GPU", "GPU", "A radix sort in compute shaders"),
            ("NUMPY", "CPU", "With numpy, on every redraw"),
        ],
        update=lambda _self, _context: viewport.redraw(),
    )

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "sort")


CLASSES = [Preferences]
