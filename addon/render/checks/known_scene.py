"""A tiny scene whose picture is known. A test holds ANSWER to the reference renderer."""

import numpy as np

from ...core.splats import Splats
from ..inputs import Camera

SIZE = 36, 28  # not whole tiles
_BLOCK = 9, 7

_VIEW = np.array([[0.8, 0.6, 0, 0], [-0.36, 0.48, 0.8, 0], [0.48, -0.64, 0.6, -3], [0, 0, 0, 1]])
_PROJECTION = np.array([[2.1, 0, 0, 0], [0, 2.7, 0, 0], [0, 0, -1.02, -0.202], [0, 0, -1, 0]])
CAMERA = Camera(_VIEW, _PROJECTION, SIZE)

# The picture's mean red, green, blue and alpha in each block, in 255ths, bottom row first.
ANSWER = np.array(
    [
        [(21, 19, 12, 38), (95, 79, 27, 152), (91, 74, 51, 168), (35, 34, 21, 70)],
        [(81, 79, 75, 164), (130, 103, 84, 227), (128, 80, 82, 228), (86, 70, 66, 162)],
        [(125, 112, 80, 221), (145, 93, 125, 237), (131, 93, 111, 249), (91, 95, 102, 210)],
        [(76, 70, 32, 127), (79, 59, 90, 184), (79, 61, 70, 170), (58, 65, 60, 169)],
    ]
)


def scattered(count: int, columns: int) -> np.ndarray:
    """Evenly spread numbers from -1 to 1. numpy does not promise the same random ones in every version."""
    steps = np.sqrt(np.arange(columns) * 4 + 2.0)
    return 2 * (np.arange(1, count + 1)[:, None] ** 2 * steps % 1) - 1


def ball(count: int, degree: int, size: float) -> Splats:
    """Long and flat splats, whose colour depends strongly on the view."""
    splats = Splats.empty(count, degree)
    position, scale, rotation, opacity, sh = np.split(scattered(count, 11 + splats.sh[0].size), [3, 6, 10, 11], axis=1)
    splats.position[:], splats.scale[:] = position, size * 2**scale
    splats.rotation[:] = rotation / np.linalg.norm(rotation, axis=1, keepdims=True)
    splats.opacity[:] = 0.65 + 0.3 * opacity[:, 0]
    splats.sh[:] = 0.3 * sh.reshape(splats.sh.shape)
    splats.sh[:, 0] *= 4
    return splats


def captures() -> list[tuple[Splats, np.ndarray]]:
    """Each with its world matrix. A few splats are out of view."""
    turned = np.array([[0, -1.5, 0, 0.2], [1.5, 0, 0, 0], [0, 0, 2.5, 0], [0, 0, 0, 1]])
    return [(ball(24, 3, 0.25), np.eye(4)), (ball(24, 0, 0.08), turned)]


def walls() -> np.ndarray:
    """Distances along the view axis, bottom row first: a wall cuts the scene's lower left."""
    depth = np.full(SIZE[::-1], np.inf, np.float32)
    depth[:13, :19] = 2.9
    return depth


def block_means(picture: np.ndarray) -> np.ndarray:
    """Of (height, width, 4), in the shape and the units of ANSWER."""
    blocks = picture.reshape(-1, _BLOCK[1], SIZE[0] // _BLOCK[0], _BLOCK[0], 4)
    return 255 * blocks.mean(axis=(1, 3))
