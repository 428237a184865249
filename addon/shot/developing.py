"""Merges the splats into one view of one view layer that the engine has rendered."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import bpy
import numpy as np

from ..formats.exr import Dump
from ..scene.props import Kind
from ..scene.view_transform import Transform
from . import caught_shadows, pixels, splat_passes, trained_colours
from .bands import Band, Sheet, bands_of
from .depths import around, coverage_of, depths_of
from .exposing import Exposed
from .framing import border_in_output
from .layers import Layers, layers_of
from .merging import merged
from .splat_layer import NO_DEPTH, SplatLayer
from .takes import Take
from .worlds import Worlds

CATCHER_PASS = "Shadow Catcher"
_SMOOTHED = 2  # pixels each way, where a blurred edge's alpha is noisy
_SHARP = 0.1  # how far our own coverage of a pixel differs from its neighbours' at an edge that is not blurred

Rows = Callable[[slice], np.ndarray]


@dataclass
class Target:
    """What the file that a frame ends in asks of every merge."""

    splat_light: Transform
    shown: Transform | None  # its view transform, unless it is linear
    has_alpha: bool


@dataclass
class Developed:
    """Pictures of the border's size."""

    size: tuple[int, int]
    passes: dict[str, tuple[str, Rows]]  # the letters of each, and its pixels
    metadata: dict[str, str]
    sheets: dict[str, Sheet] = field(default_factory=dict)  # the splats' passes, and "Notes" on their trained colours


def _mean_around(values: np.ndarray) -> np.ndarray:
    return around(np.add, values, _SMOOTHED) / 9**_SMOOTHED


