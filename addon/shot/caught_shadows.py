"""Turns Cycles' Shadow Catcher pass into a shade that splats can be multiplied by.

The pass is the catcher's light with the props, over its light without them. With few samples that ratio is noisy, where
the catcher is unlit it has no bound, and a pixel that a prop partly covers has only a sample or two of it.
"""

from collections.abc import Iterator

import numpy as np

REACH = 16  # pixels: a band of rows that has so many more on each side gets the shade of the whole picture

_FAINTEST = 0.015  # a loss that is only the denoiser's ripple
_RINGING = 0.3
_STRIDES = (1, 2, 4)
_TOLERANCE = 2.5  # a difference of so many times the noise is a shadow's edge
_LINES = ((0, -1), (-1, 0), (-1, -1), (-1, 1))
_RIM = 2  # pixels under a prop's edge that get the shade beside it


def _pairs(values: np.ndarray, *offsets: tuple[int, int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The two neighbours at each offset, along the last two axes."""
    margin, (height, width) = int(np.abs(offsets).max()), values.shape[-2:]
    padded = np.pad(values, [(0, 0)] * (values.ndim - 2) + [(margin, margin)] * 2, mode="reflect")
    for y, x in offsets:
        one, other = (padded[..., margin + side * y :, margin + side * x :][..., :height, :width] for side in (1, -1))
        yield one, other


def blurred(values: np.ndarray, strides: tuple[int, ...] = (1,)) -> np.ndarray:
    for offset in (each for stride in strides for each in ((0, stride), (stride, 0))):
        ((one, other),) = _pairs(values, offset)
        values = (values + one + other) / 3
    return values


def _continued_under_props(shade: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """Also under a prop, since the denoiser mixes the pass's 1 there into the shadow beside it."""
    trust = np.maximum(1 - blurred(coverage), 0) ** 4 * (1 - coverage) ** 2
    nearby = blurred(trust, (1,) * _RIM)
    beside = (blurred(shade * trust, (1,) * _RIM) + 1e-12 * shade) / (nearby + 1e-12)
    # A veil, such as smoke, leaves each pixel as much of the catcher as its neighbours.
    own = np.minimum(trust / (nearby + 1e-12), 1)
    return beside + own * (shade - beside)


def _without_specks(grey: np.ndarray) -> np.ndarray:
    """A pixel may be only as bright as a straight line through it, and as dark as any line, such as a wire's shadow."""
    (left, right), (up, down), (up_left, down_right), (up_right, down_left) = pairs = list(_pairs(grey, *_LINES))
    ridge = np.maximum.reduce([np.minimum(*pair) for pair in pairs])
    slope = np.minimum.reduce([np.maximum(*pair) for pair in pairs])  # on an edge, this is the brighter
    sides = (
        ((up_left, up, up_right), (down_left, down, down_right)),
        ((up_left, left, down_left), (up_right, right, down_right)),
    )
    valley = np.minimum(*(np.maximum(np.minimum.reduce(one), np.minimum.reduce(other)) for one, other in sides))
    return np.clip(grey, np.minimum(valley, ridge), np.maximum(slope, ridge))


def _smoothed(shade: np.ndarray) -> np.ndarray:
    """By as much as it is noisy there, so a clean pass keeps its edges."""
    grey = shade.mean(axis=0)
    guide = _without_specks(_without_specks(grey))  # twice, for three that lie in a line by chance
    allowed = _TOLERANCE**2 * blurred((grey - guide) ** 2, (1, 2)) + 1e-8
    layers = np.concatenate([shade, guide[None]])
    for stride in _STRIDES:
        for offset in ((0, stride), (stride, 0)):
            change = np.zeros_like(layers)
            for neighbour in next(_pairs(layers, offset)):
                step = neighbour - layers
                change += step * (np.maximum(1 - step[3] ** 2 / allowed, 0) / 3)
            layers = layers + change
        allowed /= 2
    return layers[:3]


def _with_calm_border(shade: np.ndarray) -> np.ndarray:
    """Blender 4's denoiser rings in the picture's outermost pixels."""
    rows, columns = (np.arange(side).clip(min(1, side - 1), max(side - 2, 0)) for side in shade.shape[1:])
    inner = shade.take(rows, axis=1).take(columns, axis=2)
    return np.where(np.abs(inner - shade) < _RINGING, inner, shade)


def shade_of(shadow: np.ndarray | None, coverage: np.ndarray, is_denoised: bool = False) -> np.ndarray | None:
    """From the pass (height, width, 3), if there is one, and the props' alpha. The scan has its light, so 1 at most."""
    if shadow is None:
        return None
    shade = np.nan_to_num(np.ascontiguousarray(shadow.transpose(2, 0, 1), np.float32), nan=1).clip(0, 1)
    shade = _continued_under_props(shade, coverage.astype(np.float32).clip(0, 1))
    loss = 1 - (_with_calm_border(shade) if is_denoised else _smoothed(shade))
    return 1 - np.minimum(2 * (loss - _FAINTEST), loss).clip(0, 1).transpose(1, 2, 0)


def before_catcher(front: np.ndarray, is_bare: np.ndarray) -> np.ndarray:
    """The splats that the shadow spares. `front` is just those only in a pixel that shows the catcher alone.

    At a prop's foot and on the catcher's border it also holds the floor, so the bare pixels nearby tell how much.
    """
    alpha = np.where(is_bare, front[..., 3], -1)
    for _ in range(_RIM):
        alpha = np.where(alpha < 0, np.maximum.reduce([np.maximum(*pair) for pair in _pairs(alpha, *_LINES)]), alpha)
    return front * np.where(alpha < 0, 1, np.minimum(alpha / np.maximum(front[..., 3], 1e-6), 1))[..., None]
