"""The depth of what a viewport has drawn before the splats."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ..render.inputs import Camera, Group
from ..render.passes.occluders import Occluders, Rectangle
from .boxes import around, on_screen, upright_corners
from .pixel_reader import PixelReader
from .scene_bounds import SceneBounds, view_settings
from .solid_meshes import Shown, SolidMeshes
from .splat_bounds import SplatBounds, beyond_floor
from .view_camera import engine_of

_GRID_HAS_DEPTH = bpy.app.version >= (5, 1)
_LINE_MARGIN, _LIGHT_MARGIN = 8, 32  # pixels, for wires and outlines, and for a light's symbol


class _Hideable(NamedTuple):
    """Where geometry can hide splats."""

    bulks: np.ndarray  # the corners of each
    rectangle: Rectangle
    farthest: float


def _grid_rectangles(context: bpy.types.Context, camera: Camera, splats: _Hideable) -> list[np.ndarray]:
    """Without these, the grid's lines would vanish from the splats whenever the view moves.

    A capture that stands on the floor needs none, because it covers the grid anyway.
    """
    space, view = context.space_data, context.region_data
    if not (_GRID_HAS_DEPTH and space and space.overlay.show_overlays) or (view and view.is_orthographic_side_view):
        return []
    overlay = space.overlay
    axes = space.clip_end * np.eye(3)[[overlay.show_axis_x, overlay.show_axis_y, overlay.show_axis_z]]
    floor = beyond_floor(splats.bulks, camera) if overlay.show_floor else np.empty((0, 8, 3))
    lines = upright_corners(-axes, axes)
    if overlay.show_floor:
        lines = lines[axes[:, 2] > 0]  # the others lie in the floor
    return [on_screen(np.concatenate([floor, lines]), camera, _LINE_MARGIN).rectangles]


class SceneDepth:
    """One viewport region's."""

    def __init__(self) -> None:
        self.pixels = PixelReader()
        self.outlined: Rectangle | None = None  # where outlines can meet splats, as of the last moving read
        self._scene, self._splats = SceneBounds(), SplatBounds()
        self._shown: tuple[tuple, Shown] | None = None
        self._eevee_leaves_zeros = False  # with overlays off, on some versions

    def read(
        self,
        context: bpy.types.Context,
        camera: Camera,
        only_before: Sequence[Group] | None,
        meshes: SolidMeshes,
        revision: object,
    ) -> Occluders | None:
        """All of it, or for a moving view the rectangle that can hide the splats of `only_before`."""
        space, engine = context.space_data, engine_of(context)
        is_bare = space is not None and not space.overlay.show_overlays
        is_eevee, is_external = "EEVEE" in engine, not engine.startswith("BLENDER_")
        splats = None
        if only_before is not None and not (splats := self._hideable(only_before, camera)):
            return None
        # Blender draws depth for Cycles only to hide overlays.
        if is_bare and (is_external or (is_eevee and splats and self._eevee_leaves_zeros)):
            return self._of_meshes(context, camera, splats, meshes, revision)
        self._shown = self._shown if is_bare and is_eevee else None
        rectangle = self._covered(context, camera, splats, revision) if splats else Rectangle(0, 0, *camera.size)
        if rectangle is None:
            return None
        values = self.pixels.depth(meshes.device, rectangle, is_kept=not splats)
        if is_bare and is_eevee:
            self._eevee_leaves_zeros = not values[0, 0] and not values.any()
            if self._eevee_leaves_zeros:
                return self._of_meshes(context, camera, splats, meshes, revision)
        if splats:
            return Occluders(values, from_depth_buffer=True, origin=rectangle.origin)
        return Occluders(values, from_depth_buffer=True, jitters=is_eevee).trimmed()

    def _hideable(self, groups: Sequence[Group], camera: Camera) -> _Hideable | None:
        corners, bulks = self._splats.corners(groups)
        seen = on_screen(corners, camera, _LINE_MARGIN)
        rectangle = around(seen.rectangles, Rectangle(0, 0, *camera.size))
        return _Hideable(bulks, rectangle, seen.depths.max()) if rectangle else None

    def _covered(
        self, context: bpy.types.Context, camera: Camera, splats: _Hideable, revision: object
    ) -> Rectangle | None:
        if (bounds := self._scene.current(context, revision)) is None:
            self.outlined = splats.rectangle
            return splats.rectangle
        scale = context.preferences.system.ui_scale or 1  # it is 0 without a window
        farthest = np.inf if bounds.has_in_front else splats.farthest
        outlined = on_screen(bounds.outlined, camera, _LINE_MARGIN * scale).nearer_than(farthest)
        self.outlined = around(outlined.rectangles, splats.rectangle)
        margin = (_LIGHT_MARGIN if bounds.has_lights else _LINE_MARGIN) * scale
        objects = on_screen(bounds.everything, camera, margin).nearer_than(farthest).rectangles
        return around(np.concatenate([objects, *_grid_rectangles(context, camera, splats)]), splats.rectangle)

    def _of_meshes(
        self,
        context: bpy.types.Context,
        camera: Camera,
        splats: _Hideable | None,
        meshes: SolidMeshes,
        revision: object,
    ) -> Occluders | None:
        state = revision, view_settings(context)
        if not self._shown or self._shown[0] != state:
            self._shown = state, meshes.shown_in(context)
        shown = self._shown[1]
        seen = on_screen(shown.corners, camera, 1)
        if splats:
            return meshes.depth_of(
                shown, camera, around(seen.nearer_than(splats.farthest).rectangles, splats.rectangle)
            )
        whole = meshes.depth_of(shown, camera, around(seen.rectangles, Rectangle(0, 0, *camera.size)))
        return whole and whole.trimmed()
