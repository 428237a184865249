"""Tells a selected thing from what an outline also took of the surfaces around it.

The splats around the selection give those surfaces' planes. A scanned surface bulges and a thing's foot lies in it, so
a splat near a plane goes with whichever is more like it in place and colour: the thing, or the surface.
"""

import numpy as np

from ...core.sh import DC
from ...core.splats import Splats, blocks
from ...core.transforms import thinned
from ..select.pieces import squared_gaps
from ..select.supports import Support, surfaces_among

_AROUND = 3  # the surroundings' radius, in that of the selection
_SAMPLES, _EXAMPLES = 2500, 300
_NEAREST = 8
_DOUBT = 6  # a splat within so many of its own sizes of a plane may belong to it
_COLOUR = 0.6  # how far apart a whole channel's difference puts two splats, in the surroundings' radius
_SHADE = 0.05 * _COLOUR  # colours as close as this are the same
_BEHIND = 0.12  # of the surroundings. A plane with more behind it may be a row of things, so it must spare the thing
_LEAST = 0.1  # of the selection. With less left, the surface itself was meant


def _surfaces(around: np.ndarray, chosen: np.ndarray) -> list[Support]:
    areas = np.partition(squared_gaps(around, around), _NEAREST, axis=1)[:, _NEAREST].astype(float)
    areas = areas.clip(1e-12, 9 * abs(np.median(areas)) + 1e-12)
    found = []
    for each in surfaces_among(around, areas):
        back, is_held = each.top - 1.25 * each.depth, each.holds(chosen)
        is_last = areas[around @ each.normal < back].sum() < _BEHIND * areas.sum()
        if is_last or (2 * is_held.sum() < len(chosen) and not (chosen @ each.normal < back).any()):
            found.append(each)
            chosen = chosen[~is_held]
    return found


def _heights(points: np.ndarray, surfaces: list[Support]) -> np.ndarray:
    return np.min([points @ each.normal - each.top for each in surfaces], axis=0)


def _unlikeness(traits: np.ndarray, examples: np.ndarray) -> np.ndarray:
    examples, found = thinned(examples, _EXAMPLES), np.empty(len(traits))
    for some in blocks(len(traits), 2048):
        found[some] = np.partition(squared_gaps(traits[some], examples), _NEAREST, axis=1)[:, _NEAREST]
    return found


def _are_of(traits: np.ndarray, thing: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """Which lie by the thing and have its colour, not the surface's."""
    to_thing, to_surface = (_unlikeness(traits[:, 3:], each[:, 3:]) for each in (thing, surface))
    return (to_thing + _SHADE**2 < to_surface) & (_unlikeness(traits, thing) < 0.5 * _unlikeness(traits, surface))


def trimmed(splats: Splats, mask: np.ndarray) -> np.ndarray:
    """The mask without them, or all of it if no thing stands out."""
    is_finite = splats.finite_rows()
    if len(rows := np.flatnonzero(mask & is_finite)) <= _NEAREST:
        return mask
    offsets = splats.position - splats.position[rows].mean(axis=0, dtype=float).astype(np.float32)
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    radius = _AROUND * float(np.quantile(distances[rows], 0.9))
    around = np.flatnonzero(~mask & is_finite & (distances < radius))
    if len(around) <= _NEAREST:
        return mask
    around = np.random.default_rng(0).choice(around, min(len(around), _SAMPLES), replace=False)
    own, others = (
        np.hstack([offsets[each] / radius, _COLOUR * (splats.sh[each, 0] * DC + 0.5).clip(0, 1)])
        for each in (rows, around)
    )
    if not (surfaces := _surfaces(others[:, :3], own[:, :3])):
        return mask
    heights, surface = _heights(own[:, :3], surfaces), others[_heights(others[:, :3], surfaces) <= 0]
    is_thing, least = heights > 0, max(_LEAST * len(rows), _NEAREST)
    doubtful = np.flatnonzero(np.abs(heights) < _DOUBT * np.abs(splats.scale[rows]).max(axis=1) / radius)
    if is_thing.sum() > least and len(surface) > _NEAREST:
        is_foot = _are_of(own[doubtful], own[is_thing], surface)
        is_foot &= heights[doubtful] > -0.4 * min(each.depth for each in surfaces)  # deeper lies its reflection
        is_thing[doubtful[is_foot]] = True
        surface = np.vstack([thinned(each, _EXAMPLES // 2) for each in (surface, own[~is_thing])])
        doubtful = doubtful[is_thing[doubtful] & ~is_foot]
        to_surface = _unlikeness(own[doubtful], surface)
        for _ in range(3):
            if is_thing.sum() > least:
                is_thing[doubtful] = _unlikeness(own[doubtful], own[is_thing]) < to_surface
    thing = mask.copy()
    thing[rows] = is_thing
    return thing if is_thing.sum() > least else mask
