"""The connected piece that a splat belongs to.

In a scan nearly everything touches, through the floor. So a thing is looked for in ever larger balls around the splat,
until it ends within one once the flat surfaces that leave the ball are taken away.
"""

import numpy as np

from ...core.splats import Splats, blocks
from ...core.steps import Steps, between, finish
from .neighbours import Neighbours, middle_sizes, nearest, roots_of
from .supports import Support, surfaces_among

_FIRST, _GROWTH = 300, 1.5  # the splats in the first ball, and each next one's radius
_SAMPLES = 2500  # of a ball
_LINKS = [12, 9, 7]  # two samples are joined where each is among so many nearest to the other; fewer cut more
_CRUMB = 25  # samples
_SOLID = 0.35  # of the opacity around the first splat; fainter ones would bridge every gap
_RIM = 0.7  # of a ball's radius


def squared_gaps(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    gaps = points @ (-2 * others.T)
    gaps += np.sum(others**2, axis=1)
    gaps += np.sum(points**2, axis=1)[:, None]
    return gaps


def _island(links: np.ndarray, radii: np.ndarray) -> np.ndarray | None:
    """The samples that are joined to the innermost, unless they reach the rim or are a mere crumb."""
    roots = roots_of(links, len(radii))
    island = roots == roots[radii.argmin()]
    return island if radii[island].max() < _RIM and np.count_nonzero(island) >= _CRUMB else None


def _is_above(supports: list[Support], points: np.ndarray) -> np.ndarray:
    return ~np.any([support.holds(points) for support in supports], axis=0)


def _lifted(points: np.ndarray, samples: np.ndarray) -> np.ndarray | None:
    """Which points of a unit ball belong to the thing at its middle. None where that does not end within it."""
    if len(samples) <= _CRUMB:
        return None
    gaps, radii = squared_gaps(samples, samples), np.linalg.norm(samples, axis=1)
    reaches = np.sort(np.partition(gaps, _LINKS[0], axis=1)[:, : _LINKS[0] + 1], axis=1).T[_LINKS]
    is_outer = radii > _RIM
    areas = reaches[0].clip(1e-12, 9 * abs(np.median(reaches[0])) + 1e-12).astype(float)
    if not (supports := [each for each in surfaces_among(samples[is_outer], areas[is_outer]) if each.top < 0]):
        return None
    links = np.array(np.divmod(np.flatnonzero(gaps <= reaches[0, :, None]), len(gaps)))
    links = links[:, _is_above(supports, samples)[links].all(axis=0)]
    lengths = gaps[links[0], links[1]]
    islands = (_island(links[:, lengths <= each[links].min(axis=0)], radii) for each in reaches)
    if (island := next((each for each in islands if each is not None), None)) is None:
        return None
    reach, taken = np.median(reaches[0, island]), np.zeros(len(points), bool)
    is_near = np.linalg.norm(points, axis=1) <= radii[island].max() + reach**0.5
    rows = np.flatnonzero(is_near & _is_above(supports, points))
    for some in blocks(len(rows), 2048):
        taken[rows[some]] = squared_gaps(points[rows[some]], samples[island]).min(axis=1) <= reach
    return taken


def _joined(splats: Splats, rows: np.ndarray, seed: int) -> Steps[np.ndarray]:
    """Those of the sorted rows that touch the seed, directly or not."""
    graph = yield from Neighbours.of(splats.position.take(rows, axis=0), middle_sizes(splats.scale.take(rows, axis=0)))
    return rows[graph.piece_of(int(np.searchsorted(rows, seed)))]


def _rows_of_piece(splats: Splats, seed: int, lifts_off: bool) -> Steps[np.ndarray]:
    offsets = splats.position - splats.position[seed]
    distances, random = np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), np.random.default_rng(0)
    first = nearest(distances, _FIRST)
    faintest = _SOLID * np.quantile(splats.opacity[first[nearest(distances[first], _CRUMB)]], 0.75)
    radius, farthest = float(distances[first].max()), distances.max()
    while 0 < radius < farthest:
        rows = np.flatnonzero(distances <= radius)
        yield 0.5 * len(rows) / len(splats)
        if 2 * len(rows) > len(splats) > 100 * _SAMPLES:
            break
        points, solid = (
            offsets.take(rows, axis=0) / np.float32(radius),
            np.flatnonzero(splats.opacity[rows] >= faintest),
        )
        thing = _lifted(points, points[random.choice(solid, min(len(solid), _SAMPLES), replace=False)])
        if thing is not None or len(rows) < 4 * _SAMPLES:
            whole = finish(_joined(splats, rows, seed))
            if distances[whole].max() < _RIM * radius:  # it floats
                return whole
            if thing is not None and lifts_off:
                return np.intersect1d(whole, np.append(rows[thing], seed))
        radius *= _GROWTH
    return (yield from between(0.5, 1, _joined(splats, np.arange(len(splats)), seed)))


def piece_of(splats: Splats, seed: int, lifts_off: bool) -> Steps[np.ndarray]:
    """A mask. If it `lifts_off`, the piece ends at what it stands on or against."""
    mask = np.zeros(len(splats), bool)
    mask[(yield from _rows_of_piece(splats, seed, lifts_off))] = True
    return mask
