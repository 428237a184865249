"""The base of the panels in the sidebar's Splats tab."""

from collections.abc import Mapping, Sequence

import bpy

from ...data.extension import session
from .subjects import Subject, subject_of

# An operator, its icon, and optionally its label and properties.
Tool = tuple[str, str] | tuple[str, str, str, Mapping[str, object]]


def draw_tools(layout: bpy.types.UILayout, tools: Sequence[Tool]) -> None:
    for tool in tools:
        label: dict = {"text": tool[2]} if len(tool) == 4 else {}
        button = layout.operator(tool[0], icon=tool[1], **label)
        for name, value in tool[3].items() if len(tool) == 4 else ():
            setattr(button, name, value)


def draw_choice(layout: bpy.types.UILayout, context: bpy.types.Context, obj: bpy.types.Object, icon: str) -> None:
    is_chosen = obj == context.view_layer.objects.active and obj.select_get()
    button = layout.operator("object.splats_choose", text=obj.name, translate=False, icon=icon, depress=is_chosen)
    button.session_uid = obj.session_uid


class SidebarPanel(bpy.types.Panel):
    """Object > Splats lists the same `tools`."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Splats"

    tools: Sequence[Tool] = ()
    subjects = Subject.ANY  # the selections that it shows for
    only_for: Mapping[str, Subject] = {}  # by operator, the tools that show for fewer

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        # The file's captures, since a scene may show one only through an instanced collection.
        return bool(session().inventory.current().captures) and subject_of(context) in cls.subjects

    def draw(self, context: bpy.types.Context) -> None:
        subject = subject_of(context)
        tools = [tool for tool in self.tools if subject in self.only_for.get(tool[0], Subject.ANY)]
        draw_tools(self.layout.column(align=True), tools)
