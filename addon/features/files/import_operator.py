"""The import itself, also of files that are dropped on the viewport."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy_extras.io_utils import poll_file_object_drop

from ... import formats
from ...core.capture import Capture
from ...core.steps import Steps, between
from ...core.transforms import box_corners, bulk_box, moved
from ...data import extension
from ...data.objects import select_only
from ..common.browser import Browsed
from ..common.long_tool import LongTool
from ..level.orientation import sample_of, solid_centres
from ..sequence import referring
from ..sequence.numbering import Numbering, numbering_of, sequences_among
from . import framing, importing, obstacles, standing

_READING = 0.7  # of a file's progress


def _names(objects: list[bpy.types.Object]) -> str:
    named = ", ".join(obj.name for obj in objects[:3])
    return f"{named} and {len(objects) - 3} more" if len(objects) > 3 else named


class _Imported(NamedTuple):
    mesh: bpy.types.Mesh
    capture: Capture  # with only a sample of its splats
    name: str
    summary: str
    reach: float  # of its farthest splat, from its origin


class ImportOperator(bpy.types.Operator):
    """The options that the import shares with its file browser."""

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"})
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{end}" for end in formats.EXTENSIONS), options={"HIDDEN"})
    up_axis: EnumProperty(
        name="Up Axis",
        description="The file's axis that points up",
        items=[
            (
                "AUTO",
                "Automatic",
                "What the file states, or the axis that it clearly stands on, or its format's usual one",
            ),
            *((name, f"{name:+>2}", f"The file's {name:+>2} axis points up") for name in standing.AXES),
        ],
        options={"SKIP_SAVE"},
    )
    level: IntProperty(
        name="Level of Detail",
        description="Which level of a streamed SOG (lod-meta.json) or an LCC to read; 0 is the finest",
        min=0,
        options={"SKIP_SAVE"},
    )
    sequence: BoolProperty(
        name="Sequence",
        description="Make one object that plays this file and those numbered like it. They stay on disk",
        options={"SKIP_SAVE"},
    )
    reference: BoolProperty(
        name="By Reference",
        description="Leave the splats on disk, and out of the .blend and its undo steps. Editing them needs Embed",
        options={"SKIP_SAVE"},
    )


class ImportSplats(Browsed, LongTool, ImportOperator):
    """Import Gaussian splat captures"""

    bl_idname = "import_scene.splats"
    bl_label = "Import Splats"
    bl_options = {"REGISTER", "UNDO"}
    browser = "import_scene.splats_browse"

    axes: StringProperty(description="The up axes that the last run took", options={"SKIP_SAVE", "HIDDEN"})

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "up_axis")
        for line in self.axes.splitlines()[:6] if self.up_axis == "AUTO" else ():
            self.layout.label(text=line, translate=False)
        for name in ("level", "sequence", "reference"):
            self.layout.prop(self, name)

    def _paths(self) -> list[Path]:
        chosen = Path(bpy.path.abspath(self.filepath))
        folder = Path(bpy.path.abspath(self.directory)) if self.directory else chosen.parent
        paths = [folder / file.name for file in self.files if file.name] or [chosen]
        return sequences_among(paths) if self.sequence else paths

    def _import(self, path: Path, if_stopped: ExitStack) -> "Steps[_Imported]":
        """Into a mesh with no object, which nothing shows."""
        yield 0  # a small file is read without a step
        capture = yield from between(0, _READING, formats.read_in_steps(path, self.level))
        numbering = numbering_of(path) if self.sequence else Numbering.lone(path)
        stays = self.sequence or self.reference
        refers = stays or capture.clip  # a mesh cannot hold the motion, so a 4D file is embedded by packing it
        mesh = bpy.data.meshes.new(name := numbering.name if refers else formats.name_of(path))
        if_stopped.callback(importing.discard, mesh)
        if refers:
            importing.fill_by_reference(mesh, numbering, capture, self.level, self.sequence, packs=not stays)
            content = referring.summary_of(mesh)
        else:
            yield from between(_READING, 1, importing.fill(mesh, capture))
            content = f"{len(capture.splats):,} splats"
            yield 1
        mesh.splat_layout.source = str(path.absolute())
        summary = "; ".join([f"Imported {name}: {content}", *capture.notes])
        sample = replace(capture, splats=sample_of(capture.splats), clip=None)
        return _Imported(mesh, sample, name, summary, framing.reach_of(capture.splats))

    def _show(self, context: bpy.types.Context, imported: list[_Imported], objects: list[bpy.types.Object]) -> str:
        """Returns what it did about meshes in the way."""
        corners, samples, reach = [], [], 0.0
        for each, obj in zip(imported, objects, strict=True):
            splats, to_world = each.capture.splats, np.array(obj.matrix_world)
            corners.append(moved(box_corners(bulk_box(splats.position)), to_world))
            samples.append(moved(solid_centres(splats), to_world))
            reach = max(reach, each.reach + obj.location.length)
        points = np.concatenate(samples)
        space = framing.frame(context, objects, np.concatenate(corners), points, reach)
        # With nobody looking, a script's scene stays as it is.
        return self._clear_view(context, space, points) if space and not bpy.app.background else ""

    def _clear_view(self, context: bpy.types.Context, space: bpy.types.SpaceView3D, points: np.ndarray) -> str:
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
        return " ".join(said)

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        paths = self._paths()
        imported, errors, self.reported = [], [], ""
        extension.expose_bundled_libraries()
        with ExitStack() as if_stopped:
            for index, path in enumerate(paths):
                steps = between(index / len(paths), (index + 1) / len(paths), self._import(path, if_stopped))
                try:
                    imported.append((yield from steps))
                except formats.SplatFileError as error:
                    errors.append(f"Cannot import {path.name}: {error}.")
            if_stopped.pop_all()
        for sentence in errors:
            self.report({"ERROR"}, sentence)
        if not imported:
            return {"CANCELLED"}
        for sentence in self._add(context, imported):
            self.say("WARNING" if errors else "INFO", sentence)  # the file browser's pop-up lists nothing milder
        return {"FINISHED"}

    def _add(self, context: bpy.types.Context, imported: list[_Imported]) -> list[str]:
        """Returns the reports."""
        objects = [importing.add_object(context, each.name, each.mesh) for each in imported]
        sentences, names = [], [each.name for each in imported]
        axes = standing.stand([each.capture for each in imported], names, self.up_axis)
        self.axes = "\n".join(f"{name}: {axis.partition(',')[0]}" for name, axis in zip(names, axes, strict=True))
        for each, obj, axis in zip(imported, objects, axes, strict=True):
            importing.place(obj, each.capture, context.scene)
            sentences.append(f"{each.summary}; {axis}.")
        select_only(context, objects)
        if len(imported) > 1:
            sentences.append(f"Imported {len(imported)} captures. {'; '.join(self.axes.splitlines()[:6])}.")
        cleared = self._show(context, imported, objects)
        sentences[-1] = f"{sentences[-1]} {cleared}".strip()  # the status bar shows only the last
        return sentences


class DropSplats(bpy.types.FileHandler):
    bl_idname = "IO_FH_splats"
    bl_label = "Gaussian Splats"
    bl_import_operator = ImportSplats.bl_idname
    bl_file_extensions = ";".join(formats.EXTENSIONS)

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return poll_file_object_drop(context)


CLASSES = [ImportSplats, DropSplats]
