"""Gets at the pixels of the render that Blender has just finished, which Python can reach only through files."""

from pathlib import Path

import bpy

from ..data.overrides import saving_as
from ..formats.exr import Dump
from .framing import view_suffixes


def view_paths(scene: bpy.types.Scene, path: Path) -> dict[str, Path]:
    """As Blender names a file for each stereo view."""
    return {view: path.with_stem(path.stem + suffix) for view, suffix in view_suffixes(scene).items()}


def save(scene: bpy.types.Scene, path: Path) -> None:
    """By the scene's own settings."""
    next(image for image in bpy.data.images if image.type == "RENDER_RESULT").save_render(str(path), scene=scene)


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
