"""Finds the parts of a cloud that moved together, and the linear map of each.

Copies that one affine map explains come first, then parts that one explains, and last small groups of neighbours.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..depth_sort import large_stable_order, stable_order
from ..spatial import morton_order
from ..transforms import thinned
from .fitting import FEWEST_AFFINE, Moments, Moved
from .windows import Ranges

_SAMPLE = 2048  # points among which rigid parts are sought
_GUESSES, _ROUNDS = 16, 4
_LEAST_SHARE = 0.03  # of the points still unexplained, for a rigid part
_STRETCHES = 2000  # of the order, in which smaller ones are sought
_MOST_TRIES = 8_000_000  # of a map on a point
_GROUPS = 6000  # of neighbours; more would take too long
_CANDIDATES, _NEIGHBOURS = 96, 12
_GAIN = 0.5  # a finer map must leave no more than this share of what a coarser one does


class Parts(NamedTuple):
    ranges: Ranges
    maps: np.ndarray  # (parts, 3, 4)


def _copy_numbers(numbers: np.ndarray) -> np.ndarray:
    """A copy keeps the order of its rows. Where something has shuffled them, the nth of each row is the nth copy."""
    runs = np.cumsum(np.diff(numbers, prepend=numbers[0] - 1) <= 0, dtype=np.int64)
    if runs[-1] < 8:
        return runs
    order = large_stable_order(numbers.view(np.uint32))
    same = Ranges.by_label(order, numbers[order])
    if runs[-1] > 2 * same.lengths.max():
        runs[order] = np.arange(len(order)) - same.starts.repeat(same.lengths)
    return runs


def _fitted(moved: Moved, rows: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    return Moments.of(moved, rows, is_counted).fitted(np.eye(3))


def _whole_copies(moved: Moved, copies: Ranges, has_moved: np.ndarray) -> Parts:
    """Not a copy that mostly stayed, whose few moved points could otherwise decide a flat cloud's third axis."""
    sample = copies.windows(64)
    maps = _fitted(moved, *sample)
    is_likely = moved.fits(sample.rows, maps).all(axis=1) & (has_moved[sample.rows].mean(axis=1) > 0.5)
    likely, maps = copies.only(is_likely), maps[is_likely]
    pieces, owners = likely.pieces()
    is_whole = np.ones(len(maps), bool)
    is_whole[owners[~moved.fits(pieces.windows().rows, maps[owners]).all(axis=1)]] = False
    return Parts(likely.only(is_whole), maps[is_whole])


def _rigid_maps(moved: Moved, pool: np.ndarray) -> Iterator[np.ndarray]:
    """Each starts from a few neighbours that one map explains, and grows to all that agree."""
    sample = thinned(pool, _SAMPLE)
    seeds = np.lib.stride_tricks.sliding_window_view(sample, min(FEWEST_AFFINE, len(sample)))[::2]
    maps = _fitted(moved, seeds, np.ones(seeds.shape, bool))
    if not len(maps := thinned(maps[moved.fits(seeds, maps).all(axis=1)], _GUESSES)):
        return
    everywhere = np.broadcast_to(sample, (len(maps), len(sample)))
    for leeway in (8, 3, 1):
        maps = _fitted(moved, everywhere, moved.fits(everywhere, maps, leeway))
    agrees, fewest = moved.fits(everywhere, maps), max(_LEAST_SHARE * len(sample), min(len(sample), FEWEST_AFFINE + 1))
    while agrees[best := agrees.sum(axis=1).argmax()].sum() >= fewest:
        yield maps[best]
        agrees &= ~agrees[best]


