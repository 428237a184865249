"""File > Import > Gaussian Splats, and dropping files on the viewport."""

from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.props import CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy_extras.io_utils import poll_file_object_drop

from ... import formats
from ...core.transforms import box_corners, bulk_box, moved, thinned
from ...data import extension
from ...data.objects import select_only
from . import framing, importing, obstacles

_AXES = {sign + name: np.eye(3)[axis] * int(f"{sign}1") for axis, name in enumerate("XYZ") for sign in ("", "-")}


def _object_name(path: Path) -> str:
    is_index_of_folder = path.name.lower() in ("meta.json", "lod-meta.json")
    return path.resolve().parent.name if is_index_of_folder else path.stem.removesuffix(".compressed")


def _names(objects: list[bpy.types.Object]) -> str:
    named = ", ".join(obj.name for obj in objects[:3])
    return f"{named} and {len(objects) - 3} more" if len(objects) > 3 else named


class _Imported(NamedTuple):
    obj: bpy.types.Object
    corners: np.ndarray  # of its bulk, in the world
    points: np.ndarray  # some of its centres, in the world


class ImportSplats(bpy.types.Operator):
    """Import Gaussian splat captures"""

    bl_idname = "import_scene.splats"
    bl_label = "Import Splats"
    bl_options = {"REGISTER", "UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"})
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{end}" for end in formats.EXTENSIONS), options={"HIDDEN"})
    up_axis: EnumProperty(
        name="Up Axis",
        description="The file's axis that points up",
        items=[
            ("AUTO", "From File", "What the file states, or else what is usual for its format"),
            *((name, name, f"The file's {name} axis points up") for name in _AXES),
        ],
        options={"SKIP_SAVE"},
    )
    level: IntProperty(
        name="Level of Detail",
        description="Which level of a streamed SOG (lod-meta.json) to read; 0 is the finest",
        min=0,
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if self.filepath or self.files:  # dropped
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def _paths(self) -> list[Path]:
        chosen = Path(bpy.path.abspath(self.filepath))
        folder = Path(bpy.path.abspath(self.directory)) if self.directory else chosen.parent
        return [folder / file.name for file in self.files if file.name] or [chosen]

    def _import(self, context: bpy.types.Context, path: Path, index: int) -> _Imported:
        capture = formats.read(path, lambda done: context.window_manager.progress_update(index + done), self.level)
        if self.up_axis != "AUTO":
            capture.up = tuple(_AXES[self.up_axis])
        obj = importing.add_capture(context, _object_name(path), capture)
        if path.suffix.lower() == ".ply":
            obj.data.splat_layout.ply_up = capture.up
        summary = "; ".join([f"{len(capture.splats):,} splats", *capture.notes])
        self.report({"INFO"}, f"Imported {path.name}: {summary}.")
        points, to_world = thinned(capture.splats.position, 20_000), np.array(obj.matrix_world)
        return _Imported(obj, moved(box_corners(bulk_box(points)), to_world), moved(points, to_world))

    def _clear_view(self, context: bpy.types.Context, space: bpy.types.SpaceView3D, points: np.ndarray) -> None:
        cubes, swallowing, scenery = obstacles.find(context, space, points)
        for obj in cubes + swallowing:
            obj.hide_set(True)
        said = []
        if cubes or swallowing:
            said.append(f"Hid {_names(cubes + swallowing)} in the viewport to show the capture: Alt+H undoes that.")
        # Unseen, it would spoil the first render. The user's own meshes may be meant for that.
        if cubes := [cube for cube in cubes if not cube.library]:
            for cube in cubes:
                cube.hide_render = True
            said.append(f"{_names(cubes)} is also disabled in renders.")
        if scenery:
            said.append(f"The capture is behind {_names(scenery)}: Local View (/) shows it alone.")
        if said:
            self.report({"INFO"}, " ".join(said))  # the status bar shows only the last report

    def execute(self, context: bpy.types.Context) -> set[str]:
        paths = self._paths()
        imported = []
        extension.expose_bundled_libraries()
        context.window_manager.progress_begin(0, len(paths))
        try:
            for index, path in enumerate(paths):
                try:
                    imported.append(self._import(context, path, index))
                except formats.SplatFileError as error:
                    self.report({"ERROR"}, f"Cannot import {path.name}: {error}.")
        finally:
            context.window_manager.progress_end()
        if not imported:
            return {"CANCELLED"}
        objects, corners, samples = zip(*imported, strict=True)
        select_only(context, objects)
        points = np.concatenate(samples)
        space = framing.frame(context, objects, np.concatenate(corners), points)
        if space and not bpy.app.background:  # with nobody looking, a script's scene stays as it is
            self._clear_view(context, space, points)
        return {"FINISHED"}


class DropSplats(bpy.types.FileHandler):
    bl_idname = "IO_FH_splats"
    bl_label = "Gaussian Splats"
    bl_import_operator = ImportSplats.bl_idname
    bl_file_extensions = ";".join(formats.EXTENSIONS)

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return poll_file_object_drop(context)


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.operator(ImportSplats.bl_idname, text="Gaussian Splats")


CLASSES = [ImportSplats, DropSplats]
MENUS = {"TOPBAR_MT_file_import": _menu}
