"""Runs Blender's own render, and gets at its pixels, which Python can reach only through files."""

from pathlib import Path

import bpy

from ..data.overrides import saving_as
from ..formats.exr import Dump
from .errors import ShotError
from .framing import view_suffixes


def render(scene: bpy.types.Scene, as_job: bool = False) -> None:
    """Its current frame. Named in the operator's own `scene`, it would be given the frame of the context's."""
    with bpy.context.temp_override(scene=scene):
        outcome = bpy.ops.render.render("INVOKE_DEFAULT" if as_job else "EXEC_DEFAULT")
    if outcome != {"RUNNING_MODAL" if as_job else "FINISHED"}:
        raise ShotError("Blender's own render was cancelled")


def view_paths(scene: bpy.types.Scene, path: Path) -> dict[str, Path]:
    """As Blender names a file for each stereo view."""
    return {view: path.with_stem(path.stem + suffix) for view, suffix in view_suffixes(scene).items()}


def view_files(scene: bpy.types.Scene, path: Path) -> list[Path]:
    """Stereo views have a file each, unless the format holds them together."""
    are_apart = scene.render.image_settings.views_format == "INDIVIDUAL"
    return list(view_paths(scene, path).values()) if are_apart else [path]


def save(scene: bpy.types.Scene, path: Path) -> None:
    """By the scene's own settings."""
    files = view_files(scene, path)
    for file in files if len(files) > 1 else ():
        file.unlink(missing_ok=True)
    try:
        next(image for image in bpy.data.images if image.type == "RENDER_RESULT").save_render(str(path), scene=scene)
    except RuntimeError as error:  # Blender reports a failure whenever it has saved several views
        if len(files) == 1 or not all(map(Path.is_file, files)):
            raise ShotError(str(error)) from error


def saved_as(scene: bpy.types.Scene, path: Path, file_format: str, **settings: object) -> dict[str, Path]:
    """A file for each view."""
    with saving_as(scene, file_format, views_format="INDIVIDUAL", **settings):
        save(scene, path)
    return view_paths(scene, path)


def exact_files(scene: bpy.types.Scene, path: Path, file_format: str, **settings: object) -> dict[str, Path]:
    exact = {"color_depth": "32", "exr_codec": "NONE", "color_management": "FOLLOW_SCENE"}
    return saved_as(scene, path, file_format, **exact, **settings)


def dumps_of(scene: bpy.types.Scene, path: Path) -> dict[str, Dump]:
    """Every layer and pass, by view."""
    in_one_part = {"use_exr_interleave": True} if bpy.app.version >= (5, 0) else {}
    return {view: Dump(file) for view, file in exact_files(scene, path, "OPEN_EXR_MULTILAYER", **in_one_part).items()}
