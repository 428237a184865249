"""The probe of the splats that a viewport shows."""

from collections.abc import Callable

import bpy
import numpy as np

from ...data.extension import preferences, session
from ...render.inputs import Camera
from ...scene.snapshot import snapshot_of
from .probe import Probe


def shows_splats(region: bpy.types.Region | None) -> bool:
    """As of its last redraw."""
    is_view = region is not None and isinstance(region.data, bpy.types.RegionView3D)
    return is_view and session().viewports.regions.state_of(region).pacer.picture is not None


def _camera_of(region: bpy.types.Region) -> Camera:
    view = region.data
    return Camera(np.array(view.view_matrix, float), np.array(view.window_matrix, float), (region.width, region.height))


def probe_of(
    context: bpy.types.Context,
    ignores: Callable[[bpy.types.Object], bool] = lambda _: False,
    camera: Camera | None = None,
) -> Probe:
    drawing, snapshot = session().drawing, snapshot_of(context)
    placements = [each for each in snapshot.shown_in(context.space_data) if not ignores(each.owner)]
    groups = drawing.groups_as_loaded(snapshot, placements)
    return Probe(drawing.renderer, groups, camera or _camera_of(context.region), preferences().sort)
