"""Puts the stand-ins into a scene, and takes them out again."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import bpy
import numpy as np

from ...core.transforms import moved
from ...render.inputs import Camera
from ...render.panorama import depth_rows
from ...render.triangles import Triangles
from ...scene.finishes import Finish, finish_of
from ...scene.panoramic_lens import PanoramicCamera
from ...scene.props import Kind, Prop
from ...scene.shader_graph import has_nodes, override_of
from ...scene.view_transform import Transform
from ..samples import shutter_times
from ..takes import Shot, Take
from . import blocker, materials, optics, probes, traced
from .painter import Painter
from .scan import Scan
from .stage import Stage

_STREAK_SAMPLES = 24


def _has_fog(world: bpy.types.World | None) -> bool:
    output = world.node_tree.get_output_node("ALL") if world and has_nodes(world) else None
    return bool(output and output.inputs["Volume"].is_linked)


def _still(take: Take) -> Scan:
    """The splats that stay as they are while the shutter is open."""
    signatures = [{group.signature() for group in moment.groups} for moment in take.moments]
    return Scan([group for group in take.middle.groups if all(group.signature() in each for each in signatures)])


def _surroundings(take: Take, render: bpy.types.RenderSettings) -> Scan:
    """The engine blurs a stand-in as the camera and props move, but the splats' own motion must be in its picture."""
    first, *others = ([group.signature() for group in moment.surroundings] for moment in take.moments)
    times = () if all(each == first for each in others) else shutter_times(_STREAK_SAMPLES, render)
    over_shutter = [Scan(moment.surroundings, moment.reflected_shadows) for moment in map(take.at, times)]
    return Scan(take.middle.surroundings, take.middle.reflected_shadows, over_shutter)


def _pinholes(camera: Camera) -> list[Camera]:
    """That see what it does. For a panorama they are a cube's faces."""
    if not isinstance(camera, PanoramicCamera):
        return [camera]
    turns, side = np.tile(np.eye(4), (6, 1, 1)), max(max(camera.size) // 3, 8)
    turns[:, :3, :3] = [np.roll(np.eye(3), axis, 0) * [[sign], [1], [sign]] for axis in range(3) for sign in (1, -1)]
    projection = np.diag([1.0, 1, 0, 0])
    projection[2:, 2:] = depth_rows(*camera.lens.clip)
    return [Camera(turn @ camera.view, projection, (side, side)) for turn in turns]


def _add_blocker(stage: Stage, take: Take, camera: Camera) -> Triangles | None:
    if not (still := _still(take)).groups:
        return None
    volumes = [prop.corners for prop in take.middle.props if prop.kind == Kind.VOLUME]
    fog = np.concatenate([np.empty((0, 8, 3)), *volumes]), _has_fog(stage.scene.world)
    vertices = np.concatenate([blocker.quads_of(still, each, *fog) for each in _pinholes(camera)]).reshape(-1, 3)
    if not len(vertices):
        return None
    quads, material = np.arange(len(vertices), dtype=np.int32).reshape(-1, 4), materials.holdout(stage)
    # EEVEE's rays would hit an opaque one on the screen, and come back black. A blended one erases the fog before it.
    if stage.scene.eevee.use_raytracing and not (volumes or fog[1]):
        material.surface_render_method, material.use_transparency_overlap = "BLENDED", False
    # What is blended is drawn in the order of its origins, and this must come first.
    origin = vertices[0] - 4 * np.linalg.norm(moved(vertices, camera.view), axis=1).max() * camera.view[2, :3]
    obj = stage.mesh(vertices - origin, quads, material, ["camera"])
    obj.location, obj.is_holdout = origin, True
    return Triangles(vertices.astype(np.float32), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def _finishes(props: list[Prop], engine: str) -> dict[Prop, Finish]:
    known = {each: finish_of(each, engine) for each in {material for prop in props for material in prop.materials}}
    return {prop: Finish.any(known[each] for each in prop.materials) for prop in props}


def _needs_blocker(stage: Stage, take: Take, finishes: dict[Prop, Finish]) -> bool:
    """Where a pixel mixes what lies at several depths, the merge cannot take out the part that splats hide."""
    if stage.scene.render.use_freestyle and stage.layer.use_freestyle:  # which would draw its edges
        return False
    mixed = (take.is_blurred or prop.kind == Kind.VOLUME or finish.is_blended for prop, finish in finishes.items())
    return any(mixed) or _has_fog(stage.scene.world)


def _stand_in(stage: Stage, take: Take, splat_light: Transform) -> Triangles | None:
    """Returns the blocker. The first view of a stereo pair serves both."""
    engine, moment = stage.scene.render.engine, take.middle
    cameras = [replace(each, aperture=0.0) for each in moment.cameras.values()]
    finishes = _finishes([prop for prop in moment.props if prop.kind != Kind.HOLDOUT or prop.materials], engine)
    shown = optics.seen(finishes, [pinhole for each in cameras for pinhole in _pinholes(each)])
    is_overridden = override_of(stage.layer, engine)  # which would replace the stand-ins' materials too
    if shown and moment.surroundings and not is_overridden:
        add = traced.add if engine == "CYCLES" else probes.add
        add(Painter(stage, splat_light, take.has_catcher), _surroundings(take, stage.scene.render), shown, cameras[0])
    return _add_blocker(stage, take, cameras[0]) if _needs_blocker(stage, take, finishes) else None


@contextmanager
def staged(shot: Shot, splat_light: Transform) -> Iterator[dict[str, Triangles]]:
    """Gives the blocker of each view layer that has one, in world space."""
    engine, blockers = shot.scene.render.engine, {}
    has_rays, is_locked = engine == "CYCLES" or "EEVEE" in engine, shot.scene.library or shot.scene.override_library
    with ExitStack() as stack:
        for take in shot.takes if has_rays and not is_locked else ():
            stage = stack.enter_context(closing(Stage(shot.scene.view_layers[take.layer])))
            if (take.middle.groups or take.middle.surroundings) and (found := _stand_in(stage, take, splat_light)):
                blockers[take.layer] = found
        yield blockers
