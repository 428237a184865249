"""File > Export > Gaussian Splats, which is also a collection exporter."""

from contextlib import suppress
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ... import formats
from ...core.steps import Steps, between
from ...data.datablock import SplatDataError
from ...scene.snapshot import snapshot_of
from ..common.long_tool import LongTool
from . import exporting

_ENDINGS = [(writer.ending, writer.name, f"Ends in {writer.ending}") for writer in formats.WRITERS]


class ExportSplats(LongTool):
    """Merge the selected splat objects and their instances into one file"""

    bl_idname = "export_scene.splats"
    bl_label = "Export Splats"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{ending}" for ending, _, _ in _ENDINGS), options={"HIDDEN"})
    collection: StringProperty(description="Export this collection, not the selection", options={"HIDDEN", "SKIP_SAVE"})
    ending: EnumProperty(name="Format", description="Sets the end of the file's name", items=_ENDINGS, default=".ply")

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if not self.filepath:
            folder = Path(bpy.data.filepath).parent if bpy.data.filepath else Path()
            self.filepath = str(folder / ((Path(bpy.data.filepath).stem or "untitled") + self.ending))
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _context: bpy.types.Context) -> bool:
        """Keeps the name and the Format menu in step: whichever the user changed wins."""
        before, typed = self.filepath, ""
        with suppress(formats.SplatFileError):
            typed = formats.writer_for(Path(before)).ending
        if typed and self.ending == getattr(self, "_shown_ending", self.ending):
            self.ending = typed
        elif not before.endswith(("/", "\\")):
            self.filepath = before[: len(before) - len(typed)] + self.ending
        self._shown_ending = self.ending
        return self.filepath != before

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        if context.space_data.type == "FILE_BROWSER":
            self.layout.prop(self, "ending")
        else:
            self.layout.label(text="The name's ending picks the format")

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        path = Path(bpy.path.abspath(self.filepath))
        collection = bpy.data.collections.get(self.collection)
        objects = (collection.all_objects if collection else []) if self.collection else context.selected_objects
        try:
            merging = exporting.merged(snapshot_of(context), set(objects), formats.writer_for(path).up)
            capture = yield from between(0.1, 0.3, merging)
            notes = capture.notes + (yield from between(0.3, 1, formats.write_in_steps(path, capture)))
        except (formats.SplatFileError, SplatDataError) as error:
            self.report({"ERROR"}, f"Cannot export {path.name}: {error}.")
            return {"CANCELLED"}
        except MemoryError:
            self.report({"ERROR"}, f"Cannot export {path.name}: there is not enough memory to merge the splats.")
            return {"CANCELLED"}
        summary = "; ".join([f"{len(capture.splats):,} splats", *notes])
        self.report({"WARNING" if notes else "INFO"}, f"Exported {path.name}: {summary}.")
        return {"FINISHED"}


class CollectionExporter(bpy.types.FileHandler):
    bl_idname = "IO_FH_splats_export"
    bl_label = "Gaussian Splats"
    bl_export_operator = ExportSplats.bl_idname
    bl_file_extensions = ".ply;.spz;.glb"


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.operator(ExportSplats.bl_idname, text="Gaussian Splats")


CLASSES = [ExportSplats, CollectionExporter]
MENUS = {"TOPBAR_MT_file_export": _menu}
