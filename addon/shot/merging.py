"""Merges splats into a rendered picture.

Pictures are premultiplied (height, width, 4), all in the same space. A pixel is split into the part that shows a mesh
and the part that shows the world, and each gets the splats in front of it.
"""

from typing import NamedTuple

import numpy as np

from ..core.splats import blocks
from .layers import Layers

_AROUND = np.array([(y, x) for y in range(-4, 5) for x in range(-4, 5)])
_FILTER = np.exp(-1.5 * np.sum(_AROUND**2, axis=1))


class Merged(NamedTuple):
    picture: np.ndarray
    splats: np.ndarray  # its part that they give


def _far_parts(
    meshes: np.ndarray, depth: np.ndarray, edges: np.ndarray, pixels: np.ndarray, split: np.ndarray
) -> np.ndarray:
    """For these (n, 2) edge pixels, the premultiplied part of their colour that lies beyond the depth `split`."""
    rows, columns = np.clip(pixels[:, None] + _AROUND, 0, np.subtract(edges.shape, 1)).transpose(2, 0, 1)
    own, colours = meshes[*pixels.T], meshes[rows, columns]
    is_far, is_pure = depth[rows, columns] > split[:, None], ~edges[rows, columns]
    # A thin thing has only edge pixels.
    nears, fars = (side & (is_pure | ~(side & is_pure).any(axis=1, keepdims=True)) for side in (~is_far, is_far))
    near, far = (
        np.einsum("nk,nkc->nc", side / np.maximum(side.sum(axis=1, keepdims=True), 1), colours)
        for side in (nears, fars)
    )
    # The pixel's own colour tells the share, unless the two sides look alike; then the depths must.
    guess, contrast, doubt = is_far @ _FILTER / _FILTER.sum(), far - near, 1e-3
    told = np.sum((own - near) * contrast, axis=1)
    share = np.clip((told + doubt * guess) / (np.sum(contrast**2, axis=1) + doubt), 0, 1)[:, None]
    # A view transform does not mix colours linearly. What the near side cannot explain goes to the far.
    low = np.min(colours, axis=1, where=nears[..., None], initial=1e9)
    high = np.max(colours, axis=1, where=nears[..., None], initial=0)
    return own - np.clip(own - share * far, (1 - share) * low, (1 - share) * high)


def merged(layers: Layers, meshes: np.ndarray, depth: np.ndarray, world: np.ndarray) -> Merged:
    """`meshes` are on a transparent film, with the engine's depth. `world` is what a plain render adds to them."""
    coverage, front = meshes[..., 3:], layers.front
    splats = coverage * front + (1 - coverage) * layers.behind
    rest = (1 - front[..., 3:]) * meshes + layers.passing * world
    if layers.farther is not None and layers.far is not None and layers.edges is not None:
        mixed = np.argwhere(layers.edges & (layers.farther[..., 3] - front[..., 3] > 0.01))
        for some in blocks(len(mixed)):
            at = tuple(mixed[some].T)
            parts = _far_parts(meshes, depth, layers.edges, mixed[some], (layers.near[at] + layers.far[at]) / 2)
            between = layers.farther[at] - front[at]
            splats[at] += parts[:, 3:] * between
            rest[at] -= between[:, 3:] * parts
    if layers.matte is not None:
        rest[..., 3] = np.maximum(rest[..., 3] - (1 - front[..., 3]) * layers.matte, 0)
    if layers.held is not None:
        splats[..., 3] = np.maximum(splats[..., 3] - layers.held, 0)
    return Merged(splats + rest, splats)
