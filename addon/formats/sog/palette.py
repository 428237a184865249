"""Finds the sets of view-dependent colour that a SOG's splats share, by k-means within k-means."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from ...core.depth_sort import large_stable_order
from ...core.splats import blocks
from ...core.steps import Steps, between, in_rounds
from . import kmeans

_LEAF_SIZE = 96  # entries, about
_PART_SIZE, _PART_ROWS = 8192, 1 << 17  # a cluster with more entries or rows is divided
_FEWEST_PARTS, _MOST_PARTS = 16, 64
_ROUNDS, _TRAINING_ROWS = 2, 16  # for each centre
_NEED = 0.7  # the power of its error by which a row is likelier to seed an entry
_SHRINKING = 0.3  # of the way from a seed to its leaf's centre. That gains as much as a round of k-means
_TRIAL_ROWS, _TRIAL_SIZE = 32768, 1024
_ROWS_PER_ENTRY, _LEAST_TRIAL = 16, 48  # in a trial, at least
_FALL = 0.34  # the squared error falls with this power of the size
_LARGEST = 1e6  # far beyond any colour, and its square still fits float32
_STEP_ROWS, _CACHED_ROWS = 65536, 4096

Palette = tuple[np.ndarray, np.ndarray]  # the entries, and the label of each row


class _Cluster(NamedTuple):
    table: np.ndarray
    rows: np.ndarray  # of the table
    weights: np.ndarray  # of these rows
    size: int  # the most entries that it may have

    def values(self, some: slice | np.ndarray = slice(None)) -> np.ndarray:
        return self.table.take(self.rows[some], axis=0)


def palette(bands: np.ndarray, weights: np.ndarray, most: int, tolerance: float) -> Steps[Palette]:
    """For (n, coefficients, 3): up to `most` entries, and about as many as bring a value's error to `tolerance`."""
    table, hashes = yield from between(0, 0.12, _tabled(bands))
    originals, places = _distinct(hashes)
    whole = _Cluster(table, originals, np.bincount(places, weights).astype(np.float32), most)
    yield 0.18
    whole = whole._replace(size=_size_for(whole, bands[0].size * tolerance**2))
    entries, labels = yield from between(0.2, 1, _grown(whole))
    return entries[:, :-1].reshape(len(entries), -1, 3), labels.take(places)


def _tabled(bands: np.ndarray) -> Steps[tuple[np.ndarray, np.ndarray]]:
    """Rows for k-means, and a hash of each."""
    table = np.empty((len(bands), bands[0].size + 1), np.float32)
    mixers = np.random.default_rng(0).integers(1 << 63, size=table.shape[1], dtype=np.uint64) | np.uint64(1)
    hashes = np.empty(len(bands), np.uint64)

    def copy(rows: slice) -> None:
        for some in blocks(rows.stop - rows.start, _CACHED_ROWS):
            source, target = bands[rows][some], table[rows][some]
            triples = target[:, :-1].view("V12")  # three floats move several times faster as one item
            for index in range(bands.shape[1]):
                triples[:, index] = np.ascontiguousarray(source[:, index], np.float32).view("V12")[:, 0]
            target[:, -1] = 1
            np.clip(target, -_LARGEST, _LARGEST, out=target)
            hashes[rows][some] = np.einsum("ij,j->i", target.view(np.uint32), mixers)

    yield from in_rounds(copy, list(blocks(len(table), _STEP_ROWS)))
    return table, hashes


