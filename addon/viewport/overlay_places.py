"""Where in the world Blender draws overlays that no mesh hides, and that leave no depth to show it."""

from dataclasses import dataclass, field, replace
from typing import Any

import blf
import bmesh
import bpy
import numpy as np

from ..core.transforms import moved
from .in_front import HOLDS_IN_ANY_ENGINE, objects_in_front, objects_where
from .object_shapes import DRAWINGS, GEOMETRY, Shape, is_only_splats, shapes_of
from .scene_bounds import column_of, is_among, view_settings
from .scene_depth import LIGHT_MARGIN
from .view_camera import engine_of

# Older Blenders draw these after the draw handlers.
_CURSOR_COMES_FIRST, _TEXT_COMES_FIRST = bpy.app.version >= (4, 4), bpy.app.version >= (5, 0)
_MODES_WITH_HANDLES = {"EDIT_CURVE", "EDIT_SURFACE", "EDIT_CURVES", "EDIT_TEXT", "EDIT_GREASE_PENCIL", "EDIT_GPENCIL"}
_MEASURES = tuple(f"show_extra_{name}" for name in ("edge_length", "edge_angle", "face_area", "face_angle", "indices"))
_SWITCHES = (
    *("show_text", "show_motion_paths", "show_xray_bone", "show_object_origins", "show_object_origins_all"),
    *("show_viewer_text", "show_outline_selected", *_MEASURES),
)
_MOST_MEASURED, _MOST_SEARCHED = 1000, 100_000  # vertices; past them, the search costs more than it saves
_FEW_OBJECTS = 500
_NAME_INDENT = 10  # pixels
_RING = np.exp(2j * np.pi * np.arange(13) / 12) / 2  # the cursor's, in arms


@dataclass
class Places:
    strokes: list[np.ndarray] = field(default_factory=list)  # (n, 7): two points, and the pixels around their line
    labels: list[np.ndarray] = field(default_factory=list)  # (n, 7): a point, and a rectangle of pixels around it
    shapes: list[Shape] = field(default_factory=list)
    is_anywhere: bool = False  # there are some whose place is unknown
    has_outlines: bool = False

    def add_strokes(self, starts: np.ndarray, ends: np.ndarray, width: float) -> None:
        self.strokes.append(np.column_stack([starts, ends, np.full(len(starts), width / 2 + 1.5)]))

    def add_lines(self, lines: list[np.ndarray], width: float) -> None:
        """Each is a row of points."""
        points, lengths = np.concatenate([np.empty((0, 3)), *lines]), np.array([len(line) for line in lines], int)
        following = np.minimum(np.arange(len(points)) + 1, np.repeat(lengths.cumsum() - 1, lengths))
        self.add_strokes(points, points[following], width)

    def add_labels(self, points: np.ndarray | list, rectangle: np.ndarray) -> None:
        points = np.reshape(points, (-1, 3))
        self.labels.append(np.column_stack([points, np.tile(rectangle, (len(points), 1))]))


def _points_of(collection: bpy.types.bpy_prop_collection) -> np.ndarray:
    return column_of(collection, "co", np.float32, 3)


def _add_annotations(places: Places, context: bpy.types.Context) -> None:
    notes: Any = context.annotation_data if context.space_data.overlay.show_annotation else None
    for layer in notes.layers if notes else ():
        if layer.annotation_hide or not layer.active_frame:
            continue
        for frame in layer.frames if layer.use_annotation_onion_skinning else [layer.active_frame]:
            places.is_anywhere |= not hasattr(frame, "strokes")  # as in 4.3.0
            lines = [_points_of(stroke.points) for stroke in getattr(frame, "strokes", ())]
            places.add_lines(lines, (layer.thickness + 2) * context.preferences.system.pixel_size)


def _add_cursor(places: Places, context: bpy.types.Context) -> None:
    view, cursor, system = context.region_data, context.scene.cursor, context.preferences.system
    pixel = (
        2 * (view.perspective_matrix @ cursor.location.to_4d()).w / (view.window_matrix[0][0] * context.region.width)
    )
    centre, arm = np.array(cursor.location), pixel * (round(18 * system.ui_scale) + 2 * system.pixel_size)
    right, up, _ = np.array(view.view_matrix.to_3x3())
    axes = arm * np.array(cursor.matrix.to_3x3()).T
    places.add_lines([centre + arm * (np.outer(_RING.real, right) + np.outer(_RING.imag, up))], 3 * system.pixel_size)
    places.add_strokes(centre - axes, centre + axes, 2 * system.pixel_size)


