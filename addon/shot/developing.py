"""Merges the splats into what the engine has rendered, and stores the result."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..scene.view_transform import Transform
from . import depth_passes, pixels, splat_passes, trained_colours
from .bands import Sheet, bands_of, pointwise
from .depths import coverage_of, depths_of
from .exposing import Exposed
from .layers import Layers, layers_of
from .merging import merged
from .rendered import Rendered, read_pass
from .splat_layer import SplatLayer

NOTES = "Notes"  # on the splats' trained colours


@dataclass
class Target:
    """What the file that a frame ends in asks of every merge."""

    splat_light: Transform
    shown: Transform | None  # its view transform, unless it is linear
    has_alpha: bool

    def in_scene_light(self, picture: np.ndarray, counts: np.ndarray) -> np.ndarray:
        where, converted = (picture[..., 3] > 0) & counts, np.zeros_like(picture)
        converted[..., 3] = picture[..., 3]
        light = pixels.light_to_scene(pixels.chosen(picture, where), self.splat_light, is_linear=not self.shown)
        return pixels.placed(light, where, converted)


@dataclass
class Developed:
    """Pictures of the border's size."""

    size: tuple[int, int]
    passes: dict[str, tuple[str, Callable[[slice], np.ndarray]]]  # the user's: the letters of each, and its rows
    metadata: dict[str, str]
    sheets: dict[str, Sheet]  # all that the merge made


def _distances(rendered: Rendered, near: np.ndarray) -> np.ndarray:
    """Of the splats before the meshes that cover most of a pixel."""
    limit = near.copy()
    for rows, _ in bands_of(rendered.splats.border.size):
        limit[rows][rendered.meshes(rows)[..., 3] <= 0.5] = np.inf
    return rendered.splats.distances(limit)


def _made(
    rendered: Rendered, rows: slice, pictures: Sequence[Layers], distances: np.ndarray | None, target: Target
) -> dict[str, np.ndarray]:
    layers, *masks = pictures
    depth, (meshes, world) = rendered.depth(rows), rendered.parts(rows, layers)
    for mask in masks:
        grey = pixels.light_to_display(merged(mask, meshes, depth, world).splats)
        layers.held = grey[..., 0] * grey[..., 3]
    linear_layers = layers.converted(partial(pointwise, target.in_scene_light), meshes[..., 3])
    linear = merged(linear_layers, meshes, depth, world)
    made = {"Combined": linear.picture}
    if target.shown:
        inputs = layers, linear_layers, linear, meshes, depth, world
        made[NOTES] = trained_colours.noted(target.shown, *inputs, target.has_alpha)
    if distances is not None:
        made |= splat_passes.of(linear.splats, distances[rows])
        made |= depth_passes.with_splats(rendered, rows, layers, meshes[..., 3], linear.splats[..., 3], distances[rows])
    return made


def developed(
    rendered: Rendered,
    drawn: Sequence[tuple[SplatLayer, Exposed | None]],
    target: Target,
    added: Collection[str],
    folder: Path,
) -> Developed:
    """`drawn` has the splats, and then any mask of their holdouts. `added` names the passes rendered only for us."""
    size = rendered.splats.border.size
    kept = {name: letters for name, letters in rendered.letters.items() if name not in added}
    depths = depths_of(size, rendered.depth, lambda rows: coverage_of(rendered.meshes(rows)), rendered.drawn_depth)
    pictures, sheets = [layers_of(splats, depths, exposed) for splats, exposed in drawn], dict[str, Sheet]()
    del depths
    has_passes = not target.shown or not kept.keys().isdisjoint(["Depth", "Mist", *splat_passes.NAMES])
    distances = _distances(rendered, pictures[0].near) if has_passes else None
    for band in bands_of(size):
        made = _made(rendered, band.wide, [each[band.wide] for each in pictures], distances, target)
        for name, picture in made.items():
            if name not in sheets:
                sheets[name] = Sheet(folder / f"{name}.bin", np.float16 if name == NOTES else np.float32)
            sheets[name].append(picture[band.inner])
    unchanged = partial(read_pass, rendered.border, dump=rendered.dump, layer=rendered.take.layer)
    passes = {
        name: (letters, sheets[name].__getitem__ if name in sheets else partial(unchanged, name=name))
        for name, letters in kept.items()
    }
    return Developed(size, passes, rendered.dump.metadata, sheets)
