"""Saves merged frames in the scene's format, and keeps the last one as an image."""

from pathlib import Path

import bpy
import numpy as np

from ..data.overrides import scratch, set_format
from ..formats.exr import write_passes
from . import pixels
from .frames import Merged

IMAGE_NAME = "Splat Render"


def still_path(scene: bpy.types.Scene) -> Path:
    """As Blender names a still, except that a folder or a # gets the frame's number."""
    with scratch(scene) as copy:
        if copy.render.is_movie_format:
            set_format(copy, "PNG")
        render = copy.render
        numbered = Path(render.frame_path(frame=scene.frame_current))
        if "#" in Path(render.filepath).name or render.filepath[-1:] in ("", "/", "\\"):
            return numbered
        ending = render.file_extension if render.use_file_extension else ""
        render.use_file_extension = False
        plain = Path(render.frame_path(frame=0).removesuffix("0000"))
    return plain.with_name(plain.name.removesuffix(ending) + ending)


def files_of(scene: bpy.types.Scene, path: Path) -> list[Path]:
    """All that saving one frame writes: a plain EXR has the splats' colour and depth beside it."""
    folders = ("splats", "splats_depth") if scene.render.image_settings.file_format == "OPEN_EXR" else ()
    return [path, *(path.parent / folder / path.name for folder in folders)]


def _fill(image: bpy.types.Image, picture: np.ndarray) -> None:
    image.pixels.foreach_set(np.ascontiguousarray(picture[::-1], np.float32).ravel())


def _save(picture: np.ndarray, path: Path, settings: bpy.types.Scene, is_display: bool) -> None:
    """`picture` is premultiplied. Display values pass through as data, which no transform touches."""
    image = bpy.data.images.new("Saving", *picture.shape[1::-1], alpha=True, float_buffer=True, is_data=is_display)
    try:
        _fill(image, picture)
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save_render(str(path), scene=settings)
    finally:
        bpy.data.images.remove(image)


def _named(name: str, letters: str, picture: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{name}.{letter}": picture[..., index] for index, letter in enumerate(letters)}


def _save_linear(merged: Merged, path: Path, settings: bpy.types.Scene) -> None:
    image = settings.render.image_settings
    assert merged.splats is not None and merged.splat_depth is not None
    if image.file_format == "OPEN_EXR_MULTILAYER":
        layers = _named("Composite.Combined", "RGBA", merged.picture) | _named("Splats.Combined", "RGBA", merged.splats)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_passes(
            path,
            merged.passes | layers | {"Splats.Depth.Z": merged.splat_depth},
            image.exr_codec,
            image.color_depth == "16",
        )
        return
    _save(merged.picture, path, settings, is_display=False)
    if image.file_format == "OPEN_EXR":
        _, colour_path, depth_path = files_of(settings, path)
        image.color_mode = "RGBA"
        _save(merged.splats, colour_path, settings, is_display=False)
        set_format(settings, "OPEN_EXR", color_mode="BW", color_depth="32", exr_codec="ZIP")
        depth = np.dstack([*[merged.splat_depth] * 3, np.ones_like(merged.splat_depth)])
        _save(depth, depth_path, settings, is_display=True)


def save(scene: bpy.types.Scene, merged: Merged, path: Path) -> None:
    """With a video format, as a PNG."""
    with scratch(scene) as settings:
        settings.render.dither_intensity = 0  # the meshes already have theirs
        if pixels.is_linear(scene):
            _save_linear(merged, path, settings)
            return
        if scene.render.is_movie_format:
            image = scene.render.image_settings
            bits = "8" if image.color_depth in ("8", "") else "16"
            set_format(settings, "PNG", color_mode=image.color_mode, color_depth=bits, compression=15)
        display = pixels.light_to_display(merged.picture)
        _save(pixels.premultiplied(display[..., :3], display[..., 3]), path, settings, is_display=True)


def keep(scene: bpy.types.Scene, merged: Merged) -> bpy.types.Image:
    """Puts the frame into the image IMAGE_NAME, which is made anew only when its size or kind changes."""
    size, is_linear = merged.picture.shape[1::-1], pixels.is_linear(scene)
    old = bpy.data.images.get((IMAGE_NAME, None))
    image = old
    if not old or old.source != "GENERATED" or tuple(old.size) != size or old.is_float != is_linear:
        image = bpy.data.images.new(IMAGE_NAME, *size, alpha=True, float_buffer=is_linear)
        image.use_view_as_render = is_linear
        if old and old.source == "GENERATED":  # otherwise the user has saved it, and it is theirs
            old.user_remap(image)
            bpy.data.images.remove(old)
        elif old:
            old.name = Path(old.filepath).name or "Saved Render"
        image.name = IMAGE_NAME
    _fill(image, merged.picture if is_linear else pixels.light_to_display(merged.picture))
    image.update()
    return image