class _Survey:
    """Of the overlays that belong to objects."""

    def __init__(self, context: bpy.types.Context) -> None:
        self._context, self._overlay, self._objects = context, context.space_data.overlay, context.view_layer.objects
        self._system, self.places = context.preferences.system, Places()
        self._has_text = _TEXT_COMES_FIRST and self._overlay.show_text
        self._font_size = context.preferences.ui_styles[0].widget.points * self._system.ui_scale

    def _add_text(self, points: np.ndarray | list, text: str, indent: int = _NAME_INDENT) -> None:
        blf.size(0, self._font_size)
        right = indent + blf.dimensions(0, text)[0] + self._font_size / 2
        self.places.add_labels(points, np.array([indent - 2, -self._font_size / 2, right, 1.2 * self._font_size]))

    def _add_whole(self, obj: bpy.types.Object) -> None:
        evaluated = obj.evaluated_get(self._context.evaluated_depsgraph_get())
        is_bounded = obj.mode in ("OBJECT", "POSE") and not obj.is_instancer
        shapes = shapes_of(evaluated, np.array(evaluated.matrix_world), self._context.scene) if is_bounded else None
        self.places.shapes += shapes or []
        self.places.is_anywhere |= shapes is None
        if obj.type == "LIGHT":
            symbol = LIGHT_MARGIN * self._system.ui_scale * np.array([-1, -1, 1, 1])
            self.places.add_labels([obj.matrix_world.translation], symbol)

    def _has_lines_in_front(self, obj: bpy.types.Object) -> bool:
        """Faces are the engine's, and where it draws them in front, their depth says so."""
        if obj.type not in GEOMETRY:
            return True
        is_solid = obj.type == "MESH" and obj.display_type in ("SOLID", "TEXTURED") and obj.data.polygons
        is_solid = is_solid or obj.type in DRAWINGS
        has_lines = not is_solid or obj.show_wire or obj.mode != "OBJECT"
        return has_lines and (HOLDS_IN_ANY_ENGINE or engine_of(self._context) == "BLENDER_WORKBENCH")

    def _add_path(self, path: bpy.types.MotionPath | None, settings: bpy.types.AnimVizMotionPaths) -> None:
        if not (path and self._overlay.show_motion_paths):
            return
        points, camera = _points_of(path.points), self._context.space_data.camera
        if camera and settings.use_camera_space_bake:
            points = moved(points, np.array(camera.matrix_world))
        self.places.add_lines([points], path.line_thickness * self._system.pixel_size)
        self.places.add_strokes(points, points, (path.line_thickness + 7) * self._system.pixel_size)
        if self._has_text and (settings.show_frame_numbers or settings.show_keyframe_numbers):
            self._add_text(points, f" {path.frame_end}", indent=0)

    def _add_armature(self, obj: bpy.types.Object) -> None:
        if obj.mode == "POSE":
            if self._overlay.show_xray_bone:
                self._add_whole(obj)
            for bone in obj.pose.bones:
                self._add_path(bone.motion_path, obj.pose.animation_visualization.motion_path)
        if self._has_text and obj.data.show_names:
            for bone in obj.data.edit_bones if obj.mode == "EDIT" else obj.pose.bones:
                self._add_text([obj.matrix_world @ bone.head.lerp(bone.tail, 0.5)], bone.name)

    def _add_measures(self, obj: bpy.types.Object) -> None:
        mesh = bmesh.from_edit_mesh(obj.data)
        if obj.data.total_vert_sel > _MOST_MEASURED or len(mesh.verts) > _MOST_SEARCHED:
            self.places.is_anywhere = True
            return
        selected = [vertex for vertex in mesh.verts if vertex.select]
        points = [vertex.co for vertex in selected] if self._overlay.show_extra_indices else []
        for edge in {edge for vertex in selected for edge in vertex.link_edges}:
            points.append(edge.verts[0].co.lerp(edge.verts[1].co, 0.5))
        for face in {face for vertex in selected for face in vertex.link_faces}:
            points.append(face.calc_center_median())
            if self._overlay.show_extra_face_angle:
                points += [face.calc_center_bounds().lerp(vertex.co, 0.8) for vertex in face.verts]
        in_world = moved(np.reshape(points, (-1, 3)), np.array(obj.matrix_world))
        self.places.add_labels(in_world, self._font_size * np.array([-3.5, -1.5, 3.5, 2]))

    def _add_origins(self, selected: list[bpy.types.Object]) -> None:
        context = self._context
        if self._overlay.show_object_origins_all:
            selected = context.visible_objects
        uids = [obj.session_uid for obj in (*selected, context.view_layer.objects.active) if obj]
        rows = np.isin(column_of(self._objects, "session_uid", np.int32), uids)
        points = column_of(self._objects, "matrix_world", np.float32, 4, 4)[rows, 3, :3]
        size = context.preferences.themes[0].view_3d.object_origin_size + 1
        self.places.add_strokes(points, points, size * self._system.pixel_size)

    def _has_loose_text(self) -> bool:
        space = self._context.space_data
        has_values = self._overlay.show_viewer_text and space.show_viewer
        return has_values or (space.show_reconstruction and space.show_bundle_names)

    def finished(self, has_path: np.ndarray) -> Places:
        context, overlay, places = self._context, self._overlay, self.places
        places.is_anywhere = context.mode in _MODES_WITH_HANDLES or (self._has_text and self._has_loose_text())
        selected = context.selected_objects
        places.has_outlines = overlay.show_outline_selected and any(
            obj.mode == "OBJECT" and (obj.is_instancer or (obj.type in GEOMETRY and not is_only_splats(obj)))
            for obj in selected
        )
        if overlay.show_object_origins:
            self._add_origins(selected)
        for obj in objects_in_front(context):
            if self._has_lines_in_front(obj):
                self._add_whole(obj)
        is_empty, is_armature = is_among(self._objects, "type", ["EMPTY"], ["ARMATURE"])
        for obj in objects_where(context, is_empty & is_among(self._objects, "empty_display_type", ["IMAGE"])[0]):
            if obj.empty_image_depth == "FRONT" or (obj.empty_image_depth == "DEFAULT" and obj.use_empty_image_alpha):
                self._add_whole(obj)
        for obj in objects_where(context, has_path):
            self._add_path(obj.motion_path, obj.animation_visualization.motion_path)
        for obj in objects_where(context, is_armature):
            self._add_armature(obj)
        if self._has_text:
            for obj in objects_where(context, column_of(self._objects, "show_name", bool)):
                self._add_text([obj.matrix_world.translation], obj.name)
            if context.mode == "EDIT_MESH" and any(getattr(overlay, name) for name in _MEASURES):
                for obj in context.objects_in_mode:
                    self._add_measures(obj)
        return places


