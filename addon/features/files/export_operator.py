"""File > Export > Gaussian Splats, which is also a collection exporter."""

from contextlib import suppress
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ... import formats
from ...core.splats import MAX_DEGREE
from ...core.steps import Steps
from ...data.datablock import SplatDataError
from ...scene.snapshot import snapshot_of
from ..common.long_tool import LongTool
from . import exporting, numbered_export
from .forecast import Forecast

_WRITERS = {writer.ending: writer for writer in formats.WRITERS}
_ENDINGS = [(ending, writer.name, f"Ends in {ending}") for ending, writer in _WRITERS.items()]


class ExportSplats(LongTool):
    """Merge the selected splat objects and their instances into one file"""

    bl_idname = "export_scene.splats"
    bl_label = "Export Splats"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{ending}" for ending, _, _ in _ENDINGS), options={"HIDDEN"})
    collection: StringProperty(description="Export this collection, not the selection", options={"HIDDEN", "SKIP_SAVE"})
    ending: EnumProperty(name="Format", description="Sets the end of the file's name", items=_ENDINGS, default=".ply")
    bands: IntProperty(
        name="SH Bands",
        description="The most bands of view-dependent colour. Fewer make a much smaller file",
        default=MAX_DEGREE,
        min=0,
        max=MAX_DEGREE,
    )
    count: IntProperty(
        name="Most Splats", description="Merge neighbours down to this many. 0 keeps all", min=0, step=1000
    )
    animation: BoolProperty(
        name="Animation",
        description="Write a file for each frame of the scene. Its number replaces ### in the name, or is added",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if not self.filepath:
            folder = Path(bpy.data.filepath).parent if bpy.data.filepath else Path()
            self.filepath = str(folder / self._name(""))
        self.check(context)
        self._forecast = Forecast.of(snapshot_of(context), self._objects(context))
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
            name = Path(before).name
            self.filepath = before.removesuffix(name) + self._name(name[: len(name) - len(typed)])
        self._shown_ending = self.ending
        return self.filepath != before

    def _name(self, stem: str) -> str:
        """Viewers know a streamed SOG by its whole name, so the stem waits for the next format."""
        self._stem = stem or getattr(self, "_stem", "") or Path(bpy.data.filepath).stem or "untitled"
        return self.ending if _WRITERS[self.ending].has_parts else self._stem + self.ending

    def _objects(self, context: bpy.types.Context) -> set[bpy.types.Object]:
        if not self.collection:
            return set(context.selected_objects)
        collection = bpy.data.collections.get(self.collection)
        return set(collection.all_objects) if collection else set()

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        if context.space_data.type == "FILE_BROWSER":
            self.layout.prop(self, "ending")
        else:
            self.layout.label(text="The name's ending picks the format")
        self.layout.prop(self, "bands")
        self.layout.prop(self, "count")
        self.layout.prop(self, "animation")
        if forecast := getattr(self, "_forecast", None):
            lines = self.layout.box().column(align=True)
            for line in forecast.lines(_WRITERS[self.ending], self.bands, self.count):
                lines.label(text=line)
            if self.animation:
                lines.label(text=f"For each of {len(numbered_export.frames_of(context.scene)):,} frames")

    def after_escape(self) -> str:
        return "Export stopped. The files that were finished stay." if self.animation else super().after_escape()

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        path = Path(bpy.path.abspath(self.filepath))
        try:
            objects = self._objects(context)
            if self.animation:
                content, notes = yield from numbered_export.export(context.scene, objects, path, self.bands, self.count)
            else:
                exporting.check_unread(snapshot := snapshot_of(context), objects, [path])
                content, notes = yield from exporting.export(snapshot, objects, path, self.bands, self.count)
        except (formats.SplatFileError, SplatDataError) as error:
            self.report({"ERROR"}, f"Cannot export {path.name}: {error}.")
            return {"CANCELLED"}
        except MemoryError:
            self.report({"ERROR"}, f"Cannot export {path.name}: there is not enough memory to merge the splats.")
            return {"CANCELLED"}
        summary = "; ".join([content, *notes])
        self.report({"WARNING" if notes else "INFO"}, f"Exported {path.name}: {summary}.")
        return {"FINISHED"}


class CollectionExporter(bpy.types.FileHandler):
    bl_idname = "IO_FH_splats_export"
    bl_label = "Gaussian Splats"
    bl_export_operator = ExportSplats.bl_idname
    bl_file_extensions = ".ply;.spz;.glb;.sog;.splat;.usd;.usdc;.usda;.usdz;.json"


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.operator(ExportSplats.bl_idname, text="Gaussian Splats")


CLASSES = [ExportSplats, CollectionExporter]
MENUS = {"TOPBAR_MT_file_export": _menu}
