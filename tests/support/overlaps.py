"""Two scans of one place that share no splat, with the truth about how they belong together."""

from typing import NamedTuple

import numpy as np

from addon.core.sh import DC, dc_from_colour
from addon.core.splats import Splats
from addon.core.transforms import bulk_box, moved
from addon.features.align.similarity import about

from .places import furnished_room, random_turn


def painted(splats, seed=0, wavelength=1.0):
    """With a pattern that depends on the place, as a real surface has."""
    random = np.random.default_rng(seed)
    waves = np.sin(splats.position @ random.normal(0, 4 / wavelength, (3, 12)) + random.uniform(0, 7, 12))
    colours = 0.45 + waves @ (random.normal(0, 0.05, (12, 1)) + random.normal(0, 0.015, (12, 3)))
    splats.sh[:, 0] = dc_from_colour(colours.clip(0.08, 0.9))
    return splats


def painted_room(seed=0):
    return painted(furnished_room(seed, count=40_000), seed)


def exposed(splats, gains):
    splats.sh[:, 0] = dc_from_colour((0.5 + DC * splats.sh[:, 0]) * gains)
    return splats


class Parts(NamedTuple):
    """Both are in the place's own space."""

    first: Splats
    second: Splats
    size: float
    astray: np.ndarray  # a matrix that takes the first far away
    clicks: np.ndarray  # (2, 3, 3): on the first, astray, and on the second

    def error(self, matrix):
        """Of the first under this matrix, as a share of the place's size."""
        points, (low, high) = self.first.position, bulk_box(self.first.position)
        points = points[((points >= low) & (points <= high)).all(axis=1)]
        return np.sqrt(np.square(moved(points, np.array(matrix)) - points).sum(axis=1).mean()) / self.size


def parts_of(splats, seed=0, overlap=0.3, noise=0.002, slip=0.03):
    """`overlap` is a share of each part. `noise` and the clicks' `slip` are shares of the place's size."""
    random, box = np.random.default_rng(seed), bulk_box(splats.position)
    size = float(np.linalg.norm(box[1] - box[0]))
    along = splats.position[:, np.argmax(box[1] - box[0])]
    low, high = np.quantile(along, [1 - 1 / (2 - overlap), 1 / (2 - overlap)])
    is_first = random.random(len(splats)) < 0.5
    first, second = splats[is_first & (along < high)], splats[~is_first & (along > low)]
    first.position += random.normal(0, noise * size, first.position.shape)
    is_inside = ((splats.position >= box[0]) & (splats.position <= box[1])).all(axis=1)
    triangles = random.choice(splats.position[is_inside & (along > low) & (along < high)], (20, 3)).astype(float)
    sides = triangles[:, 1:] - triangles[:, :1]
    slips = random.normal(size=(2, 3, 3))
    slips *= slip * size / np.linalg.norm(slips, axis=2, keepdims=True)
    clicks = triangles[np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).argmax()] + slips
    astray = about(np.zeros(3), random_turn(seed) * np.exp(random.uniform(-3, 3)), random.normal(0, 3 * size, 3))
    clicks[0] = moved(clicks[0], astray)
    return Parts(first, second, size, astray, clicks)
