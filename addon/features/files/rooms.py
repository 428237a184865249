"""Tells a room from an object, and finds where to stand to see it: its walls are a blur from behind."""

from typing import NamedTuple

import numpy as np

from ...core.transforms import bulk_box, thinned

_SECTORS = 24
_OPENING = np.arange(-1, 3)  # neighbouring sectors that a missing wall leaves empty, and a door does not
_HEADROOM = 2.0  # in the scene's units, taken as metres


class Viewpoint(NamedTuple):
    eye: np.ndarray
    target: np.ndarray


def _reach(offsets: np.ndarray, least: float) -> np.ndarray:
    """How far the points lie from the upright axis in each sector, or NaN where there are fewer than `least`."""
    sectors = np.rint(np.arctan2(offsets[:, 1], offsets[:, 0]) * _SECTORS / (2 * np.pi)) % _SECTORS
    radii = np.hypot(offsets[:, 0], offsets[:, 1])
    found = (radii[sectors == sector] for sector in range(_SECTORS))
    return np.array([np.median(each) if len(each) >= least else np.nan for each in found])


def _is_room(offsets: np.ndarray, least: float) -> bool:
    """An empty middle, a wide floor, and upright walls on more than half of the sides."""
    height, radius = offsets[:, 2], np.hypot(offsets[:, 0], offsets[:, 1])
    is_hollow = np.mean((radius < 0.3) & (np.abs(height) < 0.3)) < 0.01
    # An object is hollow too, but its underside is round or was never seen.
    has_floor = min(np.sum((radius < 0.4) & (height < -0.5)), np.sum((radius > 0.7) & (height < -0.85))) >= least
    level, above = (_reach(offsets[np.abs(height - band) < 0.15], least) for band in (0.15, 0.65))
    return bool(is_hollow and has_floor and np.mean((level > 0.5) & (above > 0.85 * level)) > 0.5)


def viewpoint(points: np.ndarray) -> Viewpoint | None:
    """For a room with +Z up, a view through its missing wall, or else from inside. None for anything else."""
    points = thinned(points, 20_000)
    low, high = bulk_box(points)
    middle, half = (low + high) / 2, (high - low) / 2
    if not half.min() > 1e-3 * half.max():
        return None
    offsets, least = (points - middle) / half, max(len(points) / 4000, 3)
    offsets = offsets[np.abs(offsets).max(axis=1) < 1.2]  # strays are neither wall nor floor
    if not _is_room(offsets, least):
        return None

    angles = np.arange(_SECTORS) * 2 * np.pi / _SECTORS
    outward = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(_SECTORS)]) * half
    rise = np.array([0, 0, 0.3 * half[2]])
    reach = _reach(offsets[np.abs(offsets[:, 2] - 0.15) < 0.15], least)
    is_open = np.isnan(reach)
    openings = is_open[(np.arange(_SECTORS)[:, None] + _OPENING) % _SECTORS].all(axis=1)
    if openings.any():
        nearness = np.cos(angles[:, None] - angles)
        widest = np.argmax(np.where(openings, nearness @ is_open, -np.inf))
        back = outward[is_open & (nearness[widest] > 0)].sum(axis=0)
        return Viewpoint(middle + 1.2 * np.linalg.norm(half) * back / np.linalg.norm(back) + rise, middle)
    if not _HEADROOM <= 2 * half[2] < 2 * half[:2].max():
        return None  # only its size and proportions tell a closed room from a box or a pot
    walls = outward * np.nan_to_num(reach)[:, None]
    return Viewpoint(middle + 0.6 * walls[np.argmax(np.linalg.norm(walls, axis=1))] + rise, middle)
