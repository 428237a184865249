"""The Select and Paint panel."""

from contextlib import ExitStack
from itertools import pairwise
from typing import Any

import bpy

from ...viewport.regions import viewports
from ..common.panel import SidebarPanel, draw_tools
from ..common.subjects import Subject

_TOOLBAR = [
    {"select_box": "Box", "select_lasso": "Lasso"},
    {"select_brush": "Brush", "select_piece": "Piece"},
]
_PAINTING = {"paint_colour": "Colour", "paint_opacity": "Opacity"}


def _draw_toolbar(row: bpy.types.UILayout, context: bpy.types.Context, labels: dict[str, str]) -> None:
    active = getattr(context.workspace.tools.from_space_view3d_mode("OBJECT"), "idname", None)
    row.enabled = context.mode == "OBJECT"
    for name, label in labels.items():
        tool = f"splat_layout.{name}"
        # A second press puts the tool away, and with it the keys that act on splats.
        button = row.operator("wm.tool_set_by_id", text=label, depress=tool == active)
        button.name = "builtin.select_box" if tool == active else tool


class SelectPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_select"
    bl_label = "Select and Paint"
    tools = [
        ("object.splats_select_all", "NONE", "All", {"action": "SELECT"}),
        ("object.splats_select_all", "NONE", "None", {"action": "DESELECT"}),
        ("object.splats_select_all", "NONE", "Invert", {"action": "INVERT"}),
        ("object.splats_select_more", "ADD", "Grow", {}),
        ("object.splats_select_less", "REMOVE", "Shrink", {}),
        ("object.splats_select_colour", "COLOR", "Similar Colour", {}),
        ("object.splats_select_size", "NONE", "By Size", {}),
        ("object.splats_select_opacity", "NONE", "By Opacity", {}),
        ("object.splats_hide", "HIDE_ON", "Hide", {}),
        ("object.splats_reveal", "HIDE_OFF", "Reveal", {}),
    ]
    subjects = Subject.CAPTURE

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        for labels in _TOOLBAR:
            _draw_toolbar(column.row(align=True), context, labels)
        column = self.layout.column(align=True)
        for start, end in pairwise((0, 3, 5, 6, 8, 10)):
            draw_tools(column.row(align=True), self.tools[start:end])
        row = self.layout.row(align=True)
        row.label(text="Paint")
        _draw_toolbar(row, context, _PAINTING)


def _redraw_sidebars() -> None:
    for region in (region for area in viewports() for region in area.regions if region.type == "UI"):
        region.tag_redraw()


@bpy.app.handlers.persistent
def _follow_the_tool(*_arguments: object) -> None:
    """For a new tool Blender redraws only the Tool tab, and it forgets a subscription when a file is opened."""
    bpy.msgbus.clear_by_owner(SelectPanel)
    tools: Any = bpy.types.WorkSpace, "tools"
    bpy.msgbus.subscribe_rna(key=tools, owner=SelectPanel, args=(), notify=_redraw_sidebars)


CLASSES = [SelectPanel]
HANDLERS = {"load_post": _follow_the_tool}


def start(on_close: ExitStack) -> None:
    _follow_the_tool()
    on_close.callback(bpy.msgbus.clear_by_owner, SelectPanel)
