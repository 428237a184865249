"""A whole render, as steps between which the caller runs Blender's own render."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import bpy

from ..data import extension
from ..data.overrides import changed, with_engine
from ..features.surface import surface_mesh
from ..formats.exr import has_library
from ..viewport import gpu_start
from . import handlers, output, results, video
from .destination import Destination, prepare
from .errors import ShotError
from .frames import Asks, finished_frame
from .framing import frame_size
from .shown_scenes import shown_by, shows_strips

_LARGEST = 16384  # pixels a side, as for any texture
_SOLID_LOOK = (
    *("light", "studio_light", "color_type", "single_color", "show_backface_culling", "show_shadows"),
    *("shadow_intensity", "show_cavity", "cavity_type", "show_object_outline", "show_specular_highlight", "use_dof"),
)

Maker = Callable[[Path, Path | None], Asks]  # of the current frame, given a folder to work in and where to save it


class Step(NamedTuple):
    frame: int
    done: int
    total: int
    scene: bpy.types.Scene | None = None  # the one that the caller must render before the next step


def frames_of(scene: bpy.types.Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1, scene.frame_step)


def has_camera(scene: bpy.types.Scene) -> bool:
    """Or strips, which need none."""
    return scene.camera is not None or shows_strips(scene) or any(marker.camera for marker in scene.timeline_markers)


def _check(scene: bpy.types.Scene) -> None:
    if not has_camera(scene):
        raise ShotError("the scene has no camera")
    check_size(scene)


def check_size(scene: bpy.types.Scene) -> None:
    if not 0 < min(frame_size(scene)) <= max(frame_size(scene)) <= _LARGEST:
        raise ShotError(f"the picture must be from 1 to {_LARGEST} pixels a side")


@contextmanager
def viewport_look(scene: bpy.types.Scene, shading: bpy.types.View3DShading | None) -> Iterator[None]:
    """Solid shading as that viewport has it, or as the scene's Workbench settings say."""
    kind = shading.type if shading else None  # under Workbench, Material Preview reads as Solid
    with ExitStack() as stack:
        stack.enter_context(with_engine(scene, "BLENDER_WORKBENCH"))
        stack.enter_context(changed(scene.render, use_compositing=False, use_sequencer=False))
        stack.enter_context(changed(scene.display, render_aa="5"))
        view = {"look": "None", "view_transform": "Standard", "exposure": 0, "gamma": 1}
        stack.enter_context(changed(scene.view_settings, **view))
        if shading and kind == "SOLID":
            names = [name for name in _SOLID_LOOK if name != "studio_light" or shading.light != "FLAT"]
            stack.enter_context(changed(scene.display.shading, **{name: getattr(shading, name) for name in names}))
        elif kind in ("MATERIAL", "RENDERED") and not scene.display.shading.show_shadows:
            # The splats keep the shadows that this viewport shows on them, and the meshes get none of Workbench's.
            stack.enter_context(changed(scene.display.shading, show_shadows=True, shadow_intensity=0))
        yield


@contextmanager
def _prepared(scene: bpy.types.Scene) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(extension.session().f12.suspended())
        stack.enter_context(extension.session().f12.without_point_clouds())
        shown = shown_by(scene)
        for obj in filter(surface_mesh.is_surface, bpy.data.objects):  # only Cycles has shadow catchers
            engines = {each.render.engine for each in shown if each in obj.users_scene} or {scene.render.engine}
            stack.enter_context(changed(obj, show_instancer_for_render=engines == {"CYCLES"}))
        for each in dict.fromkeys([scene, *shown]):
            # A locked interface would keep Esc from reaching us.
            stack.enter_context(changed(each.render, use_lock_interface=False, use_persistent_data=False))
        yield


def _check_output(destination: Destination, frames: Sequence[int] | None, folder: Path) -> None:
    """Before the first frame, since the last may be hours away."""
    if frames is None and not destination.writes_still:
        return
    scene = destination.scene
    if scene.render.image_settings.file_format == "OPEN_EXR_MULTILAYER" and not has_library():
        raise ShotError("multilayer EXR needs the Python library OpenImageIO, which this build of Blender lacks")
    if frames is None:
        paths = [destination.still()]
    elif frames and scene.render.is_movie_format:
        video.check(scene, folder)
        paths = [destination.video(frames)]
    else:
        paths = [path for path in map(destination.frame, frames) if not destination.is_taken(path)]
    prepare(file for path in paths for file in output.files_of(scene, path))


def _saving(make: Maker, folder: Path, path: Path | None, step: Step) -> Generator[Step, None, None]:
    with closing(make(folder, path)) as making:
        for scene in making:
            yield step._replace(scene=scene)


def steps(
    scene: bpy.types.Scene, frames: Sequence[int] | None, destination: Destination | None = None
) -> Generator[Step, None, None]:
    """Renders the frames, or with None a still. Closing it early keeps the finished frames."""
    _check(scene)
    uploads = extension.session().drawing.uploads.fork()

    def make(folder: Path, path: Path | None) -> Asks:
        tell("render_pre")
        yield from finished_frame(scene, uploads, folder, path)
        tell("render_post")
        if path:
            tell("render_write")

    with _prepared(scene), handlers.held(scene) as tell:
        tell("render_init")
        yield from written(frames, destination or Destination(scene), make)
        tell("render_complete")


def written(frames: Sequence[int] | None, destination: Destination, make: Maker) -> Generator[Step, None, None]:
    """Saves the frames that `make` gives, and yields whenever that does."""
    gpu_start.start_gpu()
    extension.expose_bundled_libraries()
    with tempfile.TemporaryDirectory(prefix="splat-render-") as name:
        scene, folder = destination.scene, Path(name)
        _check_output(destination, frames, folder)
        if frames is None:
            still = destination.still() if destination.writes_still else None
            yield from _saving(make, folder, still, Step(scene.frame_current, 0, 1))
            destination.saved += [still] if still else []
            return
        is_video, current, subframe, camera = (
            scene.render.is_movie_format,
            scene.frame_current,
            scene.frame_subframe,
            scene.camera,
        )
        finished = [] if is_video else destination.saved
        try:
            for done, frame in enumerate(frames):
                scene.frame_set(frame)  # first, since a path may name the frame's camera
                path = folder / f"{done:07}.png" if is_video else destination.frame(frame)
                with nullcontext(True) if is_video else destination.claimed(path) as is_ours:
                    if is_ours:
                        yield from _saving(make, folder, path, Step(frame, done, len(frames)))
                        finished.append(path)
        finally:
            scene.frame_set(current, subframe=subframe)
            scene.camera = camera
            if is_video and finished:
                path = destination.video(frames)
                video.encode(scene, finished, frames[0], path)
                destination.saved.append(path)


def run(scene: bpy.types.Scene, frames: Sequence[int] | None, destination: Destination | None = None) -> None:
    """Returns when all is done."""
    with closing(steps(scene, frames, destination)) as job:
        for step in job:
            if step.scene:
                results.render(step.scene)
