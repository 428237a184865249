"""The panel in a splat object's Data tab."""

import bpy

from ..core.appearance import settings_in
from ..data import datablock
from ..data.extension import session
from ..features.sequence import panel as disk_panel
from ..render.store.packing import packed_bytes


def _megabytes(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"


def _loses_its_splats(context: bpy.types.Context) -> bool:
    obj = context.object
    if not obj.visible_get() or not any(each.type == "NODES" and each.show_viewport for each in obj.modifiers):
        return False
    return all(each.owner != obj for each in session().snapshot(context.evaluated_depsgraph_get()).placements)


class SplatDataPanel(bpy.types.Panel):
    bl_idname = "DATA_PT_splats"
    bl_label = "Gaussian Splats"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "data"
    bl_parent_id = "DATA_PT_context_mesh"  # at the top, not below a dozen mesh panels

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return datablock.is_splat_object(context.object)

    def draw(self, context: bpy.types.Context) -> None:
        layout, mesh, shown = self.layout, context.object.data, context.object.splat_layout
        layout.use_property_split = True
        try:
            datablock.check(mesh)
        except datablock.SplatDataError as error:
            layout.label(text=f"Cannot be shown: {error}.", icon="ERROR")
            return
        if _loses_its_splats(context):
            warning = layout.column(align=True)
            warning.label(text="Its nodes leave no splats.", icon="ERROR")
            warning.label(text="They must output points or")
            warning.label(text="vertices, with their attributes.")
        count, degree = len(mesh.vertices), datablock.degree_of(mesh)
        memory = _megabytes(datablock.stored_bytes(count, degree))
        if datablock.is_on_disk(mesh):
            count, degree = mesh.splat_layout.disk.count, mesh.splat_layout.disk.degree
            disk_panel.draw(layout, context, context.object)
        facts = layout.column(align=True)
        for name, value in {
            "Splats": f"{count:,}",
            "SH Degree": str(degree),
            "Memory": memory,
            "On GPU": _megabytes(packed_bytes(count, degree)),
        }.items():
            row = facts.split(factor=0.4)
            label = row.row()
            label.alignment = "RIGHT"
            label.label(text=name)
            row.label(text=value)
        for name in settings_in("DISPLAY"):
            layout.prop(shown, name)
        layout.prop(mesh.splat_layout, "antialiased")


CLASSES = [SplatDataPanel]
