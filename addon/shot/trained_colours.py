"""Keeps the splats' trained colours in a picture that has been through the view transform.

The compositor gets splats as the light that the view shows as their colour. A view cannot show every colour, and mixes
soft edges in another way than the viewport, so the difference is noted and added to the finished picture.
"""

import numpy as np

from ..scene.view_transform import Transform
from . import pixels
from .bands import pointwise
from .depths import coverage_of
from .layers import Layers
from .merging import Merged, merged

_ROW = 1024  # pixels; the chosen ones go to the view transform as a picture this wide
_ALIKE = 0.06  # the change of hue, in display values, at which the difference has mostly faded


def _shown_at(shown: Transform, picture: np.ndarray, where: np.ndarray, has_alpha: bool) -> np.ndarray:
    """(n, 3) display values. A file without alpha shows the picture over black."""
    chosen = pixels.chosen(picture, where)
    colours = (pixels.straight(chosen) if has_alpha else chosen)[:, :3]
    if not len(colours):
        return colours
    if np.allclose(colours[::97], colours[0], rtol=1e-4) and np.allclose(colours, colours[0], rtol=1e-4):
        return np.broadcast_to(shown(colours[None, :1])[0], colours.shape)
    padded = np.zeros((-(-len(colours) // _ROW) * _ROW, 3), np.float32)
    padded[: len(colours)] = colours
    return shown(padded.reshape(-1, _ROW, 3)).reshape(-1, 3)[: len(colours)]


def _in_light(shown: Transform, picture: np.ndarray, where: np.ndarray) -> np.ndarray:
    light = np.zeros_like(picture)
    light[where] = pixels.display_to_light(_shown_at(shown, picture, where, has_alpha=True), picture[..., 3][where])
    return light


def _notes(plain: np.ndarray, wanted: np.ndarray, splat_alpha: np.ndarray) -> np.ndarray:
    lacking, share = pixels.light_to_display(wanted)[..., :3] - plain, splat_alpha / np.maximum(wanted[..., 3:], 1e-6)
    return np.where(splat_alpha > 0, np.dstack([plain, lacking, share]), 0).astype(np.float16)


def noted(
    shown: Transform,
    layers: Layers,
    linear_layers: Layers,
    linear: Merged,
    meshes: np.ndarray,
    depth: np.ndarray,
    world: np.ndarray,
    has_alpha: bool,
) -> np.ndarray:
    """For each pixel with splats: how the view shows it, what that lacks, and the splats' share."""
    uncovered, has_splats = 1 - meshes[..., 3:], linear.splats[..., 3] > 0
    has_mesh = (coverage_of(meshes) > 0) & (has_splats | (layers.farther is not None))
    # A mesh's soft edge mixes with what is behind it before the view transform, as it does with another mesh.
    backdrop = uncovered * linear_layers.behind + layers.passing * world
    if not has_alpha:
        backdrop[..., 3:], world = uncovered, np.dstack([world[..., :3], uncovered])
    seen_meshes = _in_light(shown, meshes + backdrop, has_mesh) - _in_light(
        shown, backdrop, has_mesh & (backdrop[..., 3] > 1e-4)
    )
    seen_meshes[..., 3] = meshes[..., 3]
    seen_world = _in_light(shown, world, has_splats & ((layers.passing * world[..., 3:])[..., 0] > 0))
    wanted = merged(layers, seen_meshes, depth, seen_world).picture
    if not has_alpha:
        wanted[..., 3] = 1
    plain = _shown_at(shown, linear.picture, has_splats, has_alpha)
    plain = pixels.placed(plain, has_splats, np.zeros((*has_splats.shape, 3), np.float32))
    return pointwise(_notes, plain, wanted, linear.splats[..., 3:])


def restored(finished: np.ndarray, *notes: np.ndarray, dither: float, is_processed: bool) -> np.ndarray:
    """Display colours, from the notes on each view layer. `dither` is the most by which that can change a value.

    Where the compositor, a strip or the burn-in has put something else, nothing is added.
    """
    note = notes[0]
    for other in notes[1:]:
        misses = (np.abs(finished - each[..., :3]).sum(axis=2, keepdims=True) for each in (other, note))
        note = np.where(np.less(*misses), other, note)
    plain, lacking, share = note[..., :3], note[..., 3:6], note[..., 6:]
    change = finished - plain
    is_untouched = np.maximum.reduce(np.abs(change).transpose(2, 0, 1)) <= dither
    # Splats have no gradients that could band, so they do without the dither.
    result = finished + lacking - (0 if is_processed else share * change)
    touched = ~is_untouched & (share[..., 0] > 0)
    now, before = finished[touched], plain[touched]
    gain = np.sum(now * before, axis=1, keepdims=True) / np.maximum(np.sum(before**2, axis=1, keepdims=True), 1e-6)
    likeness = np.exp(-np.sum((now - gain * before) ** 2, axis=1, keepdims=True) / _ALIKE**2)
    result[touched] = now + likeness * np.minimum(gain, 1 / np.maximum(gain, 1)) * lacking[touched]
    return result.clip(0, 1)
