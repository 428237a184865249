"""Fewer splats that give nearly the same picture."""

import numpy as np

from . import quaternions
from .sh import DC
from .spatial import morton_order
from .splats import Splats
from .steps import Steps, finish

_REACH = 6


def _areas(covariance: np.ndarray) -> np.ndarray:
    trace = np.einsum("nii->n", covariance)
    return np.sqrt(np.maximum(trace * trace - np.einsum("nij,nij->n", covariance, covariance), 1e-60))


def decimating(splats: Splats, count: int) -> Steps[Splats]:
    """At most `count` splats. The given ones are not changed, and are the result if they are few enough."""
    if count < 1:
        raise ValueError("count must be 1 or more")
    if len(splats) <= count:
        return splats
    splats = splats[splats.finite_rows()]
    if len(splats) <= count:
        return splats
    start, splats = len(splats), splats[morton_order(splats.position)]
    axes = quaternions.to_matrices(splats.rotation.astype(float)) * splats.scale[:, None]
    covariance, position = axes @ axes.transpose(0, 2, 1), splats.position.astype(float)
    mass, sh = np.maximum(splats.opacity, 1e-6) * _areas(covariance), splats.sh.copy()
    rows = np.arange(start)
    while len(rows) > count:
        size = np.sqrt(_areas(covariance[rows]))
        traits, weight = np.column_stack([position[rows], size]), mass[rows] / size
        best, partner = np.full(len(rows), np.inf), np.zeros(len(rows), int)
        colour = sh[rows, 0] * DC
        for step in range(1, min(_REACH + 1, len(rows))):
            gaps = np.square(traits[step:] - traits[:-step]).sum(axis=1) / (size[step:] * size[:-step])
            contrast = np.square(colour[step:] - colour[:-step]).sum(axis=1)
            cost = gaps * (0.02 + contrast) / (1 / weight[step:] + 1 / weight[:-step]) ** 2
            for own, offset in (slice(step, None), -step), (slice(None, -step), step):
                partner[own] = np.where(cost < best[own], offset, partner[own])
                best[own] = np.minimum(best[own], cost)
        first = np.flatnonzero((partner > 0) & (partner[np.arange(len(rows)) + partner] == -partner))
        first = first[np.argsort(best[first])[: min(len(rows) - count, len(first) // 2 + 1)]]
        a, b = rows[first], rows[first + partner[first]]
        share, gap = (mass[b] / (mass[a] + mass[b]))[:, None, None], position[b] - position[a]
        covariance[a] += share * (covariance[b] - covariance[a] + (1 - share) * gap[:, None] * gap[:, :, None])
        position[a] += share[:, 0] * gap
        sh[a] += share * (sh[b] - sh[a])
        mass[a] += mass[b]
        rows = np.delete(rows, first + partner[first])
        yield (start - len(rows)) / (start - count)
    variances, turns = np.linalg.eigh(covariance[rows])
    fewer = splats[rows]
    fewer.position[:], fewer.scale[:], fewer.sh[:] = position[rows], np.sqrt(np.maximum(variances, 1e-30)), sh[rows]
    fewer.rotation[:] = quaternions.from_matrices(turns * np.linalg.det(turns)[:, None, None])
    fewer.opacity[:] = np.minimum(mass[rows] / _areas(covariance[rows]), 1)
    return fewer


def decimated(splats: Splats, count: int) -> Splats:
    return finish(decimating(splats, count))
