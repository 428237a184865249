"""Keeps Blender's overlays above the splats wherever they would be above a mesh."""

import bpy
import numpy as np

from ..render.device.state import Device
from ..render.device.textures import Texture
from ..render.passes.occluders import Occluders, Rectangle
from ..render.passes.overlays import PROBE_SPACING, REACH, Kind, Passes, Patch, quads_of
from ..render.renderer import Frame
from .boxes import around, on_screen
from .overlay_look import look_of
from .overlay_marks import gathered, marks_of
from .overlay_places import OverlayPlaces
from .pacing import Pacer
from .scene_depth import GRID_HAS_DEPTH, LINE_MARGIN, Hideable, SceneDepth
from .splat_bounds import beyond_floor


def _grid_settings(context: bpy.types.Context) -> tuple | None:
    """What decides where the floor's lines are, if it has any that can lie before a mesh."""
    overlay, units, view = context.space_data.overlay, context.scene.unit_settings, context.region_data
    shown = overlay.show_floor, overlay.show_axis_x, overlay.show_axis_y
    if not (overlay.show_overlays and any(shown)) or (
        view and view.is_orthographic_side_view and not view.is_perspective
    ):
        return None
    return *shown, overlay.grid_scale, overlay.grid_subdivisions, units.system, units.scale_length


def _floor_before(splats: Hideable, frame: Frame) -> Rectangle | None:
    """Where the grid may lie before splats, in whole squares."""
    seen = on_screen(beyond_floor(splats.bulks, frame.camera), frame.camera).rectangles
    floor = around(seen, splats.rectangle)
    return floor and Rectangle(*(side // PROBE_SPACING * PROBE_SPACING for side in floor)).overlap(
        Rectangle(0, 0, *frame.camera.size)
    )


class Overlays:
    """One viewport region's. A redraw calls `read`, then `walls_for` if it draws the splats anew, and then `lift`."""

    def __init__(self, depth: SceneDepth) -> None:
        self._depth, self._places = depth, OverlayPlaces()
        self._grid: tuple | None = None
        self._walls: Occluders | None = None  # those of the picture
        self._floor: Patch | None = None
        self._lifts: list[tuple[Patch, np.ndarray | Rectangle]] = []
        self._passes: Passes | None = None

    def _patch(self, rectangle: Rectangle, floor: Rectangle | None = None) -> Patch:
        if self._floor and self._floor.rectangle.overlap(rectangle) == rectangle:
            return self._floor
        return Patch(self._device, rectangle, self._depth.pixels.colours(self._device, rectangle), floor)

    def read(self, context: bpy.types.Context, device: Device, frame: Frame, revision: object, pacer: Pacer) -> None:
        """From the bound framebuffer."""
        self._device, self._floor, self._lifts, self._passes = device, None, [], None
        older, self._grid = self._grid, _grid_settings(context)
        if pacer.picture and self._grid != older:
            pacer.picture.signature = None  # its probes are for other lines
        splats = context.space_data.overlay.show_overlays and self._depth.hideable(frame.groups, frame.camera)
        if splats:
            self._read_around(context, splats, frame, revision, pacer.has_partial_depth)

    def _read_around(
        self, context: bpy.types.Context, splats: Hideable, frame: Frame, revision: object, is_moving: bool
    ) -> None:
        look, camera = look_of(context), frame.camera
        self._passes = Passes(self._device, camera, look)
        floor = _floor_before(splats, frame) if self._grid else None
        if sheet := splats.rectangle if look.has_front_image else floor:
            depth = frame.occluders.rectangle if frame.occluders and self._grid and GRID_HAS_DEPTH else None
            self._floor = self._patch(sheet.joined(floor).joined(depth), floor)
            self._lifts.append((self._floor, sheet))
        places = self._places.current(context, revision, is_moving)
        marks = marks_of(places, camera, LINE_MARGIN * context.preferences.system.ui_scale)
        if places.has_outlines and frame.occluders:
            outlined = self._depth.outlined(context, camera, revision)
            marks = np.concatenate([quads_of(outlined, Kind.OUTLINE), marks])
        for rectangle, held in gathered(marks, REACH * look.line_width, splats.rectangle):
            self._lifts.append((self._patch(rectangle), held))

    def walls_for(self, depth: Occluders | None) -> Occluders | None:
        """What to draw the splats against."""
        lines = depth.rectangle if depth and GRID_HAS_DEPTH and self._grid else None
        floor = self._floor and self._floor.floor
        self._walls = depth
        if self._passes and (rectangle := lines or floor):
            self._walls = self._passes.walls(depth, self._patch(rectangle), grid_has_depth=lines is not None)
        return self._walls

    def lift(self, picture: Texture, strength: float) -> None:
        if self._passes:
            for patch, marks in self._lifts:
                self._passes.lift(picture, strength, self._walls, patch, marks)
        self._floor, self._lifts = None, []
