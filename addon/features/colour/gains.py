"""The exposure and tint that make one cloud's colours show as another's."""

from dataclasses import replace

import numpy as np

from ...core.appearance import GAMMA, Appearance
from ...core.transforms import thinned
from ..align.clouds import Cloud
from ..align.patches import keys_of

_CELL = 1 / 48  # of the smaller scan's diameter
_FEWEST = 8  # points of each cloud in a cell
_BLACK, _WHITE = 0.06, 0.96  # beyond these, a camera has clipped the colour
_NOISE = 0.02  # a channel that is darker than this says little
_LEAST_GAIN = 0.002
_GUESSES = 60
_LEEWAYS = (1, 1, 1, 3, 3, 3, 3)  # times the median misfit, in each round


def _cell_colours(clouds: tuple[Cloud, Cloud]) -> np.ndarray:
    """(2, n, 3): the mean of each, in the cells that both fill."""
    keys, cell = np.unique(np.concatenate([keys_of(cloud.points / _CELL) for cloud in clouds]), return_inverse=True)
    cells = np.split(cell, [len(clouds[0].points)])
    counts = np.array([np.bincount(each, minlength=len(keys)) for each in cells])
    sums = [
        [np.bincount(each, channel, len(keys)) for channel in cloud.colours.T]
        for each, cloud in zip(cells, clouds, strict=True)
    ]
    shared = counts.min(axis=0) >= min(_FEWEST, counts.min(axis=0).max())
    return np.array(sums).transpose(0, 2, 1)[:, shared] / counts[:, shared, None]


def _agreeing(own: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The half that the same gains suit best, and what is near it. The rest differs, as a shadow or a chair may."""

    def misfits(own_colour: np.ndarray, target_colour: np.ndarray) -> np.ndarray:
        gains = np.maximum(target_colour, _NOISE) / np.maximum(own_colour, _NOISE)
        return np.linalg.norm(target - gains * own, axis=1) / (np.linalg.norm(target + gains * own, axis=1) + _NOISE)

    misfit = min(map(misfits, thinned(own, _GUESSES), thinned(target, _GUESSES)), key=np.median)
    for leeway in _LEEWAYS:
        keep = misfit <= leeway * np.median(misfit)
        misfit = misfits(own[keep].mean(axis=0), target[keep].mean(axis=0))
    return keep


def matching(clouds: tuple[Cloud, Cloud], own: Appearance, other: Appearance) -> tuple[float, np.ndarray]:
    """For the first cloud, which keeps its saturation. The tint's largest channel is 1."""
    colours = _cell_colours(clouds)
    brightest = colours.max(axis=2)
    is_sound = ((brightest > _BLACK) & (brightest < _WHITE)).all(axis=0)
    stored, target = colours[:, is_sound] if is_sound.mean() > 0.1 else colours
    target, neutral = target @ other.colour_matrix.T, replace(own, exposure=0, tint=(1, 1, 1)).colour_matrix
    keep = _agreeing(stored @ neutral.T, target)
    effect, wanted = neutral * stored[keep].mean(axis=0), target[keep].mean(axis=0)
    # What the colours leave open, as a lawn does for blue and a grey capture for all, is not tinted.
    even = (wanted.sum() + 1e-9) / (effect.sum() + 1e-9)
    normal = effect.T @ effect + _NOISE**2 * np.eye(3)
    gains = even + np.linalg.solve(normal, effect.T @ (wanted - even * effect.sum(axis=1)))
    light = np.maximum(gains, _LEAST_GAIN) ** GAMMA
    return float(np.log2(light.max())), light / light.max()
