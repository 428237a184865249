"""Says which shadows a viewport or a render shows on its splats."""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np

from ..data.datablock import is_splat_object
from ..data.inventory import Changes
from ..render.inputs import Camera, Group
from ..render.passes.occluders import Rectangle
from ..render.renderer import Renderer
from ..render.routes import Part, works
from ..render.shadows.casts import Cast
from ..render.shadows.lamps import Lamp
from ..render.shadows.planning import Planner
from ..render.shadows.shading import Shadows, margin_of
from ..scene.casters import Casters
from ..scene.meshes import MeshCache
from ..scene.opacity import opacity_of
from ..scene.shader_graph import override_of
from ..scene.snapshot import Snapshot, snapshot_of
from .boxes import which_on_screen
from .scene_bounds import view_settings
from .splat_bounds import SplatBounds
from .view_camera import engine_of

_MOST_VIEWS = 4


Plan = tuple[Sequence[Lamp], Sequence[Cast]]  # the shadows that there are, from wherever they are seen


class _View:
    def __init__(self, cache: MeshCache, override: float | None) -> None:
        self.casters, self._bounds, self._planner = Casters(cache, override), SplatBounds(), Planner()

    def plan(self, snapshot: Snapshot, viewport: bpy.types.SpaceView3D | None, groups: Sequence[Group]) -> Plan | None:
        if not (groups := [group for group in groups if group.copies["shadows"].any()]):
            return None
        meshes, lamps = self.casters.current(snapshot, viewport)
        return self._planner.plan(meshes, lamps, *self._bounds.corners(groups)) if meshes else None


def seen_through(plan: Plan | None, camera: Camera) -> Shadows | None:
    if not plan:
        return None
    is_seen, seen = which_on_screen(np.array([cast.corners for cast in plan[1]]), camera, margin_of(camera))
    rectangles = [Rectangle(*each) for each in seen.rectangles.tolist()]
    return Shadows(*plan, dict(zip(np.flatnonzero(is_seen).tolist(), rectangles, strict=True))) or None


def _overriding_opacity(layer: bpy.types.ViewLayer, engine: str) -> float | None:
    return opacity_of(material) if (material := override_of(layer, engine)) else None


def _engine_has_shadows(scene: bpy.types.Scene, engine: str) -> bool:
    return engine != "BLENDER_WORKBENCH" or scene.display.shading.show_shadows


def _has_shadows(shading: bpy.types.View3DShading, scene: bpy.types.Scene) -> bool:
    if shading.type == "SOLID":
        return shading.show_shadows and not shading.show_xray
    return shading.type == "MATERIAL" or (
        shading.type == "RENDERED" and _engine_has_shadows(scene, scene.render.engine)
    )


def has_shadow_catcher(engine: str, objects: Iterable[bpy.types.Object]) -> bool:
    """Every light has that flag, and a capture has no faces to catch with."""
    catchers = (obj for obj in objects if obj.is_shadow_catcher and obj.type != "LIGHT")
    return engine == "CYCLES" and not all(is_splat_object(obj.original) for obj in catchers)


def rendered_plan(snapshot: Snapshot, groups: Sequence[Group], engine: str, cache: MeshCache) -> Plan | None:
    """Of a render's own snapshot."""
    if not _engine_has_shadows(snapshot.depsgraph.scene_eval, engine):
        return None
    return _View(cache, _overriding_opacity(snapshot.depsgraph.view_layer, engine)).plan(snapshot, None, groups)


class LiveShadows:
    """Viewports that show the same objects share what has been read of them."""

    def __init__(self, renderer: Renderer, cache: MeshCache) -> None:
        self._renderer, self._cache = renderer, cache
        self._views: dict[tuple, _View] = {}  # the one used last comes last

    def follow(self, changes: Changes | None) -> None:
        """With None, anything may have changed."""
        if changes is None:
            self._views.clear()
        else:
            for view in self._views.values():
                view.casters.follow(changes)

    def shown_in(self, context: bpy.types.Context, groups: Sequence[Group], camera: Camera) -> Shadows | None:
        space = context.space_data
        if not _has_shadows(space.shading, context.scene) or not works(Part.SHADOWS, self._renderer.broken):
            return None
        snapshot, is_local = snapshot_of(context), space.local_view or space.use_local_collections
        override = _overriding_opacity(context.view_layer, engine_of(context))
        key = view_settings(context), space.shading.type == "RENDERED", space.as_pointer() if is_local else 0, override
        self._views[key] = view = self._views.pop(key, None) or _View(self._cache, override)
        self._views = dict(list(self._views.items())[-_MOST_VIEWS:])
        return seen_through(view.plan(snapshot, space, groups), camera)