def _with_smooth_alpha(meshes: np.ndarray, own_coverage: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The denoiser leaves alpha noisy, which would speckle a blurred edge. Also gives each pixel's smoothing."""
    nearby = _mean_around(own_coverage)
    is_soft = np.clip(2 - 2 * around(np.maximum, np.abs(own_coverage - nearby)) / _SHARP, 0, 1)
    strength = is_soft * (nearby > 0.001) * (nearby < 0.999)
    alpha = meshes[..., 3]
    return np.dstack([meshes[..., :3], alpha + strength * (_mean_around(alpha) - alpha)]), strength


@dataclass
class Development:
    scene: bpy.types.Scene
    take: Take
    view: str
    dump: Dump
    worlds: Worlds
    splats: SplatLayer
    target: Target

    def __post_init__(self) -> None:
        self._rows, self._columns = border_in_output(self.scene)
        self._letters = self.dump.passes_of(self.take.layer)
        layer, cycles = self.scene.view_layers[self.take.layer], self.scene.cycles
        self._is_denoised = self.scene.render.engine == "CYCLES" and cycles.use_denoising and layer.cycles.use_denoising
        self._samples = layer.samples or cycles.samples

    def _read(self, rows: slice, dump: Dump, layer: str, name: str) -> np.ndarray:
        return _pass_rows(dump, layer, name, self._rows.start, self._columns, rows)

    def _own(self, name: str, rows: slice) -> np.ndarray:
        return self._read(rows, self.dump, self.take.layer, name)

    def _depth(self, rows: slice, drawn: Callable[[], np.ndarray | None]) -> np.ndarray:
        if "Depth" not in self._letters:
            return (
                np.full((rows.stop - rows.start, self.splats.border.size[0]), np.inf)
                if drawn() is None
                else drawn()[rows]
            )  # type: ignore[index]
        depth = self._own("Depth", rows)[..., 0]
        # EEVEE on 4.2 gives the world the far clipping distance.
        farthest = 0.999 * self.scene.camera.data.clip_end if "EEVEE" in self.scene.render.engine else 0.1 * NO_DEPTH
        return np.where(depth < farthest, depth, np.inf)

    def _inputs(self, band: Band, layers: Layers) -> tuple[np.ndarray, np.ndarray]:
        """The meshes and the world. Caught shadows darken the world, and the layers' splats."""
        meshes, smoothing = self._own("Combined", band.wide), None
        shade = (
            caught_shadows.shade_of(self._own(CATCHER_PASS, band.wide), meshes[..., 3], self._is_denoised)
            if self.take.has_catcher
            else None
        )
        if self._is_denoised and self.take.is_blurred and layers.shares is not None:
            meshes, smoothing = _with_smooth_alpha(meshes, layers.shares[..., 0])
        elif self._is_denoised and shade is not None:
            meshes = caught_shadows.with_matching_alpha(meshes, self._samples)
        uncovered = (1 - meshes[..., 3:]).clip(0, 1) * layers.unheld
        if (uncovered * layers.passing).max() < 0.002:
            world = np.dstack([np.zeros_like(meshes[..., :3]), uncovered * (not self.scene.render.film_transparent)])
        else:
            world = self.worlds.behind(self.take, self.view, self.dump, partial(self._read, band.wide), uncovered)
        for plane in () if smoothing is None else world.transpose(2, 0, 1)[:3]:
            plane += smoothing * (_mean_around(plane) - plane)
        if shade is not None:
            layers.behind[..., :3] += np.maximum(layers.behind - layers.front, 0)[..., :3] * (shade - 1)
            world[..., :3] *= shade
            world[..., 3] += (uncovered[..., 0] - world[..., 3]) * (1 - shade.mean(axis=2))
        return meshes, world

    def _in_scene_light(self, picture: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
        where, converted = (picture[..., 3] > 0) & counts, np.zeros_like(picture)
        converted[..., 3] = picture[..., 3]
        converted[where] = pixels.light_to_scene(picture[where], self.target.splat_light, not self.target.shown)
        return converted

    def developed(self, exposed: Exposed | None, added: Collection[str], folder: Path) -> Developed:
        """`added` names the passes that were rendered only for us."""
        size, target = self.splats.border.size, self.target
        props = [prop for prop in self.take.middle.props if prop.kind != Kind.HOLDOUT]
        drawn = cache(partial(self.splats.depth_of, props))
        depths = depths_of(
            size, lambda rows: (self._depth(rows, drawn), coverage_of(self._own("Combined", rows))), drawn
        )
        whole = layers_of(self.splats, depths, exposed)
        kept = {name: letters for name, letters in self._letters.items() if name not in added}
        has_passes = not target.shown or not kept.keys().isdisjoint(["Depth", *splat_passes.NAMES])
        distances = self._distances(depths.near) if has_passes else None
        del depths
        sheets: dict[str, Sheet] = {}
        for band in bands_of(size):
            layers, depth = whole[band.wide], self._depth(band.wide, drawn)
            meshes, world = self._inputs(band, layers)
            linear_layers = layers.converted(self._in_scene_light, meshes[..., 3])
            linear = merged(linear_layers, meshes, depth, world)
            made = {"Combined": linear.picture}
            if target.shown:
                inputs = layers, linear_layers, linear, meshes, depth, world
                made["Notes"] = trained_colours.noted(target.shown, *inputs, target.has_alpha)
            if distances is not None:
                made |= splat_passes.of(linear.splats, distances[band.wide])
            if distances is not None and "Depth" in kept:
                is_splat = linear.splats[..., 3:] > 0.5
                made["Depth"] = np.where(is_splat, made[splat_passes.DEPTH], self._own("Depth", band.wide))
            for name, picture in made.items():
                if name not in sheets:
                    sheets[name] = Sheet(folder / f"{name}.bin", np.float16 if name == "Notes" else np.float32)
                sheets[name].append(picture[band.inner])
        unchanged = partial(_pass_rows, self.dump, self.take.layer)
        passes = {
            name: (
                letters,
                sheets[name].__getitem__
                if name in sheets
                else partial(unchanged, name, self._rows.start, self._columns),
            )
            for name, letters in kept.items()
        }
        return Developed(size, passes, self.dump.metadata, sheets)

    def _distances(self, near: np.ndarray) -> np.ndarray:
        """Of the splats before the meshes that cover most of a pixel."""
        limit = near.copy()
        for rows, _ in bands_of(self.splats.border.size):
            limit[rows][self._own("Combined", rows)[..., 3] <= 0.5] = np.inf
        return self.splats.distances(limit)


def _pass_rows(dump: Dump, layer: str, name: str, top: int, columns: slice, rows: slice) -> np.ndarray:
    """Of the border, which starts at that row of the file."""
    return dump.read(layer, name, slice(top + rows.start, top + rows.stop))[:, columns]
