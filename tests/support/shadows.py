"""Analytic shadows."""

import numpy as np

from addon.core.appearance import GAMMA

AMBIENT, DARKEST = 0.3, 0.9  # as docs/architecture.md states them


def kept(lost, light):
    """The share of a stored colour that is left where `lost` of all the lamps' `light` is blocked."""
    return (1 - DARKEST * lost / (light + AMBIENT)) ** (1 / GAMMA)


def on_floor(view, projection, size, height=0):
    """(rows, columns, 3): where each pixel's ray meets a level plane, top row first."""
    x, y = np.meshgrid(*((np.arange(side) + 0.5) / side * 2 - 1 for side in size))
    ends = (
        np.dstack([x, -y, np.full_like(x, z), np.ones_like(x)]) @ np.linalg.inv(projection @ view).T for z in (-1, 0)
    )
    start, end = (each[..., :3] / each[..., 3:] for each in ends)
    return start + (end - start) * (height - start[..., 2:]) / (end - start)[..., 2:]


def disc(count=200):
    """Points spread evenly over the unit disc in x and y."""
    radii, angles = np.sqrt((np.arange(count) + 0.5) / count), 2.399963 * np.arange(count)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), np.zeros(count)])


def blocked(points, towards, centre, half):
    """The share of the rays from each point that a level square meets. `towards` gives their directions, one by one."""
    shares = []
    for ray in towards:
        met = points + ray * (centre[2] - points[..., 2:]) / ray[..., 2:]
        shares.append(np.abs(met - centre)[..., :2].max(axis=-1) < half)
    return np.mean(shares, axis=0)


def sun_rays(matrix, angle):
    return (np.tan(angle / 2) * disc() + (0, 0, 1)) @ np.array(matrix)[:3, :3].T
