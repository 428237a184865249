"""Makes one finished frame: a survey, a run of the engine for each shot in it, the merge, and Blender's finish."""

import math
import shutil
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from tempfile import mkdtemp

import bpy
import gpu

from ..data.extension import session
from ..data.overrides import changed
from ..render.device.programs import is_software_gpu
from ..scene import view_transform
from ..scene.geometry_cache import GeometryCache
from ..scene.panoramic_lens import PanoramicCamera
from ..viewport.live_shadows import seen_through
from . import delivery, finishing, pixels, relay, shown_scenes, side_renders, survey, worlds
from .developing import Developed, Target, developed
from .errors import ShotError
from .exposing import exposed
from .framing import border_of, view_suffixes
from .panoramic_layer import PanoramicLayer, exposed_by_faces
from .rendered import CATCHER_PASS, Rendered
from .splat_layer import SplatLayer
from .stand_ins.staging import staged
from .takes import Shot, Take

Asks = Generator[bpy.types.Scene | None, None, None]  # for each scene that the caller must render, or None to breathe


def _depth_pass_crashes(scene: bpy.types.Scene) -> bool:
    """EEVEE's does, inside Mesa's software Vulkan driver. Our own depth then stands in."""
    return "EEVEE" in scene.render.engine and is_software_gpu() and gpu.platform.backend_type_get() == "VULKAN"


@contextmanager
def _at(scene: bpy.types.Scene, frame: float) -> Iterator[None]:
    with ExitStack() as stack:
        if abs(scene.frame_float - frame) > 1e-4:
            stack.callback(setattr, scene, "camera", scene.camera)
            stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
            scene.frame_set(math.floor(frame), subframe=frame % 1)
        yield


@contextmanager
def _through(scene: bpy.types.Scene, camera: bpy.types.Object) -> Iterator[None]:
    with ExitStack() as stack:
        for owner in [scene, *(marker for marker in scene.timeline_markers if marker.camera)]:
            stack.enter_context(changed(owner, camera=camera))
        yield


@contextmanager
def _for_merging(shot: Shot) -> Iterator[dict[str, list[str]]]:
    """Sets the engine to render the meshes alone. Gives each layer's passes that only we ask for."""
    scene, added = shot.scene, {}
    with ExitStack() as stack:
        for take in shot.takes:
            layer = scene.view_layers[take.layer]
            needs = {
                "Depth": (layer, "use_pass_z", not _depth_pass_crashes(scene)),
                worlds.PASS: (layer, "use_pass_environment", worlds.takes_pass(scene, take)),
                CATCHER_PASS: (layer.cycles, "use_pass_shadow_catcher", take.has_catcher),
            }
            added[take.layer] = [
                name for name, (owner, switch, is_on) in needs.items() if is_on > getattr(owner, switch)
            ]
            for owner, switch, _ in map(needs.__getitem__, added[take.layer]):
                stack.enter_context(changed(owner, **{switch: True}))
        if not scene.render.film_transparent:
            stack.enter_context(changed(scene.cycles, film_transparent_glass=False))
        unfinished = dict.fromkeys(["use_compositing", "use_sequencer", "use_stamp"], False)
        stack.enter_context(changed(scene.render, film_transparent=True, **unfinished))
        yield added


def _splats_of(shot: Shot, take: Take, view: str, target: Target) -> SplatLayer:
    moment, ceiling = take.middle, 1.0 if target.shown else pixels.BRIGHTEST
    camera = moment.cameras[view]
    if isinstance(camera, PanoramicCamera):
        return PanoramicLayer(moment, camera, border_of(shot.scene), ceiling)
    return SplatLayer(moment.groups, camera, border_of(shot.scene), seen_through(moment.shadows, camera), ceiling)


def _developed(
    shot: Shot, target: Target, folder: Path
) -> Generator[bpy.types.Scene | None, None, dict[str, dict[str, Developed]]]:
    scene, layers = shot.scene, {take.layer: dict[str, Developed]() for take in shot.takes}
    with _at(scene, shot.frame), _through(scene, shot.camera):
        with staged(shot, target.splat_light) as blockers, _for_merging(shot) as added:
            yield scene
            dumps = relay.taken(scene, folder / "passes.exr")
        has_mattes = any(take.has_mattes for take in shot.takes)
        opaque = side_renders.on_opaque_film(scene, folder / "opaque.exr") if has_mattes else {}
        backgrounds = worlds.Worlds(scene, folder)
        for take, view in product(shot.takes, view_suffixes(scene)):
            if "Combined" not in dumps[view].passes_of(take.layer):
                raise ShotError(f"Blender did not render the view layer {take.layer}")
            blocker, drawn = blockers.get(take.layer), []
            for each in filter(None, (take, take.holdout_mask())):
                splats = _splats_of(shot, each, view, target)
                expose = exposed_by_faces if isinstance(splats, PanoramicLayer) else exposed
                drawn.append((splats, (yield from expose(each, view, scene, splats, blocker))))
            mattes = opaque[view] if take.has_mattes else None
            rendered = Rendered(scene, take, view, dumps[view], backgrounds, drawn[0][0], blocker, mattes)
            layers[take.layer][view] = developed(rendered, drawn, target, added[take.layer], Path(mkdtemp(dir=folder)))
    return layers


def _surveyed(scene: bpy.types.Scene, uploads: GeometryCache, stack: ExitStack) -> dict[survey.Key, Shot]:
    """A compositor renders the other scenes that it shows at its own frame and size, which they keep meanwhile."""
    shots = survey.shots_of(scene, shown_scenes.shown_by(scene), uploads)
    for shot in list(shots.values()):
        for other in shown_scenes.composited_into(shot.scene):
            names = [each.identifier for each in other.render.bl_rna.properties]
            framing = {
                name: getattr(shot.scene.render, name)
                for name in names
                if name.startswith("resolution_") or "border" in name
            }
            stack.enter_context(changed(other.render, use_sequencer=False, **framing))
            with _at(other, shot.frame):
                shots |= survey.shots_of(other, [other], uploads)
    return shots


def finished_frame(scene: bpy.types.Scene, uploads: GeometryCache, folder: Path, path: Path | None) -> Asks:
    """Saves the current frame, if there is a path, and keeps it as an image."""
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder := Path(mkdtemp(dir=folder)))
        frame = {}
        if relayed := shown_scenes.shown_with_splats(scene, session().inventory):
            splat_light, image = session().splat_light.of(scene), scene.render.image_settings
            shots = _surveyed(scene, uploads, stack)
            with ExitStack() as viewing:
                shown = (
                    None if view_transform.is_linear(scene) else viewing.enter_context(view_transform.viewing(scene))
                )
                target = Target(splat_light, shown, image.color_mode == "RGBA")
                for key, shot in shots.items():
                    if shot.scene in relayed:
                        frame[key] = yield from _developed(shot, target, Path(mkdtemp(dir=folder)))
            delivery.deliver(scene, relayed, frame)
        else:
            yield scene
        finishing.finish(scene, [views for layers in frame.values() for views in layers.values()], folder, path)
