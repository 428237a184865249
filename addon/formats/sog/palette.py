"""Finds the sets of view-dependent colour that a SOG's splats share, by k-means within k-means."""

from collections.abc import Sequence
from math import ceil, log
from typing import NamedTuple

import numpy as np

from ...core.parallel import SMALL_PRODUCT
from ...core.splats import blocks
from ...core.steps import Steps, between, in_rounds

_MOST_BRANCHES, _LEAF_SIZE = 32, 48  # a leaf may have up to twice as many entries
_ROUNDS, _LEAF_ROUNDS = 3, 1
_TRAINING_ROWS = 48  # for each centre
_TRIAL_ROWS, _TRIAL_SIZE = 32768, 1024
_ROWS_PER_ENTRY = 16  # in a trial, at least
_FALL = 0.34  # the squared error falls with this power of the size
_LARGEST = 1e6  # far beyond any colour, and its square still fits float32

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
    table = np.empty((len(bands), bands[0].size), np.float32)
    mixers = np.random.default_rng(0).integers(1 << 63, size=table.shape[1], dtype=np.uint64) | np.uint64(1)

    def copy(rows: slice) -> np.ndarray:
        """Returns a hash of each row."""
        for index in range(bands.shape[1]):  # three floats move several times faster as one item
            table[rows].view("V12")[:, index] = np.ascontiguousarray(bands[rows, index], np.float32).view("V12")[:, 0]
        np.clip(table[rows], -_LARGEST, _LARGEST, out=table[rows])
        return np.einsum("ij,j->i", table[rows].view(np.uint32), mixers)

    hashes = yield from between(0, 0.15, in_rounds(copy, list(blocks(len(table), 8192))))
    _, originals, places = np.unique(np.concatenate(hashes), return_index=True, return_inverse=True)
    whole = _Cluster(table, originals, np.bincount(places, weights).astype(np.float32), most)
    yield 0.18
    whole = whole._replace(size=_size_for(whole, tolerance))
    if len(originals) <= whole.size or whole.size <= 2 * _LEAF_SIZE:
        entries, labels = _grown(whole)
    else:  # as in `_grown`, but in steps
        centres, ranges = _centres(whole), list(blocks(len(originals), 16384))
        found = yield from between(0.2, 0.4, in_rounds(lambda some: _nearest(whole.values(some), centres), ranges))
        members, parts = _divided(whole, *map(np.concatenate, zip(*found, strict=True)))
        entries, labels = _joined(members, (yield from between(0.4, 1, in_rounds(_grown, parts))))
    return entries.reshape(len(entries), -1, 3), labels[places]


def _size_for(cluster: _Cluster, tolerance: float) -> int:
    """From the error that a small palette leaves in a sample."""
    some = slice(None, None, -(-len(cluster.rows) // _TRIAL_ROWS))
    values, weights = cluster.values(some), cluster.weights[some]
    if (tried := min(len(values) // _ROWS_PER_ENTRY, _TRIAL_SIZE)) < _LEAF_SIZE:
        return cluster.size
    entries, labels = _grown(_Cluster(values, np.arange(len(values)), weights, tried))
    error = np.average(np.square(entries[labels] - values).mean(axis=1), weights=weights)
    sizes = np.geomspace(min(tried, cluster.size), cluster.size, 256)
    # A row that has an entry to itself has no error.
    errors = error * (tried / sizes) ** _FALL * (1 - sizes / len(cluster.rows)) / (1 - tried / len(values))
    return round(sizes[errors <= tolerance**2].min(initial=cluster.size))


def _grown(cluster: _Cluster) -> Palette:
    values = cluster.values()
    if len(values) <= cluster.size:
        return values, np.arange(len(values))
    cluster = cluster._replace(table=values, rows=np.arange(len(values)))
    centres = _centres(cluster)
    labels, errors = _nearest(values, centres)
    if len(centres) == cluster.size or labels.min() == labels.max():
        return _means(values, cluster.weights, labels, centres), labels
    members, parts = _divided(cluster, labels, errors)
    return _joined(members, [_grown(part) for part in parts])


def _centres(cluster: _Cluster) -> np.ndarray:
    """A leaf's entries, or as many as make each level above the leaves branch alike."""
    count, rounds, leaves = cluster.size, _LEAF_ROUNDS, cluster.size / _LEAF_SIZE
    if leaves > 2:
        count, rounds = ceil(leaves ** (1 / ceil(log(leaves, _MOST_BRANCHES)))), _ROUNDS
    some = slice(None, None, -(-len(cluster.rows) // (_TRAINING_ROWS * count)))
    values, weights = cluster.values(some), cluster.weights[some]
    spread = values - np.einsum("i,ij->j", weights / weights.sum(), values)
    # A draw without replacement, which favours the rows that the mean serves worst.
    chances = weights * np.sqrt(np.einsum("ij,ij->i", spread, spread))
    draws = chances / np.random.default_rng(len(values)).exponential(size=len(values))
    centres = values[np.argsort(-draws)[:count]]
    for _ in range(rounds):
        centres = _means(values, weights, _scores(values, centres).argmin(axis=1), centres)
    return centres


def _scores(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The squared distances, less the square of each value."""
    scores, factors = np.empty((len(values), len(centres)), np.float32), np.ascontiguousarray(-2 * centres.T)
    size = SMALL_PRODUCT // centres.size
    even = len(values) // size * size
    np.matmul(values[:even].reshape(-1, size, len(factors)), factors, scores[:even].reshape(-1, size, len(centres)))
    np.matmul(values[even:], factors, scores[even:])
    scores += np.einsum("ij,ij->i", centres, centres)
    return scores


def _nearest(values: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's centre, and its squared distance."""
    scores = _scores(values, centres)
    labels = scores.argmin(axis=1)
    return labels, scores[np.arange(len(labels)), labels] + np.einsum("ij,ij->i", values, values)


def _means(values: np.ndarray, weights: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A centre with no rows stays where it is."""
    order, counts = np.argsort(labels.astype(np.uint8), kind="stable"), np.bincount(labels, minlength=len(centres))
    shares = weights / np.bincount(labels, weights)[labels].astype(np.float32)
    means, used = centres.copy(), counts > 0
    means[used] = np.add.reduceat((values * shares[:, None]).take(order, axis=0), (np.cumsum(counts) - counts)[used])
    return means


def _divided(cluster: _Cluster, labels: np.ndarray, errors: np.ndarray) -> tuple[list[np.ndarray], list[_Cluster]]:
    """The places of each part's rows, and the parts, which share out the entries."""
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
    members = np.split(np.argsort(labels.astype(np.uint8), kind="stable"), np.cumsum(counts)[:-1])
    parts = zip(members, sizes.tolist(), strict=True)
    return members, [_Cluster(cluster.table, cluster.rows[own], cluster.weights[own], size) for own, size in parts]


def _joined(members: Sequence[np.ndarray], palettes: Sequence[Palette]) -> Palette:
    labels, count = np.empty(sum(map(len, members)), np.intp), 0
    for own, (entries, own_labels) in zip(members, palettes, strict=True):
        labels[own] = own_labels + count
        count += len(entries)
    return np.concatenate([entries for entries, _ in palettes]), labels
