"""Finds the motion that lays one scan on another, from near the right place."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...core import parallel
from ...core.steps import Steps, between
from ...core.transforms import moved
from . import similarity
from .clouds import Ball, Cloud, Scan
from .pairs import Agreement, Pairs
from .patches import Patches, pyramid

# Lengths are in diameters of the smaller scan. Cells wider than 1/32 would reach across a narrow overlap.
_SEARCH_CELL, _FINAL_CELL = 1 / 64, 1 / 128
_SEARCH_POINTS = 120_000
_SEARCH_PAIRS, _FINAL_PAIRS = 700, 4000
_REGION = 1.5  # times the smaller scan's body
_FEWEST_STARTS, _MOST_STARTS, _SCATTER = 8, 40, 0.03
_FARTHEST, _MOST_GROWTH = 0.2, 1.6  # from the start
_MOST_STEPS, _SETTLED = 16, 0.02  # the last is in cells
_LEAST_HOLD, _LEAST_SUPPORT = 0.22, 40
_LEAST_SCORE, _SURE_SCORE = 0.25, 0.3


class NoFitError(Exception):
    """Nothing nearby shows the same thing in both scans, in a way that fixes their places."""


class Fit(NamedTuple):
    motion: np.ndarray  # in world space
    error: float  # how far apart the surfaces then lie
    overlap: float  # the share of the smaller surface that the other has too
    size: float  # the smaller scan's diameter
    clouds: tuple[Cloud, Cloud]  # their shared parts, in such diameters, where the motion leaves them


class _Try(NamedTuple):
    pose: np.ndarray
    pairs: Pairs
    agreement: Agreement

    @property
    def score(self) -> float:
        is_held = self.agreement.hold >= _LEAST_HOLD and self.agreement.support >= _LEAST_SUPPORT
        return self.agreement.score - (not is_held)


def _settled(levels: Iterable[tuple[Patches, Patches]], pose: np.ndarray, most_pairs: int) -> _Try | None:
    pairs = None
    for moving, fixed in levels:
        for _ in range(_MOST_STEPS):
            if not (pairs := Pairs.of(moving, fixed, pose, most_pairs)):
                return None
            step, length = pairs.step()
            pose = step @ pose
            if length < _SETTLED:
                break
    return _Try(pose, pairs, pairs.agreement()) if pairs else None


def _handles(moving: Patches, fixed: Patches) -> np.ndarray:
    """Three points that span where the two now meet."""
    places = moving.centres[moving.occupied]
    if len(places := places[fixed.find(places)[0]] * moving.width) < 3:
        raise NoFitError
    spreads, axes = np.linalg.eigh(np.cov(places.T))
    corners = np.array([[0, 0, 1.4], [0, 1.2, -0.7], [0, -1.2, -0.7]])
    return places.mean(axis=0) + corners * (np.sqrt(np.abs(spreads)) + moving.width) @ axes.T


def _is_near(pose: np.ndarray, handles: np.ndarray) -> bool:
    drift = np.linalg.norm(moved(handles, pose) - handles, axis=1).mean()
    return drift < _FARTHEST and 1 / _MOST_GROWTH < similarity.scale_of(pose) < _MOST_GROWTH


def _searched(moving: list[Patches], fixed: list[Patches], handles: np.ndarray) -> Steps[np.ndarray]:
    """Starts from where it stands, and then from where other clicks would have put it."""
    random, tries = np.random.default_rng(0), []
    for start in range(_MOST_STARTS):
        scatter = _SCATTER * min(start / 4, 1 + start / _MOST_STARTS)
        pose = similarity.through(handles, handles + random.normal(0, scatter, handles.shape))
        found = _settled(zip(moving, fixed, strict=True), pose, _SEARCH_PAIRS)
        if found and _is_near(found.pose, handles):
            tries.append(found)
        if start + 1 >= _FEWEST_STARTS and any(each.score > _SURE_SCORE for each in tries):
            break
        yield (start + 1) / _MOST_STARTS
    if not tries:
        raise NoFitError
    return max(tries, key=lambda each: each.score).pose


def _pyramids(clouds: list[Cloud], finest: float) -> list[list[Patches]]:
    if not all(len(cloud.points) for cloud in clouds):
        raise NoFitError
    return parallel.each(lambda cloud: pyramid(cloud, finest, levels=2), clouds)


def _beside(cloud: Cloud, other: Patches, to_other: np.ndarray) -> Cloud:
    return cloud.part(other.find(moved(cloud.points, to_other) / other.width)[0])


def _polished(clouds: list[Cloud]) -> _Try:
    """With patches that are made anew, since a change of scale leaves the two with different blurs."""
    coarse, fine = zip(*_pyramids(clouds, _FINAL_CELL), strict=True)
    found = _settled([coarse], np.eye(4), _FINAL_PAIRS)
    finer = found and _settled([fine], found.pose, _FINAL_PAIRS)
    # Fine cells may show only noise, and coarse ones may be too few for a narrow overlap.
    for each in (finer, found):
        if each and each.score >= _LEAST_SCORE:
            return each
    raise NoFitError


def fit(moving: Scan, fixed: Scan, clicks: np.ndarray | None = None) -> Steps[Fit]:
    """`clicks` are the world points by which `moving` has been put where it is."""
    scans = moving, fixed
    if len(bodies := [body for scan in scans if (body := scan.body())]) < 2:
        raise NoFitError
    smaller = int(bodies[1].radius < bodies[0].radius)
    centre, radius = bodies[smaller]
    to_unit = similarity.about(centre, np.eye(3) / (2 * radius), np.zeros(3))
    region = Ball(centre, _REGION * radius)
    clouds = parallel.each(lambda side: scans[side].cloud(region, np.random.default_rng(side)).moved(to_unit), (0, 1))
    yield 0.15
    own, other = _pyramids([cloud.part(slice(_SEARCH_POINTS)) for cloud in clouds], _SEARCH_CELL)
    yield 0.25
    handles = _handles(own[0], other[0]) if clicks is None else moved(clicks, to_unit)
    pose = yield from between(0.25, 0.8, _searched(own, other, handles))
    shared = [_beside(clouds[0], other[0], pose).moved(pose), _beside(clouds[1], own[0], np.linalg.inv(pose))]
    yield 0.85
    last = _polished(shared)
    if not _is_near(pose := last.pose @ pose, handles):
        raise NoFitError
    overlap = _beside(clouds[1], own[-1], np.linalg.inv(pose)) if smaller else _beside(clouds[0], other[-1], pose)
    return Fit(
        np.linalg.inv(to_unit) @ pose @ to_unit,
        last.pairs.gap() * 2 * radius,
        len(overlap.points) / len(clouds[smaller].points),
        2 * radius,
        (shared[0].moved(last.pose), shared[1]),
    )
