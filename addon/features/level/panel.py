"""The Level and Scale panel."""

from ..common.panel import SidebarPanel
from ..common.subjects import Subject


class LevelPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_level"
    bl_label = "Level and Scale"
    subjects = Subject.CAPTURE
    tools = [
        ("object.splats_level", "VIEW_PERSPECTIVE"),
        *(("object.splats_quarter_turn", f"EVENT_{axis}", f"Quarter Turn {axis}", {"axis": axis}) for axis in "XYZ"),
        ("object.splats_turn_over", "FILE_REFRESH"),
        ("object.splats_level", "ORIENTATION_VIEW", "Level as It Stands", {"keep_upright": True}),
        ("object.splats_level_points", "MESH_DATA"),
        ("object.splats_measure", "DRIVER_DISTANCE"),
    ]


CLASSES = [LevelPanel]
