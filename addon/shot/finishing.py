"""Saves the finished Render Result, with the splats' trained colours and their own passes."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from ..data import images
from ..data.overrides import scratch, set_format
from ..formats.exr import write_passes
from ..scene.view_transform import is_linear
from . import output, results, shown_scenes, splat_passes, trained_colours
from .bands import bands_of, pointwise
from .developing import NOTES, Developed
from .framing import border_in_output, border_of, output_size
from .player import playing
from .splat_layer import NO_DEPTH

Layer = Mapping[str, Developed]  # by view


def _in_output(scene: bpy.types.Scene, layers: Sequence[Layer], view: str) -> list[Developed]:
    """Those whose pixels are the output's, which a strip's need not be."""
    return [layer[view] for layer in layers if view in layer and layer[view].size == border_of(scene).size]


def _restore(scene: bpy.types.Scene, picture: np.ndarray, layers: Sequence[Developed], bits: int) -> None:
    dither = (0.6 + scene.render.dither_intensity) / 255 if bits == 8 else 1e-3
    is_processed = bool(shown_scenes.compositor_trees(scene)) or shown_scenes.shows_strips(scene)
    restored = partial(trained_colours.restored, dither=dither, is_processed=is_processed)
    colours = picture[border_in_output(scene)][..., :3]
    for rows, _ in bands_of(colours.shape[1::-1]) if layers else ():
        notes = [layer.sheets[NOTES][rows] for layer in layers]
        colours[rows] = pointwise(restored, colours[rows], *notes)


def _finish_display(scene: bpy.types.Scene, layers: Sequence[Layer], folder: Path, path: Path | None) -> None:
    """The picture stays in the image that Blender has saved it as, since only that carries the metadata."""
    bits, mode = output.bits_of(scene), "RGBA" if scene.render.image_settings.color_mode == "RGBA" else "RGB"
    files = results.saved_as(scene, folder / "shown.png", "PNG", color_mode=mode, color_depth=str(bits), compression=0)
    with output.file_settings(scene) as settings, scratch(settings) as lossless:
        set_format(lossless, "PNG", color_mode=mode, color_depth=str(bits), compression=0)
        is_packed = len(files) > 1 and settings.render.image_settings.views_format != "INDIVIDUAL"
        for index, (view, file) in enumerate(files.items()):
            with images.opened(file) as image:
                picture = images.pixels_of(image)
                _restore(scene, picture, _in_output(scene, layers, view), bits)
                if not index:
                    output.keep(picture, is_linear=False)
                if path:
                    if image.is_float:
                        picture[..., :3] *= picture[..., 3:]
                    images.fill(image, picture)
                    del picture
                    place, how = (file, lossless) if is_packed else (results.view_paths(scene, path)[view], settings)
                    image.save_render(str(place), scene=how)
        if path and is_packed:
            with playing(settings, [folder / "shown.png"], scene.frame_current) as player:
                results.render(player)
                results.save(player, path)


def _splat_passes(scene: bpy.types.Scene, layers: Sequence[Developed]) -> tuple[np.ndarray, np.ndarray]:
    """The colour and the depth of the first layer that has any, at the output's size."""
    height, width = output_size(scene)[::-1]
    colour, depth = np.zeros((height, width, 4), np.float32), np.full((height, width, 1), NO_DEPTH, np.float32)
    for layer in layers:
        for whole, name in ((colour, splat_passes.COLOUR), (depth, splat_passes.DEPTH)):
            whole[border_in_output(scene)] = layer.sheets[name][:]
        if colour.any():
            break
    return colour, depth[..., 0]


def _finish_linear(scene: bpy.types.Scene, layers: Sequence[Layer], folder: Path, path: Path | None) -> None:
    settings = scene.render.image_settings
    files = results.exact_files(scene, folder / "finished.exr", "OPEN_EXR", color_mode="RGBA")
    are_apart = len(files) == 1 or settings.views_format == "INDIVIDUAL"
    is_multilayer = settings.file_format == "OPEN_EXR_MULTILAYER" and are_apart
    if path and not is_multilayer:
        results.save(scene, path)
    dumps = results.dumps_of(scene, folder / "layers.exr") if path and is_multilayer else {}
    for index, (view, file) in enumerate(files.items()):
        with images.opened(file) as image:
            picture = images.pixels_of(image)
        if not index:
            output.keep(picture, is_linear=True)
        if path and are_apart and settings.file_format.startswith("OPEN_EXR"):
            splats, place = _splat_passes(scene, _in_output(scene, layers, view)), results.view_paths(scene, path)[view]
            if is_multilayer:
                passes = dumps[view].channels() | output.own_layers(picture, *splats)
                write_passes(place, passes, dumps[view].metadata, settings.exr_codec, settings.color_depth == "16")
            else:
                del picture
                output.save_beside(scene, place, *splats)


def finish(scene: bpy.types.Scene, layers: Sequence[Layer], folder: Path, path: Path | None) -> None:
    """Also keeps it as an image."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    (_finish_linear if is_linear(scene) else _finish_display)(scene, layers, folder, path)
