"""The depth of what a viewport has drawn before the splats."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ..render.inputs import Camera, Group
from ..render.passes.occluders import Occluders, Rectangle
from .boxes import around, on_screen, upright_corners
from .in_front import HOLDS_IN_ANY_ENGINE, objects_in_front, raise_drawings
from .pixel_reader import PixelReader
from .scene_bounds import SceneBounds, view_settings
from .solid_meshes import Shown, SolidMeshes
from .splat_bounds import SplatBounds
from .view_camera import engine_of

GRID_HAS_DEPTH = bpy.app.version >= (5, 1)
LINE_MARGIN, LIGHT_MARGIN = 8, 32  # pixels, for wires and outlines, and for a light's symbol


class Hideable(NamedTuple):
    """Where geometry can hide splats."""

    bulks: np.ndarray  # the corners of each
    rectangle: Rectangle
    farthest: float


def _z_axis(context: bpy.types.Context, camera: Camera) -> np.ndarray:
    """Its rectangle, if it has depth. The overlay passes see to the lines of the floor."""
    space = context.space_data
    is_shown = GRID_HAS_DEPTH and space and space.overlay.show_overlays and space.overlay.show_axis_z
    ends = np.array([(0, 0, space.clip_end)]) if is_shown else np.empty((0, 3))
    return on_screen(upright_corners(-ends, ends), camera, LINE_MARGIN).rectangles


class SceneDepth:
    """One viewport region's."""

    def __init__(self) -> None:
        self.pixels = PixelReader()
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
        if only_before is not None and not (splats := self.hideable(only_before, camera)):
            return None
        # Blender draws depth for Cycles only to hide overlays.
        if is_bare and (is_external or (is_eevee and splats and self._eevee_leaves_zeros)):
            return self._of_meshes(context, camera, splats, meshes, revision)
        in_front = objects_in_front(context)
        # The depth of such meshes then goes to another buffer, though Cycles renders them in their place.
        lacks_meshes = is_external and HOLDS_IN_ANY_ENGINE and any(obj.type == "MESH" for obj in in_front)
        self._shown = self._shown if lacks_meshes or (is_bare and is_eevee) else None
        rectangle = self._covered(context, camera, splats, revision) if splats else Rectangle(0, 0, *camera.size)
        if rectangle is None:
            return None
        values = self.pixels.depth(meshes.device, rectangle, is_kept=not splats)
        if is_bare and is_eevee:
            self._eevee_leaves_zeros = not values[0, 0] and not values.any()
            if self._eevee_leaves_zeros:
                return self._of_meshes(context, camera, splats, meshes, revision)
        if lacks_meshes and (drawn := self._of_meshes(context, camera, splats, meshes, revision)):
            np.minimum(values, drawn.within(rectangle), out=values)
        raise_drawings(in_front, camera, values, rectangle)
        if splats:
            return Occluders(values, from_depth_buffer=True, origin=rectangle.origin)
        return Occluders(values, from_depth_buffer=True, jitters=is_eevee).trimmed()

    def hideable(self, groups: Sequence[Group], camera: Camera) -> Hideable | None:
        corners, bulks = self._splats.corners(groups)
        seen = on_screen(corners, camera, LINE_MARGIN)
        rectangle = around(seen.rectangles, Rectangle(0, 0, *camera.size))
        return Hideable(bulks, rectangle, seen.depths.max()) if rectangle else None

    def _covered(
        self, context: bpy.types.Context, camera: Camera, splats: Hideable, revision: object
    ) -> Rectangle | None:
        if (bounds := self._scene.current(context, revision)) is None:
            return splats.rectangle
        scale = context.preferences.system.ui_scale or 1  # it is 0 without a window
        farthest = np.inf if bounds.has_in_front else splats.farthest
        margin = (LIGHT_MARGIN if bounds.has_lights else LINE_MARGIN) * scale
        objects = on_screen(bounds.everything, camera, margin).nearer_than(farthest).rectangles
        outlined = on_screen(bounds.outlined, camera, margin).rectangles  # they show faintly through anything
        return around(np.concatenate([objects, outlined, _z_axis(context, camera)]), splats.rectangle)

    def outlined(self, context: bpy.types.Context, camera: Camera, revision: object) -> np.ndarray:
        """Rectangles that hold the outlines of the selected geometry."""
        if (bounds := self._scene.current(context, revision)) is None:
            return np.array([(0, 0, *camera.size)])
        return on_screen(bounds.outlined, camera, LINE_MARGIN * (context.preferences.system.ui_scale or 1)).rectangles

    def _of_meshes(
        self,
        context: bpy.types.Context,
        camera: Camera,
        splats: Hideable | None,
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
