"""The base of the splat tools in the toolbar."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy

from . import outlines
from .gestures import draw_outline
from .keys import SHARED_KEYS, Key


def tool_of(
    name: str, label: str, description: str, icon: str, keys: Sequence[Key], settings: Sequence[str]
) -> type[bpy.types.WorkSpaceTool]:
    """`settings` are properties of its first key's operator, to show in the header."""
    operator = keys[0][0]

    def draw_settings(_context: bpy.types.Context, layout: bpy.types.UILayout, tool: bpy.types.WorkSpaceTool) -> None:
        properties = tool.operator_properties(operator)
        for setting in settings:
            if setting == "mode":
                row = layout.row()
                row.use_property_split = False
                row.prop(properties, setting, text="", expand=True, icon_only=True)
            else:
                layout.prop(properties, setting)

    def draw_cursor(context: bpy.types.Context, tool: bpy.types.WorkSpaceTool, pixel: tuple[int, int]) -> None:
        draw_outline(outlines.circle(pixel, tool.operator_properties(operator).radius))

    members = {
        "bl_space_type": "VIEW_3D",
        "bl_context_mode": "OBJECT",
        "bl_idname": f"splat_layout.{name}",
        "bl_label": label,
        "bl_description": description,
        "bl_icon": icon,
        "bl_keymap": (*keys, *SHARED_KEYS),
        "draw_settings": draw_settings,
        "draw_cursor": draw_cursor if "radius" in settings else None,
    }
    return type(name, (bpy.types.WorkSpaceTool,), members)


def _leave(names: Sequence[str]) -> None:
    """Blender would go on drawing the brush of a tool that is gone."""
    for workspace in bpy.data.workspaces:
        tool = workspace.tools.from_space_view3d_mode("OBJECT")
        for window in bpy.context.window_manager.windows if tool and tool.idname in names else ():
            for area in window.screen.areas if window.workspace == workspace else ():
                if area.type == "VIEW_3D" and bpy.context.mode == "OBJECT":
                    with bpy.context.temp_override(window=window, area=area):
                        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")


def add_group(tools: Sequence[Any], on_close: ExitStack, separator: bool = False) -> None:
    """As one button."""
    names = [tool.bl_idname for tool in tools]
    for index, tool in enumerate(tools):
        place: dict = {"after": {names[index - 1]}} if index else {"separator": separator, "group": True}
        bpy.utils.register_tool(tool, **place)
        on_close.callback(bpy.utils.unregister_tool, tool)
    on_close.callback(_leave, names)
