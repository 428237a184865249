"""File > Import > Gaussian Splats."""

import bpy

from ..common.browser import Browser
from .import_operator import ImportOperator, ImportSplats


class BrowseSplats(Browser, ImportOperator):
    """Import Gaussian splat captures"""

    bl_idname = ImportSplats.browser
    bl_label = ImportSplats.bl_label
    runs = ImportSplats.bl_idname

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        last = context.window_manager.operator_properties_last(ImportSplats.browser)
        # Without a folder, Blender would fill in the name of the .blend.
        if folder := self.directory or last.directory or bpy.path.abspath("//"):
            self.directory = folder
        return Browser.invoke(self, context, event)


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.operator(BrowseSplats.bl_idname, text="Gaussian Splats")


CLASSES = [BrowseSplats]
MENUS = {"TOPBAR_MT_file_import": _menu}
