"""File > Import > Gaussian Splats. Blender gives no redo panel to an operator that a file browser runs."""

import bpy

from ...viewport.regions import largest_viewport
from .import_operator import ImportOperator


class BrowseSplats(ImportOperator):
    """Import Gaussian splat captures"""

    bl_idname = "import_scene.splats_browse"
    bl_label = "Import Splats"
    bl_options = {"INTERNAL"}  # without UNDO, so that Blender records the import that this one calls

    def execute(self, context: bpy.types.Context) -> set[str]:
        options = {name: getattr(self, name) for name in ("filepath", "directory", "up_axis", "level")}
        options["files"] = [{"name": file.name} for file in self.files]
        area = largest_viewport(context) or context.area
        earlier = context.window_manager.operators[-1:]
        errors = ""
        with context.temp_override(area=area, region=area.regions[-1] if area else None):
            try:
                bpy.ops.import_scene.splats("EXEC_DEFAULT", True, **options)  # type: ignore[attr-defined]
            except RuntimeError as error:
                errors = str(error)
        # Blender shows no report of an operator that a script calls.
        done = [each for each in context.window_manager.operators[-1:] if each not in earlier]
        for line in done[0].properties.reported.splitlines() if done else ():
            self.report({"INFO"}, line)
        for line in errors.splitlines():
            self.report({"ERROR"}, line.removeprefix("Error: "))
        return {"FINISHED"} if done else {"CANCELLED"}


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.operator(BrowseSplats.bl_idname, text="Gaussian Splats")


CLASSES = [BrowseSplats]
MENUS = {"TOPBAR_MT_file_import": _menu}
