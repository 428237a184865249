"""Learns what a frame needs from a dry run of Blender's render, which alone has render visibility and modifiers."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

import bpy
import numpy as np

from ..data.inventory import Inventory
from ..data.overrides import changed
from ..render.inputs import Camera, Group
from ..scene.geometry_cache import GeometryCache
from ..scene.lens import with_lens
from ..scene.meshes import MeshCache
from ..scene.panoramic_lens import as_engine_sees, has_spherical_stereo
from ..scene.placement import Placement
from ..scene.props import props_of
from ..scene.snapshot import Snapshot
from ..viewport.drawing import groups_of
from ..viewport.live_shadows import has_shadow_catcher, rendered_plan
from . import relay
from .errors import ShotError
from .framing import frame_size, projection_of, shifted, view_suffixes
from .splat_layer import check_memory, uploads_of
from .takes import Moment, Shot, Take

_MOMENTS = 9  # in between, things move straight
_OPENS_AT = {"START": 0.0, "CENTER": -0.5, "END": -1.0}

Key = tuple[str, float, str]
Grouping = Callable[[Sequence[Placement]], list[Group]]


def key_of(engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph) -> Key:
    """Of the shot that the engine is asked for."""
    scene = depsgraph.scene.original
    engine.active_view_set(next(iter(view_suffixes(scene))))
    return scene.name_full, round(scene.frame_float, 4), engine.camera_override.original.name_full


def _shutter(scene: bpy.types.Scene, layer: bpy.types.ViewLayer, engine: str) -> Sequence[float]:
    """The moments, in frames from the current one."""
    render = scene.render
    if engine == "BLENDER_WORKBENCH" or not (render.use_motion_blur and layer.use_motion_blur):
        return []
    return (
        render.motion_blur_shutter * (_OPENS_AT[render.motion_blur_position] + np.linspace(0, 1, _MOMENTS))
    ).tolist()


@dataclass
class _Reader:
    relay: bpy.types.RenderEngine
    depsgraph: bpy.types.Depsgraph
    engine: str  # the scene's own
    uploads: GeometryCache
    meshes: MeshCache = field(default_factory=MeshCache)

    def __post_init__(self) -> None:
        self._inventory = Inventory().current()  # a new one, since nobody reports what changes between frames
        self._frame, self._cameras = self.depsgraph.scene.original.frame_float, {}
        for view in view_suffixes(self.depsgraph.scene):  # now, since a marker may switch them within the shutter
            self.relay.active_view_set(view)
            self._cameras[view] = self.relay.camera_override.original
        self._has_catcher = has_shadow_catcher(self.engine, self.depsgraph.objects)
        self._unblurred: dict[str, list[Group]] = {}  # as they are at the frame itself

    def _camera(self, view: str) -> Camera:
        scene, camera = self.depsgraph.scene_eval, self._cameras[view].evaluated_get(self.depsgraph)
        if camera.type == "CAMERA" and camera.data.type not in ("PERSP", "ORTHO", "PANO"):
            raise ShotError("splats need a perspective, orthographic or panoramic camera")
        self.relay.active_view_set(view)
        stereo = {"use_spherical_stereo": has_spherical_stereo(camera, scene.render, self.engine)}
        placed = self.relay.camera_model_matrix(camera, **stereo).normalized()
        projection, shift = projection_of(camera, self.depsgraph), self.relay.camera_shift_x(camera, **stereo)
        if view and camera.type == "CAMERA":
            projection = shifted(projection, shift - camera.data.shift_x, camera, scene)
        pinhole = Camera(np.linalg.inv(np.array(placed, float)), projection, frame_size(scene))
        is_sharp = self.engine == "BLENDER_WORKBENCH" and not scene.display.shading.use_dof
        focused = pinhole if is_sharp else with_lens(pinhole, camera, self.engine)
        return as_engine_sees(focused, camera, scene.render, self.engine, view, shift)

    def _is_blurred(self, placement: Placement) -> bool:
        return self.engine != "CYCLES" or placement.owner.cycles.use_motion_blur

    def _is_reflected(self, placement: Placement) -> bool:
        owner = placement.owner.evaluated_get(self.depsgraph)
        return self.engine != "BLENDER_WORKBENCH" and (owner.visible_glossy or owner.visible_transmission)

    def _groups(self, snapshot: Snapshot, placements: Sequence[Placement]) -> list[Group]:
        layer, has_holdouts = self.depsgraph.view_layer, self.engine != "BLENDER_WORKBENCH"
        parts: tuple[list[Placement], ...] = [], []
        for each in placements:
            parts[has_holdouts and each.owner.holdout_get(view_layer=layer)].append(each)
        shown, held = (groups_of(uploads_of(snapshot, some, self.uploads)) for some in parts)
        return shown + [group.flat(0) for group in held]

    def _exposed(self, use: str, placements: Sequence[Placement], grouped: Grouping) -> list[Group]:
        if use not in self._unblurred:
            self._unblurred[use] = grouped([each for each in placements if not self._is_blurred(each)])
        groups = grouped(list(filter(self._is_blurred, placements))) + self._unblurred[use]
        check_memory(groups)
        return groups

    def moment(self, offset: float = 0.0) -> Moment:
        """The first must be the frame's own."""
        if self._unblurred:
            self.go_to(offset)
            self._inventory.forget_deforming(self.depsgraph.scene.original)
        snapshot = Snapshot(self._inventory, self.depsgraph)
        groups = self._exposed("seen", snapshot.shown_in(None), partial(self._groups, snapshot))
        reflected = list(filter(self._is_reflected, snapshot.placements))
        surroundings = self._exposed(
            "reflected", reflected, lambda some: groups_of(uploads_of(snapshot, some, self.uploads))
        )
        cameras = {view: self._camera(view) for view in self._cameras}
        needs_props = self.engine != "BLENDER_WORKBENCH" or any(camera.aperture for camera in cameras.values())
        props = props_of(snapshot, self.meshes, self.engine) if (groups or surroundings) and needs_props else []
        plan = rendered_plan(snapshot, groups or surroundings, self.engine, self.meshes)
        return Moment(groups, surroundings, props, cameras, None if self._has_catcher else plan, plan)

    def go_to(self, offset: float) -> None:
        whole = math.floor(self._frame + offset)
        self.relay.frame_set(whole, self._frame + offset - whole)

    def take(self) -> Take:
        scene, layer, own = self.depsgraph.scene_eval, self.depsgraph.view_layer, self.moment()
        moments, name = [own], layer.name
        if shutter := _shutter(scene, layer, self.engine):
            try:
                first, last = self.moment(shutter[0]), self.moment(shutter[-1])
                if not first.signature() == own.signature() == last.signature():
                    moments = [first, *map(self.moment, shutter[1:-1]), last]
            finally:
                self.go_to(0)
        return Take(name, moments, self._has_catcher)


def _note(
    shots: dict[Key, Shot],
    engines: Mapping[bpy.types.Scene, str],
    uploads: GeometryCache,
    engine: bpy.types.RenderEngine,
    depsgraph: bpy.types.Depsgraph,
) -> None:
    scene, camera, key = depsgraph.scene.original, engine.camera_override.original, key_of(engine, depsgraph)
    shot = shots.setdefault(key, Shot(scene, scene.frame_float, camera, []))
    if all(take.layer != depsgraph.view_layer.name for take in shot.takes):
        shot.takes.append(_Reader(engine, depsgraph, engines[scene], uploads).take())


def shots_of(scene: bpy.types.Scene, shown: Sequence[bpy.types.Scene], uploads: GeometryCache) -> dict[Key, Shot]:
    """Those of the shown scenes that the current frame takes, itself or in its strips. Their compositors do not run."""
    shots: dict[Key, Shot] = {}
    with ExitStack() as stack:
        for each in shown:
            stack.enter_context(changed(each.render, use_compositing=False, use_stamp=False))
        relay.render(scene, shown, partial(_note, shots, {each: each.render.engine for each in shown}, uploads), {})
    return shots
