"""The steps of k-means, on float32 rows that each end in a 1, so that a product alone compares distances."""

from itertools import pairwise

import numpy as np

from ...core.depth_sort import stable_order
from ...core.parallel import SMALL_PRODUCT
from ...core.splats import blocks

_CACHED_SCORES, _CACHED_ROWS = 1 << 17, 4096


def nearest(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each row's centre."""
    factors = centres.T.copy()
    factors[-1] = -0.5 * np.einsum("ij,ij->j", factors[:-1], factors[:-1])
    size, (count, width) = max(SMALL_PRODUCT // centres.size, 1), centres.shape
    labels = np.empty(len(values), np.intp)
    for rows in blocks(len(values), max(_CACHED_SCORES // count // size, 1) * size):
        some = values[rows]
        scores, even = np.empty((len(some), count), np.float32), len(some) // size * size
        np.matmul(some[:even].reshape(-1, size, width), factors, scores[:even].reshape(-1, size, count))
        np.matmul(some[even:], factors, scores[even:])
        scores.argmax(axis=1, out=labels[rows])
    return labels


def assigned(values: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's centre, and its squared distance."""
    labels, errors = nearest(values, centres), np.empty(len(values), np.float32)
    for rows in blocks(len(values), _CACHED_ROWS):
        gaps = centres.take(labels[rows], axis=0)
        gaps -= values[rows]
        errors[rows] = np.einsum("ij,ij->i", gaps, gaps)
    return labels, errors


def members(labels: np.ndarray, count: int = 0) -> list[np.ndarray]:
    """The places of each label, and of at least `count` labels."""
    order, ends = stable_order(labels), np.cumsum(np.bincount(labels, minlength=count)).tolist()
    return [order[start:end] for start, end in pairwise([0, *ends])]


def means(values: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the labels that have rows, and each row's place among them."""
    order, counts = stable_order(labels), np.bincount(labels)
    shares = (weights / np.bincount(labels, weights).take(labels)).astype(np.float32)
    places, counts = (np.cumsum(counts > 0) - 1).take(labels), counts[counts > 0]
    starts, result = np.cumsum(counts) - counts, np.empty((len(counts), values.shape[1]), np.float32)
    # Those with about as many rows are padded to one shape, since `reduceat` is slow for short runs.
    for power, alike in enumerate(members(np.frexp(counts - 1)[1])):
        for some in blocks(len(alike), max(_CACHED_ROWS >> power, 1)):
            own = alike[some]
            ranks = np.arange(counts[own].max())
            rows = order.take(starts[own, None] + ranks, mode="clip")
            result[own] = np.einsum("ij,ijk->ik", shares.take(rows) * (ranks < counts[own, None]), values.take(rows, 0))
    result[:, -1] = 1
    return result, places
