"""A whole render, as steps between which the caller runs Blender's own render."""

import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import bpy

from ..data import extension
from ..features.surface import surface_mesh
from ..viewport import gpu_start
from . import output, video
from .frames import merged_frame
from .overrides import changed
from .splat_layer import ShotError, frame_size

_LARGEST = 16384  # pixels a side, as for any texture
_SOLID_LOOK = (
    *("light", "studio_light", "color_type", "single_color", "show_backface_culling", "show_shadows"),
    *("shadow_intensity", "show_cavity", "cavity_type", "show_object_outline", "show_specular_highlight"),
)


class Step(NamedTuple):
    frame: int
    done: int
    total: int


def frames_of(scene: bpy.types.Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1, scene.frame_step)


def _check(scene: bpy.types.Scene) -> None:
    if scene.camera is None and not any(marker.camera for marker in scene.timeline_markers):
        raise ShotError("the scene has no camera")
    if scene.render.use_multiview:
        raise ShotError("stereoscopy is not supported")
    if not 0 < min(frame_size(scene)) <= max(frame_size(scene)) <= _LARGEST:
        raise ShotError(f"the picture must be from 1 to {_LARGEST} pixels a side")


@contextmanager
def viewport_look(scene: bpy.types.Scene, shading: bpy.types.View3DShading | None) -> Iterator[None]:
    """Solid shading as that viewport has it, or as the scene's Workbench settings say."""
    with ExitStack() as stack:
        stack.enter_context(changed(scene.render, engine="BLENDER_WORKBENCH", use_compositing=False))
        stack.enter_context(changed(scene.display, render_aa="5"))
        view = {"look": "None", "view_transform": "Standard", "exposure": 0, "gamma": 1}
        stack.enter_context(changed(scene.view_settings, **view))
        if shading and shading.type == "SOLID":
            names = [name for name in _SOLID_LOOK if name != "studio_light" or shading.light != "FLAT"]
            stack.enter_context(changed(scene.display.shading, **{name: getattr(shading, name) for name in names}))
        yield


@contextmanager
def _prepared(scene: bpy.types.Scene) -> Iterator[Path]:
    with ExitStack() as stack:
        stack.enter_context(extension.session().f12.suspended())
        # A locked interface would keep Esc from reaching us.
        stack.enter_context(
            changed(scene.render, use_sequencer=False, use_lock_interface=False, use_persistent_data=False)
        )
        for obj in filter(surface_mesh.is_surface, bpy.data.objects):  # only Cycles has shadow catchers
            stack.enter_context(changed(obj, show_instancer_for_render=scene.render.engine == "CYCLES"))
        yield Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="splat-render-")))


def steps(scene: bpy.types.Scene, frames: Sequence[int] | None) -> Generator[Step, None, None]:
    """Renders the frames, or with None a still. Closing it early keeps the finished frames."""
    _check(scene)
    gpu_start.start_gpu()
    extension.expose_bundled_libraries()
    cache = extension.session().drawing.uploads.fork()
    is_video = frames is not None and scene.render.is_movie_format
    if is_video:
        video.check(scene)
    before, finished = (scene.frame_current, scene.camera), []
    subframe = scene.frame_subframe
    with _prepared(scene) as folder:
        try:
            for done, frame in enumerate([scene.frame_current] if frames is None else frames):
                if frames is None:
                    path = output.still_path(scene)
                else:
                    path = folder / f"{done:07}.png" if is_video else Path(scene.render.frame_path(frame=frame))
                    if path.exists() and not scene.render.use_overwrite:
                        continue
                    scene.frame_set(frame)
                with closing(merged_frame(scene, cache, folder)) as making:
                    try:
                        while True:
                            next(making)
                            yield Step(frame, done, len(frames or [frame]))
                    except StopIteration as end:
                        merged = end.value
                output.save(scene, merged, path)
                output.keep(scene, merged)
                finished.append(path)
        finally:
            if frames is not None:
                scene.frame_set(before[0], subframe=subframe)
                scene.camera = before[1]
            if frames and is_video and finished:
                with changed(scene, frame_start=frames[0], frame_end=frames[-1]):
                    path = Path(scene.render.frame_path())
                video.encode(scene, finished, frames[0], path)


def run(scene: bpy.types.Scene, frames: Sequence[int] | None) -> None:
    """Returns when all is done."""
    with closing(steps(scene, frames)) as job:
        for _ in job:
            if bpy.ops.render.render(scene=scene.name) != {"FINISHED"}:
                raise ShotError("Blender's own render was cancelled")