class OverlayPlaces:
    """One viewport region's. Those of objects are kept until the scene changes."""

    def __init__(self) -> None:
        self._of_objects, self._has_path = Places(), np.zeros(0, bool)
        self._surveyed: tuple | None = None
        self._knows_paths = False

    def current(self, context: bpy.types.Context, revision: object, is_moving: bool) -> Places:
        overlay, objects = context.space_data.overlay, context.view_layer.objects
        settings = context.mode, context.preferences.system.ui_scale, *(getattr(overlay, name) for name in _SWITCHES)
        state = revision, view_settings(context), engine_of(context), settings
        if state != self._surveyed or not (self._knows_paths or is_moving):
            # Only a loop finds motion paths, which is too slow for each frame of a crowd's animation.
            self._knows_paths = not (is_moving and _FEW_OBJECTS < len(objects) == len(self._has_path))
            if self._knows_paths:
                self._has_path = np.array([obj.motion_path is not None for obj in objects], bool)
            self._of_objects, self._surveyed = _Survey(context).finished(self._has_path), state
        places = replace(self._of_objects, strokes=list(self._of_objects.strokes))
        _add_annotations(places, context)  # Blender reports no change to these two
        if _CURSOR_COMES_FIRST and overlay.show_cursor:
            _add_cursor(places, context)
        return places
