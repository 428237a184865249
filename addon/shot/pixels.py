"""Converts between the spaces that pictures are merged in.

A picture in *light* is premultiplied, and holds display values to the power of 2.2, as the viewport mixes them.
"""

from collections.abc import Callable, Iterable

import numpy as np

BRIGHTEST = 100.0  # of a splat's colour in a linear file, since halves must hold its light
_GAMMA = 2.2


def chosen(picture: np.ndarray, where: np.ndarray) -> np.ndarray:
    """As `picture[where]`, which is several times slower."""
    flat = picture.reshape(-1, picture.shape[-1])
    return flat if where.all() else flat.compress(where.ravel(), axis=0)


def placed(values: np.ndarray, where: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """That picture with the values at the chosen pixels. It may be changed."""
    if where.all():
        return values.reshape(picture.shape).astype(picture.dtype, copy=False)
    picture[where] = values
    return picture


def straight(picture: np.ndarray) -> np.ndarray:
    result = np.maximum(picture, 0)  # numpy is far faster on all four channels than on three of them
    result /= np.maximum(picture[..., 3:], 1e-6)
    result[..., 3] = picture[..., 3]
    return result


def premultiplied(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.concatenate([colour * alpha[..., None], alpha[..., None]], axis=-1)


def display_to_light(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return premultiplied(colour**_GAMMA, alpha)


def trained_to_light(picture: np.ndarray, ceiling: float) -> np.ndarray:
    """From the renderer's premultiplied values."""
    light = np.minimum(straight(picture), ceiling) ** _GAMMA
    light[..., 3] = 1
    return light * np.minimum(picture[..., 3:], 1)


def shown_to_light(picture: np.ndarray) -> np.ndarray:
    """From a viewport's display values, which Blender encodes after it has multiplied by alpha."""
    picture = np.clip(picture, 0, 1)
    picture[..., :3] **= _GAMMA
    return picture


def light_to_display(picture: np.ndarray) -> np.ndarray:
    """Straight."""
    display = np.clip(straight(picture), 0, 1)
    display[..., :3] **= 1 / _GAMMA
    return display


def mean_in_light(pictures: Iterable[np.ndarray]) -> np.ndarray:
    """Of the renderer's premultiplied values, and as such."""
    total, count = np.zeros(4, np.float32), 0
    for picture in pictures:
        total, count = total + trained_to_light(picture, 1), count + 1
    mean = light_to_display(total / count)
    return premultiplied(mean[..., :3], mean[..., 3])


def light_to_scene(picture: np.ndarray, splat_light: Callable[[np.ndarray], np.ndarray], is_linear: bool) -> np.ndarray:
    """A view transform needs many times the light for white, so before one a soft edge counts as a dimmer colour."""
    if is_linear:
        return premultiplied(splat_light(straight(picture)[..., :3] ** (1 / _GAMMA)), picture[..., 3])
    return np.concatenate([splat_light(np.maximum(picture[..., :3], 0) ** (1 / _GAMMA)), picture[..., 3:]], axis=-1)