def _distinct(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row with each hash, rising, and the place of every row's among those."""
    order = large_stable_order(hashes)
    ordered = hashes.take(order)
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    firsts, is_first, places = order[is_new], np.zeros(len(order), bool), np.empty_like(order)
    is_first[firsts] = True
    places[order] = (np.cumsum(is_first) - 1).take(firsts).take(np.cumsum(is_new) - 1)
    return np.flatnonzero(is_first), places


def _size_for(cluster: _Cluster, allowed: float) -> int:
    """That leaves a row the `allowed` squared error, from what a small palette leaves in a sample."""
    some = slice(None, None, -(-len(cluster.rows) // _TRIAL_ROWS))
    values, weights = cluster.values(some), cluster.weights[some]
    if (tried := min(len(values) // _ROWS_PER_ENTRY, _TRIAL_SIZE)) < _LEAST_TRIAL:
        return cluster.size
    entries, labels = _in_leaves(_Cluster(values, np.arange(len(values)), weights, tried))
    error = np.average(np.square(entries[labels] - values).sum(axis=1), weights=weights)
    sizes = np.geomspace(min(tried, cluster.size), cluster.size, 256)
    # A row that has an entry to itself has no error.
    errors = error * (tried / sizes) ** _FALL * (1 - sizes / len(cluster.rows)) / (1 - tried / len(values))
    return round(sizes[errors <= allowed].min(initial=cluster.size))


def _is_large(cluster: _Cluster) -> bool:
    has_many_rows = len(cluster.rows) > _PART_ROWS and cluster.size > _LEAF_SIZE
    return len(cluster.rows) > cluster.size and (cluster.size > _PART_SIZE or has_many_rows)


def _grown(cluster: _Cluster) -> Steps[Palette]:
    if not _is_large(cluster):
        return _in_leaves(cluster)
    count = min(max(2 * cluster.size // _PART_SIZE, _FEWEST_PARTS), _MOST_PARTS)
    centres, ranges = _centres(cluster, count), list(blocks(len(cluster.rows), 16384))
    found = yield from between(0, 0.2, in_rounds(lambda some: kmeans.assigned(cluster.values(some), centres), ranges))
    members, parts = _divided(cluster, *map(np.concatenate, zip(*found, strict=True)))
    if len(parts) == 1:
        return _in_leaves(cluster)
    small = sum(not _is_large(part) for part in parts)
    marks = 0.2 + 0.8 * np.cumsum([0, *map(len, members)])[small:] / len(cluster.rows)
    palettes = yield from between(0.2, marks[0], in_rounds(_in_leaves, parts[:small]))
    for part, ends in zip(parts[small:], pairwise(marks), strict=True):
        palettes.append((yield from between(*ends, _grown(part))))
    return _joined(members, palettes)


def _in_leaves(cluster: _Cluster) -> Palette:
    """Rows that their leaf's centre serves badly become seeds, and the others join the nearest seed or the centre."""
    values, weights = cluster.values(), cluster.weights
    if len(values) <= cluster.size:
        return values, np.arange(len(values))
    centres = _centres(cluster, ceil(cluster.size / _LEAF_SIZE))
    leaves, errors = kmeans.assigned(values, centres)
    count, labels = len(centres), np.empty(len(values), np.intp)
    seeds = _drawn(weights * errors**_NEED, cluster.size - count)
    homes, candidates = np.append(np.arange(count), leaves[seeds]), np.vstack([centres, values.take(seeds, axis=0)])
    candidates += _SHRINKING * (centres.take(homes, axis=0) - candidates)
    labels[seeds], leaves[seeds] = np.arange(count, cluster.size), count  # which is no leaf
    for own, rows in zip(kmeans.members(homes), kmeans.members(leaves, count)[:count], strict=True):
        labels[rows] = own.take(kmeans.nearest(values.take(rows, axis=0), candidates.take(own, axis=0)))
    return kmeans.means(values, weights, labels)


def _drawn(chances: np.ndarray, count: int) -> np.ndarray:
    """The places of that many. Some luck spreads them, where the likeliest are much alike."""
    waits = 1 + np.random.default_rng(len(chances)).standard_exponential(len(chances))
    return np.argpartition(-chances / waits, min(count, len(chances) - 1))[:count]


def _centres(cluster: _Cluster, count: int) -> np.ndarray:
    """At most that many, from a sample."""
    some = slice(None, None, -(-len(cluster.rows) // (_TRAINING_ROWS * count)))
    values, weights = cluster.values(some), cluster.weights[some]
    spread = values - np.einsum("i,ij->j", weights / weights.sum(), values)
    # The draw favours the rows that the mean serves worst.
    centres = values[_drawn(weights * np.sqrt(np.einsum("ij,ij->i", spread, spread)), count)]
    for _ in range(_ROUNDS):
        centres, _ = kmeans.means(values, weights, kmeans.nearest(values, centres))
    return centres


def _divided(cluster: _Cluster, labels: np.ndarray, errors: np.ndarray) -> tuple[list[np.ndarray], list[_Cluster]]:
    """The places of each part's rows, and the parts, which share out the entries. The large ones come last."""
    counts = np.bincount(labels)
    needs = np.bincount(labels, np.maximum(errors, 1e-20, dtype=float) * cluster.weights)[counts > 0]
    counts = counts[counts > 0]
    # One entry each, and the rest by need, but no more than a part has rows.
    order = np.argsort(counts / needs)
    sizes, spare = np.ones(len(counts), int), cluster.size - len(counts)
    for index, remaining in zip(order, np.cumsum(needs[order][::-1])[::-1], strict=True):
        given = min(round(spare * needs[index] / remaining), counts[index] - 1)
        sizes[index] += given
        spare -= given
    members = [own for own in kmeans.members(labels) if len(own)]
    parts = [
        _Cluster(cluster.table, cluster.rows[own], cluster.weights[own], size)
        for own, size in zip(members, sizes.tolist(), strict=True)
    ]
    # The threads then get parts of like size, so that none waits long for another.
    turns = sorted(range(len(parts)), key=lambda index: (_is_large(parts[index]), counts[index]))
    return [members[index] for index in turns], [parts[index] for index in turns]


def _joined(members: Sequence[np.ndarray], palettes: Sequence[Palette]) -> Palette:
    labels, count = np.empty(sum(map(len, members)), np.intp), 0
    for own, (entries, own_labels) in zip(members, palettes, strict=True):
        labels[own] = own_labels + count
        count += len(entries)
    return np.concatenate([entries for entries, _ in palettes]), labels
