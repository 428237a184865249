"""Saves pictures in the scene's format, and keeps the last one as an image."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bpy
import numpy as np

from ..data import images
from ..data.overrides import scratch, set_format
from ..formats.exr import write_passes
from ..scene import view_transform
from . import pixels, results

IMAGE_NAME = "Splat Render"
_SIDE_FOLDERS = "splats", "splats_depth"


class Drawn(NamedTuple):
    """A frame that has not been through Blender's render."""

    picture: np.ndarray  # premultiplied: scene-linear for a linear format, or else in light
    # For linear formats only:
    splats: np.ndarray | None = None
    splat_depth: np.ndarray | None = None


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
    folders = _SIDE_FOLDERS if scene.render.image_settings.file_format == "OPEN_EXR" else ()
    return [file.parent / folder / file.name for file in results.view_files(scene, path) for folder in ("", *folders)]


def bits_of(scene: bpy.types.Scene) -> int:
    return 8 if scene.render.image_settings.color_depth in ("8", "") else 16


@contextmanager
def file_settings(scene: bpy.types.Scene) -> Iterator[bpy.types.Scene]:
    """A copy to save finished display values with. A video's frames are PNGs, one for each view."""
    with scratch(scene) as settings:
        settings.render.dither_intensity = 0  # the meshes already have theirs
        if scene.render.is_movie_format:
            kept = {"color_mode": scene.render.image_settings.color_mode, "color_depth": str(bits_of(scene))}
            set_format(settings, "PNG", compression=15, views_format="INDIVIDUAL", **kept)
        yield settings


def own_layers(picture: np.ndarray, splats: np.ndarray, splat_depth: np.ndarray) -> dict[str, np.ndarray]:
    """The channels that we add to a multilayer file."""
    colours = {"Composite.Combined": picture, "Splats.Combined": splats}
    planes = {f"{name}.{letter}": each[..., at] for name, each in colours.items() for at, letter in enumerate("RGBA")}
    return planes | {"Splats.Depth.Z": splat_depth}


def save_beside(scene: bpy.types.Scene, path: Path, splats: np.ndarray, splat_depth: np.ndarray) -> None:
    """For a plain EXR."""
    colour_path, depth_path = (path.parent / folder / path.name for folder in _SIDE_FOLDERS)
    with scratch(scene) as settings:
        settings.render.image_settings.color_mode = "RGBA"
        images.save(splats, colour_path, settings)
        set_format(settings, "OPEN_EXR", color_mode="BW", color_depth="32", exr_codec="ZIP")
        images.save(np.dstack([*[splat_depth] * 3, np.ones_like(splat_depth)]), depth_path, settings, is_data=True)


def save(scene: bpy.types.Scene, drawn: Drawn, path: Path) -> None:
    image = scene.render.image_settings
    path.parent.mkdir(parents=True, exist_ok=True)
    with file_settings(scene) as settings:
        if drawn.splats is None or drawn.splat_depth is None:
            display = pixels.light_to_display(drawn.picture)
            images.save(pixels.premultiplied(display[..., :3], display[..., 3]), path, settings, is_data=True)
        elif image.file_format == "OPEN_EXR_MULTILAYER":
            layers = own_layers(drawn.picture, drawn.splats, drawn.splat_depth)
            write_passes(path, layers, {}, image.exr_codec, image.color_depth == "16")
        else:
            images.save(drawn.picture, path, settings)
            if image.file_format == "OPEN_EXR":
                save_beside(scene, path, drawn.splats, drawn.splat_depth)


def keep_drawn(scene: bpy.types.Scene, drawn: Drawn) -> None:
    is_linear = view_transform.is_linear(scene)
    keep(drawn.picture if is_linear else pixels.light_to_display(drawn.picture), is_linear)


def is_unsaved(image: bpy.types.Image) -> bool:
    return image.source == "GENERATED" or not (image.filepath_raw or image.packed_file)


def mark_unchanged(image: bpy.types.Image) -> None:
    """Or Blender would ask to save it with the .blend, and on quitting. Only saving it somewhere does that."""
    if image.source == "GENERATED" and not bpy.data.use_autopack:  # which would look for its file
        with TemporaryDirectory() as folder:
            image.file_format = "OPEN_EXR" if image.is_float else "PNG"
            image.filepath_raw = str(Path(folder, "render"))
            image.save(quality=0)
            image.filepath_raw = ""


def keep(picture: np.ndarray, is_linear: bool) -> None:
    """Puts light or display values into the image IMAGE_NAME, which is made anew only when its size or kind changes."""
    size = picture.shape[1::-1]
    old = bpy.data.images.get((IMAGE_NAME, None))
    image = old
    if not old or old.source != "GENERATED" or tuple(old.size) != size or old.is_float != is_linear:
        image = bpy.data.images.new(IMAGE_NAME, *size, alpha=True, float_buffer=is_linear)
        image.use_view_as_render = is_linear
        if old and is_unsaved(old):  # otherwise the user has saved it, and it is theirs
            old.user_remap(image)
            bpy.data.images.remove(old)
        elif old:
            old.name = Path(old.filepath).name or "Saved Render"
        image.name = IMAGE_NAME
    images.fill(image, picture)
    image.update()