def _small_rigid_parts(moved: Moved, pool: np.ndarray) -> tuple[Parts, np.ndarray] | None:
    """And the rest of the pool. Where one map explains a stretch of the order, the stretches beside it try that too."""
    stretches, _ = Ranges.whole(pool).split(max(len(pool) // _STRETCHES, 8))
    seeds = stretches.windows(8)
    maps = _fitted(moved, *seeds)
    exact = np.flatnonzero(moved.fits(seeds.rows, maps).all(axis=1) & (stretches.lengths > FEWEST_AFFINE))
    if len(exact) < 0.1 * len(maps):
        return None
    windows, nearest = stretches.windows(), np.searchsorted(exact, np.arange(len(maps)))
    labels = np.full(windows.rows.shape, -1)
    for step in sorted(range(-8, 8), key=abs):
        due = np.flatnonzero((labels < 0).any(axis=1))
        tried = exact.take(nearest[due] + step, mode="clip")
        fits = moved.fits(windows.rows[due], maps[tried], leeway=4) & (labels[due] < 0)
        labels[due] = np.where(fits, tried[:, None], labels[due])
    labels = labels[windows.is_new]
    if 0 < len(left := np.flatnonzero(labels < 0)) <= _MOST_TRIES / 100:  # slivers, whose part is far off in the order
        tried = thinned(exact, _MOST_TRIES // len(left))
        fits = moved.fits(np.broadcast_to(pool[left], (len(tried), len(left))), maps[tried], leeway=4)
        labels[left] = np.where(fits.any(axis=0), tried[fits.argmax(axis=0)], -1)
    order = np.flatnonzero(labels >= 0)
    order = order[stable_order(labels[order].astype(np.uint32))]
    ranges = Ranges.by_label(pool[order], labels[order])
    return Parts(ranges, maps[labels[order[ranges.starts]]]), pool[labels < 0]


def _longest_steps(points: np.ndarray, groups: Ranges) -> np.ndarray:
    """Now and then, the next point in Z-order is far away."""
    steps = np.abs(np.diff(points.take(groups.rows, axis=0), axis=0)) @ np.ones(3, np.float32)
    return (
        np.flatnonzero(steps > np.quantile(thinned(steps, 50_000), 1 - min(len(groups.starts) / len(steps), 1) / 2)) + 1
    )


def _neighbours(points: np.ndarray, groups: Ranges, copies: Ranges) -> np.ndarray:
    """For each group, the points nearest to its middle, among those of its own copy that are near in the order."""
    lengths = np.minimum(copies.lengths, _CANDIDATES * max(groups.lengths.max() // 6, 1))
    middles = groups.starts + groups.lengths // 2
    starts = np.clip(middles - lengths // 2, copies.starts, copies.starts + copies.lengths - lengths)
    rows = Ranges(groups.rows, starts, lengths).windows(_CANDIDATES).rows
    offsets = points.take(rows, axis=0) - points[groups.rows[middles], None]
    nearest = np.argsort((offsets * offsets) @ np.ones(3, np.float32), axis=1)[:, :_NEIGHBOURS]
    return np.take_along_axis(rows, nearest, axis=1)


def _groups(moved: Moved, copies: Ranges) -> Parts:
    """From coarse to fine, a map stands until a finer one explains far more. So mere jitter changes no shape."""
    finest = -(-len(copies.rows) // _GROUPS)
    groups, linear = copies, np.tile(np.eye(3), (len(copies.starts), 1, 1))
    for size, is_finest in (len(copies.rows), False), (max(16 * finest, 128), False), (finest, True):
        groups, parents = groups.split(size)
        if is_finest:
            groups, pieces = groups.cut(_longest_steps(moved.before, groups))
            parents = parents[pieces]
        copies, linear = copies.only(parents), linear[parents]
        rows = np.sort(_neighbours(moved.before, groups, copies)) if is_finest else groups.windows(48).rows
        moments = Moments.of(moved, rows, np.diff(rows, prepend=-1) != 0)
        fitted = moments.fitted(linear)[..., :3]
        misfits = moments.misfits(fitted) * moments.counts / np.maximum(moments.counts - 4, 1e-9)
        is_better = (misfits < _GAIN * moments.misfits(linear)) & (misfits < 0.25 * moments.spreads)
        linear[is_better] = fitted[is_better]
    return Parts(groups, np.pad(linear, ((0, 0), (0, 0), (0, 1))))


def find(before: np.ndarray, after: np.ndarray, numbers: np.ndarray) -> Iterator[Parts]:
    """Of finite points, and the row numbers that they had. A point that stayed may be in no part."""
    moved, copy_numbers = Moved.of(before, after), _copy_numbers(numbers)
    differs = before != after
    is_left = differs[:, 0] | differs[:, 1] | differs[:, 2]
    is_shuffled = (np.diff(copy_numbers) < 0).any()
    rows = large_stable_order(copy_numbers.view(np.uint64)) if is_shuffled else np.arange(len(before))
    whole = _whole_copies(moved, Ranges.by_label(rows, copy_numbers[rows]), is_left)
    yield whole
    if whole.ranges.lengths.sum() == len(before):
        return
    is_left[whole.ranges.pieces()[0].windows().rows] = False
    if len(pool := np.flatnonzero(is_left)) < 3:
        return
    pool = pool[morton_order(before.take(pool, axis=0))]
    if copy_numbers.any():
        pool = pool[large_stable_order(copy_numbers[pool].view(np.uint64))]
    for _ in range(_ROUNDS):
        count = len(pool)
        for one in _rigid_maps(moved, pool):
            fits = moved.fit_one(pool, one)
            yield Parts(Ranges.whole(np.sort(pool[fits])), one[None])
            if len(pool := pool[~fits]) < 3:
                return
        if len(pool) == count:
            break
    for _ in range(_ROUNDS):
        if not (found := _small_rigid_parts(moved, pool)):
            break
        yield found[0]
        if len(pool := found[1]) < 3:
            return
    yield _groups(moved, Ranges.by_label(pool, copy_numbers[pool]))
