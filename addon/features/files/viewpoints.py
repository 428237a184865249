"""Tells a room or a landscape from an object, and finds where to stand in it: from outside, it is a blur."""

from typing import NamedTuple

import numpy as np

from ...core.transforms import bulk_box, thinned

_EYE_HEIGHT = 1.6  # in the scene's units, taken as metres
_LEAST_HEADROOM, _LEAST_LAND, _FROM_THE_AIR = 2.0, 20.0, 100.0
_FEWEST_SQUARES, _MOST_SQUARES = 13, 40  # along each side of the plan
_LEAST_SPOTS = 20
_SECTORS = 24
_ANGLES = 2 * np.pi * np.arange(_SECTORS) / _SECTORS
_IN_VIEW = np.maximum(np.cos(_ANGLES[:, None] - _ANGLES) - 0.7, 0)  # of each sector, when facing each
_MOST_SPOTS = 32
_BLOCKING = 0.2  # the density of a wall, as a share of that of all points laid on the plan


class Viewpoint(NamedTuple):
    eye: np.ndarray
    target: np.ndarray


class _Look(NamedTuple):
    worth: float
    viewpoint: Viewpoint
    enclosure: float  # the share of the horizon that has something on it


def _spots(body: np.ndarray, low: np.ndarray, size: np.ndarray, eye_height: float) -> np.ndarray:
    """Points on the ground with room above them, one for each square of the plan. The best scanned come first."""
    counts = np.clip(size[:2] / (0.5 * eye_height), _FEWEST_SQUARES, _MOST_SQUARES).astype(int)
    numbers = ((body - low)[:, :2] / size[:2] * counts).astype(int).clip(0, counts - 1) @ (counts[1], 1)
    order = np.lexsort((body[:, 2], numbers))
    found = []
    for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        heights = body[rows, 2]
        layers = np.searchsorted(heights, heights + 0.15 * eye_height) - np.arange(len(rows))
        # The lowest dense layer, since a shiny floor has its reflections beneath it.
        start = np.argmax(layers >= layers.max() / 3)
        ground = heights[start + layers[start] // 2]
        in_the_way = np.count_nonzero(np.abs(heights - ground - 0.8 * eye_height) < 0.4 * eye_height)
        if layers[start] >= 3 and in_the_way <= layers[start] / 3:
            found.append([*np.median(body[rows[start : start + layers[start]], :2], axis=0), ground, layers[start]])
    spots = np.reshape(found, (-1, 4))
    return spots[np.argsort(-spots[:, 3], kind="stable"), :3]


def _look_from(eye: np.ndarray, points: np.ndarray, eye_height: float, width: float) -> _Look:
    """The direction that shows the most before something blocks it."""
    offsets = (points - eye).astype(np.float32)
    distances, heights = np.hypot(offsets[:, 0], offsets[:, 1]), offsets[:, 2] / eye_height
    sectors = np.rint(np.arctan2(offsets[:, 1], offsets[:, 0]) * (_SECTORS / (2 * np.pi))).astype(int) % _SECTORS
    rings = np.minimum(distances / width * 64, 63).astype(int)

    is_level = np.abs(heights) < 0.3

    def tally(weights: np.ndarray | None = None) -> np.ndarray:
        sums = np.bincount((64 * sectors + rings)[is_level], weights, minlength=64 * _SECTORS)
        return sums.reshape(_SECTORS, 64).cumsum(axis=1)

    few, at_eye_level = max(len(points) / 5000, 3), tally()
    # A near wall has few of a direction's points, but each of them covers more of it.
    areas = 0.6 * eye_height * _ANGLES[1] * np.maximum(distances[is_level], 0.1 * eye_height)
    is_covered = (tally(width**2 / len(points) / areas) >= _BLOCKING) & (at_eye_level > 1)
    reach = np.minimum(((at_eye_level < np.maximum(0.25 * at_eye_level[:, -1:], few)) & ~is_covered).sum(axis=1), 63)
    is_seen = (rings <= reach[sectors] + 2) & (np.abs(offsets[:, 2]) < 0.6 * distances)
    worths = _IN_VIEW @ np.sqrt(np.bincount(sectors[is_seen], minlength=_SECTORS) * np.minimum(reach, 32))
    facing = worths.argmax()
    is_ahead = is_seen & (_IN_VIEW[facing, sectors] > 0)
    distance = np.median(distances[is_ahead]) if is_ahead.any() else eye_height
    pitch = np.clip(np.median(offsets[is_ahead, 2] / distances[is_ahead]) - 0.1, -0.4, 0) if is_ahead.any() else 0
    ahead = min(distance, width) * np.array([np.cos(_ANGLES[facing]), np.sin(_ANGLES[facing]), pitch])
    clearance = min((reach.min() + 0.5) / 64 * width / eye_height, 1)
    on_the_horizon = np.bincount(sectors[(heights > -0.2) & (offsets[:, 2] < distances)], minlength=_SECTORS) >= few
    return _Look(worths[facing] * clearance, Viewpoint(eye, eye + ahead), on_the_horizon.mean())


def viewpoint(points: np.ndarray) -> Viewpoint | None:
    """At eye height within a room or a landscape that has +Z up. None for an object, or for land seen from the air."""
    points = thinned(points, 30_000).astype(np.float64)
    low, high = bulk_box(points)
    size = high - low
    if not size.min() > 1e-6 * size.max():
        return None
    width, beyond = np.sqrt(size[0] * size[1]), np.abs(points - (low + high) / 2) / np.maximum(size, 1e-30)
    body, is_wide = points[beyond.max(axis=1) < 0.55], width > 3 * size[2]
    has_sky = np.mean((beyond[:, :2].max(axis=1) > 1) & (points[:, 2] > high[2])) > 0.002
    is_land = is_wide and (has_sky or width >= _LEAST_LAND)
    if (width > _FROM_THE_AIR and not has_sky) or size[2] > 1.5 * size[:2].max():
        return None
    # A capture that cannot be in metres gets an eye height in proportion.
    eye_height = np.clip(_EYE_HEIGHT, width / 200, width / 10) if is_land else min(_EYE_HEIGHT, 0.65 * size[2])
    spots = _spots(body, low, size, eye_height)
    spots = spots[is_land | (spots[:, 2] < low[2] + 0.4 * size[2])]
    if len(spots) < _LEAST_SPOTS:
        return None
    # Not on a table or a roof, though land may slope.
    steps = np.abs(spots[:, 2] - np.quantile(spots[:, 2], 0.3))
    spots = spots[steps <= max(0.1 * eye_height, np.median(steps) if is_land else 0.015 * width)]
    if len(spots) < max(_LEAST_SPOTS, 0.45 * len(steps)):  # a bowl has no floor
        return None
    # The edges of a scan are its worst part, but a small room leaves no choice.
    inner = spots[(np.abs(spots - np.median(spots, axis=0))[:, :2] < 0.36 * size[:2]).all(axis=1)]
    spots = thinned(inner[: max(len(inner) // 2, _MOST_SPOTS)], _MOST_SPOTS)
    looks = [_look_from(spot + np.array([0, 0, eye_height]), points, eye_height, size[:2].max()) for spot in spots]
    if not looks:
        return None
    enclosure = np.median([look.enclosure for look in looks])
    lower, upper = np.histogram((body[:, 2] - low[2]) / size[2], [0.15, 0.5, 0.85])[0]
    is_furnished = lower > 1.15 * upper
    # Only its size, or what stands in it, tells a room from a box or a pot.
    is_room = enclosure > 0.5 if size[2] >= _LEAST_HEADROOM else enclosure > 0.85 and is_furnished
    # A spot that is less enclosed than most lies outside a window, and one that is more may be within a shed.
    best = max(looks, key=lambda look: look.worth * (1 - abs(look.enclosure - enclosure)))
    return best.viewpoint if is_land or is_room else None
