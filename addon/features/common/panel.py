"""The base of the panels in the sidebar's Splats tab."""

from collections.abc import Sequence

import bpy

# An operator, its icon, and optionally its label and properties.
Tool = tuple[str, str] | tuple[str, str, str, dict[str, str | bool]]


def draw_tools(layout: bpy.types.UILayout, tools: Sequence[Tool]) -> None:
    for tool in tools:
        label: dict = {"text": tool[2]} if len(tool) == 4 else {}
        button = layout.operator(tool[0], icon=tool[1], **label)
        for name, value in tool[3].items() if len(tool) == 4 else ():
            setattr(button, name, value)


class SidebarPanel(bpy.types.Panel):
    """Object > Splats lists the same `tools`."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Splats"

    tools: Sequence[Tool] = ()

    def draw(self, context: bpy.types.Context) -> None:
        draw_tools(self.layout.column(align=True), self.tools)
